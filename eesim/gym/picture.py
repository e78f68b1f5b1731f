"""A picture of an episode so far, for `render`."""

import numpy as np

from eesim.simulation.run import Run


def picture(run: Run) -> np.ndarray:
    """Each step's action and reward, and the queries. Shape (height, width, 3), in bytes."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4.8), dpi=100)
    above, below = figure.subplots(2, sharex=True)
    steps = run.books.steps
    positions = {action: position for position, action in enumerate(run.info.actions)}
    above.plot([positions[step.action] for step in steps], ".")
    above.set(ylabel="action", ylim=(-0.5, len(positions) - 0.5))
    below.plot([step.reward for step in steps])
    below.set(xlabel="step", ylabel="reward", xlim=(0, run.info.timing.steps))
    asked = [record.step for record in run.books.queries if record.requested]
    below.plot(asked, [0.05] * len(asked), "|", transform=below.get_xaxis_transform())
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]
