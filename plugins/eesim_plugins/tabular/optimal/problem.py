"""An instance with a finite prior and finite answers, whose queries depend only on the state."""

from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.general.sizes import require_at_most
from eesim_plugins.tabular.bayes import Bayes
from eesim_plugins.tabular.instance import Instance
from eesim_plugins.tabular.posteriors import AnswerModel, FinitePosterior

Askable = dict[int, tuple[float, AnswerModel]]
"""In one state: the cost and answer model of each question that can be asked, by its position."""
_MOST_PAIRS = 100_000
_HISTORY = (
    "Planning over beliefs needs a cost and a noise that depend only on the state. "
    "These depend on the history."
)


@dataclass(frozen=True, eq=False)
class Problem:
    instance: Instance
    posterior: FinitePosterior
    """When the problem was posed."""
    askable: list[Askable]
    """For each state."""

    @classmethod
    def seen_in(cls, view: eesim.View) -> "Problem":
        """As the agent assumes it to be. `InputError` says why it cannot be posed."""
        instance = view.model
        left = view.allowance
        if not isinstance(instance, Instance) or instance.folded:
            raise eesim.InputError(
                "Planning over beliefs needs a tabular world without fold_actions."
            )
        if min(left.queries_today, left.cost_today, left.cost) < np.inf:
            raise eesim.InputError(
                "Planning over beliefs allows no query_budget but queries_per_run."
            )
        pairs = len(instance.states) * len(instance.questions)
        what = "Planning over beliefs would weigh {} pairs of a state and a query"
        require_at_most(_MOST_PAIRS, pairs, what, "List fewer world.states or world.queries.")
        posterior = finite_posterior(view)
        names = view.world.feature_names
        states = [instance.situation(state) for state in range(len(instance.states))]
        askable = [_askable(view.at(eesim.Memory(names).recall(s, 0.0)), instance) for s in states]
        problem = cls(instance, posterior, askable)
        # The other extreme: a query has been asked, and all that it is about has just been earned.
        for position, query in enumerate(instance.queries):
            memory = eesim.Memory(names)
            memory.remember_query(1.0)
            for term in range(len(query.weights)):
                memory.remember(query.states.take(term), 1.0)
            for state, own in zip(states, askable, strict=True):
                recent = view.at(memory.recall(state, 1.0))
                if position in own and _cost_and_model(query, recent) != own[position]:
                    raise eesim.InputError(_HISTORY)
        if not all(model.finite for each in askable for _, model in each.values()):
            raise eesim.InputError(
                "Planning over beliefs needs finite answers, and a noisy number is none. "
                'Remove the noise, or give the queries answer = "comparison".'
            )
        return problem

    def confirm(self, view: eesim.View) -> None:
        """That things stand as the problem has them."""
        if any(each.status != "answered" for each in view.asked):
            raise eesim.InputError("Planning over beliefs needs every answer to come at once.")
        if _askable(view, self.instance) != self.askable[int(view.state["state"])]:
            raise eesim.InputError(_HISTORY)

    def likelihoods(self, question: int, model: AnswerModel) -> np.ndarray:
        """(people, answers)"""
        return self.posterior.likelihoods(self.instance.questions[question].weights, model)[1]


def finite_posterior(view: eesim.View) -> FinitePosterior:
    if not isinstance(view.belief, Bayes) or not isinstance(view.belief.posterior, FinitePosterior):
        raise eesim.InputError(
            "Planning over beliefs needs the belief 'bayes', and a finite prior."
        )
    return view.belief.posterior


def _askable(view: eesim.View, instance: Instance) -> Askable:
    return {i: _cost_and_model(instance.queries[i], view) for i in instance.possible(view.state)}


def _cost_and_model(query: eesim.Query, view: eesim.View) -> tuple[float, AnswerModel]:
    model = AnswerModel(
        float(view.noise_sd(query)), view.cuts(query.kind), view.careless(query.kind)
    )
    return float(view.cost(query)), model
