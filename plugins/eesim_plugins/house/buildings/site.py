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

    @cached_property
    def weather(self) -> RunWeather:
        """All that the run will meet."""
        return self._make_weather()
