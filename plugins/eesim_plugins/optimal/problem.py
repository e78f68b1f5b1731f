"""An instance with a finite prior and finite answers, whose queries depend only on the state."""

from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.beliefs.bayes.belief import Bayes
from eesim_plugins.beliefs.bayes.posteriors import Finite, Form
from eesim_plugins.worlds.tabular.instance import Instance

Terms = dict[int, tuple[float, Form]]
"""In one state: the cost and the form of each question that can be asked, by its position."""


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
        posterior, names = finite_posterior(view), view.world.feature_names
        states = [instance.situation(state) for state in range(len(instance.states))]
        terms = [_terms(view.at(eesim.Memory(names).recall(s, 0.0)), instance) for s in states]
        problem, eventful = cls(instance, posterior, terms), eesim.Memory(names)
        for time_h, state in enumerate(states):
            eventful.remember(state, time_h)
            eventful.remember_query(time_h)
        for state in states:
            problem.confirm(view.at(eventful.recall(state, len(states))))
        if not all(form.finite for each in terms for _, form in each.values()):
            raise eesim.InputError(
                "Planning over beliefs needs finite answers, and a noisy number is none. "
                'Remove the noise, or give the queries answer = "comparison".'
            )
        return problem

    def confirm(self, view: eesim.View) -> None:
        """That things stand as the problem has them."""
        if view.open_queries:
            raise eesim.InputError("Planning over beliefs needs every answer to come at once.")
        if _terms(view, self.instance) != self.terms[int(view.state["state"])]:
            raise eesim.InputError(
                "Planning over beliefs needs a cost and a noise that depend only on the state. "
                "These depend on the history."
            )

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
    queries = {position: instance.queries[position] for position in instance.possible(view.state)}
    return {
        position: (
            float(view.cost(q)),
            Form(float(view.noise_sd(q)), view.cuts(q.kind), view.careless(q.kind)),
        )
        for position, q in queries.items()
    }
