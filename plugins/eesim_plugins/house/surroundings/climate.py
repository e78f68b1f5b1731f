"""The weather that the agent may learn its forecast from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import eesim
from eesim_plugins.general.sharing import kept_with_series
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.coverage import whole_hours

_LEAST_HOURS = 8760 // 2


def without_gaps(series: eesim.Series) -> eesim.Series:
    """The reading before each gap holds through it."""
    known = np.isfinite(series.values)
    return replace(series, times=series.times[known], values=series.values[known])


def hourly_climate(source: eesim.Series, lived: Sequence[Stretch] = ()) -> eesim.Series:
    """Hourly readings of a source, without those that a run lives through."""
    return _hourly_climate(source, tuple(lived))


@kept_with_series
def _hourly_climate(source: eesim.Series, lived: tuple[Stretch, ...]) -> eesim.Series:
    times = whole_hours(source)
    rows = np.arange(len(times)) if np.array_equal(times, source.times) else source.rows(times)
    known = np.isfinite(source.values[rows])
    times = times[known]
    rows = rows[known]
    if not len(times):
        raise eesim.InputError("The weather must cover at least an hour.")
    whole = source.end - source.start + np.timedelta64(2, "D")  # any longer only goes round again
    seen = np.zeros(len(source.times), bool)
    for each in lived:
        later = source.times_within(each.start, min(each.end, each.start + whole))
        seen[source.rows(np.append(each.start, later))] = True
    unseen = ~seen[rows]
    if not lived:
        note = "is fitted to world.climate"
    elif np.ptp(source.values[rows]) == 0:
        unseen[:] = True
        note = "expects no change"
    elif unseen.sum() >= _LEAST_HOURS:
        note = "is fitted to the weather outside the simulated window"
    else:
        unseen[:] = True
        note = (
            "is fitted to all the weather, the simulated window included, because under half a "
            "year lies outside it. world.climate can name other weather to fit it to"
        )
    return eesim.Series(times[unseen], source.values[rows[unseen]], notes=(note,))
