"""The building whose physics are EnergyPlus's."""

from collections.abc import Collection, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

import eesim
from eesim_plugins.general.sizes import require_at_most
from eesim_plugins.house.buildings.energyplus import own_house
from eesim_plugins.house.buildings.energyplus.engine import Engine, EngineError
from eesim_plugins.house.buildings.energyplus.model import Model, read_model
from eesim_plugins.house.buildings.energyplus.weather_file import Period, epw, periods
from eesim_plugins.house.buildings.equipment import Equipment
from eesim_plugins.house.buildings.site import Site
from eesim_plugins.house.buildings.thermal import ThermalMass

_OWN_TIMESTEP_MINUTES = 15
_MOST_TIMESTEPS = 1_000_000
_ELECTRICITY = "Electricity"

Fuel = Literal[
    "NaturalGas",
    "Propane",
    "FuelOilNo1",
    "FuelOilNo2",
    "Diesel",
    "Gasoline",
    "Coal",
    "OtherFuel1",
    "OtherFuel2",
    "DistrictHeatingWater",
    "DistrictHeatingSteam",
    "DistrictCooling",
]


class Nameplate(eesim.Options):
    """What agents are told of the house in your IDF. The engine never sees it."""

    ua_kw_per_k: float = Field(default=own_house.UA_KW_PER_K, gt=0)
    """Heat lost per degree of difference from outdoors."""
    c_kwh_per_k: float = Field(default=own_house.C_KWH_PER_K, gt=0)
    """Heat stored per degree."""
    gains_kw: float = Field(default=own_house.GAINS_KW, ge=0)
    """Heat from people and appliances."""
    capacity_kw: float = Field(default=10.0, ge=0)
    """The most heat that the machine can add or remove."""
    cop: float = Field(default=3.0, gt=0)
    """Heat moved per unit of electricity, with any fuel counted as in `fuels`."""
    heat_pump: bool = False
    """The capacity and the COP follow the outdoor temperature, and both lockouts apply."""
    backup_kw: float = Field(default=0.0, ge=0)
    """Resistance heat."""
    cooling_capacity_kw: float | None = Field(default=None, ge=0)
    """Unset: `capacity_kw`."""
    cooling_cop: float | None = Field(default=None, gt=0)
    """Unset: `cop`."""


class EnergyPlus(eesim.Building):
    """The EnergyPlus engine, on a house of ours or on your IDF. It needs the extra `energyplus`."""

    takes_rates: ClassVar[bool] = False
    can_be_known: ClassVar[bool] = False
    further_features: ClassVar[tuple[str, ...]] = ("humidity_pct", "radiant_c")
    weather_used: ClassVar[tuple[str, ...]] = ("sun", "humidity")
    supersedes: ClassVar[tuple[str, ...]] = ("ua_kw_per_k", "c_kwh_per_k", "gains_kw")

    path: Path | None = None
    """An IDF with one controlled zone. Unset: our house, with the equipment of `[world]`."""
    timestep_minutes: int | None = Field(default=None, ge=1, le=60)
    """The zone's timestep, which must divide an hour and a step. Unset: the IDF's, or 15."""
    nameplate: Nameplate | None = None
    """With `path`, what agents are told. Unset: its defaults."""
    fuels: dict[Fuel, Annotated[float, Field(gt=0)]] = {}
    """With `path`, the kWh of electricity that a kWh of each other fuel counts as."""

    @classmethod
    def superseded(cls, given: Collection[str]) -> tuple[str, ...]:
        """An IDF has its own equipment."""
        equipment = [field.name for field in fields(Equipment)] if "path" in given else []
        return *cls.supersedes, *equipment

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.path is None and (self.nameplate or self.fuels):
            raise ValueError("nameplate and fuels describe an IDF of your own, so they need path.")
        if self.timestep_minutes and 60 % self.timestep_minutes:
            raise ValueError("timestep_minutes must divide 60.")
        return self

    @property
    def thermostat_minutes(self) -> int:
        return self._minutes

    def check(self, world: eesim.WorldInfo) -> None:
        minutes = self._timestep_minutes()
        in_a_step = world.timing.step_h * 60 / minutes
        if abs(in_a_step - max(round(in_a_step), 1)) > 1e-9:
            raise eesim.InputError(
                f"step_minutes is {60 * world.timing.step_h:g}, which is not a multiple of the "
                f"engine's timestep of {minutes} minutes. Change it, or set timestep_minutes."
            )
        timesteps = eesim.Timing(world.timing.hours, minutes / 60).steps
        mend = "Give fewer hours, or more timestep_minutes."
        require_at_most(_MOST_TIMESTEPS, timesteps, "The engine would take {} timesteps", mend)

    def rate(self, rated: ThermalMass) -> ThermalMass:
        if self.path is not None:
            return ThermalMass(**(self.nameplate or Nameplate()).model_dump(), as_installed=True)
        return replace(
            rated,
            ua_kw_per_k=own_house.UA_KW_PER_K,
            c_kwh_per_k=own_house.C_KWH_PER_K,
            gains_kw=own_house.GAINS_KW,
        )

    def try_out(self, site: Site) -> Iterator[str]:
        """It starts the engine once, so that a refusal comes before any run."""
        self._prepare_run(site)
        first = self._periods[0]
        one_day = replace(first, count=min(first.count, 24 * 60 // self._minutes))
        engine = self._start_engine(one_day, site.indoor_c)
        errors = engine.printed()
        engine.close()
        name = "our house" if self.path is None else f"the zone {self._model.zone}"
        yield f"building: EnergyPlus simulates {name} in timesteps of {self._minutes} minutes"
        if errors:
            yield f"building: the engine goes on after an error. {errors[0]}"
        for fuel, weight in self.fuels.items():
            yield f"building: a kWh of {fuel} counts as {weight:g} kWh, in the energy and the bill"
        if self.path is not None:
            told = site.rated
            source = "as in its nameplate" if self.nameplate else "guesses: set its nameplate"
            yield (
                f"building: agents are told of {told.capacity_kw:g} kW at a COP of {told.cop:g}, "
                f"and a loss of {told.ua_kw_per_k:g} kW/K ({source})"
            )
        if jumps := len(self._periods) - 1:
            yield f"building: the calendar jumps {jumps} times, and each time it warms up afresh"

    def start(self, site: Site) -> float:
        self._prepare_run(site)
        self._later = {period.first: period for period in self._periods[1:]}
        self._done = 0
        self._engine = self._start_engine(self._periods[0], site.indoor_c)
        return self._engine.latest.indoor_c

    def hold(
        self, setpoints: eesim.Setpoints, outdoor_c: float, hours: float
    ) -> tuple[float, float, float]:
        """A run may end within a timestep. It then gets that share of the whole one."""
        before_c = self._engine.latest.indoor_c
        if period := self._later.get(self._done):
            self._engine.close()
            self._engine = self._start_engine(period, before_c)
        self._engine.step(setpoints.heat_to_c, setpoints.cool_to_c)
        self._done += 1
        after = self._engine.latest
        timestep_h = self._minutes / 60
        left = round(1 - hours / timestep_h, 9)
        energy_kwh = sum(self._weights[fuel] * kwh for fuel, kwh in after.fuels_kwh.items())
        indoor_c = after.indoor_c + left * (before_c - after.indoor_c)
        return indoor_c, after.heat_kwh / timestep_h, energy_kwh / timestep_h

    def further_readings(self) -> tuple[float, ...]:
        return self._engine.latest.humidity_pct, self._engine.latest.radiant_c

    def close(self) -> None:
        self._engine.close()

    def _timestep_minutes(self) -> int:
        usual = _OWN_TIMESTEP_MINUTES
        if self.path is not None:
            usual = 60 // _read(self.path).timesteps_per_hour
        return self.timestep_minutes or usual

    def _prepare_run(self, site: Site) -> None:
        self._site = site
        self._minutes = self._timestep_minutes()
        self._model = _read(self.path) if self.path else read_model(own_house.idf(site.rated))
        self._weights = {_ELECTRICITY: 1.0, **{str(fuel): x for fuel, x in self.fuels.items()}}
        timesteps = eesim.Timing(site.timing.hours, self._minutes / 60).steps
        self._periods = periods(site.weather, timesteps, self._minutes)

    def _start_engine(self, period: Period, indoor_c: float) -> Engine:
        idf = self._model.for_period(*period.days, 60 // self._minutes)
        weather = epw(self._site.weather, period, self._site.timing.hours)
        name = self.path.name if self.path else "Our house"
        try:
            engine = Engine(idf, weather, self._model.zone, indoor_c, period.lead_in)
        except EngineError as error:
            raise eesim.InputError(f"{name}: {error}") from None
        if problem := self._fault_in_fuels(engine.latest.fuels_kwh):
            engine.close()
            raise eesim.InputError(f"{name}: {problem}")
        return engine

    def _fault_in_fuels(self, metered: Collection[str]) -> str | None:
        if not metered:
            return "Nothing in it uses energy for heating or cooling, so every bill would be 0."
        if missing := [fuel for fuel in metered if fuel not in self._weights]:
            example = ", ".join(f"{fuel} = 0.33" for fuel in missing)
            return (
                f"It uses {' and '.join(missing)}, and only electricity has a price. Say how many "
                f"kWh of electricity a kWh counts as, such as with fuels = {{ {example} }}."
            )
        if unused := [fuel for fuel in self.fuels if fuel not in metered]:
            return f"fuels has {unused[0]}, but it heats and cools with {' and '.join(metered)}."
        return None


def _read(path: Path) -> Model:
    try:
        return read_model(path.read_text("utf-8-sig", "replace"))
    except OSError as error:
        raise eesim.InputError(f"Cannot read {path}: {error.strerror}.") from None
    except eesim.InputError as error:
        raise eesim.InputError(f"{path.name}: {error}") from None
