"""Weighing a query now against the same one at a cheaper or more telling hour."""

import math
from dataclasses import replace

import numpy as np

import eesim
from eesim_plugins.general.policies.worth import Worth

_SOON_H = 3.0
_OVERNIGHT_H = 9.0
_SLIGHT = 0.01
"""Forgetting makes any later answer a little more telling. That is no reason to wait."""
_URGENCY = 0.3
"""The share of a wait by which later answers are put back. Nights and absences hide the rest."""
_PRIOR_ANSWERS = 4
"""The prior is taken to be worth so many."""


def wait_h(query: eesim.Query, evoi: float, view: eesim.View, worth: Worth) -> float:
    """For how long to put off a query whose EVOI is over its cost. 0 to ask it now.

    A more telling answer saves the cost of others. A later one leaves the agent wrong for longer.
    """
    cost = float(view.cost(query))
    soon = _later(view.past, _SOON_H)
    batch = eesim.Query(query.kind, query.states.take(np.newaxis), query.weights)
    telling = max(1.0, worth.evois(batch, soon).item() / evoi - _SLIGHT)
    loss_per_h = _URGENCY * _run_gain(evoi, cost, view.updates) / worth.useful_h
    for hours, past in ((_SOON_H, soon), (_OVERNIGHT_H, _later(view.past, _OVERNIGHT_H))):
        saving = telling * cost - float(view.at(past).cost(query))
        if saving > loss_per_h * hours:
            return _SOON_H
    return 0.0


def _run_gain(evoi: float, cost: float, answers: int) -> float:
    """What the whole run of answers that are still worth their cost would earn.

    After n like answers, the loss that is left goes as 1 / n, and the next one's gain as 1 / n^2.
    """
    return evoi * (answers + _PRIOR_ANSWERS) * (1 - math.sqrt(cost / evoi))


def _later(past: eesim.Experience, hours: float) -> eesim.Experience:
    """As if nothing but the clock had changed."""
    now = past.now
    if "hour" in now:
        now = now.replace(hour=(now.number("hour") + hours) % 24)
    return replace(past, now=now, time_h=past.time_h + hours)
