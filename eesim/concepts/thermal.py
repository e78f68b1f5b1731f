"""The parts of a heated building that can be replaced one at a time.

A `share` is of all that the machines can give: 1 is full heating, and -1 is full cooling.
"""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from eesim.concepts.component import Component
from eesim.concepts.plugin_checks import label
from eesim.concepts.setpoints import Setpoints
from eesim.concepts.states import States
from eesim.errors import PluginError

if TYPE_CHECKING:
    from eesim.concepts.world import Lookahead


class Building(Component):
    """The true physics. No agent sees it."""

    family: ClassVar[str] = "building"
    takes_rates: ClassVar[bool] = True
    """It has `advance`. If not, it has `hold`, and every action reaches it as setpoints."""
    can_be_known: ClassVar[bool] = True
    """What `rate` gives is close enough to plan with. If not, agents learn their dynamics."""
    further_features: ClassVar[tuple[str, ...]] = ()
    """Any of "humidity_pct" and "radiant_c", in the order of `further_readings`."""

    @property
    def thermostat_minutes(self) -> float:
        """How often its thermostat acts. `hold` is called for each such period."""
        return 5.0

    @property
    def weather_used(self) -> tuple[str, ...]:
        """Which of "sun" and "humidity" it takes from `site.weather`, to be checked before any run.

        By default both, if it has `further_features`. With only "humidity", it gets no sun.
        """
        return ("sun", "humidity") if self.further_features else ()

    def rate(self, rated: Any) -> Any:
        """An `eesim_plugins.ThermalMass` that stands for it, given the one of `[world]`."""
        return rated

    def try_out(self, site: Any) -> Iterable[str]:
        """A slow check, made once before a study's runs. It gives lines for `eesim check`."""
        return ()

    @abstractmethod
    def start(self, site: Any) -> float | None:
        """Begin a run, at an `eesim_plugins.Site`.

        If it may not begin at exactly the site's indoor temperature, it gives its own.
        """

    def advance(self, share: float, outdoor_c: float, hours: float) -> tuple[float, float, float]:
        """Move on. Gives the indoor temperature then, and the mean kW of heat and electricity."""
        raise PluginError(f"The {label(self)} takes rates, so it must have `advance`.")

    def indoor_after(self, share: float, outdoor_c: float, hours: float) -> float | None:
        """What `advance` would lead to, without moving on. With None, the last reading holds."""
        return None

    def hold(
        self, setpoints: Setpoints, outdoor_c: float, hours: float
    ) -> tuple[float, float, float]:
        """As `advance`, under a thermostat: by default, at the share that just suffices."""

        def after_c(share: float) -> float:
            found_c = self.indoor_after(share, outdoor_c, hours)
            if found_c is None:
                raise PluginError(f"For setpoints, the {label(self)} needs `indoor_after`.")
            return found_c

        return self.advance(setpoints.share(after_c), outdoor_c, hours)

    def further_readings(self) -> tuple[float, ...]:
        """The values of `further_features`, after the last move."""
        return ()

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
    held: bool = False
    """A thermostat kept to its setpoint, so `share` is worked out from the dynamics themselves."""
    heat_kw: float | None = None
    """The mean that a meter showed, if there is one. Negative when cooling."""
    drawn_kw: float | None = None
    """The same, of electricity."""


class Dynamics(Component):
    """An agent's model of the building."""

    family: ClassVar[str] = "dynamics"
    needs: ClassVar[tuple[str, ...]] = ("house",)

    def start(self, rated: Any) -> None:
        """Begin a run. `rated` is what `Building.rate` gave, with the world's `model_error`."""

    @abstractmethod
    def power(self, share: float, outdoor_c: float) -> tuple[float, float]:
        """The kW of heat, negative when cooling, and the kW of electricity."""

    @abstractmethod
    def indoor_after(self, indoor_c: Any, outdoor_c: Any, heat_kw: Any, hours: float) -> Any:
        """The indoor temperature some hours later, for numbers or for arrays that broadcast."""

    def learn(self, transition: Transition) -> bool:
        """Called after each step. True says that the predictions have changed."""
        return False

    def observe(self, now: States, sun_w_per_m2: np.ndarray) -> None:
        """Called as a step begins, after any `learn`, with the sun that is usual in that step."""

    def follows_steps(self) -> bool:
        """Whether `learn` and `observe` need to be called."""
        return (type(self).learn, type(self).observe) != (Dynamics.learn, Dynamics.observe)

    def estimate(self) -> Any:
        """For a model with hidden masses, an `eesim_plugins.Estimate` of them. Otherwise None."""
        return None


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
