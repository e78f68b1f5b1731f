"""Running and loading studies from Python."""

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from eesim.calls import Call, PathLike, Plugins, ScenarioLike, require_lists
from eesim.errors import InputError
from eesim.live.agent import LiveAgent
from eesim.live.origin import runs_and_origin
from eesim.reading import Scenario
from eesim.results import Results
from eesim.simulation.run import Run
from eesim.tuning.outcome import Tuned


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
    until_within: float | None = None,
    baseline: str | None = None,
    measure: str | None = None,
    max_replications: int | None = None,
) -> Results:
    """Run a study, as `eesim run` does. The scenario may also be a dict, laid out as a file is.

    Bad input raises `InputError` before any run starts. Failed runs are recorded, and warned of.

    Args:
        scenario: A bundled name, a file or a dict.
        out: The results folder. Runs that it holds already are kept.
        jobs: How many processes to use.
        overrides: Values by dotted key, as `--set` gives them. A class, or an instance with its
            options, may stand wherever a kind can, here and in the scenario.
        agents: Only these agents or presets.
        variants: Only these variants.
        plugins: Files, importable modules or classes.
        data: The folder that holds the scenario's data files.
        fail_fast: Stop at the first run that fails.
        rerun: Which stored runs to do again, as `--rerun` takes it.
        prune: Remove the stored runs that the scenario no longer has.
        scheduler: A dask scheduler's address.
        client: A dask client, which is left open.
        progress: Show progress on stderr.
        until_within: Add replications until each paired difference is known to this amount.
        baseline: The agent from which those differ. By default the reference, or else the first.
        measure: What they are in. By default, the headline.
        max_replications: Where that stops in any case, with a warning. By default, 1000.

    Example:
        >>> short = {"hours": 2, "replications": 3}
        >>> results = eesim.run("quickstart", out="try", jobs=1, agents=["idle"], overrides=short)
        >>> len(results.steps())
        6
    """
    from eesim.conducting import conduct, goal_of
    from eesim.registry.packing import as_files
    from eesim.studies.resuming import Redo
    from eesim.studies.runner import How

    if scheduler is not None and client is not None:
        raise InputError("Give a scheduler's address or a client, not both.")
    cluster = scheduler if client is None else client
    folder = None if out is None else Path(out)
    how = How(folder, jobs, cluster, fail_fast, Redo(rerun, prune), progress)
    study = Call(scenario, overrides, plugins, data).study(agents, variants, as_files)
    if until_within is None and (baseline or measure):
        raise InputError("baseline and measure need until_within. Give them to results.compare.")
    goal = goal_of(study, until_within, baseline, measure, max_replications)
    results, shortfall = conduct(study, how, goal)
    if shortfall:
        warnings.warn(shortfall, stacklevel=2)
    if failed := int((results.runs["status"] == "failed").sum()):
        warnings.warn(f"{failed} of the runs failed: see results.runs.error.", stacklevel=2)
    return results


def tune(
    scenario: ScenarioLike,
    agent: str,
    over: Mapping[str, tuple[Any, ...] | list[Any]],
    *,
    trials: int = 40,
    out: PathLike | None = None,
    measure: str | None = None,
    variant: str | None = None,
    work: PathLike | None = None,
    jobs: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    data: PathLike | None = None,
    progress: bool = True,
) -> Tuned:
    """Search for an agent's best options, as `eesim tune` does. It needs the extra `tune`.

    Args:
        scenario: As in `run`, and so are `jobs` and those after it.
        agent: The name of one of its agents, or of a preset.
        over: By key within the agent: a tuple `(low, high)`, which may end with "log" or "linear";
            or a list of choices.
        trials: How many sets of values to try, besides the default.
        out: Where to write the tuned scenario.
        measure: What to improve. By default, the headline.
        variant: Needed if the scenario has several.
        work: The folder for the trials' runs. By default, `output/NAME-tuning`.

    Example:
        >>> over = {"controller.heat_c": (15, 21)}
        >>> short = {"hours": 2, "replications": 2}
        >>> tuned = eesim.tune("quickstart", "thermostat", over, trials=2, overrides=short, jobs=1)
        >>> list(tuned.values), len(tuned.trials)
        (['controller.heat_c'], 3)
    """
    from eesim.tuning.tuning import Tuning

    file, folder = (None if each is None else Path(each) for each in (out, work))
    call = Call(scenario, overrides, plugins, data)
    return Tuning(call, agent, over, trials, file, measure, variant, folder, jobs, progress).run()


def load(
    folder: PathLike, *, agents: Sequence[str] | None = None, variants: Sequence[str] | None = None
) -> Results:
    """Open a results folder, or only some of its agents and variants.

    Each table is verified as it is read. One that is damaged raises `InputError`.

    Args:
        folder: What `run` wrote.
        agents: Only these agents.
        variants: Only these variants.

    Example:
        >>> short = {"hours": 2, "replications": 3}
        >>> _ = eesim.run("quickstart", out="try", jobs=1, agents=["idle"], overrides=short)
        >>> eesim.load("try").runs["replication"].tolist()
        [0, 1, 2]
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
    """Set up one run in this process, to be stepped or played. Nothing is written.

    Args:
        scenario: As in `run`.
        agent: The name of one of its agents, or of a preset.
        replication: Which person and world to draw. They are those of a study's runs.
        variant: Needed if the scenario has several.
        overrides: As in `run`.
        plugins: As in `run`.
        data: As in `run`.

    Example:
        >>> run = eesim.start("quickstart", "idle", overrides={"hours": 3})
        >>> len(run.play().steps)
        3
    """
    call = Call(scenario, overrides, plugins, data)
    return call.runs(agent, variant, replication=replication)(replication)


def open_agent(
    scenario: ScenarioLike,
    agent: str,
    *,
    journal: PathLike | None = None,
    hours: float | None = None,
    variant: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    data: PathLike | None = None,
) -> LiveAgent:
    """One of a scenario's agents, with no simulator: you give it readings and answers.

    Args:
        scenario: As in `run`. Options that it draws take the values of replication 0.
        agent: The name of one of its agents, or of a preset.
        journal: A file that keeps all that happens. If it exists, the agent carries on from it.
        hours: How long it expects to serve, if not the scenario's. It goes on after them too.
        variant: Needed if the scenario has several.
        overrides: As in `run`. Give your house's numbers here.
        plugins: As in `run`.
        data: As in `run`.

    Example:
        >>> agent = eesim.open_agent("household", "recommended")
        >>> agent.observe(
        ...     time="2027-01-04T18:00-06:00", indoor_c=14.0, outdoor_c=3.0, home=True, awake=True
        ... )
        True
        >>> if question := agent.ask():
        ...     agent.tell(question.id, question.replies[0] if question.replies else 0.0)
        >>> agent.act().heat_to_c > 14
        True
    """
    if not isinstance(journal, str | os.PathLike | None):
        raise InputError(f"journal must be the name of a file, not {journal!r}.")
    if hours is not None and not (isinstance(hours, int | float) and 0 < hours < math.inf):
        raise InputError(f"hours must be a number above 0, not {hours!r}.")
    call = Call(scenario, overrides, plugins, data)
    if journal is None:
        return LiveAgent(call.runs(agent, variant, replication=0), hours)
    runs, origin = runs_and_origin(call, agent, variant, hours)
    return LiveAgent(runs, hours, (journal, origin))


def read_scenario(
    scenario: ScenarioLike,
    *,
    agents: Sequence[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    data: PathLike | None = None,
) -> Scenario:
    """Check a scenario, and open it to read its settings or to drive its agents yourself.

    Args:
        scenario: As in `run`, and so are the others.
        agents: Only these agents or presets.
        overrides: Values by dotted key.
        plugins: Files, importable modules or classes.
        data: The folder that holds the scenario's data files.

    Example:
        >>> scenario = eesim.read_scenario("household", agents=["idle"])
        >>> scenario.setting("world.cop")
        {'uniform': [2.5, 3.5]}
    """
    return Scenario(Call(scenario, overrides, plugins, data).study(agents, None).scenario)
