"""From a log to a building, with a check of its forecasts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, get_args

import numpy as np

from eesim_plugins.house.house_fit import sufficiency
from eesim_plugins.house.house_fit.estimation import Errors, Estimate, estimate
from eesim_plugins.house.house_fit.forecasts import Forecasts
from eesim_plugins.house.house_fit.history import History
from eesim_plugins.house.house_fit.machines import Machines
from eesim_plugins.house.house_fit.model import Model
from eesim_plugins.house.house_fit.options import Known
from eesim_plugins.house.house_fit.outdoors import outdoors_of
from eesim_plugins.house.house_fit.steps import Steps
from eesim_plugins.house.house_fit.weather_file import GivenWeather
from eesim_plugins.house.logs.log import Log, Timing

CHECKED_H = (1, 6, 24)

_FITTED_SHARE = 0.75
_STARTS: tuple[dict[str, float], ...] = (
    {},
    {"air_h": -1.5, "mass_h 0": -0.7},
    {"air_h": 1.5, "mass_h 0": 1.0},
)
"""A usual building, a light one and a heavy one."""
_PENALTY = 5.0
"""The evidence that a second mass must bring, and so must a timing other than "after"."""
_DOUBTFUL = 0.5
_TIMINGS = {
    "after": "for the interval after its time",
    "before": "for the interval before its time",
    "at": "a reading at that instant",
}


class Miss(NamedTuple):
    """Root mean square errors, so many hours ahead. None if no forecast could be checked."""

    fitted_k: float | None
    no_change_k: float | None
    forecasts: int


@dataclass(frozen=True, eq=False)
class Check:
    """The forecasts of a fit that saw only the readings before `first`."""

    history: History
    first: int
    estimate: Estimate

    def miss(self, hours: float) -> Miss:
        steps = round(hours / self.history.step_h)
        origins = self.origins(steps)
        if not len(origins):
            return Miss(None, None, 0)
        indoor_c = self.history.indoor_c
        guesses_c = np.array([self.forecasts.indoor_c(origins, steps), indoor_c[origins]])
        fitted_k, no_change_k = np.sqrt(((guesses_c - indoor_c[origins + steps]) ** 2).mean(axis=1))
        return Miss(float(fitted_k), float(no_change_k), len(origins))

    def origins(self, steps_ahead: int) -> np.ndarray:
        origins = self.history.origins(steps_ahead)
        return np.asarray(origins[origins >= self.first])

    @cached_property
    def forecasts(self) -> Forecasts:
        return Forecasts(self.estimate.house, self.history)


@dataclass(frozen=True, eq=False)
class HouseFit:
    known: Known
    weather: GivenWeather | None
    steps: Steps
    machines: Machines
    timing: Timing
    estimate: Estimate
    """From the whole log."""
    check: Check
    dated: bool
    notes: tuple[str, ...]

    @property
    def history(self) -> History:
        return self.check.history


def fit_house(log: Log, known: Known, weather: GivenWeather | None = None) -> HouseFit:
    """Raises `eesim.InputError` if the log cannot tell the equipment's effect."""
    notes = list(log.notes)
    steps = Steps.of(log)
    outdoors = outdoors_of(log, steps, known, weather, notes)
    machines = Machines.of(log, known)
    indoor_c = steps.nearest(log.times, log.indoor_c)
    histories = {
        timing: History(
            steps.step_h,
            indoor_c,
            outdoors.outdoor_c,
            outdoors.sun_w_per_m2 / 1000,
            tuple(machines.stages),
            machines.output(steps.use(log, timing), outdoors.outdoor_c),
        )
        for timing in ([log.timing] if log.timing else get_args(Timing))
    }
    whole = next(iter(histories.values()))
    sufficiency.require_days(whole)
    first = int(whole.usable[int(_FITTED_SHARE * len(whole.usable))])
    sufficiency.require_stretches(whole.until(first))
    sufficiency.require_variation(whole)
    sufficiency.require_variation(whole.until(first), " before the last quarter, which is held out")

    model = Model(1, whole.stages, machines.known_kw, outdoors.facings)
    timing, chosen = _search(model, {name: each.until(first) for name, each in histories.items()})
    history = histories[timing]
    fitted = estimate(chosen.model, Errors(history), chosen.named)
    sufficiency.require_effect(fitted)
    check = Check(history, first, chosen)
    if log.timing is None:
        notes.append(f"A row's heat is taken to be {_TIMINGS[timing]}. See --heat-timing.")
    notes += _warnings(check, fitted)
    return HouseFit(known, weather, steps, machines, timing, fitted, check, log.dated, tuple(notes))


def _search(model: Model, histories: dict[Timing, History]) -> tuple[Timing, Estimate]:
    """The likeliest timing and number of masses."""
    errors = {timing: Errors(history) for timing, history in histories.items()}
    usual = next(iter(errors))
    tried = (estimate(model, errors[usual], start, rounds=1) for start in _STARTS)
    start = min(tried, key=lambda each: each.cost).named
    found = []
    for timing, each in errors.items():
        one = estimate(model, each, start)
        two = estimate(replace(model, masses=2), each, one.named)
        unusual = _PENALTY * (timing != usual)
        found += [(one.cost + unusual, timing, one), (two.cost + unusual + _PENALTY, timing, two)]
    _, timing, best = min(found, key=lambda each: each[0])
    return timing, best


def _warnings(check: Check, fitted: Estimate) -> Iterator[str]:
    yield (
        "If a thermostat chose the heat, the equipment's effect comes out a little small, and the "
        "stored heat too large. The standard errors do not include that."
    )
    if sufficiency.unexplained(fitted) > _DOUBTFUL:
        yield (
            "The indoor temperature varies little beside the fit's errors. Such a log understates "
            "the equipment's effect, and overstates the heat that is stored."
        )
    for hours in CHECKED_H:
        miss = check.miss(hours)
        if miss.fitted_k is None or miss.no_change_k is None:
            yield f"The last quarter has no unbroken {hours} h, so that error is not known."
        elif miss.fitted_k >= miss.no_change_k:
            yield (f'{hours} h ahead, the fit is no better than "no change".')
