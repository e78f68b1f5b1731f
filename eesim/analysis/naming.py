"""What a paper calls a study's agents, variants, measures and keys, and the agents' order."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from eesim.concepts.description import Column
from eesim.errors import InputError, suggest


@dataclass(frozen=True)
class Naming:
    labels: Mapping[str, str] = field(default_factory=dict)
    order: Sequence[str] = ()
    """These agents come first."""

    def check(self, agents: Collection[str], others: Collection[str]) -> None:
        if isinstance(self.order, str):
            raise InputError(f"order must be a list, such as {self.order.split(',')}.")
        for name in self.order:
            if name not in agents:
                raise InputError(f"There is no agent '{name}' to order. {suggest(name, agents)}")
        for name, label in self.labels.items():
            if name not in agents and name not in others:
                hint = suggest(str(name), [*agents, *others][:100])
                raise InputError(f"There is nothing called '{name}' to label. {hint}")
            if not isinstance(label, str) or not label.strip():
                raise InputError(f"The label of '{name}' must be text, not {label!r}.")
        shown = [self.of(name) for name in agents]
        if twice := [label for label in shown if shown.count(label) > 1]:
            raise InputError(f"Two agents would be labelled '{twice[0]}'.")

    def of(self, name: str) -> str:
        return self.labels.get(name, name)

    def column(self, column: Column) -> Column:
        """A label stands for the unit too, since only the user knows their currency."""
        if column.name not in self.labels:
            return column
        return replace(column, label=self.labels[column.name], unit="")

    def ordered(self, agents: Iterable[str]) -> list[str]:
        places = {name: place for place, name in enumerate(self.order)}
        return sorted(agents, key=lambda name: places.get(name, len(self.order)))
