"""From a file's readings of sun, cloud or humidity to a series in which each holds onwards."""

from dataclasses import replace
from typing import Literal

import numpy as np

import eesim
from eesim_plugins.files.records.clocks import StandardTimes
from eesim_plugins.files.records.filling import intervals_of, to_series

Stamps = Literal["start", "middle", "end"]

_BACK = {"middle": 0.5, "end": 1.0}
_MEANINGS = {"start": "", "middle": " (read at each time)", "end": " (means up to each time)"}


def sky_series(
    standard: StandardTimes, values: np.ndarray, typical: bool, source: str, stamps: Stamps
) -> eesim.Series | None:
    """None if there are no readings. `stamps` says where in its period each one's time lies."""
    if np.isfinite(values).sum() < 2:
        return None
    series = to_series(standard, values, typical, [], any_year=True)
    series = replace(series, notes=(source + _MEANINGS[stamps],))
    if stamps == "start":
        return series
    interval, _ = intervals_of(series.times)
    times = series.times - _BACK[stamps] * interval
    if typical:
        times = series.start + (times - series.start) % (series.end - series.start)
    order = times.argsort()
    return replace(series, times=times[order], values=series.values[order])
