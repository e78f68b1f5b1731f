"""What a study shows, and what limits that, in plain sentences."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eesim.analysis.comparisons import from_leader
from eesim.analysis.intervals import LEAST_REPLICATIONS, LEVEL, is_constant, sign_test
from eesim.analysis.numbers import counted, formatter, listed, p_text, spanning
from eesim.analysis.paired_runs import PairedRuns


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


def finding_of(paired_runs: PairedRuns) -> Finding:
    leads = from_leader(paired_runs)
    if paired_runs.info.is_real:
        return Finding(None, None, _of_real_use(paired_runs), [], leads)
    rivals = leads[leads["baseline"].isin(paired_runs.contenders)]
    sign = -1 if paired_runs.headline.better == "lower" else 1
    unclear = rivals[~((rivals["p_holm"] < 1 - LEVEL) & (sign * rivals["difference"] > 0))]
    without_failures = [
        agent for agent in paired_runs.contenders if agent not in paired_runs.failures
    ]
    winner = without_failures[0] if without_failures[1:] and unclear.empty else None
    leader = (
        without_failures[0]
        if len({paired_runs.ranks[agent] for agent in without_failures[:2]}) == 2
        else None
    )
    sentence = " ".join([_sentence(paired_runs, rivals, unclear), *_set_aside(paired_runs)])
    return Finding(leader, winner, sentence, list(_caveats(paired_runs, leads)), leads)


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
    if best:
        sentence += f" Where no winner is clear, the contender that leads is {best}."
    return sentence


def _of_real_use(paired_runs: PairedRuns) -> str:
    run = paired_runs.runs.iloc[0]
    hours = paired_runs.info.world.timing.hours
    return (
        f"This is the journal of {run['agent']}, over {counted(math.ceil(hours), 'hour')} or less "
        f"of real use. It asked {counted(run['n_queries'], 'question')}, and had "
        f"{counted(run['n_answers'], 'answer')}, {counted(run['n_unasked_votes'], 'unasked vote')} "
        f"and {counted(run['n_overrides'], 'override')}. Nobody's true utility is known, so there "
        "is no reward, comfort or regret."
    )


def _sentence(paired_runs: PairedRuns, rivals: pd.DataFrame, unclear: pd.DataFrame) -> str:
    if not paired_runs.completed:
        return "No run was completed, so there is no result."
    words = paired_runs.headline.words
    best = "lowest" if paired_runs.headline.better == "lower" else "highest"
    leader = paired_runs.contenders[0]
    own = paired_runs.estimate(leader, paired_runs.headline.name)
    write = formatter([float(own.mean)], [float(own.high - own.low) / 2])
    value = write(float(own.mean))
    if rivals.empty:
        if np.isfinite(own.low):
            value += f" (95% interval {write(float(own.low))} to {write(float(own.high))})"
        return f"{leader} has a mean {words} of {value}, and no rival."
    if not rivals["compared"].any():
        return "The agents completed no replication in common, so they cannot be compared."
    if leader in paired_runs.failures:
        return "There is no winner, because every contender has failed runs."
    equals = rivals[(rivals["ties"] == rivals["compared"]) & (rivals["compared"] > 0)]
    if len(equals):
        return (
            f"There is no winner: {listed([leader, *equals['baseline']])} have the same {words} in "
            f"every replication, with a mean of {value}."
        )
    if paired_runs.counts == {1}:
        return (
            f"One replication cannot show a winner. In it, {leader} had the {best} {words}, "
            f"{value}, which may be luck."
        )
    standing = f"the {best} mean {words}"
    if len({len(paired_runs.completed[agent]) for agent in paired_runs.contenders}) > 1:
        standing += " where all contenders ran, and over all its own runs"
    if unclear.empty:
        return f"{leader} wins, with {standing}: {value}. {_lead(rivals.iloc[0], paired_runs)}"
    tested = unclear[unclear["p_holm"].notna()]
    untested = unclear[unclear["p_holm"].isna()]
    if len(tested):
        sentence = (
            f"There is no clear winner. {leader} has {standing}, {value}, but its lead "
            f"over {_rivals(tested)} could be chance. {_lead(tested.iloc[0], paired_runs)}"
        )
        if len(untested):
            sentence += f" Its mean lead over {_rivals(untested)} has no interval."
        return sentence
    return (
        f"{leader} has {standing}, {value}. {_lead(untested.iloc[0], paired_runs)} "
        f"No winner is named, because its mean lead over {_rivals(untested)} has no interval."
    )


def _rivals(rows: pd.DataFrame) -> str:
    names = rows["baseline"].tolist()
    return listed(names) if len(names) < 4 else f"{len(names)} of the others"


def _lead(row: "pd.Series[Any]", paired_runs: PairedRuns) -> str:
    rival = row["baseline"]
    if not row["compared"]:
        return f"It shares no replication with {rival}."
    sign = -1 if paired_runs.headline.better == "lower" else 1
    lead = sign * row["difference"]
    low, high = sorted(sign * row[f"difference_{end}"] for end in ("low", "high"))
    write = formatter([low, lead, high], [(high - low) / 2])
    ahead = f"is ahead in {row['wins']} of {counted(row['compared'], 'replication')}"
    if np.isfinite(low):
        doubt = f"95% interval {write(low)} to {write(high)}; corrected p {p_text(row['p_holm'])}"
        return f"It leads {rival} by {write(lead)} ({doubt}), and {ahead}."
    how = "every time" if row["constant"] else "on average"
    return f"It leads {rival} by {write(lead)} {how}, and {ahead}. {_more_often(row, paired_runs)}"


def _more_often(row: "pd.Series[Any]", paired_runs: PairedRuns) -> str:
    """The leader was picked from the data, so Bonferroni's correction is over all pairs."""
    pairs = math.comb(len(paired_runs.ranks), 2)
    p_value = min(1.0, pairs * sign_test(row["wins"], row["losses"]))
    verdict = "cannot tell which is more often ahead"
    if p_value < 1 - LEVEL:
        ahead = row["agent"] if row["wins"] > row["losses"] else row["baseline"]
        verdict = f"shows that {ahead} is more often ahead"
    return f"A sign test {verdict} (corrected p {p_text(p_value)})."


def _set_aside(paired_runs: PairedRuns) -> Iterator[str]:
    aside = [agent for agent in paired_runs.ranks if agent not in paired_runs.contenders]
    if knowing := [agent for agent in aside if agent in paired_runs.info.knowing]:
        yield f"That leaves aside {listed(knowing)}, with knowledge that no real agent has."
    if failing := [agent for agent in aside if agent not in knowing]:
        yield f"That leaves aside {listed(failing)}, as no agent with failed runs can win."
    if paired_runs.ranks and set(paired_runs.ranks) <= set(paired_runs.info.knowing):
        yield "Every agent here has knowledge that no real one has."


def _caveats(paired_runs: PairedRuns, leads: pd.DataFrame) -> Iterator[str]:
    info = paired_runs.info
    runs = paired_runs.runs
    failed = paired_runs.failed
    planned = info.replications * len(info.agents)
    if len(runs) < planned:
        yield f"The study is not complete: this has {len(runs)} of its {planned} runs."
    for agent, rows in failed.groupby("agent", sort=False):
        first = rows.iloc[0]
        yield (
            f"{agent} failed in {len(rows)} of its runs. The first is {first['run_id']}: "
            f"{gist(first['error'])}"
        )
    if paired_runs.completed and (
        absent := [a for a in info.agents if a not in paired_runs.completed]
    ):
        yield f"{listed(absent)} completed no run, and cannot be compared."
    if paired_runs.is_uneven:
        yield (
            "The agents did not all complete the same replications. Each mean is over that agent's "
            "own runs, so compare them by the paired differences."
        )
    if partial := [agent for agent in paired_runs.agents if agent in paired_runs.failures]:
        yield (
            f"The runs that {listed(partial)} completed are no fair sample, if the failures come "
            "with a certain kind of person or weather."
        )
    if paired_runs.agents and info.reference is not None and paired_runs.reference is None:
        yield f"There is no regret: the reference agent, {info.reference}, is not among these runs."
    for measure in paired_runs.measures:
        yield from missing_values(paired_runs, measure)
    if paired_runs.agents:
        yield from _missing_intervals(paired_runs, leads)


def _missing_intervals(paired_runs: PairedRuns, leads: pd.DataFrame) -> Iterator[str]:
    most = max(paired_runs.counts)
    outcomes = ("total_reward", paired_runs.headline.name)
    if (
        most > 1
        and paired_runs.headline.limits is None
        and all(
            (runs[list(outcomes)].nunique() == 1).all() for runs in paired_runs.completed.values()
        )
    ):
        yield "Every replication gave the same rewards, so there is no interval and no test."
    elif most < LEAST_REPLICATIONS:
        yield (
            f"With {counted(most, 'replication')} there is no interval, and no test of the "
            f"means. More replications are needed: at least {LEAST_REPLICATIONS}, and it is very "
            "wide below 30."
        )
    else:
        yield from _tied_figures(paired_runs, leads)


def _tied_figures(paired_runs: PairedRuns, leads: pd.DataFrame) -> Iterator[str]:
    """More replications give an interval to a figure whose runs differ at all, and to no other."""
    headline = paired_runs.headline
    constant = leads["constant"][leads["difference_low"].isna()].tolist()
    constant += [
        is_constant(paired_runs.values(agent, headline.name).to_numpy())
        for agent in paired_runs.agents
        if np.isnan(paired_runs.estimate(agent, headline.name).low)
    ]
    if any(constant):
        yield (
            f"A value or a difference of {headline.words} that is the same in every replication "
            "has no interval: the runs cannot show how far off a rare exception would be."
        )
    if not all(constant):
        yield (
            f"Some figures of {headline.words} have no interval, because too few of their "
            "runs differ from each other. More replications are needed."
        )


def missing_values(paired_runs: PairedRuns, measure: str) -> Iterator[str]:
    """What follows for a measure's means, if some completed runs have no value of it."""
    counts = {agent: paired_runs.count(agent, measure) for agent in paired_runs.agents}
    short = {agent: n for agent, n in counts.items() if n < len(paired_runs.completed[agent])}
    words = paired_runs.measures[measure].words
    if paired_runs.is_regret(measure):
        if short and paired_runs.reference:
            yield (
                f"The {words} of {listed(list(short))} rests on {spanning(short.values())} of the "
                f"replications: only those that the reference, {paired_runs.reference}, "
                "completed too."
            )
    elif partial := [agent for agent, count in short.items() if count]:
        yield f"There is no mean {words} for {listed(partial)}, as only some runs have a value."


def gist(error: str) -> str:
    """The first line of a traceback's last exception."""
    after_frames = error.strip().rpartition('\n  File "')[2].splitlines()
    unindented = [line for line in after_frames[1:] if line[:1].strip()]
    return unindented[0] if unindented and '  File "' in error else after_frames[0]
