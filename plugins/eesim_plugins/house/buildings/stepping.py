"""The exact course of a building's temperatures and its moisture, compiled.

With w as the humidity ratio, and the coil's air in proportion to the cooling:

    stored dw/dt = source + infiltration (outdoor - w) - coil's air * max(w - coil's w, 0).
"""

import math

import numpy as np

from eesim_plugins.general.compiling import FLOAT, INT, array, inlined, kernel

_ROUNDING_H = 1e-7
_STORED, _LEAKING, _SOURCE, _COIL_RATIO, _COIL_AIR = range(5)
"""The fields of a `Moisture`."""


@inlined
def _terms(moisture: np.ndarray, outdoors: float, cooling_kw: float) -> tuple[float, float, float]:
    """For the excess x over the coil's ratio, dx/dt = inflow - rate x: dry, and wet."""
    leaking = moisture[_LEAKING]
    inflow = moisture[_SOURCE] + leaking * (outdoors - moisture[_COIL_RATIO])
    through_coil = cooling_kw * moisture[_COIL_AIR]
    stored = moisture[_STORED]
    return inflow / stored, leaking / stored, (leaking + through_coil) / stored


@inlined
def _span_h(rate: float, hours: float) -> float:
    """For how long a steady inflow counts, if what has come in decays at this rate."""
    return -math.expm1(-rate * hours) / rate if rate else hours


@kernel(array(1), FLOAT, FLOAT, FLOAT, FLOAT)
def ratio_after(
    moisture: np.ndarray, ratio: float, outdoors: float, cooling_kw: float, hours: float
) -> float:
    """With the inputs held. The coil may become wet or dry on the way."""
    excess = ratio - moisture[_COIL_RATIO]
    inflow, dry_rate, wet_rate = _terms(moisture, outdoors, cooling_kw)
    rate = wet_rate if excess > 0 else dry_rate
    if excess * inflow < 0:
        crossing_h = -excess / inflow
        crossing_h = math.log1p(rate * crossing_h) / rate if rate else crossing_h
        if crossing_h < hours:
            hours -= crossing_h
            excess = 0.0
    if not excess:
        rate = wet_rate if inflow > 0 else dry_rate
    return float(moisture[_COIL_RATIO] + excess + (inflow - rate * excess) * _span_h(rate, hours))


@kernel(array(1), FLOAT, FLOAT)
def settled_ratio(moisture: np.ndarray, outdoors: float, cooling_kw: float) -> float:
    """In the long run. A sealed room with no cooling never settles, and is as outdoors."""
    inflow, dry_rate, wet_rate = _terms(moisture, outdoors, cooling_kw)
    rate = wet_rate if inflow > 0 else dry_rate
    return float(moisture[_COIL_RATIO] + inflow / rate if rate else outdoors)


@inlined
def _parts(ends_h: np.ndarray, time_h: float, hours: float) -> list[tuple[int, float]]:
    """The readings that some hours meet, and for how long each does."""
    parts = []
    reading = int(np.searchsorted(ends_h, time_h + _ROUNDING_H, side="right"))
    while ends_h[reading] - time_h < hours - _ROUNDING_H:
        parts.append((reading, ends_h[reading] - time_h))
        hours -= ends_h[reading] - time_h
        time_h = ends_h[reading]
        reading += 1
    parts.append((reading, hours))
    return parts


@kernel(array(1, written=True), array(2), array(2), array(1), *[FLOAT] * 9, INT)
def move(
    state: np.ndarray,
    modes: np.ndarray,
    readings: np.ndarray,
    moisture: np.ndarray,
    outdoor_c: float,
    heat_to_c: float,
    cool_to_c: float,
    least_kw: float,
    most_kw: float,
    main_kw: float,
    time_h: float,
    hours: float,
    period_h: float,
    periods: int,
) -> tuple[float, float, float]:
    """Through some periods of a thermostat, of which the first may be cut short.

    Each has the steady heat, from `least_kw` to `most_kw`, that best keeps to the setpoints.

    Args:
        state: (N + 1,): the nodes' temperatures, and the humidity ratio. It is moved on.
        modes: (2 N + 1, N): from nodes to modes, from modes to nodes, and the rates of decay.
        readings: (N + 2, R): the sun and gains in each mode, the outdoor ratio, and when each ends.

    Returns:
        The mean kW of heating up to `main_kw`, of heating beyond that, and of cooling.
    """
    count = len(state) - 1
    air = modes[count]
    rates = modes[-1]
    above = np.zeros(count)
    for mode in range(count):
        for node in range(count):
            above[mode] += modes[mode, node] * (state[node] - outdoor_c)
    main_kwh = backup_kwh = cooling_kwh = 0.0
    for period in range(periods):
        length_h = period_h if period else hours - (periods - 1) * period_h
        parts = _parts(readings[-1], time_h, length_h)
        coasting_c = outdoor_c
        k_per_kw = 0.0
        for mode in range(count):
            for reading, part_h in parts:
                inflow = readings[mode, reading] - rates[mode] * above[mode]
                above[mode] += inflow * _span_h(rates[mode], part_h)
            coasting_c += air[mode] * above[mode]
            k_per_kw += air[mode] ** 2 * _span_h(rates[mode], length_h)
        short_k = min(max(coasting_c, heat_to_c), cool_to_c) - coasting_c
        heat_kw = min(max(short_k / k_per_kw if short_k else 0.0, least_kw), most_kw)
        for mode in range(count):
            above[mode] += air[mode] * heat_kw * _span_h(rates[mode], length_h)
        cooling_kw = max(-heat_kw, 0.0)
        for reading, part_h in parts:
            state[-1] = ratio_after(moisture, state[-1], readings[-2, reading], cooling_kw, part_h)
        main_kwh += min(max(heat_kw, 0.0), main_kw) * length_h
        backup_kwh += max(heat_kw - main_kw, 0.0) * length_h
        cooling_kwh += cooling_kw * length_h
        time_h += length_h
    for node in range(count):
        state[node] = outdoor_c
        for mode in range(count):
            state[node] += modes[count + node, mode] * above[mode]
    return main_kwh / hours, backup_kwh / hours, cooling_kwh / hours
