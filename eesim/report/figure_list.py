"""Which figures a report shows, and what it says under each."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from eesim.analysis.comparisons import from_leader
from eesim.analysis.curves import STANDARD, curves_of
from eesim.analysis.logged import logged_names
from eesim.analysis.measures import REGRETS
from eesim.analysis.own_measures import Measured
from eesim.analysis.paired_runs import PairedRuns
from eesim.analysis.study import Analysis
from eesim.analysis.sweeps import along, swept_keys
from eesim.figures.catalogue import Figures
from eesim.figures.style import Drawn

MOST_VARIANTS = 9
"""That get figures of their own."""
MOST_PANELS = 16
_MOST_OWN = 4
_WEEK_H = 168
_TIMELINE_STEPS = 120

_CAPTIONS = {
    "reward_accrued": "The reward earned so far, net of all costs.",
    "reward_per_hour": "The rate at which it is earned: where an agent pays for asking, and gains.",
    "policy_value": "What each agent's present plan is really worth. It shows what the agent has "
    "learned, whatever that cost.",
    "query_cost": "What the asking has cost so far.",
}


@dataclass(frozen=True)
class PlannedFigure:
    stem: str
    """Of its files."""
    caption: str
    draw: Callable[[], Drawn]


def study_figures(analysis: Analysis, figures: Figures) -> tuple[list[PlannedFigure], list[str]]:
    """The figures across variants, and the swept keys that would need too many panels."""
    planned = []
    skipped = []
    by_variant = analysis.by_variant.values()
    measures = {
        paired_runs.headline.name: paired_runs.headline
        for paired_runs in by_variant
        if paired_runs.ranks
    }
    if list(measures) == ["total_reward"] and any(
        paired_runs.reference for paired_runs in by_variant
    ):
        measures["regret"] = REGRETS["total_reward"]
    measures |= {name: each.column for name, each in _drawable(analysis).items()}
    for key in swept_keys(analysis.by_variant):
        if along(analysis.by_variant, key)["held"].nunique() > MOST_PANELS:
            skipped.append(key)
            continue
        for name, measure in measures.items():
            caption = f"Each agent's {measure.words}, by {key}."
            planned.append(
                PlannedFigure(_stem(f"{name}-by", key), caption, partial(figures.sweep, key, name))
            )
    return planned, skipped


def variant_figures(
    analysis: Analysis, figures: Figures, paired_runs: PairedRuns
) -> Iterator[PlannedFigure]:
    if not paired_runs.ranks:
        return
    variant = paired_runs.variant
    world = paired_runs.info.world

    def plan(name: str, caption: str, draw: Callable[..., Drawn], *given: object) -> PlannedFigure:
        stem = _stem(name) if len(analysis.stored.manifest.variants) == 1 else _stem(name, variant)
        return PlannedFigure(stem, caption, partial(draw, *given))

    if paired_runs.info.is_real:
        from_h = max(0, world.timing.hours - _WEEK_H)
        run_id = paired_runs.runs["run_id"].iloc[0]
        yield plan("timeline", "The last week.", figures.timeline, run_id, from_h)
        for name in logged_names(analysis.stored)[:MOST_PANELS]:
            yield plan(name, f"What the agent logged as {name}.", figures.curve, name, variant)
        return
    if len(paired_runs.ranks) > 1:
        caption = "The best contender less each other agent, within each replication."
        yield plan("differences", caption, figures.differences, variant)
        for name in _drawable(analysis, paired_runs):
            if from_leader(paired_runs, name)["compared"].any():
                draw = partial(figures.differences, measure=name)
                yield plan(f"differences-in-{name}", f"The same, in {name}.", draw, variant)
    if "comfort" in paired_runs.measures:
        yield plan("trade_off", "What each agent's comfort costs.", figures.trade_off, variant)
    # Where agents are judged on a measure of the world's own, its curves tell the story.
    own_headline = world.headline in (column.name for column in world.run_columns)
    stored = analysis.stored
    curves = curves_of(paired_runs) if stored.has("steps") else {}
    logged = {name: each.column for name, each in analysis.own.items() if name in analysis.logged}
    for name, column in (curves | logged if curves else {}).items():
        if own_headline and column in STANDARD and name != "query_cost":
            continue
        means = analysis.curve(name, variant, True).frame["mean"]
        if means.any() or (len(means) and name == world.headline):
            yield plan(name, _CAPTIONS.get(name, column.meaning), figures.curve, name, variant)
    if (
        len(
            {
                count
                for agent in paired_runs.agents
                for count in paired_runs.values(agent, "n_queries")
            }
        )
        > 1
    ):
        yield plan("asking", "Whether asking more earns more.", figures.asking, variant)

    if not stored.has("queries"):
        return
    replication = paired_runs.completed[paired_runs.contenders[0]].index[0]
    rows = {
        a: runs.loc[replication]
        for a, runs in paired_runs.completed.items()
        if replication in runs.index
    }
    ids = {agent: str(row["run_id"]) for agent, row in rows.items()}
    askers = [
        agent for agent in paired_runs.contenders if agent in rows and rows[agent]["n_queries"]
    ]
    example = ids[next(iter(askers), paired_runs.contenders[0])]
    if world.display.plane and askers:
        runs = [run_id for agent, run_id in ids.items() if agent in askers][:MOST_PANELS]
        yield plan("samples", "What each agent chose to ask about.", figures.samples, runs)
    if stored.has("steps"):
        to_h = world.timing.start_h(_TIMELINE_STEPS)
        caption = f"The start of one run, {example}."
        yield plan("timeline", caption, figures.timeline, example, 0, to_h)
    if stored.has("beliefs") and len(stored.read("beliefs", "step", {"run_id": example}, range(1))):
        yield plan("belief", "What that run's agent believed.", figures.belief, example)
        if world.display.plane:
            yield plan("error_map", "Where that belief was wrong.", figures.error_map, example)


def _drawable(analysis: Analysis, paired_runs: PairedRuns | None = None) -> dict[str, Measured]:
    """The first few own measures that have a mean."""
    variants = [paired_runs] if paired_runs else analysis.by_variant.values()
    having_a_mean = [
        name
        for name in analysis.own
        if any(each.values(agent, name).notna().all() for each in variants for agent in each.agents)
    ]
    return {name: analysis.own[name] for name in having_a_mean[:_MOST_OWN]}


def _stem(*parts: str) -> str:
    """Safe on any file system. A hash keeps apart the names that had to be changed."""
    name = "-".join(parts)
    safe = re.sub(r"[^a-z0-9_-]+", "_", name.lower())[:80]
    return safe if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
