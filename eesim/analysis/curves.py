"""A measure over time: each agent's mean and interval, as the papers draw it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eesim.analysis.intervals import estimate
from eesim.analysis.logged import logged_by, logged_column
from eesim.analysis.numbers import counted
from eesim.analysis.paired_runs import PairedRuns
from eesim.analysis.sampling import Samples
from eesim.concepts.description import Column
from eesim.traces.reading import Stored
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
class MeanCurve:
    column: Column
    unit: str
    frame: pd.DataFrame
    """`Results.curve` describes the columns."""
    scaling: str
    """How it is normalised, or why it is not."""
    changes: list[int]
    """The steps at which the context changes."""


def curves_of(paired_runs: PairedRuns) -> dict[str, Column]:
    if paired_runs.info.is_real:
        return {}
    own = [column for column in paired_runs.info.world.step_columns if column.better]
    return {column.name: column for column in (*STANDARD, *own)}


def curve(paired_runs: PairedRuns, samples: Samples, name: str, normalise: bool) -> MeanCurve:
    known = curves_of(paired_runs)
    values = {agent: _points(paired_runs, samples, agent, name) for agent in paired_runs.agents}
    unit = known[name].unit
    scaling = ""
    if normalise and name in _NORMALISED and paired_runs.agents:
        shares, scaling = _shares(paired_runs, samples, values, name)
        if shares is not None:
            values = shares
            unit = f"share of {paired_runs.reference}'s peak"

    # A policy's value is recorded as a step starts, and the rest as one ends.
    at_start = name == "policy_value"
    steps = (
        samples.policy_value_steps(paired_runs) if at_start else samples.last_steps(paired_runs) + 1
    )
    return _mean_curve(paired_runs, samples, known[name], values, steps, unit, scaling)


def logged_curve(paired_runs: PairedRuns, samples: Samples, stored: Stored, name: str) -> MeanCurve:
    """Each run's latest value, at the end of each block of steps."""
    steps = samples.last_steps(paired_runs) + 1
    times_h = np.array([paired_runs.info.world.timing.start_h(each) for each in steps])
    rows = logged_by(stored, paired_runs.variant, name, times_h).replace([np.inf, -np.inf], np.nan)
    values = {agent: rows.reindex(runs["run_id"]) for agent, runs in paired_runs.completed.items()}
    return _mean_curve(paired_runs, samples, logged_column(name), values, steps, "", "")


def _mean_curve(
    paired_runs: PairedRuns,
    samples: Samples,
    column: Column,
    values: dict[str, pd.DataFrame],
    steps: np.ndarray,
    unit: str,
    scaling: str,
) -> MeanCurve:
    found = [estimate(each.to_numpy(), column.limits) for each in values.values()]
    frame = pd.DataFrame(
        {
            "variant": paired_runs.variant,
            "agent": np.repeat(paired_runs.agents, len(steps)),
            "steps": np.tile(steps, len(found)),
            "time_h": np.tile(list(map(paired_runs.info.world.timing.start_h, steps)), len(found)),
            **{p: np.ravel([getattr(each, p) for each in found]) for p in ("mean", "low", "high")},
            "unit": unit,
            "compared": np.repeat([len(each) for each in values.values()], len(steps)),
        }
    )
    if any((each.notna().any() & each.isna().any()).any() for each in values.values()):
        scaling += " Points at which some runs have no value are left out."
    frame = frame.dropna(subset="mean").reset_index(drop=True)
    return MeanCurve(column, unit, frame, scaling.strip(), samples.context_changes(paired_runs))


def _points(paired_runs: PairedRuns, samples: Samples, agent: str, name: str) -> pd.DataFrame:
    """A row for each replication that the agent completed, and a column for each point."""
    match name:
        case "reward_accrued":
            values = samples.values(paired_runs, agent, "reward").cumsum(axis=-1)
        case "reward_per_hour":
            ends_h = [
                paired_runs.info.world.timing.start_h(s + 1)
                for s in samples.last_steps(paired_runs)
            ]
            values = samples.values(paired_runs, agent, "reward") / np.diff([0, *ends_h])
        case "query_cost":
            values = samples.values(paired_runs, agent, name).cumsum(axis=-1)
        case _:
            values = samples.values(paired_runs, agent, name)
    return pd.DataFrame(
        np.where(np.isfinite(values), values, np.nan), paired_runs.completed[agent].index
    )


def _peaks(paired_runs: PairedRuns, samples: Samples, agent: str, name: str) -> "pd.Series[float]":
    """The most that an agent shows in each replication."""
    if name == "reward_accrued":
        return _points(paired_runs, samples, agent, name).max(axis=1)
    if name == "reward_per_hour":
        peaks = samples.peaks(paired_runs, agent, "reward") / paired_runs.info.world.timing.start_h(
            1
        )
    else:
        peaks = samples.peaks(paired_runs, agent, name)
    return pd.Series(peaks, paired_runs.completed[agent].index)


def _shares(
    paired_runs: PairedRuns, samples: Samples, values: dict[str, pd.DataFrame], name: str
) -> tuple[dict[str, pd.DataFrame] | None, str]:
    """Perrault and Boutilier divide by the most that the reference shows in each replication.

    For a person who hardly cares, that is near zero or negative, and the share means nothing.
    """
    reference = paired_runs.reference
    if reference is None:
        return None, "Not normalised: there is no reference agent."
    peaks = _peaks(paired_runs, samples, reference, name).fillna(0)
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
