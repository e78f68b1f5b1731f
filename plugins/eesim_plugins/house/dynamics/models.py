"""The bundled kinds of dynamics: known, and learned."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import eesim
from eesim_plugins.general.caching import Cached
from eesim_plugins.house.buildings.network import Network
from eesim_plugins.house.buildings.thermal import ThermalMass
from eesim_plugins.house.dynamics.houses import prior_around, prior_over_houses
from eesim_plugins.house.dynamics.tracking import Estimate, Prior, Tracker

_REVIEW_H = 6.0
"""What has been learned reaches the planner at least this often, and at first more often."""
_NAMEPLATE_H = 1.0
"""The nameplate counts as much as this time at full power."""
_NOW = np.zeros(1)


class Known(eesim.Dynamics):
    """The building's own numbers, with the world's `model_error`. It learns none of them.

    If the building has several masses, it infers their temperatures from the air's.
    """

    def start(self, rated: ThermalMass) -> None:
        self._rated = rated
        self._tracker: Tracker | None = None
        self._followed = False
        self.before_use: Callable[[], None] | None = None
        """Shows it the steps that it has missed, when an estimate is first wanted."""
        if rated.network is not None:
            nothing = np.empty(0)
            self._track(Prior(nothing, np.empty((0, 0)), partial(_same, rated.network), nothing))

    def follows_steps(self) -> bool:
        return self._tracker is not None or type(self).learn is not Known.learn

    def power(self, share: float, outdoor_c: float) -> tuple[float, float]:
        return self._rated.power(share, outdoor_c)

    def indoor_after(self, indoor_c: Any, outdoor_c: Any, heat_kw: Any, hours: float) -> Any:
        estimate = self.estimate()
        if estimate is None:
            return self._rated.indoor_after(indoor_c, outdoor_c, heat_kw, hours)
        kept, per_kw = (each[0] for each in self._response(hours))
        free_kw = estimate.free_kw(self._sun_w_per_m2[None], _NOW)[0]
        unseen_c = kept[1:] @ estimate.nodes_c[1:] + per_kw @ free_kw
        return kept[0] * indoor_c + (1 - kept.sum()) * outdoor_c + per_kw[0] * heat_kw + unseen_c

    def estimate(self) -> Estimate | None:
        if self.before_use is not None:
            catch_up = self.before_use
            self.before_use = None
            catch_up()
        return None if self._tracker is None else self._tracker.estimate(self._network)

    def observe(self, now: eesim.States, sun_w_per_m2: np.ndarray) -> None:
        self._sun_w_per_m2 = sun_w_per_m2
        if self._tracker is not None and not self._followed:
            self._tracker.begin(*now.row(("indoor_c", "outdoor_c")))
        self._followed = False

    def learn(self, transition: eesim.Transition) -> bool:
        if self._tracker is not None:
            self._follow(self._tracker, transition)
        return False

    def _track(self, prior: Prior) -> None:
        self._tracker = Tracker(prior)
        self._adopt(self._tracker.network)

    def _adopt(self, network: Network) -> None:
        self._network = network
        self._response = Cached(network.response, 4)

    def _follow(self, tracker: Tracker, seen: eesim.Transition) -> float:
        heat_kw = seen.heat_kw
        doubt_kw = 0.0
        if heat_kw is None:
            heat_kw, _ = self.power(seen.share, seen.outdoor_c)
            doubt_kw = self._rated.largest_kw if seen.held else 0.0
        self._followed = True
        return tracker.follow(seen, heat_kw, doubt_kw, self._sun_w_per_m2)


class Learned(Known):
    """Air and one further mass, learned from the agent's own steps. It is told only the nameplate.

    It logs `dynamics.error_k`: how much warmer each step ended than it had predicted.
    """

    learns: bool = True
    """With false it keeps its prior, and only tracks the mass and the weather."""
    from_building: bool = False
    """Start from the numbers of the building `rc`, such as a fitted one, with its `model_error`."""

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("eesim_plugins.house.planning.nominal")

    def setup(self, context: eesim.Context) -> None:
        self._log = context.log

    def start(self, rated: ThermalMass) -> None:
        super().start(rated)
        prior = prior_over_houses(rated.largest_kw)
        if self.from_building:
            if rated.network is None:
                raise eesim.InputError('from_building needs world.building = "rc".')
            prior = prior_around(rated.network)
        if not self.learns:
            prior = replace(prior, covariance=0 * prior.covariance, drift_per_h=0 * prior.mean)
        self._track(prior)
        self._machines = {heating: _Machine(rated.largest_kw) for heating in (True, False)}
        self._corrections = dict.fromkeys(self._machines, (1.0, 1.0))
        self._age_h = 0.0
        self._review_h = 0.0

    def power(self, share: float, outdoor_c: float) -> tuple[float, float]:
        heat_kw, drawn_kw = self._rated.power(share, outdoor_c)
        size, thirst = self._corrections[share > 0]
        return size * heat_kw, size * thirst * drawn_kw

    def learn(self, transition: eesim.Transition) -> bool:
        assert self._tracker is not None
        self._log("dynamics.error_k", self._follow(self._tracker, transition))
        if not self.learns:
            return False
        self._machines[transition.share > 0].compare(self._rated, transition)
        self._age_h += transition.hours
        if self._age_h < self._review_h:
            return False
        self._review_h = self._age_h + min(_REVIEW_H, self._age_h / 8)
        self._adopt(self._tracker.network)
        self._corrections = {mode: each.corrections() for mode, each in self._machines.items()}
        return True


class _Machine:
    """How the meters have compared with the nameplate, in heating or in cooling."""

    def __init__(self, capacity_kw: float) -> None:
        self._heat_kwh = np.full(2, _NAMEPLATE_H * (capacity_kw or 1))
        self._drawn_kwh = self._heat_kwh / 3
        """Both have the metered amount, and then the rated one."""

    def compare(self, rated: ThermalMass, seen: eesim.Transition) -> None:
        heat_kw, drawn_kw = rated.power(seen.share, seen.outdoor_c)
        if not heat_kw or seen.heat_kw is None or seen.drawn_kw is None:
            return
        if not seen.held:  # or else the share was itself worked out from the capacity
            self._heat_kwh += seen.hours * np.abs([seen.heat_kw, heat_kw])
        expected_kw = drawn_kw * abs(seen.heat_kw / heat_kw)
        self._drawn_kwh += seen.hours * np.array([seen.drawn_kw, expected_kw])

    def corrections(self) -> tuple[float, float]:
        """Factors on the capacity, and on the electricity for a kWh of heat."""
        return float(np.divide(*self._heat_kwh)), float(np.divide(*self._drawn_kwh))


def _same(network: Network, parameters: np.ndarray) -> Network:
    return network
