"""Peak memory of `eesim run`, for ten times the runs and for ten times the steps."""

import tempfile

from measured import measure

STUDY = ("run", "quickstart", "--agents", "idle", "--set", "policy_value_every_steps=0")
STUDY += ("--set", "world.weather.years=1")
CASES = {
    "runs of 24 steps": [("replications=1000", "hours=24"), ("replications=10000", "hours=24")],
    "steps in one run": [("hours=50000", "replications=1"), ("hours=500000", "replications=1")],
}


def main() -> None:
    for name, sizes in CASES.items():
        peaks = []
        for size, other in sizes:
            with tempfile.TemporaryDirectory() as folder:
                # With one job, the one process does the running as well as the storing.
                options = ("--set", size, "--set", other, "--jobs", 1, "--out", folder)
                seconds, megabytes = measure(*STUDY, *options)
            print(f"{int(size.partition('=')[2]):,} {name}: {megabytes:.0f} MB, {seconds:.0f} s")
            peaks.append(megabytes)
        print(f"  ten times as many take {peaks[1] / peaks[0] - 1:+.1%}", flush=True)


if __name__ == "__main__":
    main()
