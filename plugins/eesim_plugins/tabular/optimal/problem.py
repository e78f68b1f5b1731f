"""An instance with a finite prior and finite answers, whose queries depend only on the state."""

from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.general.sizes import require_at_most
from eesim_plugins.tabular.bayes import Bayes
from eesim_plugins.tabular.instance import Instance
from eesim_plugins.tabular.posteriors import Finite, Form

Terms = dict[int, tuple[float, Form]]
"""In one state: the cost and the form of each question that can be asked, by its position."""
_MOST_TERMS = 100_000
_HISTORY = (
    "Planning over beliefs needs a cost and a noise that depend only on the state. "
    "These depend on the history."
)


@dataclass(frozen=True, eq=False)
class Problem:
    instance: Instance
    posterior: Finite
    """When the problem was posed."""
    terms: list[Terms]
    """For each state."""

    @classmethod
    def seen_in(cls, view: eesim.View) -> "Problem":
        """As the agent assumes it to be. `InputError` says why it cannot be posed."""
        instance, left = view.model, view.allowance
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
        require_at_most(_MOST_TERMS, pairs, what, "List fewer world.states or world.queries.")
        posterior, names = finite_posterior(view), view.world.feature_names
        states = [instance.situation(state) for state in range(len(instance.states))]
        terms = [_terms(view.at(eesim.Memory(names).recall(s, 0.0)), instance) for s in states]
        problem = cls(instance, posterior, terms)
        # The other extreme: a query has been asked, and all that it is about has just been earned.
        for position, query in enumerate(instance.queries):
            memory = eesim.Memory(names)
            memory.remember_query(1.0)
            for term in range(len(query.weights)):
                memory.remember(query.states.take(term), 1.0)
            for state, own in zip(states, terms, strict=True):
                recent = view.at(memory.recall(state, 1.0))
                if position in own and _terms_of(query, recent) != own[position]:
                    raise eesim.InputError(_HISTORY)
        if not all(form.finite for each in terms for _, form in each.values()):
            raise eesim.InputError(
                "Planning over beliefs needs finite answers, and a noisy number is none. "
                'Remove the noise, or give the queries answer = "comparison".'
            )
        return problem

    def confirm(self, view: eesim.View) -> None:
        """That things stand as the problem has them."""
        if any(each.status != "answered" for each in view.asked):
            raise eesim.InputError("Planning over beliefs needs every answer to come at once.")
        if _terms(view, self.instance) != self.terms[int(view.state["state"])]:
            raise eesim.InputError(_HISTORY)

    def likelihoods(self, question: int, form: Form) -> np.ndarray:
        """(people, answers)"""
        return self.posterior.likelihoods(self.instance.questions[question].weights, form)[1]


def finite_posterior(view: eesim.View) -> Finite:
    if not isinstance(view.belief, Bayes) or not isinstance(view.belief.posterior, Finite):
        raise eesim.InputError(
            "Planning over beliefs needs the belief 'bayes', and a finite prior."
        )
    return view.belief.posterior


def _terms(view: eesim.View, instance: Instance) -> Terms:
    return {i: _terms_of(instance.queries[i], view) for i in instance.possible(view.state)}


def _terms_of(query: eesim.Query, view: eesim.View) -> tuple[float, Form]:
    form = Form(float(view.noise_sd(query)), view.cuts(query.kind), view.careless(query.kind))
    return float(view.cost(query)), form
