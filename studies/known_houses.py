"""Whether `eesim fit house` recovers known buildings."""

import numpy as np
import pandas as pd
from scipy.linalg import expm
from scipy.signal import lfilter

import eesim
from eesim_plugins.house.house_fit import summary
from eesim_plugins.house.house_fit.fit import fit_house
from eesim_plugins.house.house_fit.options import Known
from eesim_plugins.house.logs.options import LogFile
from eesim_plugins.house.logs.reading import read_log
from studies.lab import Lab
from studies.text import table

TRIALS = 20
STEP_H = 5 / 60
CASES = {
    "winter, with a setback of 3 K": {"start": "2023-01-09", "setback_k": 3},
    "winter, with one setpoint": {"start": "2023-01-09", "setback_k": 0},
    "May, with a setback of 3 K": {"start": "2023-05-01", "setback_k": 3},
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


def recovery(lab: Lab) -> str:
    path = lab.folder("fits") / "log.csv"
    trials = lab.size(TRIALS, 1)
    rows = []
    for name, case in lab.some(list(CASES.items())):
        fits = []
        for trial in range(trials):
            log, truth = simulate(np.random.default_rng([1, trial]), days=lab.size(28, 4), **case)
            log.to_csv(path, index=False)
            try:
                fit = fit_house(read_log(path, LogFile()), Known())
            except eesim.InputError:
                continue
            found = summary.as_data(fit)["estimates"]
            fits.append({key: {"truth": value, **found[key]} for key, value in truth.items()})
        cells = [_cell(pd.DataFrame([each[key] for each in fits])) if fits else "" for key in truth]
        rows.append([name, f"{trials - len(fits)} of {trials}", *cells])
    return table(["log", "refused", "heat loss", "heat stored", "what a kW does in 6 h"], rows)


def _cell(fits: pd.DataFrame) -> str:
    error = fits.value / fits.truth - 1
    covered = ((fits.value - fits.truth).abs() < 2 * fits.se).sum()
    return f"{error.median():+.0%}, {error.abs().max():.0%}, {covered} of {len(fits)}"
