"""A building of air and masses, with sun and moisture."""

import importlib
import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

import eesim
from eesim_plugins.house.buildings.moisture import AIR_KG_PER_M3, AIR_KWH_PER_KG_K, Moisture
from eesim_plugins.house.buildings.network import Network
from eesim_plugins.house.buildings.site import Site
from eesim_plugins.house.buildings.thermal import ThermalMass
from eesim_plugins.house.surroundings.run_weather import RunWeather
from eesim_plugins.house.weather.moist_air import humidity_pct, humidity_ratio
from eesim_plugins.house.weather.sun import FACINGS

_MOST_MASSES = 10
_WIDEST_RATES = 1e10
_WETTEST_START_C = 60.0


class Areas(eesim.Options):
    """Square metres by the way that they face, each times the share of its sun that gets in."""

    north: float = Field(default=0.0, ge=0)
    """Upright, facing north."""
    east: float = Field(default=0.0, ge=0)
    """Upright, facing east."""
    south: float = Field(default=0.0, ge=0)
    """Upright, facing south."""
    west: float = Field(default=0.0, ge=0)
    """Upright, facing west."""
    up: float = Field(default=0.0, ge=0)
    """Level."""

    def by_facing(self) -> np.ndarray:
        return np.array([getattr(self, facing) for facing in FACINGS])


class Mass(eesim.Options):
    """Something that stores heat, such as the walls or a floor slab."""

    c_kwh_per_k: float = Field(gt=0)
    """Heat stored per degree."""
    to_air_kw_per_k: float = Field(gt=0)
    """Heat exchanged with the air, per degree of difference."""
    to_outdoors_kw_per_k: float = Field(default=0.0, ge=0)
    """Heat exchanged with outdoors."""
    sun_share: float = Field(default=0.0, ge=0, le=1)
    """Of the sun through the windows. What no mass takes heats the air."""
    gains_share: float = Field(default=0.0, ge=0, le=1)
    """Of the internal gains. What no mass takes heats the air."""
    walls_m2: Areas = Areas()
    """The sun on its outer faces."""


_STRUCTURE = Mass(
    c_kwh_per_k=6.0,
    to_air_kw_per_k=1.5,
    to_outdoors_kw_per_k=0.12,
    sun_share=0.6,
    gains_share=0.3,
    walls_m2=Areas(north=0.3, east=0.3, south=0.3, west=0.3, up=0.8),
)


class Rc(eesim.Building):
    """Air and one or more further masses, with sun, gains and moisture. Solved exactly."""

    supersedes: ClassVar[tuple[str, ...]] = ("ua_kw_per_k", "c_kwh_per_k", "gains_kw")
    further_features: ClassVar[tuple[str, ...]] = ("humidity_pct", "radiant_c")

    air_kwh_per_k: float = Field(default=0.8, gt=0)
    """Heat stored per degree by the air, and by the furniture that follows it within minutes."""
    air_to_outdoors_kw_per_k: float = Field(default=0.08, ge=0)
    """Heat lost straight from the air, as through windows, apart from infiltration."""
    volume_m3: float = Field(default=450.0, gt=0)
    """Of the air."""
    air_changes_per_h: float = Field(default=0.35, ge=0)
    """Infiltration."""
    gains_kw: float = Field(default=0.7, ge=0)
    """Heat from people and appliances, as a constant."""
    windows_m2: Areas = Areas(north=1.5, east=1.5, south=1.5, west=1.5)
    """The sun that comes in."""
    glass_falloff: float = Field(default=0.0, ge=0, le=1)
    """How much less of a glancing sun the windows let in: about 0.13 for double glazing."""
    masses: list[Mass] = Field(default=[_STRUCTURE], min_length=1, max_length=_MOST_MASSES)
    """Each is joined to the air and to outdoors."""
    moisture_kg_per_h: float = Field(default=0.25, ge=0)
    """Water from people, cooking and washing, as a constant."""
    moisture_storage: float = Field(default=15.0, ge=1)
    """With its walls and furniture, the house takes up this many times as much water as its air."""

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        for name in ("sun_share", "gains_share"):
            if sum(getattr(mass, name) for mass in self.masses) > 1 + 1e-9:
                raise ValueError(f"The masses' {name} must add up to at most 1.")
        network = self.network()
        if not network.to_outdoors_kw_per_k.any():
            raise ValueError("It must lose some heat to outdoors.")
        root = np.sqrt(network.c_kwh_per_k)
        rates = np.linalg.eigvalsh(network.conductances / root / root[:, None])
        if not max(rates[-1], 1) < _WIDEST_RATES * rates[0]:
            raise ValueError("Its time constants are too far apart to be solved. Check the units.")
        return self

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("eesim_plugins.house.planning.nominal")
        importlib.import_module("eesim_plugins.house.buildings.stepping")

    def network(self) -> Network:
        def of_nodes(air: float, name: str) -> np.ndarray:
            return np.array([air, *(getattr(mass, name) for mass in self.masses)])

        def shares(name: str) -> np.ndarray:
            return of_nodes(1 - of_nodes(0, name).sum(), name)

        infiltration = AIR_KWH_PER_KG_K * self.moisture().infiltration_kg_per_h
        sun_m2 = np.outer(shares("sun_share"), self.windows_m2.by_facing())
        sun_m2[1:] += [mass.walls_m2.by_facing() for mass in self.masses]
        return Network(
            of_nodes(self.air_kwh_per_k, "c_kwh_per_k"),
            of_nodes(0, "to_air_kw_per_k"),
            of_nodes(self.air_to_outdoors_kw_per_k + infiltration, "to_outdoors_kw_per_k"),
            self.gains_kw * shares("gains_share"),
            sun_m2,
        )

    def moisture(self) -> Moisture:
        air_kg = AIR_KG_PER_M3 * self.volume_m3
        stored_kg = air_kg * self.moisture_storage
        return Moisture(stored_kg, air_kg * self.air_changes_per_h, self.moisture_kg_per_h)

    @property
    def weather_used(self) -> tuple[str, ...]:
        return ("sun", "humidity") if self.network().sun_m2.any() else ("humidity",)

    def rate(self, rated: ThermalMass) -> ThermalMass:
        network = self.network()
        return replace(
            rated,
            ua_kw_per_k=network.ua_kw_per_k,
            c_kwh_per_k=float(network.c_kwh_per_k.sum()),
            gains_kw=self.gains_kw,
            network=network,
        )

    @property
    def nodes_c(self) -> np.ndarray:
        """The air's temperature, and each mass's."""
        return self._state[:-1].copy()

    def start(self, site: Site) -> None:
        from eesim_plugins.house.buildings.stepping import move

        network = self.network()
        weather = site.weather
        rates, shapes = network.modes
        ratios = humidity_ratio(weather.dew_point_c)
        free = shapes.T @ self._sun_and_gains_kw(network, weather).T
        readings = np.array([*free, ratios, np.append(weather.time_h[1:], math.inf)])
        modes = np.array([*(shapes.T * network.c_kwh_per_k), *shapes, *rates])
        self._equipment = site.rated
        self._limits_at_c = math.nan
        self._moisture = np.array(self.moisture())
        self._move: Callable[..., tuple[float, float, float]] = move
        self._tables = modes, readings, self._moisture
        self._seen_shares = (network.to_air_kw_per_k / network.to_air_kw_per_k.sum()).tolist()
        self._time_h = 0.0
        self._state = np.append(np.full(len(shapes), site.indoor_c), ratios[0])
        """The nodes' temperatures, and then the humidity ratio."""
        if site.weather_before is not None:
            self._settle(network, site.weather_before)
        saturated = float(humidity_ratio(min(site.indoor_c, _WETTEST_START_C)))
        self._state[-1] = min(self._state[-1], saturated)

    def advance(self, share: float, outdoor_c: float, hours: float) -> tuple[float, float, float]:
        heat_kw, drawn_kw = self._equipment.power(share, outdoor_c)
        indoor_c = self._heat(self._state, heat_kw, outdoor_c, hours)
        self._time_h += hours
        return indoor_c, heat_kw, drawn_kw

    def indoor_after(self, share: float, outdoor_c: float, hours: float) -> float:
        heat_kw, _ = self._equipment.power(share, outdoor_c)
        return self._heat(self._state.copy(), heat_kw, outdoor_c, hours)

    def hold_periods(
        self, setpoints: eesim.Setpoints, outdoor_c: float, hours: float, periods: int
    ) -> tuple[float, float, float]:
        """`hold` for several periods in turn, of which the first may be cut short."""
        if outdoor_c != self._limits_at_c:
            self._limits_at_c = outdoor_c
            self._limits = [self._equipment.limits(mode, outdoor_c) for mode in (True, False)]
        (main_kw, cop, backup_kw), (cooling_kw, cooling_cop, _) = self._limits
        range_c = setpoints.heat_to_c, setpoints.cool_to_c
        limits_kw = -cooling_kw, main_kw + backup_kw, main_kw
        times = self._time_h, hours, self.thermostat_minutes / 60, periods
        main, backup, cooling = self._move(
            self._state, *self._tables, outdoor_c, *range_c, *limits_kw, *times
        )
        self._time_h += hours
        drawn_kw = main / cop + backup + cooling / cooling_cop
        return self._state.item(0), main + backup - cooling, drawn_kw

    def further_readings(self) -> tuple[float, float]:
        """A mass's share of the surfaces in sight is taken to be its share of the air's contact."""
        *nodes_c, ratio = self._state.tolist()
        radiant_c = sum(map(operator.mul, self._seen_shares, nodes_c))
        return min(humidity_pct(nodes_c[0], ratio), 100.0), radiant_c

    def _heat(self, state: np.ndarray, heat_kw: float, outdoor_c: float, hours: float) -> float:
        """Move a state on with a steady heat. Gives the air's temperature."""
        unset_c = -math.inf, math.inf
        times = self._time_h, hours, hours, 1
        self._move(state, *self._tables, outdoor_c, *unset_c, heat_kw, heat_kw, 0.0, *times)
        return float(state[0])

    def _settle(self, network: Network, past: RunWeather) -> None:
        """As if the air had been held as it is, while those days came round again and again."""
        from eesim_plugins.house.buildings.stepping import settled_ratio

        air_c = self._state[0]
        hours = np.diff(past.time_h, append=0.0)
        inflow_kw = self._sun_and_gains_kw(network, past)
        inflow_kw += np.outer(past.outdoor_c, network.to_outdoors_kw_per_k)
        losses = network.conductances.diagonal()[1:]
        towards_c = (inflow_kw[:, 1:] + network.to_air_kw_per_k[1:] * air_c) / losses
        remembered = np.exp(np.outer(np.append(past.time_h, 0), losses / network.c_kwh_per_k[1:]))
        self._state[1:-1] = np.average(towards_c, axis=0, weights=np.diff(remembered, axis=0))
        mean_c = np.append(air_c, np.average(towards_c, axis=0, weights=hours))
        cooling_kw = np.average(inflow_kw[:, 0], weights=hours) - network.conductances[0] @ mean_c
        most_kw, _ = self._equipment.power(-1.0, np.average(past.outdoor_c, weights=hours))
        self._state[-1] = settled_ratio(
            self._moisture,
            float(np.average(humidity_ratio(past.dew_point_c), weights=hours)),
            float(np.clip(cooling_kw, 0, -most_kw)),
        )

    def _sun_and_gains_kw(self, network: Network, weather: RunWeather) -> np.ndarray:
        """(readings, nodes)"""
        walls_m2 = np.zeros_like(network.sun_m2)
        walls_m2[1:] = [mass.walls_m2.by_facing() for mass in self.masses]
        light = weather.sunlight
        through_windows_w = (network.sun_m2 - walls_m2) @ light.on_facings(self.glass_falloff)
        sun_w = through_windows_w + walls_m2 @ light.on_facings()
        return np.asarray(sun_w.T / 1000 + network.gains_kw)
