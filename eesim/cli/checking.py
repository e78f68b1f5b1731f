"""What `eesim check` tries and prints."""

import sys

from eesim.errors import InputError
from eesim.studies.execution import Executor
from eesim.studies.plan import Study
from eesim.studies.resuming import ResumePlan
from eesim.studies.runner import How
from eesim.traces.folder import Folder, stored_manifest

_TRIAL_STEPS = 3


def check_study(study: Study, how: How) -> bool:
    """Describe the study, and try each agent in each variant. False if a trial fails."""
    how.redo.agents(study)
    print(f"{study.scenario.name}: {len(study)} runs")
    for name, info in study.variants.items():
        timing = info.world.timing
        print(f"\n{name}")
        print(
            f"  {info.replications} replications of {timing.hours:g} h, "
            f"in {timing.steps} steps of {timing.step_h * 60:g} min"
        )
        print(f"  agents: {', '.join(info.agents)}")
        for agent, makeup in info.makeup.items():
            print(f"    {agent}: {makeup}")
        for note in info.notes:
            print(f"  {note}" if len(note) < 98 else "  " + note.replace("; ", "\n    "))

    executor = Executor(study.scenario.registry)
    passed = True
    for job in study.jobs():
        if job.replication > 0 or (how.fail_fast and not passed):
            break
        if error := executor.execute(job, _TRIAL_STEPS).error:
            print(f"\n{job.agent} failed in {job.variant.name}:\n{error}", file=sys.stderr)
            passed = False
    if passed:
        print(f"\nEvery agent ran its first {_TRIAL_STEPS} steps.")
    path = how.folder(study)
    try:
        plan = ResumePlan(study, Folder(path), stored_manifest(path), how.redo, how.here)
        stored = f", which has {plan.stored} already: {plan.to_do} would run"
        for damage in plan.damage.values():
            print(f"{damage} Its runs would be done again.")
        print(f"The results would go to {path}{stored if plan.stored else ''}")
    except InputError as refusal:
        print(f"Before you run it: {refusal}")
    return passed
