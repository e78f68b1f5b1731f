"""What components log with `context.log`."""

from dataclasses import dataclass
from typing import Any, Protocol

from eesim.concepts.belief import Belief
from eesim.concepts.component import Component
from eesim.concepts.plugin_checks import checked

Metrics = list[tuple[str, float]]
"""Names and values that no driver has collected yet."""


class MetricSink(Protocol):
    def append(self, metric: tuple[str, float], /) -> None: ...


@dataclass(frozen=True, eq=False)
class MetricLogger:
    component: Component
    metrics: MetricSink
    prefix: str = ""
    """In a shared room, whose part it is."""

    def __call__(self, name: str, value: float) -> None:
        value = float(checked(self.component, value, (), f"the metric '{name}'"))
        self.metrics.append((self.prefix + str(name), value))

    def __deepcopy__(self, memo: dict[int, Any]) -> "MetricLogger":
        """A copy of one part logs where the part does. A copy of a whole agent has its own list."""
        if id(Belief.supposing) in memo:  # that copy learns what never happened
            return MetricLogger(self.component, [])
        metrics = memo.get(id(self.metrics), self.metrics)
        return MetricLogger(self.component, metrics, self.prefix)
