"""From a command's arguments to the study, the results or the plugins that they name."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from eesim.cli import arguments as arg
from eesim.cli.commands import tell

if TYPE_CHECKING:
    from eesim.registry.registry import Registry
    from eesim.results import Results
    from eesim.studies.plan import Study


def open_study(
    scenario: str,
    sets: list[str] | None,
    agents: list[str] | None,
    variants: list[str] | None,
    plugins: list[Path] | None,
    data: Path | None,
) -> "Study":
    from eesim.scenario.scenario import Request, resolve
    from eesim.studies.plan import Study

    overrides = [arg.parse_override(text) for text in sets or ()]
    names = arg.parse_names(agents), arg.parse_names(variants)
    return Study(resolve(Request(scenario, overrides, *names, plugins or (), data), tell))


def open_results(
    folder: Path,
    agents: list[str] | None = None,
    variants: list[str] | None = None,
    plugins: list[Path] | None = None,
    measures: list[str] | None = None,
) -> "Results":
    """With the plugins' measures, and those that are named."""
    from eesim.results import Results

    results = Results(folder, arg.parse_names(agents), arg.parse_names(variants))
    with redirect_stdout(sys.stderr):  # whatever plugins print is not a result
        if plugins:
            results.analysis.add_measures(open_registry(plugins).measures(installed=False))
        for name in arg.parse_names(measures) or ():
            results.analysis.find(name)
    return results


def open_registry(plugins: list[Path] | None) -> "Registry":
    from eesim.registry.registry import Registry

    registry = Registry(plugins or ())
    for message in registry.broken:
        tell(message)
    return registry
