"""What comes at a world from outside. Times are datetime64 values."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from eesim.concepts.component import Component
from eesim.concepts.series import Series
from eesim.concepts.states import States


@dataclass(frozen=True, eq=False, kw_only=True)
class Sky:
    """The weather besides its temperature. What is left out, or is NaN, is estimated.

    Each reading of the sun is the mean from its time until the next.

    Example:
        >>> overcast = eesim.Series(["2018-01-01"], [100], repeats=True)
        >>> sky = eesim.Sky(latitude=52, cloud_pct=overcast)
    """

    latitude: float | None = None
    """Degrees north."""
    longitude: float | None = None
    """Degrees east. Unset: that of the temperatures' `Series`."""
    sun_w_per_m2: Series | None = None
    """All the sun on the level. It serves where either of the next two is missing."""
    direct_w_per_m2: Series | None = None
    """The direct sun, on a surface that faces it."""
    diffuse_w_per_m2: Series | None = None
    """The light from the rest of the sky, on the level."""
    cloud_pct: Series | None = None
    """The share of the sky that is covered. It serves where the sun is missing."""
    dew_point_c: Series | None = None
    humidity_pct: Series | None = None
    """Relative. It serves where the dew point is missing."""


class Weather(Component):
    """A source of outdoor temperatures, and perhaps of sun and humidity."""

    family: ClassVar[str] = "weather"

    @abstractmethod
    def series(self) -> Series:
        """All the readings, in degrees Celsius."""

    def sky(self) -> Sky:
        """The sun, the humidity and the place. Called after `series`, if a part needs them."""
        return Sky()


class Forecast(Component):
    """The agent's model of how the outdoor temperature moves, on the weather's own clock."""

    family: ClassVar[str] = "forecast"

    @abstractmethod
    def fit(self, weather: Series) -> None:
        """Learn from the climate: hourly readings, perhaps with stretches left out.

        A `privileged` forecast is given the run's own weather instead.
        """

    @abstractmethod
    def __call__(
        self, times: np.ndarray, outdoor_c: np.ndarray, hours: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation, `hours` after it was `outdoor_c` at `times`."""


class Price(Component):
    """The price of energy, in money per kWh, by the local clock."""

    family: ClassVar[str] = "price"

    @abstractmethod
    def __call__(self, times: np.ndarray) -> np.ndarray:
        """The price at each time. It must change nothing, and is read for every minute."""

    def foreseen(self, now: np.datetime64, times: np.ndarray) -> np.ndarray:
        """What the agent expects to pay at later times: by default, the present price.

        A tariff that is published in advance returns `self(times)`.
        """
        return self(np.array([now]))


class RecordedPrice(Price):
    """Prices that follow no rule. The agent forecasts those that it does not know yet."""

    known_ahead_h: float = Field(default=0.0, ge=0, le=1e6)
    """How far ahead the agent sees the real prices."""

    @abstractmethod
    def series(self) -> Series:
        """All the prices."""

    def __call__(self, times: np.ndarray) -> np.ndarray:
        """On the series' own clock. A world that has other clocks lines the series up itself."""
        return self.series().at(times)


class Schedule(Component):
    """When a person is at home and awake, by the local clock."""

    family: ClassVar[str] = "schedule"

    @abstractmethod
    def __call__(self, times: np.ndarray) -> States:
        """The features `home` and `awake` at each time, as 1 or 0. It must change nothing."""

    def foreseen(self, now: np.datetime64, times: np.ndarray) -> States:
        """The agent's chances of `home` at later times, and of `awake` if at home.

        By default it expects the present to last.
        """
        return self(np.array([now]))

    def foreseen_from(self, seen: States, now: np.datetime64, times: np.ndarray) -> States:
        """`foreseen`, given the `home` and `awake` that the agent sees, as in a real home."""
        return seen if type(self).foreseen is Schedule.foreseen else self.foreseen(now, times)
