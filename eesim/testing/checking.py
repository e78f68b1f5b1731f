"""The one call that runs every check."""

from collections.abc import Mapping
from typing import Any

from eesim.calls import PathLike, Plugins, ScenarioLike
from eesim.concepts.component import Component
from eesim.registry.registry import Registry
from eesim.studies.code import Code
from eesim.studies.isolation import PluginCode
from eesim.testing.functions import check_purity, check_shapes
from eesim.testing.previews import check_previews
from eesim.testing.repeating import check_repeats
from eesim.testing.trial import CheckedRuns


def check(
    part: type[Component] | Component,
    scenario: ScenarioLike | None = None,
    *,
    agent: str | None = None,
    variant: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    data: PathLike | None = None,
) -> None:
    """Put a class, or an instance with its options, through a few short runs and every check.

    Args:
        part: The plugin's class, or an instance of it.
        scenario: The scenario in which it takes its place. By default it is a day in a house.
        agent: The agent that a belief, a policy or a controller joins. By default a policy or a
            controller joins one with a `gp`.
        variant: The variant to run, if the scenario has several.
        overrides: Values by dotted key, as for `eesim.run`.
        plugins: Any other plugins that the scenario needs.
        data: The folder that the scenario's data paths are relative to.

    Raises:
        ConformanceError: At the first fault. Its message says what to change.

    Example:
        >>> import eesim
        >>> class AlwaysOff(eesim.Controller):
        ...     def act(self, view):
        ...         return "off"
        >>> eesim.testing.check(AlwaysOff)
    """
    shared = PluginCode(Code(Registry()), [part if isinstance(part, type) else type(part)]).state()
    try:
        trials = CheckedRuns(part, scenario, agent, variant, overrides, plugins, data)
        check_repeats(trials, shared)
        trial = trials.play(0)
        check_purity(trial)
        check_shapes(trial)
        check_previews(trials)
    finally:
        shared.restore()
