"""The parts of a heated building that can be replaced one at a time.

A `share` is of all that the machines can give: 1 is full heating, and -1 is full cooling.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from eesim.concepts.component import Component

if TYPE_CHECKING:
    from eesim.concepts.world import Lookahead


class Building(Component):
    """The true physics. No agent sees it."""

    family: ClassVar[str] = "building"

    @abstractmethod
    def start(self, rated: Any, indoor_c: float) -> None:
        """Begin a run. `rated` has the numbers of `[world]`: an `eesim_plugins.ThermalMass`."""

    @abstractmethod
    def advance(self, share: float, outdoor_c: float, hours: float) -> tuple[float, float, float]:
        """Move on. Gives the indoor temperature then, and the mean kW of heat and electricity."""

    def indoor_after(self, share: float, outdoor_c: float, hours: float) -> float | None:
        """What `advance` would lead to, without moving on. With None, the last reading holds."""
        return None

    def close(self) -> None:
        """Called when the run ends, or once a run that was cut short is discarded."""


@dataclass(frozen=True)
class Transition:
    """What the agent saw of one step."""

    indoor_c: float
    outdoor_c: float
    """At its start, as `indoor_c` is."""
    share: float
    hours: float
    after_c: float
    """Indoors, at its end."""


class Dynamics(Component):
    """An agent's model of the building."""

    family: ClassVar[str] = "dynamics"
    needs: ClassVar[tuple[str, ...]] = ("house",)

    def start(self, rated: Any) -> None:
        """Begin a run. `rated` is as in `Building.start`, but with the world's `model_error`."""

    @abstractmethod
    def power(self, share: float, outdoor_c: float) -> tuple[float, float]:
        """The kW of heat, negative when cooling, and the kW of electricity."""

    @abstractmethod
    def indoor_after(self, indoor_c: Any, outdoor_c: Any, heat_kw: Any, hours: float) -> Any:
        """The indoor temperature some hours later, for numbers or for arrays that broadcast."""

    def learn(self, transition: Transition) -> bool:
        """Called after each step. True says that the predictions have changed."""
        return False


class Planner(Component):
    """Values an agent's actions from its dynamics and its forecasts."""

    family: ClassVar[str] = "planner"
    needs: ClassVar[tuple[str, ...]] = ("house",)

    @abstractmethod
    def start(self, dynamics: Dynamics) -> None:
        """Called before the first lookahead, and again whenever the dynamics have changed."""

    @abstractmethod
    def lookahead(self, forecasts: Any) -> "Lookahead":
        """For one decision, from an `eesim_plugins.Forecasts`."""
