"""Seeing a study through: its runs, more of them until it is precise, and its plugins' measures."""

import math
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from eesim.analysis.intervals import LEAST_REPLICATIONS
from eesim.analysis.kept import Kept
from eesim.analysis.measures import REGRETS, require_free_name
from eesim.analysis.numbers import listed
from eesim.analysis.own_measures import work_out
from eesim.analysis.stopping import FIRST_LOOK, USUAL_CAP, Goal, Look, Stop, StoppingRule
from eesim.analysis.study import Analysis
from eesim.errors import InputError, suggest
from eesim.results import Results
from eesim.scenario.scenario import with_cells
from eesim.studies.plan import Study
from eesim.studies.resuming import Redo
from eesim.studies.runner import How, run_study
from eesim.studies.workers import Workers
from eesim.traces.folder import stored_manifest


def goal_of(
    study: Study, amount: float | None, baseline: str | None, measure: str | None, cap: int | None
) -> Goal | None:
    """Checked, and with its defaults filled in."""
    agents = list(dict.fromkeys(name for each in study.variants.values() for name in each.agents))
    if baseline is not None and baseline not in agents:
        raise InputError(f"There is no agent '{baseline}' to compare. {suggest(baseline, agents)}")
    if amount is None:
        if cap is not None:
            raise InputError("--max-replications needs --until-within.")
        return None
    if not isinstance(amount, int | float) or not 0 < amount < math.inf:
        raise InputError(f"--until-within must be a number above 0, not {amount!r}.")
    if cap is not None and (not isinstance(cap, int) or cap < LEAST_REPLICATIONS):
        raise InputError(f"--max-replications must be a whole number from {LEAST_REPLICATIONS}.")
    references = (each.reference for each in study.variants.values() if each.reference in agents)
    baseline = baseline or next(references, agents[0])
    if not any(baseline in each.agents and each.agents[1:] for each in study.variants.values()):
        raise InputError(f"--until-within needs another agent to compare with {baseline}.")
    return Goal(float(amount), baseline, measure, cap or USUAL_CAP)


def conduct(study: Study, how: How, goal: Goal | None = None) -> tuple[Results, str | None]:
    """With a sentence that says why, if the goal was not reached."""
    measures = study.scenario.registry.measures(installed=False)
    columns = [*study.schema["runs"], *REGRETS.values()]
    for name in measures:
        require_free_name(name, [each.name for each in columns], measures)
    if (earlier_study := stored_manifest(how.folder(study))) and earlier_study.is_real:
        raise InputError(f"{how.folder(study)} is a journal's export. Choose another --out.")
    stop = Kept.read(how.folder(study)).stop if how.redo.rerun != "all" else None
    if goal is None:
        folder = run_study(study, how)
    else:
        with closing(Workers()) as workers:
            folder, stop = _run_until(study, replace(how, workers=workers), goal)
    stored = Results(folder).analysis.stored
    if stop and stop.replications != max(each.replications for each in stored.variants.values()):
        stop = None  # the number has since been chosen by hand
    measured = []
    try:
        measured = work_out(stored, measures)
    except InputError as error:
        raise InputError(f"{error} The runs are stored in {folder}.") from error.__cause__
    finally:
        earlier = Kept.read(folder)
        if (kept := earlier.updated(measured, stop)) != earlier:
            kept.write(folder)
    return Results(folder), stop.shortfall if goal and stop else None


def with_measure(results: Results, study: Study, measure: str | None) -> Analysis:
    """The analysis, with one measure that may be a plugin's or a logged metric."""
    measures = study.scenario.registry.measures(installed=False)
    if measure in measures:
        results.analysis.add_measures({measure: measures[measure]})
    results.analysis.find(measure)
    return results.analysis


def _run_until(study: Study, how: How, goal: Goal) -> tuple[Path, Stop]:
    """Each look takes only the replications up to it, so a resumed study retraces its looks."""
    rule = StoppingRule(goal)
    asked = max(each.replications for each in study.variants.values())
    count = min(max(asked, FIRST_LOOK), goal.cap)
    cells = [(name, agent) for name, each in study.variants.items() for agent in each.agents]
    agents = list(dict.fromkeys(agent for _, agent in cells))
    while True:
        wanted = {name: (each.agents, count) for name, each in study.variants.items()}
        folder = run_study(Study(with_cells(study.scenario, wanted, agents)), how)
        how = replace(how, redo=Redo())
        results = Results(folder, agents, list(study.variants))
        if ((results.runs["status"] == "failed") & (results.runs["replication"] < count)).any():
            return folder, Stop(goal, count, "No more replications are added, as some runs failed.")
        looks = dict(_looks(with_measure(results, study, goal.measure), study, goal, count))
        if not looks:
            raise InputError(f"No agent shares a value of that measure with {goal.baseline}.")
        varying = {name: look for name, look in looks.items() if look}
        following = rule.next_look(count, list(varying.values()))
        stored = int(results.runs["replication"].max()) + 1
        if following is None and stored > count:  # the summary will rest on all of them
            following = stored
        widest = max(varying, key=lambda name: varying[name].margin, default=None)
        told = _standing(count, widest, rule.margin, [k for k in looks if k not in varying])
        if following is not None:
            told += _outlook(rule, goal, stored, following, len(cells))
        elif rule.margin > goal.amount:
            return folder, Stop(goal, count, f"{told} That is the cap. Raise --max-replications.")
        elif rule.needed > count:
            return folder, Stop(goal, count, f"{told} The cap is low for so skewed a measure.")
        if how.progress:
            print(told, file=sys.stderr)
        if following is None:
            return folder, Stop(goal, count, None)
        count = following


def _looks(
    analysis: Analysis, study: Study, goal: Goal, count: int
) -> Iterator[tuple[str, Look | None]]:
    for variant, info in study.variants.items():
        runs = analysis.by_variant[variant]
        if goal.baseline not in info.agents:
            continue
        column = runs.measure(goal.measure)
        for agent in info.agents:
            pair = runs.pair(agent, goal.baseline, column.name).loc[: count - 1]
            if agent != goal.baseline and len(pair):
                where = f" in {variant}" if len(study.variants) > 1 else ""
                first, second = pair.to_numpy().T
                yield f"{agent} - {goal.baseline}{where}", Look.at(first, second, column.limits)


def _standing(count: int, widest: str | None, margin: float, constant: list[str]) -> str:
    sentences = []
    if widest and math.isinf(margin):
        sentences.append(f"{widest} has no interval yet.")
    elif widest:
        sentences.append(f"the least precise is {widest}, known to within {margin:.3g}.")
    if constant:
        some = listed(constant) if len(constant) < 4 else f"{len(constant)} of the differences"
        sentences.append(f"{some} never varied, and so can have no interval.")
    return f"After {count} replications, {' '.join(sentences)}"


def _outlook(rule: StoppingRule, goal: Goal, stored: int, following: int, cells: int) -> str:
    going_on = f" Going on to {following}"
    if rule.margin <= goal.amount:
        going_on += ", to confirm it"
    if math.isinf(rule.needed):
        return f"{going_on}."
    if rule.needed > goal.cap:
        left = max(goal.cap - stored, 0) * cells
        return f"{going_on}. It may take {rule.needed:,.0f}; {left:,} runs are left to the cap."
    left = max(max(math.ceil(rule.needed), following) - stored, 0) * cells
    return f"{going_on}; about {left:,} runs are left."
