"""How often a few days of real weather are refused for their daily cycle, rightly or wrongly.

Each file is cut into stretches, which lose their zone and are moved by some hours.
"""

import numpy as np

import eesim
from eesim_plugins.house.surroundings.agreement import check_weather
from eesim_plugins.house.surroundings.clock import HOUR, Clock
from eesim_plugins.house.weather.files import File
from studies.lab import Lab
from studies.text import table

FILES = (
    *("austin_tmy3.epw", "duluth_tmy3.epw", "denver_ashrae140.epw", "boulder_2012_leap.epw"),
    *("guilford_30min.epw", "greensboro_tmy3.csv", "nsrdb_2017.csv"),
)
DAYS = (2, 3, 7, 28)
SHIFTS_H = (0, 6, 9, 12)
EVERY_H = 11
CLOCK = Clock(eesim.Zone.named("America/Chicago"), -6)


def is_refused(series: eesim.Series) -> bool:
    try:
        check_weather("weather", series, series, CLOCK)
    except eesim.InputError:
        return True
    return False


def stretches(series: eesim.Series, days: int) -> list[slice]:
    hours = (series.times - series.times[0]) / HOUR
    starts = np.arange(0, hours[-1] - 24 * days, EVERY_H)
    return [slice(*hours.searchsorted([start, start + 24 * days])) for start in starts]


def refusals(lab: Lab) -> str:
    records = [File(path=lab.file(name)).series() for name in lab.some(FILES)]
    rows = []
    for days in lab.some(DAYS):
        cuts = [(each, rows) for each in records for rows in stretches(each, days)]
        counts = [
            sum(
                is_refused(eesim.Series(each.times[rows] + shift * HOUR, each.values[rows]))
                for each, rows in cuts
            )
            for shift in SHIFTS_H
        ]
        shares = [f"{count / len(cuts):.0%}" for count in counts[1:]]
        rows.append([days, f"{counts[0]} of {len(cuts):,}", *shares])
    headings = ["days", "on the right clock", *(f"{shift} h late" for shift in SHIFTS_H[1:])]
    return table(headings, rows, f"The stretches are cut from {len(records)} years of weather.")
