"""One run, as a learner sees and steps it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np

from eesim.concepts.plugin_checks import checked, label
from eesim.concepts.queries import Query
from eesim.concepts.view import View
from eesim.concepts.world import Outlook
from eesim.errors import PluginError
from eesim.gym.menu import Maker, Menu
from eesim.simulation.run import Run

Observation = dict[str, np.ndarray]

_OWN_KEYS = (
    *("state", "states", "person", "occupants", "wanted", "steps_left", "spent", "allowance"),
    *("answers", "answered", "open", "costs", "noise_sds", "action_mask"),
)


class Episode:
    """Everything in `observation` comes from the run's `View`, and from the answers."""

    def __init__(self, run: Run, declared: Mapping[str, Maker] | None, max_per_step: int) -> None:
        self.run = run
        self.menu = Menu(run, declared)
        self.choices = [*run.info.actions, *(f"ask {name}" for name in self.menu.names)]
        self.outlook: Mapping[str, Outlook] = {}
        """The lookahead's, as last observed."""
        self._max_per_step = max_per_step
        self._limited = [
            name for name, left in asdict(run.view.allowance).items() if left < math.inf
        ]
        self._open: list[tuple[int, int]] = []
        """The item and the id of each query whose answer is awaited."""
        self._asked = 0  # in this step
        self._read = 0
        self._wanted = np.zeros(len(run.info.features))
        self.observation = self._observe(self.menu.queries(run.view))

    def choose(self, choice: int) -> tuple[float, bool]:
        """The reward, and whether it was a query that was refused."""
        actions = self.run.info.actions
        item = choice - len(actions)
        if item >= 0 and (query := self._askable[item]) is not None:
            record = self.run.ask(query, self.menu.whom[item])
            self._open.append((item, record.query_id))
            self._asked += 1
            reward = -record.cost
        else:
            step = self.run.act(actions[choice if item < 0 else 0])
            self._asked = 0
            reward = step.utility - step.action_cost - step.override_cost
        self.observation = self._observe([] if self.run.done else self.menu.queries(self.run.view))
        return reward, item >= 0 and not self._asked

    def mask(self) -> np.ndarray:
        askable = [query is not None for query in self._askable]
        return np.array([True] * len(self.run.info.actions) + askable)

    def _observe(self, queries: Sequence[Query | None]) -> Observation:
        """After the last step there is no view, and the situation stays as it was."""
        run = self.run
        names = run.info.feature_names
        self._askable: list[Query | None] = [None] * len(self.menu.names)
        costs = np.zeros(len(self._askable))
        noise_sds = np.zeros(len(self._askable))
        for record in run.books.queries[self._read :]:
            if not record.requested:
                self._wanted = record.query.states.take(0).matrix(names)
        self._read = len(run.books.queries)
        if not run.done:
            self._situation = self._situation_in(run.view)
            views = run.view.occupants
            for item, query in enumerate(queries if self._asked < self._max_per_step else ()):
                whom = self.menu.whom[item]
                if query is not None and run.allows(query, whom):
                    self._askable[item] = query
                    costs[item] = views[whom].cost(query)
                    noise_sds[item] = views[whom].noise_sd(query)
        seen = self._situation | {"wanted": self._wanted}
        seen["steps_left"] = np.array([float(run.info.timing.steps - run.step)])
        if run.states is not None:
            seen["states"] = run.states.matrix(names)
        if self.menu.names:
            seen |= self._news() | {"costs": costs, "noise_sds": noise_sds}
        seen["action_mask"] = self.mask().astype(np.int8)
        return seen

    def _situation_in(self, view: View) -> Observation:
        seen = {
            "state": view.state.matrix(view.world.feature_names),
            "person": np.array([view.past.present, view.past.attentive, view.overridden], float),
            "spent": np.array([view.spent]),
        }
        if view.world.shared_room:
            pasts = [own.past for own in view.occupants.values()]
            seen["occupants"] = np.array([(each.present, each.attentive) for each in pasts], float)
        if self._limited:
            allowances = (own.allowance for own in view.occupants.values())
            left = np.array([getattr(a, name) for a in allowances for name in self._limited], float)
            seen["allowance"] = left.clip(0, math.inf)  # rounding can leave a little less than 0
        if view.has_lookahead:
            self.outlook = type(view.lookahead).outlook(view.lookahead)
        world = self.run.parts[0].world
        for name, each in self.outlook.items():
            if name in _OWN_KEYS:
                raise PluginError(
                    f"The {label(world)} must give its outlook '{name}' another name."
                )
            values = np.array(each.values, copy=None, ndmin=1)
            seen[name] = checked(world, values, values.shape, f"the outlook '{name}'")
        return seen

    def _news(self) -> Observation:
        """For each item: the answers since the last observation, and its queries still open."""
        answers: list[list[float]] = [[] for _ in self.menu.names]
        waiting = np.zeros(len(answers))
        records = self.run.books.queries
        for item, query_id in self._open:
            record = records[query_id]
            waiting[item] += record.status == "pending"
            if record.answer is not None:
                answers[item].append(record.answer)
        self._open = [each for each in self._open if records[each[1]].status == "pending"]
        return {
            "answers": np.array([sum(each) / max(len(each), 1) for each in answers]),
            "answered": np.array([float(len(each)) for each in answers]),
            "open": waiting,
        }
