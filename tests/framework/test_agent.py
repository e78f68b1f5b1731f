"""The agent stands alone: it can be pickled, holds no truth, and works with no simulator."""

import copy
import gc
import pickle
import types

import numpy as np
import pandas as pd
import pytest
import simpy

import eesim
from eesim.calls import Call
from eesim.simulation.occupant import Occupant
from eesim_plugins.alternatives.choice import Choice
from eesim_plugins.house.dynamics.models import Known

COLD = {"hours": 30, "world.indoor_c": 13, "world.start": "2018-01-13T08:00:00"}
COLD |= {"agents.recommended.policy.optimism": 0.1}  # so that it asks in so short a run
AGENTS = [
    ("household", "recommended", COLD),
    ("household", "gp_evoi", COLD),
    ("household", "thermostat", COLD),
    ("household-budget", "budgeted", {"hours": 8}),
    ("paper-1000", "rf_always", {"hours": 4}),
    ("office", "poll", {"hours": 12, "user.count": 2, "world.schedule": False}),
    ("kg-demo", "recommended", {"steps": 8}),
    ("kg-demo", "thompson", {"steps": 8}),
    ("assistant", "myopic", {"steps": 25}),
    ("detour", "optimal", {"steps": 6}),
]
NOW = {"indoor_c": 14.0, "outdoor_c": 3.0, "home": True, "awake": True}


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def begin(scenario, name, overrides):
    """In the scenario's first variant."""
    return Call(scenario, overrides).runs(name, None, or_first=True)(0)


def story(books):
    queries = [(q.query, q.status, q.evoi, q.answer, q.wording, q.cost) for q in books.queries]
    return books.steps, queries, books.metrics


class Restored:
    """Stands for an agent, and replaces it with its copy before each call."""

    def __init__(self, agent, clone):
        self._agent = agent
        self._clone = clone

    def __getattr__(self, name):
        if name in ("observe", "propose", "put", "tell", "expire", "learn", "act"):
            self._agent = self._clone(self._agent)
        return getattr(self._agent, name)


@pytest.mark.parametrize(("scenario", "name", "overrides"), AGENTS)
def test_an_agent_that_is_pickled_between_all_calls_acts_as_one_that_is_not(
    scenario, name, overrides
):
    plain, restored = (begin(scenario, name, overrides) for _ in range(2))
    restored.agent = Restored(restored.agent, pickled)
    assert story(restored.play()) == story(plain.play())
    assert len(plain.books.steps) > 3


def test_a_deep_copy_of_an_agent_learns_and_logs_apart_from_it():
    plain, copied = (eesim.start("household", "recommended", overrides=COLD) for _ in range(2))
    original = copied.agent
    copied.agent = copy.deepcopy(original)
    before = original.view.rewards.copy()
    assert story(copied.play()) == story(plain.play())
    assert plain.books.metrics
    assert not original.metrics
    np.testing.assert_array_equal(original.belief.expected(original.view.lookahead.states), before)


def reachable(root):
    """Every object that it leads to, other than through a module, a class or global variables."""
    found = {id(root): root}
    waiting = [root]
    while waiting:
        value = waiting.pop()
        inner = gc.get_referents(value)
        if isinstance(value, types.FunctionType):
            inner = [*(value.__closure__ or ()), value.__defaults__, vars(value)]
        elif isinstance(value, np.ndarray):
            inner = [value.base]
        for each in inner:
            if id(each) not in found and not isinstance(each, type | types.ModuleType):
                found[id(each)] = each
                waiting.append(each)
    return found


def truths_within_reach(run):
    run_options, _ = run.parts
    truths = {
        "utility": run_options.user.utility,
        "cost": run_options.user.cost,
        "noise": run_options.user.response,
    }
    if hasattr(run_options.world, "building"):
        truths["physics"] = run_options.world.building._mass
    found = reachable(run.agent)
    kinds = (simpy.Environment, simpy.Event, eesim.World, eesim.Building, eesim.Run, Occupant)
    return {name for name, truth in truths.items() if id(truth) in found} | {
        type(each).__name__ for each in found.values() if isinstance(each, kinds)
    }


@pytest.mark.parametrize(("scenario", "name", "overrides"), AGENTS)
def test_nothing_that_an_agent_holds_leads_to_the_truth(scenario, name, overrides):
    run = begin(scenario, name, overrides)
    run.play(run.info.timing.steps - 1)
    assert run.view.has_lookahead
    assert truths_within_reach(run) == set()


def test_a_privileged_agent_reaches_the_utility_and_no_more():
    run = eesim.start("household", "omni", overrides=COLD)
    run.play(3)
    assert truths_within_reach(run) == {"utility"}


def test_a_real_home_that_repeats_a_simulated_one_gets_the_same_questions_and_actions():
    instant = {"user.delay": {"kind": "fixed", "no_answer_chance": 0}, "user.override": False}
    overrides = COLD | instant | {"user.cost": {"kind": "constant", "per_query": 0.05}}
    overrides["world.control"] = "setpoints"
    books = eesim.start("household", "recommended", overrides=overrides).play()
    asked = {query.step: query for query in books.queries if query.status != "declined"}
    assert len(asked) > 1
    agent = eesim.open_agent("household", "recommended", overrides=overrides)
    for step in books.steps:
        agent.observe(time=step.columns["time_utc"], **{name: step.columns[name] for name in NOW})
        question = agent.ask()
        assert (question and question.wording) == (
            asked.get(step.step) and asked[step.step].wording
        )
        if question:
            assert asked[step.step].answered_h == step.time_h
            agent = pickled(agent)
            agent.tell(question.id, asked[step.step].reply or asked[step.step].answer)
        assert agent.act() == eesim.Setpoints(step.columns["heat_to_c"], step.columns["cool_to_c"])


def test_an_open_agent_plans_from_where_the_person_really_is():
    def action(home):
        # At this hour the simulated person of every replication is nearly always out.
        agent = eesim.open_agent("household", "no_questions")
        agent.observe(time="2027-01-05T11:00", **NOW | {"indoor_c": 17.0, "home": home})
        return agent.act()

    assert action(home=False).heat_to_c < 17 < action(home=True).heat_to_c


def asking_agent():
    free = {"user.cost": {"kind": "constant", "per_query": 0}}
    agent = eesim.open_agent("household", "votes", overrides=free)
    agent.observe(time="2027-01-04T18:00-06:00", **NOW)
    return agent


def test_an_answer_counts_however_late_it_comes_and_only_once():
    agent = asking_agent()
    question = agent.ask()
    assert question.occupant == "user"
    assert agent.ask() is None  # one question in a step
    agent.observe(time="2027-01-09T18:00-06:00", **NOW)
    assert agent._current().agent.view.asked[0].status == "expired"
    before = agent._current().agent.view.rewards
    with pytest.raises(eesim.InputError, match="no reply to this question"):
        agent.tell(question.id, "perhaps")
    agent.tell(question.id, question.replies[0])
    assert not np.allclose(agent._current().agent.view.rewards, before)
    assert not agent.tell(question.id, question.replies[0])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"time": "2027-11-07T01:30"}, "twice"),
        ({"time": 1799107200}, "time cannot be"),
        ({"time": pd.NaT}, "time cannot be"),
        ({"time": "tonight"}, "time cannot be"),
        ({"indoor_c": 68}, "Celsius"),
        ({"indoor_c": float("nan")}, "indoor_c cannot be nan"),
        ({"home": None}, "both home and awake"),
        ({"indoors_c": 20}, "indoor_c"),
    ],
)
def test_a_bad_reading_is_refused_and_changes_nothing(changes, words):
    agent = asking_agent()
    action = agent.act()
    with pytest.raises(eesim.InputError, match=words):
        agent.observe(**{"time": "2027-01-04T19:00-06:00"} | NOW | changes)
    assert agent.act() == action
    agent.observe(time="2027-01-04T18:30-06:00", **NOW)


def test_an_agent_that_needs_the_truth_or_has_seen_nothing_is_refused():
    with pytest.raises(eesim.InputError, match="only a simulation has"):
        eesim.open_agent("household", "omni")
    with pytest.raises(eesim.InputError, match="observe first"):
        eesim.open_agent("household", "recommended").act()


def test_a_pickle_of_an_open_agent_needs_no_plugin_file(write, python):
    plugin = write(
        "stubborn.py",
        """
        import eesim

        class Stubborn(eesim.Controller):
            def act(self, view):
                return f"heat_{20 * (1 + view.step)}"

        @eesim.hookimpl
        def eesim_controllers():
            return {"stubborn": Stubborn}
        """,
    )
    own = {"agents.mine.controller": "stubborn"}
    agent = eesim.open_agent("household", "mine", overrides=own, plugins=[plugin])
    agent.observe(time="2027-01-04T18:00", **NOW)
    agent.observe(time="2027-01-04T20:00", **NOW)
    plugin.with_name("agent.pickle").write_bytes(pickle.dumps(agent))
    plugin.unlink()
    resumed = python(
        "-c", "import pickle; print(pickle.load(open('agent.pickle', 'rb')).act().action)"
    )
    assert resumed.stdout == "heat_60\n", resumed.stderr


class Noting(Known):
    def start(self, rated):
        super().start(rated)
        self.seen = []

    def learn(self, transition):
        self.seen.append((transition.share, round(60 * transition.hours)))
        return False


def test_an_action_counts_for_one_step_however_often_or_seldom_readings_come():
    plain = {"heat_pump": False, "backup_kw": 0, "capacity_kw": 9, "cop": 3}
    overrides = {"world": plain, "agents.thermostat.dynamics": Noting}
    agent = eesim.open_agent("household", "thermostat", overrides=overrides)

    def observe(time):
        agent.observe(time=time, **NOW | {"indoor_c": 5.0, "home": 1, "price_per_kwh": 0.2})
        return agent._current().agent.view

    observe("2027-01-04T18:00")
    assert agent.act() == eesim.Setpoints(17.75, 21.25)
    assert [observe(f"2027-01-04T18:{minute}").step for minute in (20, 50)] == [0, 0]
    view = observe("2027-01-09T18:00")
    assert view.dynamics.seen == [(1, 20), (1, 30)]
    assert view.spent == pytest.approx(9 / 3 * 0.2)


def test_after_a_price_record_has_ended_the_price_that_is_read_is_expected_to_last():
    class Ended(eesim.RecordedPrice):
        def series(self):
            hours = np.arange("2018-01-01", "2018-03-01", dtype="datetime64[h]")
            return eesim.Series(hours, 9.0)

    agent = eesim.open_agent("household", "no_questions", overrides={"world.price": Ended})
    with pytest.raises(eesim.InputError, match="Give price_per_kwh"):
        agent.observe(time="2027-01-04T18:00", **NOW)
    agent.observe(time="2027-01-04T18:00", price_per_kwh=0.1, **NOW)
    assert set(agent._current().agent.view.lookahead.outlook()["price_ahead_per_kwh"].values) == {
        0.1
    }


class Walk(eesim.World):
    """Its lookahead draws from the stream that also moves it."""

    user_defaults = {"utility": {"kind": "hyperbola"}}

    def describe(self, timing):
        names = ("indoor_c", "outdoor_c", "hour", "time_h")
        return eesim.WorldInfo(timing, tuple(map(eesim.Feature, names)), ("wait",))

    def setup(self, context):
        self.rng = context.rng
        self.at = 20.0
        self.sensor_readings = self.agent_model = "attributes of its own"

    def state(self):
        return eesim.States(indoor_c=self.at, outdoor_c=0.0, hour=0.0, time_h=0.0)

    def shared_model(self):
        return self.at

    def lookahead(self):
        return Choice(eesim.States.stack([self.state()]), "value", self.rng.random(), False)

    def act(self, action):
        self.at += self.rng.normal()

    def settle(self, step, utility):
        return eesim.Outcome(self.at, 0.0)


def test_a_worlds_own_lookahead_is_of_its_views_step_whenever_and_whether_it_is_read():
    scenario = {"steps": 4, "world": Walk, "policy_value_every_steps": 0}
    reading, keeping = (eesim.start(scenario, "idle") for _ in range(2))
    kept = []
    while not reading.done:
        assert reading.view.has_lookahead
        kept.append(keeping.view)
        assert reading.act("wait") == keeping.act("wait")
    for view in kept:
        assert view.lookahead.states["indoor_c"] == view.state["indoor_c"] == view.model


def test_a_run_whose_belief_was_changed_from_outside_is_not_copied_without_that():
    run = eesim.start("quickstart", "gp_evoi")
    run.view.belief.update(eesim.Answer(eesim.Query.value(run.view.state), 1.5), 0.1)
    with pytest.raises(eesim.PluginError, match="cannot be copied"):
        copy.deepcopy(run)


def test_a_frame_of_the_books_steps_has_the_worlds_columns():
    books = eesim.start("household", "idle", overrides=COLD).play(2)
    assert pd.DataFrame(books.steps)["columns"][0]["indoor_c"] == 13
