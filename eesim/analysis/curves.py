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

_NORMALISED = ("reward_accrued", "reward_per_hour", "policy_value")
_LEAST_PEAK = 0.05
"""A replication has no scale if its reference peaks under this share of the mean peak's size."""
_MOST_SHARE = 10


@dataclass(frozen=True, eq=False)
class Curve:
    column: Column
    unit: str
    frame: pd.DataFrame
    """`Results.curve` describes the columns."""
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
    values = {agent: _points(cohort, samples, agent, name) for agent in cohort.agents}
    unit = known[name].unit
    scaling = ""
    if normalise and name in _NORMALISED and cohort.agents:
        shares, scaling = _shares(cohort, samples, values, name)
        if shares is not None:
            values = shares
            unit = f"share of {cohort.reference}'s peak"

    # A policy's value is recorded as a step starts, and the rest as one ends.
    at_start = name == "policy_value"
    steps = samples.policy_value_steps(cohort) if at_start else samples.last_steps(cohort) + 1
    found = [estimate(each.to_numpy()) for each in values.values()]
    frame = pd.DataFrame(
        {
            "variant": cohort.variant,
            "agent": np.repeat(cohort.agents, len(steps)),
            "steps": np.tile(steps, len(found)),
            "time_h": np.tile(list(map(cohort.info.world.timing.start_h, steps)), len(found)),
            **{p: np.ravel([getattr(each, p) for each in found]) for p in ("mean", "low", "high")},
            "unit": unit,
            "compared": np.repeat([len(each) for each in values.values()], len(steps)),
        }
    )
    if any((each.notna().any() & each.isna().any()).any() for each in values.values()):
        scaling += " Points at which some runs have no value are left out."
    frame = frame.dropna(subset="mean").reset_index(drop=True)
    return Curve(known[name], unit, frame, scaling.strip(), samples.context_changes(cohort))


def _points(cohort: Cohort, samples: Samples, agent: str, name: str) -> pd.DataFrame:
    """A row for each replication that the agent completed, and a column for each point."""
    match name:
        case "reward_accrued":
            values = samples.values(cohort, agent, "reward").cumsum(axis=-1)
        case "reward_per_hour":
            ends_h = [cohort.info.world.timing.start_h(s + 1) for s in samples.last_steps(cohort)]
            values = samples.values(cohort, agent, "reward") / np.diff([0, *ends_h])
        case "query_cost":
            values = samples.values(cohort, agent, name).cumsum(axis=-1)
        case _:
            values = samples.values(cohort, agent, name)
    return pd.DataFrame(
        np.where(np.isfinite(values), values, np.nan), cohort.completed[agent].index
    )


def _peaks(cohort: Cohort, samples: Samples, agent: str, name: str) -> "pd.Series[float]":
    """The most that an agent shows in each replication."""
    if name == "reward_accrued":
        return _points(cohort, samples, agent, name).max(axis=1)
    if name == "reward_per_hour":
        peaks = samples.peaks(cohort, agent, "reward") / cohort.info.world.timing.start_h(1)
    else:
        peaks = samples.peaks(cohort, agent, name)
    return pd.Series(peaks, cohort.completed[agent].index)


def _shares(
    cohort: Cohort, samples: Samples, values: dict[str, pd.DataFrame], name: str
) -> tuple[dict[str, pd.DataFrame] | None, str]:
    """Perrault and Boutilier divide by the most that the reference shows in each replication.

    For a person who hardly cares, that is near zero or negative, and the share means nothing.
    """
    reference = cohort.reference
    if reference is None:
        return None, "Not normalised: there is no reference agent."
    peaks = _peaks(cohort, samples, reference, name).fillna(0)
    usable = peaks[peaks > _LEAST_PEAK * peaks.abs().mean()]
    shares = {}
    for agent, own in values.items():
        rows, scale = own.align(usable, join="inner", axis=0)
        shares[agent] = rows.div(scale, axis=0)
    extreme = any((each.mean().abs() > _MOST_SHARE).any() for each in shares.values())
    if 2 * len(usable) <= len(peaks) or extreme:
        return None, f"Not normalised: {reference} earns too little to serve as a scale."
    note = f"Each replication is divided by the most that {reference} shows in it."
    if dropped := len(peaks) - len(usable):
        note += (
            f" Left out: {counted(dropped, 'replication')}, in which that is near zero or negative."
        )
    if unmatched := {each for own in values.values() for each in own.index} - set(peaks.index):
        note += (
            f" Left out: {counted(len(unmatched), 'replication')} that {reference} did not "
            "complete."
        )
    return shares, note
