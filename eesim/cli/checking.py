"""What `eesim check` tries and prints."""

import sys
from pathlib import Path

from eesim.errors import InputError
from eesim.studies.plan import Study

_TRIAL_STEPS = 3


def check_study(
    study: Study, out: Path | None, jobs: int | None, fail_fast: bool, rerun: str | None
) -> bool:
    """Describe the study, and try each agent in each variant. False if a trial fails."""
    from eesim.studies.execution import Executor
    from eesim.studies.runner import check_options, destination

    check_options(jobs, rerun)
    print(f"{study.scenario.name}: {len(study)} runs")
    for name, info in study.variants.items():
        timing = info.world.timing
        print(f"\n{name}")
        print(
            f"  {info.replications} replications of {timing.hours:g} h, "
            f"in {timing.steps} steps of {timing.step_h * 60:g} min"
        )
        print(f"  agents: {', '.join(info.agents)}")
        for note in info.notes:
            print(f"  {note}")

    executor, passed = Executor(study.scenario.registry), True
    for job in study.jobs():
        if job.replication > 0 or (fail_fast and not passed):
            break
        if error := executor.execute(job, _TRIAL_STEPS).error:
            print(f"\n{job.agent} failed in {job.variant.name}:\n{error}", file=sys.stderr)
            passed = False
    if passed:
        print(f"\nEvery agent ran its first {_TRIAL_STEPS} steps.")
    try:
        print(f"The results would go to {destination(study, out, rerun)}")
    except InputError as refusal:
        print(f"Before you run it: {refusal}")
    return passed
