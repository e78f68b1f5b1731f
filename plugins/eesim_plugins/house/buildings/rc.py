"""A building of air and masses, with sun and moisture."""

import bisect
import importlib
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

import eesim
from eesim_plugins.general.caching import Cached
from eesim_plugins.house.buildings.moisture import AIR_KG_PER_M3, AIR_KWH_PER_KG_K, Moisture
from eesim_plugins.house.buildings.network import Network
from eesim_plugins.house.buildings.site import Site
from eesim_plugins.house.buildings.thermal import ThermalMass
from eesim_plugins.house.surroundings.run_weather import RunWeather
from eesim_plugins.house.weather.moist_air import humidity_pct, humidity_ratio
from eesim_plugins.house.weather.sun import FACINGS

_ROUNDING_H = 1e-7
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

    def start(self, site: Site) -> None:
        network = self.network()
        weather = site.weather
        self._equipment = site.rated
        self._moisture = self.moisture()
        self._response = Cached(network.response, 64)
        self._coasting = Cached(self._coast, 1)
        self._ends_h = [*weather.time_h[1:].tolist(), math.inf]
        self._free_kw = self._sun_and_gains_kw(network, weather)
        self._outdoor_ratios = humidity_ratio(weather.dew_point_c).tolist()
        self._seen_shares = network.to_air_kw_per_k / network.to_air_kw_per_k.sum()
        self._time_h = 0.0
        self.nodes_c = np.full(len(network.c_kwh_per_k), site.indoor_c)
        self.humidity_ratio = self._outdoor_ratios[0]
        if site.weather_before is not None:
            self._settle(network, site.weather_before)
        saturated = float(humidity_ratio(min(site.indoor_c, _WETTEST_START_C)))
        self.humidity_ratio = min(self.humidity_ratio, saturated)

    def advance(self, share: float, outdoor_c: float, hours: float) -> tuple[float, float, float]:
        heat_kw, drawn_kw = self._equipment.power(share, outdoor_c)
        coasting_c, per_kw = self._coasting(self._time_h, outdoor_c, hours)
        self.nodes_c = coasting_c + per_kw * heat_kw
        for reading, part_h in self._parts(self._time_h, hours):
            self.humidity_ratio = self._moisture.after(
                self.humidity_ratio, self._outdoor_ratios[reading], max(-heat_kw, 0.0), part_h
            )
        self._time_h += hours
        return self.nodes_c.item(0), heat_kw, drawn_kw

    def indoor_after(self, share: float, outdoor_c: float, hours: float) -> float:
        heat_kw, _ = self._equipment.power(share, outdoor_c)
        coasting_c, per_kw = self._coasting(self._time_h, outdoor_c, hours)
        return float(coasting_c.item(0) + per_kw.item(0) * heat_kw)

    def further_readings(self) -> tuple[float, float]:
        """A mass's share of the surfaces in sight is taken to be its share of the air's contact."""
        relative_pct = float(humidity_pct(self.nodes_c.item(0), self.humidity_ratio))
        return min(relative_pct, 100.0), float(self._seen_shares @ self.nodes_c)

    def _coast(self, time_h: float, outdoor_c: float, hours: float) -> tuple[np.ndarray, ...]:
        """Where the nodes would be with the machines off, and what each kW from them would add."""
        above_k = self.nodes_c - outdoor_c
        for reading, part_h in self._parts(time_h, hours):
            kept, per_kw = self._response(round(part_h, 12))
            above_k = kept @ above_k + per_kw @ self._free_kw[reading]
        return outdoor_c + above_k, self._response(round(hours, 12))[1][:, 0]

    def _parts(self, time_h: float, hours: float) -> Iterator[tuple[int, float]]:
        """The readings of sun and humidity that some hours meet, and for how long each does."""
        reading = bisect.bisect(self._ends_h, time_h + _ROUNDING_H)
        while (part_h := self._ends_h[reading] - time_h) < hours - _ROUNDING_H:
            yield reading, part_h
            time_h += part_h
            hours -= part_h
            reading += 1
        yield reading, hours

    def _settle(self, network: Network, past: RunWeather) -> None:
        """As if the air had been held as it is, while those days came round again and again."""
        air_c = self.nodes_c[0]
        hours = np.diff(past.time_h, append=0.0)
        inflow_kw = self._sun_and_gains_kw(network, past)
        inflow_kw += np.outer(past.outdoor_c, network.to_outdoors_kw_per_k)
        losses = network.conductances.diagonal()[1:]
        towards_c = (inflow_kw[:, 1:] + network.to_air_kw_per_k[1:] * air_c) / losses
        remembered = np.exp(np.outer(np.append(past.time_h, 0), losses / network.c_kwh_per_k[1:]))
        self.nodes_c[1:] = np.average(towards_c, axis=0, weights=np.diff(remembered, axis=0))
        mean_c = np.append(air_c, np.average(towards_c, axis=0, weights=hours))
        cooling_kw = np.average(inflow_kw[:, 0], weights=hours) - network.conductances[0] @ mean_c
        most_kw, _ = self._equipment.power(-1.0, np.average(past.outdoor_c, weights=hours))
        self.humidity_ratio = self._moisture.settled(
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
