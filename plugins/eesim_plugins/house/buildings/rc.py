"""A building of air and masses, with sun."""

import bisect
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

import eesim
from eesim_plugins.general.caching import Cached
from eesim_plugins.house.buildings.network import Network
from eesim_plugins.house.buildings.site import Site
from eesim_plugins.house.buildings.thermal import ThermalMass
from eesim_plugins.house.weather.sun import FACINGS

_AIR_KWH_PER_M3_K = 1.2 * 1.006 / 3600
_MOST_MASSES = 10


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
    """Air and one or more further masses, with sun, gains and infiltration. Solved exactly."""

    supersedes: ClassVar[tuple[str, ...]] = ("ua_kw_per_k", "c_kwh_per_k", "gains_kw")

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
    masses: list[Mass] = Field(default=[_STRUCTURE], min_length=1, max_length=_MOST_MASSES)
    """Each is joined to the air and to outdoors."""

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        for name in ("sun_share", "gains_share"):
            if sum(getattr(mass, name) for mass in self.masses) > 1 + 1e-9:
                raise ValueError(f"The masses' {name} must add up to at most 1.")
        if not self.network().to_outdoors_kw_per_k.any():
            raise ValueError("It must lose some heat to outdoors.")
        return self

    def network(self) -> Network:
        def of_nodes(air: float, name: str) -> np.ndarray:
            return np.array([air, *(getattr(mass, name) for mass in self.masses)])

        def shares(name: str) -> np.ndarray:
            return of_nodes(1 - of_nodes(0, name).sum(), name)

        infiltration = _AIR_KWH_PER_M3_K * self.volume_m3 * self.air_changes_per_h
        sun_m2 = np.outer(shares("sun_share"), self.windows_m2.by_facing())
        sun_m2[1:] += [mass.walls_m2.by_facing() for mass in self.masses]
        return Network(
            of_nodes(self.air_kwh_per_k, "c_kwh_per_k"),
            of_nodes(0, "to_air_kw_per_k"),
            of_nodes(self.air_to_outdoors_kw_per_k + infiltration, "to_outdoors_kw_per_k"),
            self.gains_kw * shares("gains_share"),
            sun_m2,
        )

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
        self._response = Cached(network.response, 16)
        self._changes_h = weather.time_h.tolist()
        sun_kw = network.sun_m2 @ weather.sunlight.on_facings() / 1000
        self._free_kw = sun_kw.T + network.gains_kw
        self._time_h = 0.0
        self.nodes_c = np.full(len(network.c_kwh_per_k), site.indoor_c)

    def advance(self, share: float, outdoor_c: float, hours: float) -> tuple[float, float, float]:
        heat_kw, drawn_kw = self._equipment.power(share, outdoor_c)
        self.nodes_c = self._nodes_after(heat_kw, outdoor_c, hours)
        self._time_h += hours
        return self.nodes_c.item(0), heat_kw, drawn_kw

    def indoor_after(self, share: float, outdoor_c: float, hours: float) -> float:
        heat_kw, _ = self._equipment.power(share, outdoor_c)
        return float(self._nodes_after(heat_kw, outdoor_c, hours).item(0))

    def _nodes_after(self, heat_kw: float, outdoor_c: float, hours: float) -> np.ndarray:
        kept, per_kw = self._response(round(hours, 12))
        free_kw = self._free_kw[bisect.bisect(self._changes_h, self._time_h + hours / 2) - 1]
        free_k = kept @ (self.nodes_c - outdoor_c) + per_kw @ free_kw
        return np.asarray(outdoor_c + free_k + per_kw[:, 0] * heat_kw)
