"""The weather that the agent may learn its forecast from."""

from collections.abc import Sequence

import numpy as np

import eesim
from eesim_plugins.worlds.house.contexts import Stretch, minutes, whole_hours

_LEAST_HOURS = 8760 // 2


def checked_series(source: eesim.Weather) -> eesim.Series:
    series = source.series()
    if not isinstance(series, eesim.Series):
        raise eesim.PluginError(
            f"The {eesim.label(source)} gave a {type(series).__name__}, not a Series."
        )
    times = series.times
    if (
        times.ndim != 1
        or not len(times)
        or np.isnat(times).any()
        or (times[1:] <= times[:-1]).any()
    ):
        raise eesim.PluginError(
            f"The {eesim.label(source)} gave times that are not one increasing list."
        )
    values = eesim.checked(source, series.values, times.shape, "temperatures")
    if np.abs(values).max() > 100:
        extreme = values[np.abs(values).argmax()]
        raise eesim.PluginError(
            f"The {eesim.label(source)} gave {extreme:g}, which is not Celsius."
        )
    around = [times[0] + (series.end - series.start)] * series.repeats
    waits = np.diff(np.append(times, np.array(around, times.dtype))) / np.timedelta64(1, "h")
    if len(waits) and waits.max() > max(4, 3 * np.median(waits)):
        raise eesim.PluginError(
            f"The {eesim.label(source)} has no reading for {waits.max():g} h after "
            f"{minutes(times[waits.argmax()])}. Fill the gap."
        )
    return eesim.Series(times, values, series.repeats, series.utc_offset_h, series.notes)


def describe(series: eesim.Series) -> str:
    span = f"{minutes(series.start)} to {minutes(series.end)}" + ", repeating" * series.repeats
    limits = f"{series.values.min():.1f} to {series.values.max():.1f} C"
    return "; ".join([span, f"{limits}, mean {series.values.mean():.1f} C", *series.notes])


def hourly_climate(source: eesim.Series, lived: Sequence[Stretch] = ()) -> eesim.Series:
    """Hourly readings of a source, without those that a run lives through."""
    times = whole_hours(source)
    if not len(times):
        raise eesim.InputError("The weather must cover at least an hour.")
    rows = source.rows(times)
    seen = [source.rows(np.append(s.start, source.times_within(s.start, s.end))) for s in lived]
    unseen = ~np.isin(rows, np.concatenate(seen)) if seen else np.ones(len(rows), bool)
    if not seen:
        note = "is fitted to world.climate"
    elif np.ptp(source.values) == 0:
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
