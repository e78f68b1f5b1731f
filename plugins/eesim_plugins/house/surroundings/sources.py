"""Checking the series that a weather or price plugin gives."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

import eesim
from eesim_plugins.house.surroundings.clock import HOUR, minutes
from eesim_plugins.house.weather.sky_limits import LIMITS

_SOUND: WeakKeyDictionary[eesim.Series, eesim.Series] = WeakKeyDictionary()
"""Those that have passed, with their checked forms. A `Series` cannot change."""


def checked_series(source: eesim.Weather) -> eesim.Series:
    series = _checked(source, source.series(), "temperatures")
    if abs(extreme := series.values[np.nanargmax(np.abs(series.values))]) > 100:
        raise eesim.PluginError(
            f"The {eesim.label(source)} gave {extreme:g}, which is not Celsius."
        )
    if series.longitude is not None and not abs(series.longitude) <= 360:
        raise eesim.PluginError(
            f"The {eesim.label(source)} gave the longitude {series.longitude:g}, "
            "which is not in degrees."
        )
    return series


def checked_sky(source: eesim.Weather) -> eesim.Sky:
    sky = source.sky()
    gave = f"The {eesim.label(source)} gave"
    if not isinstance(sky, eesim.Sky):
        raise eesim.PluginError(f"{gave} a {type(sky).__name__}, not a Sky.")
    for name, most in (("latitude", 90), ("longitude", 360)):
        if not abs(degrees := getattr(sky, name) or 0) <= most:
            raise eesim.PluginError(f"{gave} the {name} {degrees:g}, which is not in degrees.")
    checked: dict[str, Any] = {}
    for name, (low, high) in LIMITS.items():
        if getattr(sky, name) is not None:
            checked[name] = _checked(source, getattr(sky, name), name)
            values = checked[name].values
            if len(wrong := values[(values < low) | (values > high)]):
                raise eesim.PluginError(f"{gave} {wrong[0]:g} as {name}, which is out of range.")
    return replace(sky, **checked)


def checked_prices(source: eesim.RecordedPrice) -> eesim.Series:
    return _checked(source, source.series(), "prices")


def _checked(source: eesim.Component, series: object, what: str) -> eesim.Series:
    if not isinstance(series, eesim.Series):
        raise eesim.PluginError(
            f"The {eesim.label(source)} gave a {type(series).__name__}, not a Series."
        )
    if series not in _SOUND:
        _SOUND[series] = _sound(source, series, what)
    return _SOUND[series]


def _sound(source: eesim.Component, series: eesim.Series, what: str) -> eesim.Series:
    times = series.times
    if (
        times.ndim != 1
        or not len(times)
        or np.isnat(times).any()
        or (np.diff(times) <= 0 * HOUR).any()
    ):
        raise eesim.PluginError(
            f"The {eesim.label(source)} gave times that are not one increasing list."
        )
    gap = np.isnan(series.values) & np.isfinite(series.values).any()
    eesim.checked(source, np.where(gap, 0, series.values), times.shape, what)
    values = np.broadcast_to(series.values, times.shape)
    around = [times[0] + (series.end - series.start)] if series.repeats else []
    waits = np.diff(np.append(times, np.array(around, times.dtype))) / HOUR
    beside = np.maximum(np.append(0, waits[:-1]), np.append(waits[1:], 0))[: len(waits)]
    held = np.where(np.isnan(values[: len(waits)]) | (waits <= 2 * beside), 0, waits)
    if len(waits) and held.max() > max(4, 3 * np.quantile(waits, 0.75, method="lower")):
        raise eesim.PluginError(
            f"The {eesim.label(source)} has no reading for {held.max():g} h after "
            f"{minutes(times[held.argmax()])}. Fill the gap, or begin it with a NaN."
        )
    return replace(series, values=values)
