"""Running and loading studies from Python."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from eesim.calls import Call, PathLike, Plugins, ScenarioLike, require_lists
from eesim.errors import InputError
from eesim.live import LiveAgent
from eesim.results import Results
from eesim.simulation.run import Run


def run(
    scenario: ScenarioLike,
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    agents: Sequence[str] | None = None,
    variants: Sequence[str] | None = None,
    plugins: Plugins = (),
    data: PathLike | None = None,
    fail_fast: bool = False,
    rerun: str | None = None,
    prune: bool = False,
    scheduler: Any = None,
    client: Any = None,
    progress: bool = True,
) -> Results:
    """Run a study, as `eesim run` does. The scenario may also be a dict, laid out as a file is.

    `plugins` are files, importable modules or classes. A class, or an instance with its options,
    may also stand wherever a kind can in the scenario or the overrides.
    `scheduler` is a dask scheduler's address, and `client` a dask client, which is left open.
    Bad input raises `InputError` before any run starts. Failed runs are recorded, and warned of.
    """
    from eesim.registry.packing import as_files
    from eesim.studies.resuming import Redo
    from eesim.studies.runner import How, run_study

    if scheduler is not None and client is not None:
        raise InputError("Give a scheduler's address or a client, not both.")
    cluster = scheduler if client is None else client
    folder = None if out is None else Path(out)
    how = How(folder, jobs, cluster, fail_fast, Redo(rerun, prune), progress)
    study = Call(scenario, overrides, plugins, data).study(agents, variants, as_files)
    results = Results(run_study(study, how))
    if failed := int((results.runs["status"] == "failed").sum()):
        warnings.warn(f"{failed} of the runs failed: see results.runs.error.", stacklevel=2)
    return results


def load(
    folder: PathLike, *, agents: Sequence[str] | None = None, variants: Sequence[str] | None = None
) -> Results:
    """Open a results folder, or only some of its agents and variants.

    Each table is verified as it is read. One that is damaged raises `InputError`.
    """
    require_lists(agents=agents, variants=variants)
    return Results(Path(folder), agents, variants)


def start(
    scenario: ScenarioLike,
    agent: str,
    *,
    replication: int = 0,
    variant: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    data: PathLike | None = None,
) -> Run:
    """Set up one run in this process, to be stepped or played. Nothing is written."""
    return Call(scenario, overrides, plugins, data).runs(agent, variant)(replication)


def open_agent(
    scenario: ScenarioLike,
    agent: str,
    *,
    variant: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    data: PathLike | None = None,
) -> LiveAgent:
    """One of a scenario's agents, with no simulator: you give it readings and answers.

    Args:
        scenario: As in `run`. Options that it draws take the values of replication 0.
        agent: The name of one of its agents, or of a preset.
        variant: Needed if the scenario has several.
        overrides: As in `run`. Give your house's numbers here, and the `hours` that it will serve.
        plugins: As in `run`.
        data: As in `run`.

    Example:
        >>> agent = eesim.open_agent("household", "recommended")
        >>> agent.observe(
        ...     time="2027-01-04T18:00-06:00", indoor_c=14.0, outdoor_c=3.0, home=True, awake=True
        ... )
        >>> if question := agent.ask():
        ...     agent.tell(question.id, question.replies[0] if question.replies else 0.0)
        >>> agent.act().startswith("heat")
        True
    """
    return LiveAgent(Call(scenario, overrides, plugins, data).runs(agent, variant))
