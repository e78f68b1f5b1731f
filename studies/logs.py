"""`eesim fit house` on the logs of real buildings."""

from typing import NamedTuple

from studies.lab import Lab
from studies.text import code, number, table

HORIZONS_H = ("1", "6", "24")


class Log(NamedTuple):
    file: str
    about: str
    flags: str = ""
    weather: str | None = None


ECOBEE = Log("ecobee_july.csv", "an ecobee in Austin in July")
LOGS = (
    ECOBEE,
    Log(
        "ecobee_january.csv",
        "another floor of that house in January, with Meteostat's weather",
        "--timezone America/Chicago --weather-option timezone=UTC --weather-option unit=C "
        "--latitude 30.3",
        weather="austin_2018_meteostat.csv",
    ),
    Log("hourly_heat_meter.csv", "a larger building's hourly heat meter", "--heat-unit kW"),
    Log("armadillo.csv", "the Armadillo test house", "--heat-unit W"),
    Log("ochre_duluth_march.csv", "a house in Duluth in March, simulated with NREL's OCHRE"),
)


def fit(lab: Lab, log: Log) -> dict:
    weather = ["--weather", lab.file(log.weather)] if log.weather else []
    out = lab.folder("fits") / "house.toml"
    return lab.command(
        "fit", "house", lab.file(log.file), "--out", out, *log.flags.split(), *weather
    )


def errors(lab: Lab) -> str:
    rows = []
    for log in lab.some(LOGS):
        found = fit(lab, log)
        both = (found["rmse_k"], found["no_change_rmse_k"])
        cells = [" / ".join(number(each[h], 2) for h in HORIZONS_H) for each in both]
        rows.append([log.about, code(log.flags) if log.flags else "", *cells])
    return table(["log", "flags", "fitted", "no change"], rows)
