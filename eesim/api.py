"""Running and loading studies from Python."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from eesim.errors import InputError, suggest
from eesim.results import Results
from eesim.scenario.building import Builder
from eesim.scenario.scenario import Request, resolve
from eesim.simulation.run import Run
from eesim.studies.plan import Study

PathLike = str | os.PathLike[str]
Plugins = Sequence[PathLike | ModuleType]


def run(
    scenario: PathLike | Mapping[str, Any],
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

    `plugins` are files or importable modules.
    `scheduler` is a dask scheduler's address, and `client` a dask client, which is left open.
    Bad input raises `InputError` before any run starts. Failed runs are recorded, and warned of.
    """
    from eesim.studies.resuming import Redo
    from eesim.studies.runner import How, run_study

    if scheduler is not None and client is not None:
        raise InputError("Give a scheduler's address or a client, not both.")
    cluster = scheduler if client is None else client
    folder = None if out is None else Path(out)
    how = How(folder, jobs, cluster, fail_fast, Redo(rerun, prune), progress)
    study = _study(scenario, overrides, agents, variants, plugins, data)
    results = Results(run_study(study, how))
    if failed := int((results.runs["status"] == "failed").sum()):
        warnings.warn(f"{failed} of the runs failed: see results.runs.error.", stacklevel=2)
    return results


def load(
    folder: PathLike, *, agents: Sequence[str] | None = None, variants: Sequence[str] | None = None
) -> Results:
    """Open a results folder, or only some of its agents and variants."""
    _require_lists(agents=agents, variants=variants)
    return Results(Path(folder), agents, variants)


def start(
    scenario: PathLike | Mapping[str, Any],
    agent: str,
    *,
    replication: int = 0,
    variant: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    data: PathLike | None = None,
) -> Run:
    """Set up one run in this process, to be stepped or played. Nothing is written."""
    resolved = _study(scenario, overrides, [agent], None, plugins, data).scenario
    variants = {each.name: each for each in resolved.variants}
    name = next(iter(variants)) if variant is None and len(variants) == 1 else variant
    if name not in variants:
        raise InputError(f"Name one of the scenario's variants. {suggest(name or '', variants)}")
    builder = Builder(variants[name].settings, resolved.registry, replication)
    return Run(builder.stage(), builder.agent(agent), replication)


def _study(
    scenario: PathLike | Mapping[str, Any],
    overrides: Mapping[str, Any] | None,
    agents: Sequence[str] | None,
    variants: Sequence[str] | None,
    plugins: Plugins,
    data: PathLike | None,
) -> Study:
    _require_lists(agents=agents, variants=variants, plugins=plugins)
    request = Request(
        scenario if isinstance(scenario, Mapping) else os.fspath(scenario),
        list((overrides or {}).items()),
        agents,
        variants,
        [_plugin_source(plugin) for plugin in plugins],
        None if data is None else Path(data),
    )
    resolved = resolve(request, lambda message: warnings.warn(message, stacklevel=6))
    return Study(resolved)


def _require_lists(**given: object) -> None:
    for name, value in given.items():
        if isinstance(value, str | os.PathLike | ModuleType):
            listed = value.split(",") if isinstance(value, str) else [value]
            raise InputError(f"{name} must be a list, such as {listed}.")


def _plugin_source(plugin: PathLike | ModuleType) -> Path | str:
    if isinstance(plugin, str | os.PathLike):
        return Path(plugin)
    if not isinstance(plugin, ModuleType) or plugin.__name__ == "__main__":
        raise InputError(
            f"A plugin must be a file or a module that workers can import: {plugin!r}."
        )
    # A module of one file goes by its path, so that the results keep a copy of it.
    return Path(plugin.__file__) if plugin.__file__ and not plugin.__package__ else plugin.__name__
