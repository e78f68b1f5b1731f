"""When a run can take place: where the weather and the prices both have readings."""

import math
from collections.abc import Mapping

import numpy as np

import eesim
from eesim_plugins.house.surroundings.clock import HOUR, Clock

_TICK = np.timedelta64(1, "ms")


class Coverage:
    def __init__(self, sources: Mapping[str, eesim.Series], clock: Clock) -> None:
        """`sources` are on the steady clock, by what messages call them. The weather is first."""
        self._sources = sources
        self.clock = clock

    def starts(self) -> np.ndarray:
        """Every full hour of the local clock in a real record; or if there is none, in the year."""
        every = list(self._sources.values())
        hours = whole_hours(next((each for each in every if not each.repeats), every[0]))
        return np.asarray(hours + (hours[:1] - self.clock.local(hours[:1])) % HOUR)

    def fits(self, starts: np.ndarray, hours: float) -> np.ndarray:
        """For starts an hour apart, whether a run from each has all its readings."""
        fits = np.ones(len(starts), bool)
        for series in self._sources.values() if len(starts) else ():
            fits &= _inside(series, starts, hours) & ~_meets_gap(series, starts, hours)
        return fits

    def require(self, start: np.datetime64, hours: float) -> None:
        needed = f"but {hours:g} h from {self.clock.tell(start)} are needed"
        starts = np.array([start])
        for name, series in self._sources.items():
            if not _inside(series, starts, hours)[0]:
                problem = self._covers(name, series)
            elif _meets_gap(series, starts, hours)[0]:
                later = start + np.arange(_span_h(series, hours)) * HOUR
                hour = later[_gap_within_hour(series, later).argmax()]
                problem = f"The {name} has a long gap at {self.clock.tell(hour)}"
            else:
                continue
            raise eesim.InputError(f"{problem}, {needed}. Change start, or shorten the run.")

    def no_room(self, wanted: str) -> eesim.InputError:
        limits = []
        for name, series in self._sources.items():
            if np.isnan(series.values).any():
                limits.append(f"{self._covers(name, series)}, with long gaps")
            elif not series.repeats:
                limits.append(self._covers(name, series))
        real = sum(not series.repeats for series in self._sources.values())
        mend = " With typical = true, a file's year stands for every year." if real > 1 else ""
        return eesim.InputError(f"{'. '.join(limits)}, which leaves no room for {wanted}.{mend}")

    def _covers(self, name: str, series: eesim.Series) -> str:
        return f"The {name} covers {self.clock.tell(series.start)} to {self.clock.tell(series.end)}"


def whole_hours(series: eesim.Series) -> np.ndarray:
    """Every full hour that a series spans."""
    hours = np.arange(
        series.start.astype("datetime64[h]").astype("datetime64[ms]"), series.end, HOUR
    )
    return np.asarray(hours[hours >= series.start])


def _inside(series: eesim.Series, starts: np.ndarray, hours: float) -> np.ndarray:
    if series.repeats:
        return np.ones(len(starts), bool)
    return np.asarray((starts >= series.start) & (starts + hours * HOUR <= series.end))


def _meets_gap(series: eesim.Series, starts: np.ndarray, hours: float) -> np.ndarray:
    if not np.isnan(series.values).any():
        return np.zeros(len(starts), bool)
    span = _span_h(series, hours)
    gaps = _gap_within_hour(series, starts[0] + np.arange(len(starts) + span - 1) * HOUR)
    so_far = np.append(0, gaps.cumsum())
    return np.asarray(so_far[span:] > so_far[:-span])


def _span_h(series: eesim.Series, hours: float) -> int:
    """A run that is longer than the series meets nothing new."""
    return max(1, math.ceil(min(round(hours, 9), (series.end - series.start) / HOUR + 48)))


def _gap_within_hour(series: eesim.Series, times: np.ndarray) -> np.ndarray:
    gap = np.isnan(series.values)
    so_far = gap.cumsum()
    first = series.rows(times)
    last = series.rows(times + HOUR - _TICK)
    return np.asarray(gap[first] | gap[last] | (so_far[last] > so_far[first]))
