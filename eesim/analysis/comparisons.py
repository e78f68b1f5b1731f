"""Paired differences between agents, or between variants."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import pandas as pd

from eesim.analysis.intervals import holm, is_constant, paired
from eesim.analysis.paired_runs import PairedRuns
from eesim.concepts.description import Column
from eesim.errors import InputError, suggest

Cell = tuple[str, str]
"""A variant and an agent."""
ByVariant = Mapping[str, PairedRuns]

_COLUMNS = (
    *("variant", "agent", "baseline_variant", "baseline", "measure", "compared", "left_out"),
    *("difference", "difference_low", "difference_high", "constant"),
    *("wins", "ties", "losses", "win_rate", "p_value", "p_holm"),
)


def between(by_variant: ByVariant, agent: str, baseline: str, measure: str | None) -> pd.DataFrame:
    """One comparison, in each variant that has both agents."""
    for name in (agent, baseline):
        require_agent(by_variant, name)
    return _joined(
        [
            _family(
                by_variant, [((variant, agent), (variant, baseline))], paired_runs.measure(measure)
            )
            for variant, paired_runs in having(by_variant, measure).items()
            if {agent, baseline} <= set(paired_runs.info.agents)
        ]
    )


def all_pairs(by_variant: ByVariant, measure: str | None) -> pd.DataFrame:
    """Every two agents in each variant, the better ranked first. Each variant is a family."""
    families = []
    for variant, paired_runs in having(by_variant, measure).items():
        cells = [(variant, agent) for agent in paired_runs.ranks]
        families.append(
            _family(by_variant, list(combinations(cells, 2)), paired_runs.measure(measure))
        )
    return _joined(families)


def from_leader(paired_runs: PairedRuns, measure: str | None = None) -> pd.DataFrame:
    """The best contender less each other agent.

    The leader was picked from the data, so the correction is over all pairs, and not just these.
    """
    leader = next(iter(paired_runs.contenders), "")
    cells = [(paired_runs.variant, agent) for agent in dict.fromkeys([leader, *paired_runs.ranks])]
    pairs = list(combinations(cells, 2))
    family = _family({paired_runs.variant: paired_runs}, pairs, paired_runs.measure(measure))
    return family[family["agent"] == leader]


def against(
    by_variant: ByVariant, baseline: str | None, baseline_variant: str | None, measure: str | None
) -> pd.DataFrame:
    """Each agent in each variant, less a baseline. Those that share a baseline are a family."""
    if baseline_variant is not None and baseline_variant not in by_variant:
        hint = suggest(baseline_variant, list(by_variant)[:50])
        raise InputError(f"There is no variant '{baseline_variant}'. {hint}")
    if baseline is not None:
        require_agent(
            {baseline_variant: by_variant[baseline_variant]} if baseline_variant else by_variant,
            baseline,
        )
    families: dict[Cell, list[tuple[Cell, Cell]]] = defaultdict(list)
    for variant, paired_runs in having(by_variant, measure).items():
        if baseline_variant and not paired_runs.has(by_variant[baseline_variant].measure(measure)):
            continue
        for agent in dict.fromkeys([*paired_runs.ranks, *paired_runs.info.agents]):
            base = baseline_variant or variant, baseline or agent
            if base != (variant, agent) and base[1] in by_variant[base[0]].info.agents:
                families[base].append(((variant, agent), base))
    return _joined(
        [
            _family(by_variant, pairs, by_variant[variant].measure(measure))
            for (variant, _), pairs in families.items()
        ]
    )


def having(by_variant: ByVariant, measure: str | None) -> ByVariant:
    """The variants that have the measure. It is an error if none has."""
    found = {k: v for k, v in by_variant.items() if measure is None or measure in v.measures}
    next(iter((found or by_variant).values())).measure(measure)
    return found


def _family(
    by_variant: ByVariant, pairs: Sequence[tuple[Cell, Cell]], measure: Column
) -> pd.DataFrame:
    """Comparisons that are corrected together. Each takes the replications that its pair has.

    A pair is left out if either side has no value at all.
    """
    values = {}
    for variant, agent in {cell for pair in pairs for cell in pair}:
        runs = by_variant[variant].completed.get(agent, pd.DataFrame())
        if measure.name in runs and runs[measure.name].notna().any():
            values[variant, agent] = runs[measure.name].dropna().astype(float)
    rows = []
    for first, second in pairs:
        if first in values and second in values:
            planned = max(by_variant[variant].info.replications for variant, _ in (first, second))
            figures = _difference(values[first], values[second], measure, planned)
            rows.append((*first, *second, measure.name, *figures))
    family = pd.DataFrame(rows, columns=_COLUMNS[:-1])
    return family.assign(p_holm=holm(family["p_value"].to_numpy(float)))


def _difference(
    first: "pd.Series[float]", second: "pd.Series[float]", measure: Column, planned: int
) -> tuple[float, ...]:
    """The columns from `compared` to `p_value`."""
    first, second = first.align(second, join="inner")
    test = paired(first.to_numpy(), second.to_numpy(), measure.limits)
    found = test.difference
    count = len(first)
    wins = int(test.below if measure.better == "lower" else test.above)
    ties = count - int(test.above + test.below)
    win_rate = (wins + ties / 2) / count if count else float("nan")
    return (
        *(count, planned - count),
        *map(float, (found.mean, found.low, found.high)),
        is_constant(first.to_numpy(), second.to_numpy()),
        *(wins, ties, count - wins - ties, win_rate, float(found.p_value)),
    )


def _joined(families: Sequence[pd.DataFrame]) -> pd.DataFrame:
    filled = [family for family in families if len(family)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=_COLUMNS)


def require_agent(by_variant: ByVariant, name: str) -> None:
    known = dict.fromkeys(
        agent for paired_runs in by_variant.values() for agent in paired_runs.info.agents
    )
    if name not in known:
        raise InputError(f"There is no agent '{name}' to compare. {suggest(name, known)}")
