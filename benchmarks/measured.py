"""Run an eesim command, and print its time and the peak memory of its largest process."""

import resource
import subprocess
import sys
import time


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds and megabytes. A child's peak starts at its parent's size, so this runs anew."""
    command = [sys.executable, __file__, *map(str, arguments)]
    seconds, megabytes = map(float, subprocess.check_output(command).split())
    return seconds, megabytes


if __name__ == "__main__":
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "eesim", *sys.argv[1:]], capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(time.perf_counter() - started, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)
