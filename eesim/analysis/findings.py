"""What a study shows, and what limits that, in plain sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eesim.analysis.cohorts import Cohort
from eesim.analysis.comparisons import from_leader
from eesim.analysis.intervals import LEVEL, estimate
from eesim.analysis.numbers import counted, formatter, listed, p_text


@dataclass(frozen=True, eq=False)
class Finding:
    """Of one variant."""

    leader: str | None
    """The contender with the best mean, unless another equals it."""
    winner: str | None
    """Only an agent that beats every other contender by more than chance."""
    sentence: str
    caveats: list[str]
    leads: pd.DataFrame
    """The paired differences between the best contender and the other agents."""


def finding_of(cohort: Cohort) -> Finding:
    leads = from_leader(cohort)
    rivals = leads[leads["baseline"].isin(cohort.contenders)]
    unclear = rivals[~(rivals["p_holm"] < 1 - LEVEL)]
    winner = cohort.contenders[0] if len(rivals) and unclear.empty else None
    sentence = _sentence(cohort, rivals, unclear)
    if aside := [agent for agent in cohort.ranks if agent not in cohort.contenders]:
        sentence += f" That leaves aside {listed(aside)}, with knowledge that no real agent has."
    ranks = [cohort.ranks[agent] for agent in cohort.contenders[:2]]
    leader = cohort.contenders[0] if len(set(ranks)) == 2 else None
    if cohort.ranks and set(cohort.ranks) <= set(cohort.info.knowing):
        sentence += " Every agent here has knowledge that no real one has."
    return Finding(leader, winner, sentence, list(_caveats(cohort)), leads)


def overall(findings: Sequence[Finding]) -> str:
    """The lead for a whole study. It counts the variants' findings, and never pools them."""
    if len(findings) == 1:
        return findings[0].sentence
    wins = Counter(finding.winner for finding in findings if finding.winner)
    leads = Counter(finding.leader for finding in findings if finding.leader and not finding.winner)
    parts = [f"{agent} wins in {count}" for agent, count in wins.most_common()]
    if undecided := len(findings) - wins.total():
        parts.append(f"there is no clear winner in {undecided}")
    sentence = f"Of the {len(findings)} variants, {listed(parts)}."
    if not wins:
        sentence = f"None of the {len(findings)} variants has a clear winner."
    best = listed([f"{agent} in {count}" for agent, count in leads.most_common()])
    return sentence + f" The contender that leads, perhaps by chance, is {best}." * bool(best)


def _sentence(cohort: Cohort, rivals: pd.DataFrame, unclear: pd.DataFrame) -> str:
    words, count = cohort.headline.words, len(cohort.shared)
    if not cohort.completed:
        return "No run was completed, so there is no result."
    if not count:
        return "The agents completed no replication in common, so they cannot be compared."
    leader = cohort.contenders[0]
    own = estimate(cohort.values(cohort.headline.name)[:, cohort.agents.index(leader)])
    write = formatter([float(own.mean)], [float(own.high - own.mean)])
    value, best = (
        write(float(own.mean)),
        "lowest" if cohort.headline.better == "lower" else "highest",
    )
    if rivals.empty:
        bounds = f" (95% interval {write(float(own.low))} to {write(float(own.high))})"
        return f"{leader} has a mean {words} of {value}{bounds * (count > 1)}, and no rival."
    if equals := rivals["baseline"][rivals["ties"] == count].tolist():
        return (
            f"There is no winner: {listed([leader, *equals])} have the same {words} in every "
            f"replication, with a mean of {value}."
        )
    if count == 1:
        return (
            f"One replication cannot show a winner. In it, {leader} had the {best} {words}, "
            f"{value}, which may be luck."
        )
    if unclear.empty:
        return (
            f"{leader} wins, with the {best} mean {words}: {value}. {_lead(rivals.iloc[0], cohort)}"
        )
    near = unclear["baseline"].tolist()
    return (
        f"There is no clear winner. {leader} has the {best} mean {words}, {value}, but its lead "
        f"over {listed(near) if len(near) < 4 else f'{len(near)} of the others'} could be chance. "
        f"{_lead(unclear.iloc[0], cohort)}"
    )


def _lead(row: "pd.Series[Any]", cohort: Cohort) -> str:
    sign = -1 if cohort.headline.better == "lower" else 1
    low, lead, high = sorted(sign * row[f"difference{end}"] for end in ("_low", "", "_high"))
    write = formatter([low, high], [high - lead])
    return (
        f"It leads {row['baseline']} by {write(lead)} (95% interval {write(low)} to "
        f"{write(high)}; corrected p {p_text(row['p_holm'])}), and is ahead in {row['wins']} of "
        f"{row['compared']} replications."
    )


def _caveats(cohort: Cohort) -> Iterator[str]:
    info, runs, failed = cohort.info, cohort.runs, cohort.failed
    planned = info.replications * len(info.agents)
    if len(runs) < planned:
        yield f"The study is not complete: this has {len(runs)} of its {planned} runs."
    for agent, rows in failed.groupby("agent", sort=False):
        first = rows.iloc[0]
        yield (
            f"{agent} failed in {len(rows)} of its runs. The first is {first['run_id']}: "
            f"{gist(first['error'])}"
        )
    if cohort.completed and (absent := [a for a in info.agents if a not in cohort.completed]):
        yield f"{listed(absent)} completed no run, and cannot be compared."
    if cohort.completed and cohort.left_out:
        partial = not cohort.completed.keys().isdisjoint(failed["agent"])
        yield (
            f"Left out: {cohort.left_out} of {counted(info.replications, 'replication')}, which "
            "not every agent completed."
        ) + partial * (
            " If an agent fails on a certain kind of person, the rest are not a fair sample. "
            "--agents compares the other agents without it."
        )
    if len(cohort.shared) == 1:
        yield "With one replication there is no interval, and no test."
    if cohort.agents and info.reference is not None and cohort.reference is None:
        yield f"There is no regret: the reference agent, {info.reference}, is not among these runs."
    if len(cohort.shared) > 1 and not np.ptp(cohort.values("total_reward"), axis=0).any():
        yield "Every replication gave the same rewards, so the intervals say nothing of chance."


def gist(error: str) -> str:
    """The first line of a traceback's last exception."""
    after_frames = error.strip().rpartition('\n  File "')[2].splitlines()
    unindented = [line for line in after_frames[1:] if line[:1].strip()]
    return unindented[0] if unindented and '  File "' in error else after_frames[0]
