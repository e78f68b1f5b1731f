"""Simulated votes and a simulated thermostat log, for trying the fits without data of one's own."""

import numpy as np
import pandas as pd

import eesim

_LABEL = "# Simulated by eesim. No real person or house is behind these rows.\n"
_VOTERS = 20
_VOTES_EACH = 40
_HOURS_APART = 3
_LOG_DAYS = 14
_LOG_MINUTES = 15
_START = np.datetime64("2018-01-08T00:00")

_PEOPLE = {
    "preferred_c": {"normal": [22, 2]},
    "band_k": {"lognormal": [5, 0.4]},
    "noise_k": {"lognormal": [2, 0.3]},
}
"""Invented, and unlike the bundled people, so that a fit has something to find."""
_ALWAYS_THERE = {
    "world.start": str(_START),
    "world.schedule": False,
    "user.override": False,
    "user.delay": {"kind": "fixed", "minutes": 0},
}


def votes_csv() -> str:
    """People vote in rooms that are kept at random temperatures."""
    overrides = _ALWAYS_THERE | {"user.utility": _PEOPLE, "replications": _VOTERS}
    overrides |= {"hours": _VOTES_EACH * _HOURS_APART, "step_minutes": 60 * _HOURS_APART}
    rng = np.random.default_rng(0)
    rows = []
    for number in range(_VOTERS):
        run = eesim.start("household-fitted", "thermostat", replication=number, overrides=overrides)
        for setpoint_c in rng.uniform(17, 27, _VOTES_EACH):
            state = run.view.state
            vote = run.view.about("vote", state)
            assert vote is not None
            rows.append(
                {
                    "person": f"simulated_{number + 1:02}",
                    "time": _time(run),
                    "indoor_c": float(state["indoor_c"]),
                    "vote": run.ask(vote).reply,
                }
            )
            run.act(eesim.Setpoints(setpoint_c, setpoint_c))
    return _as_text(rows)


def log_csv() -> str:
    """Two weeks of winter in `rc`, with a setpoint for each day and a lower one at night."""
    overrides = _ALWAYS_THERE | {"world.building": "rc", "world.backup_kw": 0}
    overrides |= {"hours": 24 * _LOG_DAYS, "step_minutes": _LOG_MINUTES}
    run = eesim.start("household-fitted", "thermostat", overrides=overrides)
    rng = np.random.default_rng(0)
    by_day_c = rng.integers(19, 23, _LOG_DAYS)
    rows = []
    while not run.done:
        state = run.view.state
        row = {
            "time": _time(run),
            "indoor_c": float(state["indoor_c"]) + rng.normal(0, 0.05),
            "outdoor_c": float(state["outdoor_c"]),
        }
        heat_to_c = by_day_c[int(run.view.time_h // 24)] if 6 <= state["hour"] < 22 else 17
        step = run.act(eesim.Setpoints(float(heat_to_c), 27))
        rows.append(row | {"heat_kw": step.columns["heat_kw"]})
    return _as_text(rows)


def _time(run: eesim.Run) -> str:
    return str(_START + np.timedelta64(round(60 * run.view.time_h), "m"))


def _as_text(rows: list[dict[str, object]]) -> str:
    return _LABEL + pd.DataFrame(rows).round(2).to_csv(index=False, lineterminator="\n")
