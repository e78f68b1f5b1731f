"""How often a few days of real weather are refused for their daily cycle, rightly or wrongly.

python benchmarks/clock_checks.py austin_tmy3.epw duluth_tmy3.epw ...

Each file is cut into stretches, which lose their zone and are moved by some hours.
"""

import sys
from pathlib import Path

import numpy as np

import eesim
from eesim_plugins.house.surroundings.agreement import check_weather
from eesim_plugins.house.surroundings.clock import HOUR, Clock
from eesim_plugins.house.weather.files import File

DAYS = (1, 2, 3, 7, 28)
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


def main(paths: list[str]) -> None:
    records = [File(path=Path(path)).series() for path in paths]
    print("days stretches", *(f"refused_at_{shift}_h" for shift in SHIFTS_H))
    for days in DAYS:
        cuts = [(each, rows) for each in records for rows in stretches(each, days)]
        counts = [
            sum(
                is_refused(eesim.Series(each.times[rows] + shift * HOUR, each.values[rows]))
                for each, rows in cuts
            )
            for shift in SHIFTS_H
        ]
        print(days, len(cuts), *(f"{count} ({count / len(cuts):.0%})" for count in counts))


if __name__ == "__main__":
    main(sys.argv[1:])
