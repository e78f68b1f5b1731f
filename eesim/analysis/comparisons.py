"""Paired differences between agents, or between variants."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import pandas as pd

from eesim.analysis.cohorts import Cohort
from eesim.analysis.intervals import holm, paired
from eesim.concepts.description import Column
from eesim.errors import InputError, suggest

Cell = tuple[str, str]
"""A variant and an agent."""
Cohorts = Mapping[str, Cohort]

_COLUMNS = (
    *("variant", "agent", "baseline_variant", "baseline", "measure", "compared", "left_out"),
    *("difference", "difference_low", "difference_high"),
    *("wins", "ties", "losses", "win_rate", "p_value", "p_holm"),
)


def between(cohorts: Cohorts, agent: str, baseline: str, measure: str | None) -> pd.DataFrame:
    """One comparison, in each variant that has both agents."""
    for name in (agent, baseline):
        _require_agent(cohorts, name)
    return _joined(
        [
            _family(cohorts, [((variant, agent), (variant, baseline))], cohort.measure(measure))
            for variant, cohort in having(cohorts, measure).items()
            if {agent, baseline} <= set(cohort.info.agents)
        ]
    )


def all_pairs(cohorts: Cohorts, measure: str | None) -> pd.DataFrame:
    """Every two agents in each variant, the better ranked first. Each variant is a family."""
    families = []
    for variant, cohort in having(cohorts, measure).items():
        cells = [(variant, agent) for agent in cohort.ranks]
        families.append(_family(cohorts, list(combinations(cells, 2)), cohort.measure(measure)))
    return _joined(families)


def from_leader(cohort: Cohort, measure: str | None = None) -> pd.DataFrame:
    """The best contender less each other agent.

    The leader was picked from the data, so the correction is over all pairs, and not just these.
    """
    leader = next(iter(cohort.contenders), "")
    cells = [(cohort.variant, agent) for agent in dict.fromkeys([leader, *cohort.ranks])]
    pairs = list(combinations(cells, 2))
    family = _family({cohort.variant: cohort}, pairs, cohort.measure(measure))
    return family[family["agent"] == leader]


def against(
    cohorts: Cohorts, baseline: str | None, baseline_variant: str | None, measure: str | None
) -> pd.DataFrame:
    """Each agent in each variant, less a baseline. Those that share a baseline are a family."""
    if baseline_variant is not None and baseline_variant not in cohorts:
        hint = suggest(baseline_variant, list(cohorts)[:50])
        raise InputError(f"There is no variant '{baseline_variant}'. {hint}")
    if baseline is not None:
        _require_agent(
            {baseline_variant: cohorts[baseline_variant]} if baseline_variant else cohorts, baseline
        )
    families: dict[Cell, list[tuple[Cell, Cell]]] = defaultdict(list)
    for variant, cohort in having(cohorts, measure).items():
        if baseline_variant and not cohort.has(cohorts[baseline_variant].measure(measure)):
            continue
        for agent in dict.fromkeys([*cohort.ranks, *cohort.info.agents]):
            base = baseline_variant or variant, baseline or agent
            if base != (variant, agent) and base[1] in cohorts[base[0]].info.agents:
                families[base].append(((variant, agent), base))
    tables = []
    for (variant, _), pairs in families.items():
        # Variants have their own numbers of replications, so there each pair takes all it has.
        groups = [[pair] for pair in pairs] if baseline_variant else [pairs]
        column = cohorts[variant].measure(measure)
        table = _joined([_family(cohorts, group, column) for group in groups])
        tables.append(table.assign(p_holm=holm(table["p_value"].to_numpy(float))))
    return _joined(tables)


def having(cohorts: Cohorts, measure: str | None) -> Cohorts:
    """The variants that have the measure. It is an error if none has."""
    found = {k: v for k, v in cohorts.items() if measure is None or measure in v.measures}
    next(iter((found or cohorts).values())).measure(measure)
    return found


def _family(cohorts: Cohorts, pairs: Sequence[tuple[Cell, Cell]], measure: Column) -> pd.DataFrame:
    """Comparisons on the replications that all their runs completed, corrected together.

    A pair is left out if either side has no value at all.
    """
    values = {}
    for variant, agent in {cell for pair in pairs for cell in pair}:
        runs = cohorts[variant].completed.get(agent, pd.DataFrame())
        if measure.name in runs and runs[measure.name].notna().any():
            values[variant, agent] = runs[measure.name].dropna()
    pairs = [pair for pair in pairs if all(cell in values for cell in pair)]
    if not pairs:
        return _joined([])
    position = {cell: i for i, cell in enumerate({cell for pair in pairs for cell in pair})}
    shared = pd.concat([values[cell] for cell in position], axis=1, join="inner")
    matrix = shared.sort_index().to_numpy(float)
    test = paired(*(matrix[:, [position[pair[side]] for pair in pairs]] for side in (0, 1)))

    count, planned = len(matrix), max(cohorts[cell[0]].info.replications for cell in position)
    wins, losses = test.above, test.below
    if measure.better == "lower":
        wins, losses = losses, wins
    ties = count - wins - losses
    columns = (
        *zip(*(first + second for first, second in pairs), strict=True),
        *(measure.name, count, planned - count),
        *(test.difference.mean, test.difference.low, test.difference.high),
        *(wins, ties, losses, (wins + ties / 2) / (count or float("nan"))),
        *(test.p_value, holm(test.p_value)),
    )
    return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))


def _joined(families: Sequence[pd.DataFrame]) -> pd.DataFrame:
    filled = [family for family in families if len(family)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=_COLUMNS)


def _require_agent(cohorts: Cohorts, name: str) -> None:
    known = dict.fromkeys(agent for cohort in cohorts.values() for agent in cohort.info.agents)
    if name not in known:
        raise InputError(f"There is no agent '{name}' to compare. {suggest(name, known)}")
