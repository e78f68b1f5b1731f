"""Tuning an agent on one set of people, and checking the winner on another."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from eesim.analysis.intervals import estimate, paired
from eesim.calls import Call
from eesim.errors import InputError
from eesim.scenario.building import Builder
from eesim.scenario.keys import Key, join
from eesim.scenario.scenario import Scenario
from eesim.scenario.settings import Settings
from eesim.studies.plan import Study
from eesim.studies.resuming import Redo
from eesim.studies.runner import How
from eesim.studies.workers import Workers
from eesim.tuning.outcome import Tuned
from eesim.tuning.search import Search, Trial, require_optuna
from eesim.tuning.space import Choices, Ranges, Space, read_space
from eesim.tuning.trials import Trials
from eesim.tuning.writing import require_writable, write_scenario

MOST_TRIALS = 10_000
_SEED_SHIFT = 1_000_003
"""The search has a seed of its own, so no study of the tuned scenario meets its people."""
_LEAST_FRESH = 30


@dataclass(frozen=True)
class Tuning:
    call: Call
    agent: str
    over: Ranges
    trials: int
    out: Path | None
    measure: str | None = None
    variant: str | None = None
    work: Path | None = None
    jobs: int | None = None
    progress: bool = True

    def run(self) -> Tuned:
        require_optuna()
        if not isinstance(self.trials, int) or not 1 <= self.trials <= MOST_TRIALS:
            raise InputError(f"--trials must be from 1 to {MOST_TRIALS:,}, not {self.trials!r}.")
        with closing(Workers()) as workers:
            how = How(jobs=self.jobs, redo=Redo("changed"), progress=False, workers=workers)
            return self._tune(
                Trials(self.call, self.agent, self.variant, self.measure, Path(), how)
            )

    def _tune(self, trials: Trials) -> Tuned:
        scenario = trials.scenario({}, [self.agent])
        (info,) = Study(scenario).variants.values()
        settings = scenario.variants[0].settings
        folder = self.work or Path("output") / f"{scenario.name}-tuning"
        trials = replace(trials, folder=folder)

        def settings_with(key: Key, value: Any) -> Settings:
            return trials.scenario({key: value}, [self.agent]).variants[0].settings

        space = read_space(self.over, self.agent, settings_with)
        _check_ends(space, trials)
        agents = self._all_agents(trials)
        if self.out is not None:
            require_writable(self.out, trials.scenario({}, agents))

        defaults = {key: _default(scenario, key) for key in space}
        seed = settings.get(("seed",))
        search = Search(trials, space, seed + _SEED_SHIFT, info.replications, self.progress)
        done, best = search.run(self.trials, defaults)
        fresh = max(info.replications, _LEAST_FRESH)
        checks = [trials.run(trials.study(each, seed, fresh), each) for each in ({}, best.values)]
        column = checks[0].measure
        usual, winning = checks[0].values.align(checks[1].values, join="inner")
        tuned = Tuned(
            agent=self.agent,
            values={join(key[2:]): value for key, value in (best.values or defaults).items()},
            defaults={join(key[2:]): defaults[key] for key in best.values or defaults},
            trials=_table(done, defaults),
            measure=column,
            replications=len(usual),
            default=estimate(usual.to_numpy(), column.limits),
            winner=estimate(winning.to_numpy(), column.limits),
            difference=paired(winning.to_numpy(), usual.to_numpy(), column.limits).difference,
            changed=bool(best.values),
            errors=list(dict.fromkeys(each.error for each in checks if each.error)),
        )
        if self.out is not None:
            comments = [*str(tuned).splitlines(), "", *_how_it_was_made(scenario.name, search)]
            write_scenario(self.out, trials.scenario(best.values, agents), comments)
        return tuned

    def _all_agents(self, trials: Trials) -> list[str]:
        """The scenario's, and the tuned one if that is a preset which it lacks."""
        try:
            own = trials.scenario({}, None).variants[0].agents
        except InputError:  # it has none, or an override needs the preset
            own = []
        return list(dict.fromkeys([*own, self.agent]))


def _check_ends(space: Space, trials: Trials) -> None:
    """Each choice, and one end of each range, must suit some values of the other keys."""
    others = [{}, *({key: each.ends[end] for key, each in space.items()} for end in (0, -1))]

    def fault_in(key: Key, values: Sequence[Any]) -> str | None:
        faults = []
        for value, rest in product(values, others):
            try:
                Study(trials.scenario({**rest, key: value}, [trials.agent]))
                return None
            except InputError as error:
                faults.append(str(error).removeprefix("--set: "))
        return faults[0]

    for key, each in space.items():
        for values in [[one] for one in each.ends] if isinstance(each, Choices) else [each.ends]:
            if fault := fault_in(key, values):
                raise InputError(f"--over {join(key[2:])}: {fault}")


def _default(scenario: Scenario, key: Key) -> Any:
    settings = scenario.variants[0].settings
    for found in (settings.get(key), settings.get((*key, "kind"))):
        if found is not None:
            return found
    value: Any = Builder(settings, scenario.registry, 0).agent(key[1])
    for part in key[2:]:
        value = getattr(value, part, None)
    return value


def _table(done: list[Trial], defaults: dict[Key, Any]) -> pd.DataFrame:
    rows = [
        {join(key[2:]): value for key, value in (each.values or defaults).items()}
        | {"mean": each.mean, "error": each.error}
        for each in done
    ]
    return pd.DataFrame(rows).rename_axis("trial")


def _how_it_was_made(name: str, search: Search) -> list[str]:
    return [
        f"`eesim tune` wrote this from the scenario {name}, with all its settings spelled out.",
        f"Each trial had the same {search.replications} replications, from the seed {search.seed}.",
        *(f"It searched {join(key[2:])} {each}." for key, each in search.space.items()),
    ]
