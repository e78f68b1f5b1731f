"""Whether `eesim fit house` recovers known buildings, and what a year's log costs.

python benchmarks/fit_house.py recovery   # about 3 minutes
python benchmarks/fit_house.py year       # about 20 s
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measured import measure
from scipy.linalg import expm
from scipy.signal import lfilter

import eesim
from eesim_plugins.house.house_fit import summary
from eesim_plugins.house.house_fit.fit import fit_house
from eesim_plugins.house.house_fit.options import Known
from eesim_plugins.house.logs.options import LogFile
from eesim_plugins.house.logs.reading import read_log

TRIALS = 20
STEP_H = 5 / 60
CASES = {
    "winter, setback": {"start": "2023-01-09", "setback_k": 3},
    "winter, one setpoint": {"start": "2023-01-09", "setback_k": 0},
    "mild, setback": {"start": "2023-05-01", "setback_k": 3},
}


def wander(rng, count, hours):
    """Noise of sd 1 that is remembered for some hours."""
    kept = np.exp(-STEP_H / hours)
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=count))


def simulate(rng, start, days, setback_k):
    """A log, and the truth, by a loop that shares no code with the fit.

    The log leaves out the clouds and the people's wandering gains. Its sensor lags and is rounded.
    """
    times = pd.date_range(start, periods=days * 288, freq="5min")
    count = len(times)
    hour = (times.hour + times.minute / 60).to_numpy()
    season = -np.cos(2 * np.pi * (times.day_of_year.to_numpy() - 15) / 365)
    outdoor_c = 14 + 13 * season + 4 * np.cos((hour - 15) * np.pi / 12) + 4 * wander(rng, count, 48)
    height = (0.6 * np.cos((hour - 12) * np.pi / 12) + 0.1 + 0.2 * season).clip(0)
    sun_kw = rng.uniform(1, 5) * height * (0.7 + 0.25 * wander(rng, count, 12)).clip(0.1, 1)
    gains_kw = (0.7 + 0.3 * wander(rng, count, 3)).clip(0.1)
    loss, to_air, air, mass = np.array([0.12, 1.5, 1.0, 6.0]) * rng.lognormal(0, 0.4, 4)
    conductances = np.array([[loss + to_air, -to_air], [-to_air, loss + to_air]])
    rates = conductances / [[air], [mass]]
    kept = expm(-rates * STEP_H)
    per_kw = (np.eye(2) - kept) @ np.linalg.inv(conductances)
    full_kw = 90 * loss

    nodes_c = np.full(2, 20.0)
    sensed_c = 20.0
    mode = 0
    rows = []
    for step in range(count):
        heat_to_c = 21 - setback_k * (hour[step] < 6 or hour[step] >= 23)
        heats = sensed_c < heat_to_c + (0.3 if mode > 0 else -0.3)
        cools = sensed_c > 25 + (-0.3 if mode < 0 else 0.3)
        mode = int(heats) - int(cools)
        rows.append((round(sensed_c + rng.normal(0, 0.05), 1), mode * full_kw))
        inflow_kw = sun_kw[step] / 2 + loss * outdoor_c[step]
        nodes_c = kept @ nodes_c + per_kw @ [inflow_kw + gains_kw[step] + mode * full_kw, inflow_kw]
        sensed_c += 0.8 * (nodes_c[0] - sensed_c)
    log = pd.DataFrame(rows, columns=["indoor_c", "heat_kw"])
    truth = {
        "ua_kw_per_k": 1 / np.linalg.inv(conductances)[0, 0],
        "c_kwh_per_k": air + mass,
        "rise_6_h_k_per_kw": ((np.eye(2) - expm(-6 * rates)) @ np.linalg.inv(conductances))[0, 0],
    }
    return log.assign(outdoor_c=outdoor_c).round(3).assign(time=times), truth


def recovery(folder):
    for name, case in CASES.items():
        rows = []
        for trial in range(TRIALS):
            log, truth = simulate(np.random.default_rng([1, trial]), days=28, **case)
            log.to_csv(folder / "log.csv", index=False)
            try:
                fit = fit_house(read_log(folder / "log.csv", LogFile()), Known())
            except eesim.InputError:
                continue
            found = summary.as_data(fit)["estimates"]
            rows += [{"name": key, "truth": value, **found[key]} for key, value in truth.items()]
        print(f"{name}: {TRIALS - len(rows) // len(truth)} of {TRIALS} refused")
        if not rows:
            continue
        table = pd.DataFrame(rows)
        error = table.value / table.truth - 1
        table = table.assign(error=error, size=error.abs())
        table["covered"] = (table.value - table.truth).abs() < 2 * table.se
        columns = {
            "bias": ("error", "median"),
            "median": ("size", "median"),
            "worst": ("size", "max"),
            "within_2_se": ("covered", "mean"),
        }
        print(table.groupby("name", sort=False).agg(**columns).round(3), flush=True)


def year(folder):
    log, _ = simulate(np.random.default_rng(1), "2023-01-01", 365, setback_k=3)
    log.to_csv(folder / "log.csv", index=False)
    seconds, megabytes = measure("fit", "house", folder / "log.csv", "--out", folder / "house.toml")
    print(f"{len(log):,} rows: {seconds:.0f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"recovery": recovery, "year": year}[sys.argv[1]](Path(scratch))
