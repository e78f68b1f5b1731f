"""The time and the whole process's peak memory for one KG decision over 10,000 alternatives."""

import resource
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from eesim_plugins import DiagLaplace, Experiment, FullAdf, Kg

rng = np.random.default_rng(0)
rows = rng.uniform(-3, 3, (10_000, 20))
for belief in (DiagLaplace(), FullAdf()):
    lab = Experiment(rows, belief=belief, policy=Kg())
    for row in range(10):
        lab.tell(row, rng.random() < 0.5)
    with threadpool_limits(1):
        started = time.perf_counter()
        lab.ask()
    print(f"{type(belief).__name__}: {time.perf_counter() - started:.2f} s")
unit = 1 if sys.platform == "darwin" else 1024
print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6:.0f} MB")
