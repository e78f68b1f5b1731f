"""What a building is given at the start of a run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import eesim
from eesim_plugins.house.buildings.thermal import ThermalMass
from eesim_plugins.house.surroundings.run_weather import RunWeather


@dataclass(frozen=True, eq=False)
class Site:
    """What a building is given at the start of a run."""

    rated: ThermalMass
    """The numbers of `[world]`, as the building's `rate` left them."""
    indoor_c: float
    timing: eesim.Timing
    _make_weather: Callable[[], RunWeather]
    _make_weather_before: Callable[[], RunWeather] | None = None

    @cached_property
    def weather(self) -> RunWeather:
        """All that the run will meet."""
        return self._make_weather()

    @cached_property
    def weather_before(self) -> RunWeather | None:
        """Some days that lead up to the run, to settle in. Their `time_h` is negative."""
        return self._make_weather_before() if self._make_weather_before else None
