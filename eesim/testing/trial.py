"""A short run with the part under test in its place."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from eesim.calls import Call, PathLike, Plugins, ScenarioLike
from eesim.concepts.component import Component, components
from eesim.concepts.queries import Query
from eesim.concepts.states import States
from eesim.concepts.view import View
from eesim.errors import InputError
from eesim.registry.classes import PassedClasses
from eesim.simulation.run import Run
from eesim.testing.failure import failing

_STEPS = 24
_SAMPLES = 6
_HOUSE = {
    "hours": _STEPS,
    "world": {"start": "2018-03-02T09:00", "indoor_c": {"uniform": [12, 16]}},
    "user.utility.preferred_c": {"uniform": [20, 24]},
    "user.delay": {"kind": "lognormal"},
}
_AGENT = "under_test"
_TABLES = dict.fromkeys(("weather", "forecast", "price", "schedule", "building"), "world.")
_TABLES |= dict.fromkeys(("utility", "cost", "response", "delay", "override"), "user.")
_TABLES |= dict.fromkeys(("world", "objective"), "")
_DECIDERS = ("policy", "controller", "dynamics", "planner")
_COMPANIONS = [{"belief": "gp"}, {"belief": "gp", "controller": "idle"}]
"""The rest of a decider's agent. Some worlds have nothing to plan with."""


@dataclass(frozen=True)
class CheckedRun:
    """A run, stopped before its last step."""

    run: Run
    part: Any
    kind: str
    views: list[View]
    """One from each step."""

    @property
    def states(self) -> States:
        """A few that differ, along one axis."""
        run = self.run
        names = self.run.info.feature_names
        listed = run.parts[0].world.all_states()
        if listed is not None:  # only the user's utility sees its secrets
            whole = listed if self.part is run.parts[0].user.utility else run.states
            return _some(whole or listed)
        lived = _some(States.stack([view.state for view in self.views])).matrix(names)
        both = np.vstack([lived, _some(run.parts[0].world.probe(), margin=0.3).matrix(names)])
        kinds = [self.views[0].state[name].dtype for name in names]
        return States({n: v.astype(k) for n, v, k in zip(names, both.T, kinds, strict=True)})

    def queries(self) -> list[Query]:
        """A few that could be asked now."""
        run = self.run
        view = self.run.view
        if listed := [query for _, query in run.queries_listed() if run.allows(query)]:
            return listed[:: 1 + len(listed) // _SAMPLES]
        if run.info.only_listed_queries:
            return []
        states = self.states
        kinds = list(run.info.query_kinds or ["difference"])
        if self.part.family == "query kind":
            kinds = [self.kind]
        elif getattr(self.part, "learns_categories", False) and not run.info.query_kinds:
            kinds.append("comparison")
        count = states.shape[0]
        return [
            view.about(kind, states.take(k)) or Query(kind, states.take([k, -1 - k]), [1, -1])
            for kind in kinds
            for k in range((count + 1) // 2)
        ]


def _some(states: States, margin: float = 0.0) -> States:
    """Evenly spaced, but for a share at either end: a probe's are too absurd to teach anything."""
    shares = np.linspace(margin, 1 - margin, _SAMPLES)
    return states.take(np.unique(np.rint(shares * (states.shape[0] - 1)).astype(int)))


class CheckedRuns:
    """Makes runs that use the part. The check asks and acts, unless the part decides that."""

    def __init__(
        self,
        part: type[Component] | Component,
        scenario: ScenarioLike | None,
        agent: str | None,
        variant: str | None,
        overrides: Mapping[str, Any] | None,
        plugins: Plugins,
        data: PathLike | None,
    ) -> None:
        self._class = part if isinstance(part, type) else type(part)
        self._kind = PassedClasses().add(self._class)
        family = self._class.family
        name = agent or _AGENT
        self._decides = family in _DECIDERS
        tables = _TABLES | dict.fromkeys(("belief", *_DECIDERS), f'agents."{name}".')
        keys = {"query kind": f"user.queries.{self._kind}", "observer": f"observers.{self._kind}"}
        own = {keys.get(family) or tables[family] + family: part, **(overrides or {})}
        if scenario is None:
            scenario = {"hours": _STEPS} if family == "world" else _HOUSE
        companions = _COMPANIONS if self._decides else [{"controller": "idle"}]
        for companion in companions:
            table = {} if agent else {f"agents.{name}": {"preset": False} | companion}
            call = Call(scenario, {"replications": 2} | table | own, plugins, data)
            try:
                self._start = call.runs(name, variant, or_first=True)
                return
            except InputError as error:
                refusal = str(error).removeprefix("--set: ").removeprefix(f"agents.{_AGENT}.")
        raise InputError(
            f"{self._class.__name__} cannot be tried here. {refusal} To give it what it needs, "
            "pass a scenario, an agent or overrides."
        )

    def begin(self, replication: int) -> CheckedRun:
        with failing("runs", "Setting up a run"):
            run = self._start(replication)
        parts = [part for _, part in components(run.parts, "") if type(part) is self._class]
        if not parts:
            raise InputError(f"The overrides take {self._class.__name__} out of the scenario.")
        return CheckedRun(run, parts[0], self._kind, [run.view])

    def advance(self, trial: CheckedRun) -> bool:
        """One more step, if there is one to take."""
        run = trial.run
        if run.step >= min(_STEPS, run.info.timing.steps) - 1:
            return False
        with failing("runs", f"Step {run.step} of a run"):
            if self._decides:
                run.play(1)
            else:
                queries = trial.queries() if run.step % 3 < 2 else []
                if queries and run.allows(query := queries[run.step % len(queries)]):
                    run.ask(query)
                run.act(run.info.actions[run.step // 2 % len(run.info.actions)])
            trial.views.append(run.view)
        return True

    def play(self, replication: int) -> CheckedRun:
        trial = self.begin(replication)
        while self.advance(trial):
            pass
        return trial
