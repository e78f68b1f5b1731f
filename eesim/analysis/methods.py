"""A paragraph of methods, from what the results folder itself records."""

import math
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from eesim.analysis.intervals import LEAST_REPLICATIONS
from eesim.analysis.measures import with_unit
from eesim.analysis.numbers import counted, listed, spanning
from eesim.analysis.study import Analysis
from eesim.analysis.sweeps import NAMED, point_of, swept_keys
from eesim.errors import InputError
from eesim.traces.layout import SCENARIO

_MOST_LISTED = 12


def methods(analysis: Analysis) -> str:
    parts = _design(analysis), _agents(analysis), _statistics(analysis)
    if analysis.stored.manifest.is_real:
        parts = _real_use(analysis), _agents(analysis), iter(())
    return " ".join(sentence for part in parts for sentence in part)


def _real_use(analysis: Analysis) -> Iterator[str]:
    (info,) = analysis.stored.variants.values()
    yield (
        f"We ran eesim {analysis.stored.manifest.packages['eesim']} on real readings for "
        f"{counted(math.ceil(info.world.timing.hours), 'hour')} or less, "
        f"with {counted(len(info.world.occupants), 'occupant')}."
    )
    yield "The version and the agent that are named here are those of the journal's last start."


def _design(analysis: Analysis) -> Iterator[str]:
    stored = analysis.stored
    infos = stored.variants.values()
    scenario = _scenario(analysis)

    def setting(*key: str) -> str:
        """The values that it takes in the variants."""
        shared: Any = scenario
        for part in key:
            shared = shared.get(part, {})
        own = scenario.get("variants", {})
        return _either(own.get(name, {}).get(".".join(key), shared) for name in stored.variants)

    yield (
        f"We simulated the scenario {stored.manifest.scenario} with eesim "
        f"{stored.manifest.packages['eesim']}, in the world {setting('world', 'kind')}."
    )
    length = f"{_either(each.world.timing.steps for each in infos)} steps"
    if not any(each.world.display.counts_steps for each in infos):
        hours = _either(each.world.timing.hours for each in infos)
        minutes = _either(60 * each.world.timing.step_h for each in infos)
        length = f"{hours} hours, in steps of {minutes} minutes"
    yield f"A run lasted {length}."
    if any(each.world.shared_room for each in infos):
        people = _either(len(each.world.occupants) for each in infos)
        yield f"The number of simulated occupants was {people}."
    elif not any(each.world.display.counts_steps for each in infos):
        yield f"It had one simulated person, with the utility {setting('user', 'utility', 'kind')}."
    for key in swept_keys(stored.variants):
        points = (point_of(name) for name in stored.variants)
        values = _some(list(dict.fromkeys(point[key] for point in points if key in point)))
        yield f"The variants were {values}." if key == NAMED else f"We swept {key} over {values}."
    variants = analysis.by_variant.values()
    counts = [len(each.completed.get(name, ())) for each in variants for name in each.info.agents]
    if any(counts):
        noun = "replication" if set(counts) == {1} else "replications"
        yield f"Each agent completed {spanning(counts)} {noun}, from the seed {setting('seed')}."
        yield "Within a replication, all agents met the same random draws of the world and people."
    if stop := analysis.kept.stop:
        goal = stop.goal
        yield (
            "The number of replications depended on the results. The aim was to know each paired "
            f"difference in {goal.measure or next(iter(variants)).headline.words} from "
            f"{goal.baseline} to within {goal.amount:g}, and the study "
            f"{'stopped short of that' if stop.shortfall else 'reached that'}."
        )
    if failed := sum(len(each.failed) for each in analysis.by_variant.values()):
        yield f"Runs that failed, {failed} in all, were left out."


def _agents(analysis: Analysis) -> Iterator[str]:
    infos = analysis.stored.variants.values()
    described = []
    for agent in dict.fromkeys(name for each in infos for name in each.agents):
        makeups = {each.makeup.get(agent) for each in infos if agent in each.agents}
        makeup = makeups.pop() if len(makeups) == 1 else None
        parts = [
            f"{part.key} {part.words}"
            for part in (makeup.parts if makeup else ())
            if part.key in ("belief", "policy", "controller")
        ]
        described.append(f"{agent} ({', '.join(parts)})" if parts else agent)
    yield f"The agent{'s were' if described[1:] else ' was'} {_some(described)}."
    if knowing := list(
        dict.fromkeys(a for each in infos for a in each.knowing if a in each.agents)
    ):
        yield f"We gave {listed(knowing)} knowledge that no real agent has."


def _statistics(analysis: Analysis) -> Iterator[str]:
    variants = [each for each in analysis.by_variant.values() if each.agents]
    if not variants:
        return
    yield f"The main measure was {_either(with_unit(each.headline) for each in variants)}."
    regrets = [each for each in variants if each.reference and "regret" in each.measures]
    if references := _either(each.reference for each in regrets if each.is_regret("regret")):
        yield f"Regret is the total reward of {references} less the agent's, in each replication."
    if max(max(each.counts) for each in variants) < LEAST_REPLICATIONS:
        yield "There were too few replications for intervals or tests."
        return
    yield (
        "We report means with 95% intervals: Student's, widened for skewness by adding one "
        "imagined extreme replication on each side."
    )
    if any(each.agents[1:] for each in variants):
        yield (
            "Agents were compared by their paired differences. The p-values have Holm's correction "
            "over all pairs of agents in a variant, and the intervals have none."
        )


def _scenario(analysis: Analysis) -> dict[str, Any]:
    path = analysis.stored.folder / SCENARIO
    try:
        return tomllib.loads(path.read_text("utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _either(values: Iterable[object]) -> str:
    texts = [f"{each:.10g}" if isinstance(each, float) else str(each) for each in values]
    return _some(list(dict.fromkeys(texts)), "or")


def _some(names: list[str], joint: str = "and") -> str:
    if len(names) > _MOST_LISTED:
        names = [*names[: _MOST_LISTED - 1], f"{len(names) - _MOST_LISTED + 1} others"]
    return listed(names, joint)
