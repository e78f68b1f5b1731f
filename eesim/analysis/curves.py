"""A measure over time: each agent's mean and interval, as the papers draw it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eesim.analysis.cohorts import Cohort
from eesim.analysis.intervals import estimate
from eesim.analysis.numbers import counted
from eesim.analysis.sampling import Samples
from eesim.concepts.description import Column
from eesim.errors import InputError, suggest
from eesim.traces.schema import MONEY

STANDARD = (
    Column("reward_accrued", "float", "The sum of the rewards so far.", MONEY),
    Column("reward_per_hour", "float", "The mean over each block of steps.", "money/h"),
    Column("policy_value", "float", "The present plan, valued by the true utility.", MONEY),
    Column("query_cost", "float", "The sum so far.", MONEY, label="query cost accrued"),
)

_LEAST_PEAK = 0.05
"""A replication has no scale if its reference peaks under this share of the mean peak's size."""
_MOST_SHARE = 10


@dataclass(frozen=True, eq=False)
class Curve:
    column: Column
    unit: str
    frame: pd.DataFrame
    """`Results.curve` describes the columns."""
    replications: int
    scaling: str
    """How it is normalised, or why it is not."""
    changes: list[int]
    """The steps at which the context changes."""


def curves_of(cohort: Cohort) -> dict[str, Column]:
    own = [column for column in cohort.info.world.step_columns if column.better]
    return {column.name: column for column in (*STANDARD, *own)}


def curve(cohort: Cohort, samples: Samples, name: str, normalise: bool) -> Curve:
    known = curves_of(cohort)
    if name not in known:
        raise InputError(f"There is no curve '{name}'. {suggest(name, known)}")
    steps, values, peaks = _points(cohort, samples, name)
    values = np.where(np.isfinite(values), values, np.nan)
    unit, scaling = known[name].unit, ""
    if normalise and peaks is not None and cohort.agents:
        shares, scaling = _shares(cohort, values, peaks)
        if shares is not None:
            values, unit = shares, f"share of {cohort.reference}'s peak"

    found, timing = estimate(values), cohort.info.world.timing
    ended = steps + (name != "policy_value")  # that one is recorded as a step starts
    frame = pd.DataFrame(
        {
            "variant": cohort.variant,
            "agent": np.repeat(cohort.agents, len(steps)),
            "steps": np.tile(ended, len(cohort.agents)),
            "time_h": np.tile([timing.start_h(step) for step in ended], len(cohort.agents)),
            **{part: getattr(found, part).ravel() for part in ("mean", "low", "high")},
            "unit": unit,
            "compared": len(values),
        }
    )
    known_points = np.isfinite(values)
    if (known_points.any(axis=0) & ~known_points.all(axis=0)).any():
        scaling += " Points at which some runs have no value are left out."
    frame = frame.dropna(subset="mean").reset_index(drop=True)
    return Curve(
        known[name], unit, frame, len(values), scaling.strip(), samples.context_changes(cohort)
    )


def _points(
    cohort: Cohort, samples: Samples, name: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The steps, the values (replications, agents, points), and any peaks to normalise by."""
    steps, timing = samples.last_steps(cohort), cohort.info.world.timing
    match name:
        case "reward_accrued":
            accrued = samples.values(cohort, "reward").cumsum(axis=-1)
            return steps, accrued, accrued.max(axis=-1)
        case "reward_per_hour":
            hours = np.diff([0, *(timing.start_h(step + 1) for step in steps)])
            peaks = samples.peaks(cohort, "reward") / timing.start_h(1)
            return steps, samples.values(cohort, "reward") / hours, peaks
        case "policy_value":
            values = samples.values(cohort, name)
            return samples.policy_value_steps(cohort), values, samples.peaks(cohort, name)
        case "query_cost":
            return steps, samples.values(cohort, name).cumsum(axis=-1), None
    return steps, samples.values(cohort, name), None


def _shares(cohort: Cohort, values: np.ndarray, peaks: np.ndarray) -> tuple[np.ndarray | None, str]:
    """Perrault and Boutilier divide by the most that the reference shows in each replication.

    For a person who hardly cares, that is near zero or negative, and the share means nothing.
    """
    reference = cohort.reference
    if reference is None:
        return None, "Not normalised: there is no reference agent."
    peak = np.nan_to_num(peaks[:, cohort.agents.index(reference)])
    usable = peak > _LEAST_PEAK * np.abs(peak).mean()
    shares = values[usable] / peak[usable, None, None]
    if 2 * usable.sum() <= len(peak) or (np.abs(shares.mean(axis=0)) > _MOST_SHARE).any():
        return None, f"Not normalised: {reference} earns too little to serve as a scale."
    note = f"Each replication is divided by the most that {reference} shows in it."
    if dropped := int((~usable).sum()):
        note += (
            f" Left out: {counted(dropped, 'replication')}, in which that is near zero or negative."
        )
    return shares, note
