"""Driving an agent through real votes, to see what it predicts before each."""

import copy
from collections.abc import Iterator

import numpy as np

import eesim
from eesim_plugins.house import description
from eesim_plugins.house.votes.votes import REPLIES, Votes

_UNKNOWN_TIME = np.datetime64("2001-07-04T12:00", "ms")
"""Noon on a Wednesday."""
_UNKNOWN_HUMIDITY_PCT = 50.0


def predictions(agent: eesim.Agent, votes: Votes, usual_outdoor_c: float) -> np.ndarray:
    """The chances (votes, 3). Each person meets a fresh copy of the agent."""
    chances = np.empty((len(votes), len(REPLIES)))
    for rows in votes.rows_by_person():
        own = copy.deepcopy(agent)
        rng = np.random.default_rng(0)
        features = own.world.feature_names
        for step, state in enumerate(_states(votes, rows, usual_outdoor_c, features)):
            time_h = state.number("time_h")
            own.observe(eesim.Observation(step, time_h, state.only(features)))
            query = own.view.about("vote", state)
            cuts = own.view.cuts("vote")
            if query is None or len(cuts) + 1 != len(REPLIES):
                raise eesim.InputError("The kind 'vote' must be about one state, with 3 replies.")
            chances[rows[step]] = own.view.answer_chances(query, rng)
            own.learn(eesim.Answer(query, float(votes.vote[rows[step]]), time_h, time_h, cuts))
            own.metrics.clear()
    return chances


def _states(
    votes: Votes, rows: np.ndarray, usual_outdoor_c: float, features: tuple[str, ...]
) -> Iterator[eesim.States]:
    """One person's. A missing reading is their last, and never a later one. Walls are as air."""
    times = np.full(len(rows), _UNKNOWN_TIME) if votes.time is None else votes.time[rows]
    calendar = eesim.calendar(times)
    moments = zip(*(calendar[name].tolist() for name in ("hour", "day", "weekday")), strict=True)
    outdoor_c = usual_outdoor_c
    further = {"humidity_pct": _UNKNOWN_HUMIDITY_PCT} if "humidity_pct" in features else {}
    for row, time_h, moment in zip(
        rows, votes.hours_since_first(rows).tolist(), moments, strict=True
    ):
        if np.isfinite(votes.outdoor_c[row]):
            outdoor_c = votes.outdoor_c.item(row)
        if np.isfinite(votes.humidity_pct[row]):
            further["humidity_pct"] = votes.humidity_pct.item(row)
        indoor_c = votes.indoor_c.item(row)
        if "radiant_c" in features:
            further["radiant_c"] = indoor_c
        whereabouts = (1.0, 1.0) if "home" in features else None
        yield description.state(time_h, moment, outdoor_c, indoor_c, whereabouts, further.items())
