"""A plugin can supply the building, the agent's dynamics or its planner, one at a time."""

import numpy as np
import pytest

import eesim
from samples import start


class Tank(eesim.Building):
    """It loses nothing, and a kWh warms it by a degree."""

    def start(self, site):
        self.capacity_kw = site.rated.capacity_kw
        self.indoor_c = site.indoor_c
        self.closed = 0

    def advance(self, share, outdoor_c, hours):
        heat_kw = share * self.capacity_kw
        self.indoor_c += heat_kw * hours
        return self.indoor_c, heat_kw, abs(heat_kw) / 2

    def close(self):
        self.closed += 1


class LearnsTheTank(eesim.Dynamics):
    """It starts by thinking that heat does nothing."""

    def start(self, rated):
        self.capacity_kw = rated.capacity_kw
        self.k_per_kwh = 0.0
        self.seen = []

    def power(self, share, outdoor_c):
        return share * self.capacity_kw, abs(share) * self.capacity_kw / 2

    def indoor_after(self, indoor_c, outdoor_c, heat_kw, hours):
        return indoor_c + self.k_per_kwh * heat_kw * hours

    def learn(self, transition):
        self.seen.append(transition)
        if kwh := transition.share * self.capacity_kw * transition.hours:
            self.k_per_kwh = (transition.after_c - transition.indoor_c) / kwh
        return bool(kwh)


class NextStepOnly(eesim.Planner):
    def start(self, dynamics):
        self.dynamics = dynamics

    def lookahead(self, forecasts):
        now = forecasts.now
        heat_kw = np.array([self.dynamics.power(s, now["outdoor_c"])[0] for s in forecasts.shares])
        after_c = self.dynamics.indoor_after(now["indoor_c"], now["outdoor_c"], heat_kw, 1.0)
        return OneStep(now.replace(indoor_c=after_c))


class OneStep(eesim.Lookahead):
    states = None

    def __init__(self, states):
        self.states = states

    def over(self, hours):
        return self

    def action_values(self, rewards):
        return np.array(rewards)

    def best_plan(self, rewards):
        return eesim.Plan(eesim.best_action(rewards), np.array(0))

    def value_of(self, plan, rewards):
        return rewards[plan.first]

    def sample_next(self, action, rng):
        return self.states.take(action)


TANK = {
    "hours": 3,
    "world.building": Tank,
    "world.indoor_c": 10,
    "world.capacity_kw": 5,
    "world.price.per_kwh": 0.1,
    "user.utility": {"kind": "hyperbola", "preferred_c": 18, "bias": 0},
}


def test_a_building_of_your_own_sets_the_temperature_and_the_bill_and_is_closed_once():
    run = start(overrides=TANK)
    steps = [run.act(action) for action in ("heat_100", "cool_40", "off")]
    assert [step.columns["indoor_c"] for step in steps] == [10, 15, 13]
    assert [step.action_cost for step in steps] == pytest.approx([0.25, 0.1, 0])
    assert run.parts[0].world.building.closed == 1


def test_the_planner_follows_what_the_dynamics_learn():
    run = start("omni", TANK | {"agents.omni.dynamics": LearnsTheTank})
    assert run.agent.act() == "off"
    run.act("heat_100")
    seen = eesim.Transition(10, run.view.state["outdoor_c"], 1, 1, 15, heat_kw=5, drawn_kw=2.5)
    assert run.view.dynamics.seen == [seen]
    assert run.agent.act() == "heat_60"


def test_a_planner_of_your_own_values_the_actions():
    own = {"agents.omni.dynamics": LearnsTheTank, "agents.omni.planner": NextStepOnly}
    run = start("omni", TANK | own | {"world.price.per_kwh": 100})
    run.act("heat_100")
    assert run.play().steps[1].action == "heat_60"  # it pays no heed to the price


@pytest.mark.parametrize("part", [Tank, LearnsTheTank, NextStepOnly])
def test_the_conformance_checks_take_each_part(part):
    eesim.testing.check(part)


class Boils(Tank):
    def advance(self, share, outdoor_c, hours):
        return np.nan, 0.0, 0.0


class Clueless(LearnsTheTank):
    def indoor_after(self, indoor_c, outdoor_c, heat_kw, hours):
        return np.nan * heat_kw


@pytest.mark.parametrize(
    ("agent", "overrides", "culprit"),
    [
        ("idle", {"world.building": Boils}, "Boils"),
        ("omni", {"agents.omni.dynamics": Clueless}, "Clueless"),
        ("thermostat", {"agents.thermostat.dynamics": Clueless}, "Clueless"),
    ],
)
def test_a_part_that_gives_no_number_is_named(agent, overrides, culprit):
    with pytest.raises(eesim.PluginError, match=f"{culprit}.* NaN"):
        start(agent, overrides).play()


def test_only_the_house_takes_dynamics():
    with pytest.raises(eesim.InputError, match="house"):
        eesim.start("kg-demo", "kg", overrides={"agents.kg.dynamics": "known"})
