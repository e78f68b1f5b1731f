"""Where along a sweep one agent stops being ahead of another.

Between two swept values, each replication's difference is taken to be a straight line. That is
exact for a price that neither agent heeds. The interval holds the values at which the paired test
cannot tell the agents apart, as in Fieller's method.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
import pandas as pd

from eesim.analysis.intervals import Estimate, is_constant, paired
from eesim.analysis.numbers import listed
from eesim.analysis.paired_runs import PairedRuns
from eesim.analysis.sweeps import points_along, swept_keys
from eesim.concepts.description import Column

Sweep = Sequence[tuple[float, PairedRuns]]
"""By rising value of the key."""

_COLUMNS = (
    *("key", "held", "agent", "baseline", "measure", "compared"),
    *("break_even", "break_even_low", "break_even_high", "clear_from", "clear_to", "sentence"),
)
_HALVINGS = 30
_MOST_LISTED = 6


@dataclass(frozen=True)
class _Crossing:
    at: float
    low: float
    """The ends are infinite where the sweep does not bound them, and NaN with no interval."""
    high: float
    falls: bool
    """The agent is ahead below it."""
    count: int
    """How often the means cross within the interval."""


@dataclass(frozen=True, eq=False)
class _Gain:
    """An agent's over a baseline. The arrays are (replications, swept values)."""

    swept: np.ndarray
    first: np.ndarray
    second: np.ndarray
    measure: Column

    def at(self, value: float) -> Estimate:
        weights = np.array([np.interp(value, self.swept, row) for row in np.eye(len(self.swept))])
        first, second = (each @ weights for each in (self.first, self.second))
        if self.measure.better == "lower":
            first, second = second, first
        return paired(first, second, self.measure.limits).difference

    def verdict(self, value: float) -> int:
        """1 where the agent is clearly ahead, -1 where the baseline is, and otherwise 0."""
        found = self.at(value)
        return int(found.low > 0) - int(found.high < 0)

    @cached_property
    def means(self) -> np.ndarray:
        return np.array([float(self.at(value).mean) for value in self.swept])

    @cached_property
    def verdicts(self) -> np.ndarray:
        return np.array([self.verdict(value) for value in self.swept])

    def crossings(self) -> Iterator[_Crossing]:
        """Those with no clear lead between them count as one."""
        clear = self.swept[self.verdicts != 0]
        for place, group in groupby(self._zeros(), lambda zero: clear.searchsorted(zero[0])):
            zeros = list(group)
            at, falls = zeros[(len(zeros) - 1) // 2]
            low = self._edge(clear[place - 1], zeros[0][0]) if place else -math.inf
            high = self._edge(clear[place], zeros[-1][0]) if place < len(clear) else math.inf
            if not len(clear) and np.isnan(self.at(at).low):
                low = high = math.nan
            yield _Crossing(at, low, high, falls, len(zeros))

    def _zeros(self) -> Iterator[tuple[float, bool]]:
        """Where the mean changes sign, and whether it falls there."""
        means = self.means
        for before, after in pairwise(np.flatnonzero(means)):
            if (means[before] > 0) != (means[after] > 0):
                share = means[before] / (means[before] - means[before + 1])
                start, end = self.swept[before : before + 2]
                yield float(start + share * (end - start)), bool(means[before] > 0)

    def _edge(self, clear: float, zero: float) -> float:
        """Where the lead at a swept value stops being clear, on the way to a crossing."""
        verdict = self.verdict(clear)
        between = self.swept[(self.swept - clear) * (self.swept - zero) < 0]
        unclear = min([zero, *between], key=lambda value: abs(value - clear))
        for _ in range(_HALVINGS):
            middle = (clear + unclear) / 2
            if self.verdict(middle) == verdict:
                clear = middle
            else:
                unclear = middle
        return float(clear)


def numeric_keys(by_variant: Mapping[str, PairedRuns]) -> list[str]:
    return [
        key
        for key in swept_keys(by_variant)
        if pd.api.types.is_numeric_dtype(points_along(by_variant, key)["swept"])
    ]


def break_even(
    by_variant: Mapping[str, PairedRuns],
    keys: Sequence[str],
    agent: str | None = None,
    baseline: str | None = None,
    measure: str | None = None,
    most_held: int | None = None,
) -> pd.DataFrame:
    """`Results.break_even` describes the columns. Every variant must have the measure."""
    rows = []
    for key in keys:
        points = points_along(by_variant, key).sort_values("swept", kind="stable")
        for held, group in list(points.groupby("held", sort=False))[:most_held]:
            sweep = [(x, by_variant[str(name)]) for name, x in group["swept"].items()]
            column = sweep[0][1].measure(measure)
            sweep = [(x, runs) for x, runs in sweep if runs.has(column)]
            for pair in _pairs(sweep, column, agent, baseline):
                if gain := _gain(sweep, *pair, column):
                    start = key, held, *pair, column.name, len(gain.first)
                    rows += [(*start, *rest) for rest in _findings(gain, *pair)]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _pairs(
    sweep: Sweep, measure: Column, agent: str | None, baseline: str | None
) -> list[tuple[str, str]]:
    """Unless they are named: each agent that asks with the best that does not, and each leader with
    the next. A leader throughout meets every rival.
    """
    if agent is not None and baseline is not None:
        return [(agent, baseline)]
    contenders = list(dict.fromkeys(name for _, runs in sweep for name in runs.contenders))
    if baseline is not None:
        return [(name, baseline) for name in contenders if name != baseline]
    leaders = [name for _, runs in sweep if (name := _leader(runs, runs.contenders, measure))]
    pairs = [(before, after) for before, after in pairwise(leaders) if before != after]
    if not pairs:
        pairs = [(first, rival) for first in leaders[:1] for rival in contenders]
    askers = [name for name in contenders if any(_asks(name, runs) for _, runs in sweep)]
    silent = [name for name in sweep[-1][1].contenders if name not in askers]
    best_silent = _leader(sweep[-1][1], silent, measure)
    pairs = [(name, best_silent) for name in askers if best_silent] + pairs
    distinct: dict[frozenset[str], tuple[str, str]] = {}
    for pair in pairs:
        distinct.setdefault(frozenset(pair), pair)
    return [pair for names, pair in distinct.items() if len(names) == 2]


def _asks(agent: str, runs: PairedRuns) -> bool:
    return agent in runs.agents and bool(runs.values(agent, "n_queries").any())


def _leader(runs: PairedRuns, agents: Sequence[str], measure: Column) -> str | None:
    values = pd.DataFrame({name: runs.values(name, measure.name) for name in agents})
    means = values.dropna(axis=1, how="all").dropna().mean().dropna()
    if means.empty:
        return None
    return str(means.idxmin() if measure.better == "lower" else means.idxmax())


def _gain(sweep: Sweep, agent: str, baseline: str, measure: Column) -> _Gain | None:
    """Over the replications that both agents completed at every value."""
    pairs = {
        value: pair
        for value, runs in sweep
        if {agent, baseline} <= set(runs.agents)
        if len(pair := runs.pair(agent, baseline, measure.name))
    }
    if len(pairs) < 2:
        return None
    values = pd.concat(pairs.values(), axis=1, join="inner").to_numpy()
    if not len(values):
        return None
    return _Gain(np.array(list(pairs), float), values[:, 0::2], values[:, 1::2], measure)


def _findings(gain: _Gain, agent: str, baseline: str) -> Iterator[tuple[object, ...]]:
    """The columns from `break_even` on."""
    clear = gain.swept[gain.verdicts > 0]
    span = (clear[0], clear[-1]) if len(clear) else (math.nan, math.nan)
    crossings = list(gain.crossings())
    for each in crossings:
        yield each.at, each.low, each.high, *span, _told(each, gain, agent, baseline)
    if not crossings:
        yield math.nan, math.nan, math.nan, *span, _no_crossing(gain, agent, baseline)


def _told(crossing: _Crossing, gain: _Gain, agent: str, baseline: str) -> str:
    below, above = (agent, baseline) if crossing.falls else (baseline, agent)
    width = crossing.high - crossing.low
    close = math.isfinite(width) and 0 < 50 * width < abs(crossing.at)
    digits = 2 + math.ceil(math.log10(abs(crossing.at) / width)) if close else 3

    def write(value: float) -> str:
        return f"{float(f'{value:.{digits}g}'):.12g}"

    low = write(crossing.low) if math.isfinite(crossing.low) else f"under {gain.swept[0]:g}"
    high = write(crossing.high) if math.isfinite(crossing.high) else f"over {gain.swept[-1]:g}"
    interval = "no interval" if math.isnan(crossing.low) else f"95% interval {low} to {high}"
    sentence = f"{agent} and {baseline} break even at {write(crossing.at)} ({interval})."
    if crossing.count > 1:
        sentence += f" Their means cross {crossing.count} times with no clear lead between."
    else:
        sentence += f" Below that {below} is ahead, and above it {above}."
    if math.isinf(width):
        sentence += " The sweep does not bound it, so the crossing could be chance."
    return sentence


def _no_crossing(gain: _Gain, agent: str, baseline: str) -> str:
    span = f"from {gain.swept[0]:g} to {gain.swept[-1]:g}"
    if not gain.means.any():
        return f"Nothing crosses {span}: {agent} and {baseline} are level throughout."
    ahead, behind = (agent, baseline) if gain.means.sum() > 0 else (baseline, agent)
    clear = gain.verdicts != 0
    swept = [f"{value:g}" for value in gain.swept]
    count = int(clear.sum())
    untested = np.array([np.isnan(gain.at(value).low) for value in gain.swept]) & (gain.means != 0)
    if untested.any() and not count:
        same = all(map(is_constant, gain.first.T[untested], gain.second.T[untested]))
        why = "it is the same in every replication" if same else "too few runs differ"
        where = f"untested at {_some(gain.swept[untested])}, where {why}"
        where += "" if untested.all() else ", and not clear elsewhere"
    elif untested.any():
        where = (
            f"clear at {_some(gain.swept[clear])}, and untested at {_some(gain.swept[untested])}"
        )
    elif clear.all():
        where = "clear at every value"
    elif not count:
        where = "not clear at any value"
    elif clear[:count].all():
        where = f"clear up to {swept[count - 1]}, and no gain is clear from {swept[count]} on"
    elif clear[-count:].all():
        where = f"clear from {swept[-count]} on, and no gain is clear up to {swept[-count - 1]}"
    else:
        where = f"clear only at {_some(gain.swept[clear])}"
    return f"Nothing crosses {span}: {ahead} is never behind {behind}. Its gain is {where}."


def _some(values: np.ndarray) -> str:
    if len(values) > _MOST_LISTED:
        return f"{len(values)} values from {values[0]:g} to {values[-1]:g}"
    return listed([f"{value:g}" for value in values])
