"""A scenario, opened for a driver or a command of one's own."""

from pathlib import Path
from typing import Any

from eesim.agent.agent import Agent
from eesim.calls import chosen_variant
from eesim.errors import InputError, suggest
from eesim.live.setup import set_up_alone
from eesim.scenario.building import Builder
from eesim.scenario.keys import split
from eesim.scenario.scenario import Scenario as Resolved
from eesim.scenario.scenario import Variant
from eesim.scenario.settings import as_tree
from eesim.scenario.values import convert


class Scenario:
    """A scenario that has passed its checks. `eesim.read_scenario` makes one.

    Wherever a `variant` may be given, it is needed if the scenario has several.
    """

    def __init__(self, resolved: Resolved) -> None:
        self._resolved = resolved

    @property
    def files(self) -> tuple[Path, ...]:
        """Its file, after those that it extends."""
        return self._resolved.files

    @property
    def variants(self) -> list[str]:
        return [each.name for each in self._resolved.variants]

    def agents(self, variant: str | None = None) -> list[str]:
        return self._variant(variant).agents

    def setting(self, key: str, variant: str | None = None) -> Any:
        """The value at a dotted key, as a file would have it, with defaults. None if unset."""
        prefix = split(key)
        values = {
            ("", *each[len(prefix) :]): convert(
                leaf.value, lambda draw: draw.distribution.as_table(), lambda file: str(file.path)
            )
            for each, leaf in self._variant(variant).settings.under(prefix).items()
        }
        return as_tree(values).get("")

    def new_agent(self, name: str, variant: str | None = None) -> Agent:
        """One that has seen nothing yet. Options that are drawn take replication 0's values."""
        chosen = self._variant(variant)
        if name not in chosen.agents:
            raise InputError(f"There is no agent '{name}'. {suggest(name, chosen.agents)}")
        builder = Builder(chosen.settings, self._resolved.registry, 0)
        return set_up_alone(builder.run_options(), builder.agent(name))

    def _variant(self, name: str | None) -> Variant:
        return chosen_variant(self._resolved, name)
