"""A population fitted to votes, with the errors of its numbers and what the votes cannot show."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

import eesim
from eesim_plugins.house.fitting.maximising import Maximum, maximise
from eesim_plugins.house.fitting.panel import Panel, panel_of
from eesim_plugins.house.fitting.parameters import Parameters
from eesim_plugins.house.fitting.sufficiency import require_enough
from eesim_plugins.house.people import probit
from eesim_plugins.house.votes.votes import HOURS_APART, Votes

_LEAST_OUTDOOR_SD_K = 1.0
_LEAST_PAIRS = 30
"""Of successive votes on one day, to show their correlation."""
_WIDE = 1.4
"""An interval for the band or the noise is wide if it reaches this many times the estimate."""
_FEW_AT_AN_EDGE = 30
_MAY_BE_ZERO = ("neutral_sd_k", "band_sigma", "noise_sigma", "mood_share", "careless_chance")


class Fitted(NamedTuple):
    value: float
    se: float
    low: float
    high: float
    """With `low`, a 95% interval."""


@dataclass(frozen=True, eq=False)
class Fit:
    votes: Votes
    panel: Panel
    parameters: Parameters
    people: np.ndarray
    """(P, 3): each person's neutral, band and noise, as the votes and the population suggest."""
    estimates: dict[str, Fitted | None]
    """Of each parameter, and of `day_correlation`. None where the file cannot show it."""
    notes: tuple[str, ...]

    @property
    def has_slope(self) -> bool:
        return self.estimates["outdoor_slope"] is not None


def fit_people(votes: Votes) -> Fit:
    require_enough(votes)
    no_slope = _why_no_slope(votes.outdoor_c)
    panel = panel_of(votes, with_outdoors=no_slope is None)
    found = maximise(panel)
    if found is None:
        raise eesim.InputError(
            "The fit did not settle, so these votes do not pin a population down. More people, or "
            "a wider range of temperatures for each, would help."
        )
    parameters = Parameters.from_unbounded(found.point)
    people = np.column_stack([found.people[:, 0], np.exp(found.people[:, 1:])])
    estimates: dict[str, Fitted | None] = {**_estimates(found, len(people))}
    notes = []
    if no_slope:
        parameters = parameters._replace(outdoor_slope=0.0)
        estimates["outdoor_slope"] = None
        notes.append(f"{no_slope}, so it cannot show how the neutral follows the weather.")
    gaps_h = _gaps_within_days_h(votes)
    estimates["day_correlation"] = None
    if votes.time is None:
        notes.append(
            "The file has no times, so it cannot show the correlation of one day's votes. The mood "
            f"is fitted to their order, and mood_h assumes that they are {HOURS_APART:g} h apart."
        )
    elif len(gaps_h) < _LEAST_PAIRS:
        notes.append(
            "People hardly ever vote twice in a day, so the file cannot show the correlation of "
            "one day's votes. The mood is fitted to votes that are further apart."
        )
    else:
        estimates["day_correlation"] = _day_correlation(found, gaps_h, len(people))
    return Fit(votes, panel, parameters, people, estimates, (*notes, *_doubts(estimates, panel)))


def _why_no_slope(outdoor_c: np.ndarray) -> str | None:
    known = outdoor_c[np.isfinite(outdoor_c)]
    if not len(known):
        return "The file has no outdoor temperature"
    if 2 * len(known) < len(outdoor_c):
        return "The file has no outdoor temperature for most votes"
    if known.std() < _LEAST_OUTDOOR_SD_K:
        return "The file's outdoor temperature hardly varies"
    return None


def _estimates(found: Maximum, people: int) -> dict[str, Fitted]:
    """Intervals are symmetric on the unbounded scales, but reach 0 where the plain one would."""
    errors = np.sqrt(found.covariance.diagonal() * people / (people - 1))
    reach = stdtrit(people - 1, 0.975)

    def at(steps: float) -> np.ndarray:
        return np.array(Parameters.from_unbounded(found.point + steps * errors))

    values = at(0)
    ses = (at(1e-3) - at(-1e-3)) / 2e-3
    lows = np.where(np.isin(Parameters._fields, _MAY_BE_ZERO), values - reach * ses, np.inf)
    lows = np.minimum(lows.clip(0), at(-reach))
    rows = np.column_stack([values, ses, lows, at(reach)]).tolist()
    return {name: Fitted(*row) for name, row in zip(Parameters._fields, rows, strict=True)}


def _gaps_within_days_h(votes: Votes) -> np.ndarray:
    """Between a person's votes of one date: all pairs of them that are up to 20 votes apart."""
    if votes.time is None:
        return np.empty(0)
    rows = np.concatenate(votes.rows_by_person())
    times = votes.time[rows]
    dates = times.astype("datetime64[D]")
    person = votes.person[rows]
    gaps = []
    for lag in range(1, 21):
        paired = (dates[lag:] == dates[:-lag]) & (person[lag:] == person[:-lag])
        gaps.append((times[lag:] - times[:-lag])[paired] / np.timedelta64(1, "h"))
    return np.asarray(np.abs(np.concatenate(gaps)))


def _day_correlation(found: Maximum, gaps_h: np.ndarray, people: int) -> Fitted:
    """Of the noise in two votes of one day. Its error is by the delta method."""

    def correlation(point: np.ndarray) -> float:
        given = Parameters.from_unbounded(point)
        return float(given.mood_share * np.exp(-gaps_h / given.mood_h).mean())

    value = correlation(found.point)
    nudges = 1e-4 * np.eye(len(found.point))
    slopes = np.array([correlation(found.point + each) - value for each in nudges]) / 1e-4
    se = float(np.sqrt(slopes @ found.covariance @ slopes * people / (people - 1)))
    margin = se * float(stdtrit(people - 1, 0.975))
    return Fitted(value, se, max(value - margin, 0.0), min(value + margin, 1.0))


def _doubts(estimates: dict[str, Fitted | None], panel: Panel) -> list[str]:
    band, noise, neutral = (estimates[name] for name in ("band_k", "noise_k", "neutral_c"))
    assert band is not None
    assert noise is not None
    assert neutral is not None
    doubts = []
    if band.high > _WIDE * band.value or noise.high > _WIDE * noise.value:
        doubts.append(
            "The band or the noise is known only roughly. More people, or a wider range of "
            "temperatures for each, would narrow the intervals."
        )
    coolest_c, warmest_c = np.quantile(panel.indoor_c, [0.01, 0.99])
    half_k = band.value / 2
    if neutral.value - half_k < coolest_c or neutral.value + half_k > warmest_c:
        doubts.append(
            f"The typical band reaches beyond the temperatures that people met, {coolest_c:.1f} to "
            f"{warmest_c:.1f} C. There it is an extrapolation."
        )
    fewest = np.bincount(panel.votes)[[probit.COOLER, probit.WARMER]].min()
    if fewest < _FEW_AT_AN_EDGE:
        doubts.append(f"One edge of the band rests on only {fewest} votes.")
    return doubts
