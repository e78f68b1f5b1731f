"""Logs of a known building, from a simulation that shares no code with eesim."""

from functools import cache

import numpy as np
import pandas as pd

AIR_KWH_PER_K = 1.0
MASS_KWH_PER_K = 6.0
TO_AIR_KW_PER_K = 1.2
AIR_LOSS_KW_PER_K = 0.12
MASS_LOSS_KW_PER_K = 0.15
GAINS_KW = 0.8
SUN_M2 = 3.0
UA_KW_PER_K = AIR_LOSS_KW_PER_K + 1 / (1 / TO_AIR_KW_PER_K + 1 / MASS_LOSS_KW_PER_K)
HEATER_KW = 9.0
COOLER_KW = 6.0


def by_thermostat(indoor_c, target_c, outdoor_c):
    return np.clip(4 * (target_c - indoor_c), 0, HEATER_KW)


def both_ways(indoor_c, target_c, outdoor_c):
    return np.clip(4 * (target_c - indoor_c), -COOLER_KW, HEATER_KW)


def at_one_setpoint(indoor_c, target_c, outdoor_c):
    return np.clip(2.5 * (21 - indoor_c), 0, HEATER_KW)


def simulated_log(control=by_thermostat, days=10, minutes=30, mean_c=2.0, unlogged_kw=0.0):
    """Euler's method in steps of a minute. A row's heat is for the interval after it."""
    return _simulate(control, days, minutes, mean_c, unlogged_kw).copy()


@cache
def _simulate(control, days, minutes, mean_c, unlogged_kw):
    rng = np.random.default_rng(4)
    hours = np.arange(days * 1440) / 60

    def wandering(every_h):
        knots = np.arange(0, 24 * days + every_h, every_h)
        return np.interp(hours, knots, rng.normal(size=len(knots)))

    outdoor_c = mean_c + 4 * np.cos((hours - 15) * np.pi / 12) + 4 * wandering(30)
    clear = (0.9 * np.cos((hours - 12) * np.pi / 12) - 0.25).clip(0)
    sun = clear * (0.7 + 0.2 * wandering(12)).clip(0.1, 1)
    gains_kw = GAINS_KW + unlogged_kw * wandering(4)
    target_c = np.repeat(rng.uniform(17, 23, days * 4), 360)
    air_c = 20.0
    mass_c = 18.0
    rows = []
    for minute, outside_c in enumerate(outdoor_c.tolist()):
        if minute % minutes == 0:
            heat_kw = float(control(air_c, target_c[minute], outside_c))
            rows.append((air_c + rng.normal(0, 0.02), outside_c, 1000 * sun[minute], heat_kw))
        exchange_kw = TO_AIR_KW_PER_K * (mass_c - air_c)
        sun_kw = SUN_M2 * sun.item(minute) / 2
        air_kw = heat_kw + gains_kw.item(minute) + AIR_LOSS_KW_PER_K * (outside_c - air_c)
        mass_kw = MASS_LOSS_KW_PER_K * (outside_c - mass_c)
        air_c += (air_kw + sun_kw + exchange_kw) / AIR_KWH_PER_K / 60
        mass_c += (mass_kw + sun_kw - exchange_kw) / MASS_KWH_PER_K / 60
    log = pd.DataFrame(rows, columns=["indoor_c", "outdoor_c", "sun_wm2", "heat_kw"]).round(3)
    log.insert(0, "time", pd.date_range("2023-01-09", periods=len(log), freq=f"{minutes}min"))
    return log


def saved(log, name="log.csv"):
    log.to_csv(name, index=False)
    return name
