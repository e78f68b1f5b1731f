"""Naming a room's people, and finding them in the traces and through each way in."""

from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import eesim

SHORT = {"hours": 36, "replications": 2, "world.start": "2018-03-12T06:00", "user.count": 2}


class AsksOne(eesim.Policy):
    serves_the_room: ClassVar[bool] = True

    whom: str = "user_2"

    def ask(self, view):
        return eesim.Proposal(view.about("vote", view.state), occupant=self.whom)


class AsksOneUnannounced(AsksOne):
    serves_the_room: ClassVar[bool] = False


def start(overrides=None, agent="poll", scenario="office"):
    return eesim.start(scenario, agent, overrides=SHORT | (overrides or {}))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"user.count": 0}, "user.count: There are no people"),
        ({"user.count": 201}, "user.count: It must be a whole number from 0 to 200"),
        ({"user.count": 10**12}, "from 0 to 200"),
        ({"user.count": {"choice": [2, 3]}}, "whole number"),
        ({"user.count": 200, "occupants.ann.joins_h": 1}, "at most 200"),
        ({"occupants.ann": {}, "occupants.ANN": {}}, "used twice"),
        ({"occupants.=cmd": {}}, "letters, digits"),
        ({"occupants.NA": {}}, "missing value"),
        ({"occupants.user_3.joins_h": 1}, "no such occupant"),
        ({"occupants.user_300": {}}, "no such occupant"),
        ({"occupants.user_2": False}, "named earlier"),
        ({"occupants.ann": {"joins_h": 5, "leaves_h": 5}}, "after joins_h"),
        ({"occupants.ann.count": 2}, "An occupant has no such key"),
        ({"objective.weights.anne": 2}, "no occupant 'anne'"),
    ],
)
def test_a_room_that_makes_no_sense_is_refused(overrides, message):
    with pytest.raises(eesim.InputError, match=message):
        start(overrides)


def test_a_name_that_a_file_has_twice_is_refused():
    Path("two.toml").write_text('extends = "office"\n[occupants.ann]\n[occupants.ann]\n')
    with pytest.raises(eesim.InputError, match="twice"):
        start(scenario="two.toml")


def test_a_world_for_one_person_refuses_more():
    with pytest.raises(eesim.InputError, match="only one person"):
        eesim.start("kg-demo", "kg", overrides={"user.count": 2})


def test_a_policy_for_the_room_names_whom_to_ask():
    books = start({"agents.poll.policy": AsksOne}).play(3)
    assert [query.occupant for query in books.queries] == 3 * ["user_2"]


@pytest.mark.parametrize(
    ("policy", "count", "message"),
    [
        (AsksOne(whom="ann"), 2, "There is no occupant 'ann'"),
        (AsksOneUnannounced(whom="ann"), 2, "There is no occupant 'ann'"),
        (AsksOneUnannounced(), 2, "serves 'user' alone"),
        (AsksOne(), False, "There is no occupant 'user_2'"),
    ],
)
def test_a_proposal_for_the_wrong_person_is_an_error(policy, count, message):
    run = start({"agents.poll.policy": policy, "user.count": count, "objective": False})
    with pytest.raises(eesim.PluginError, match=message):
        run.play(1)


def test_a_caller_must_say_whom_to_ask():
    run = start()
    vote = run.view.about("vote", run.view.state)
    for whom, message in ((None, "Name an occupant"), ("ann", "no occupant 'ann'")):
        with pytest.raises(ValueError, match=message):
            run.ask(vote, whom)


def test_the_agent_assumes_each_persons_own_cost_but_for_what_it_states():
    costs = {"occupants.user_2.cost.per_query": 2, "agents.poll.assumes.cost.night_factor": 10}
    views = start(costs).view.occupants.values()
    assert [view.cost(view.about("vote", view.state)) for view in views] == [0.5, 20]


def test_a_person_with_another_kind_of_cost_is_assumed_to_have_it():
    costs = {"occupants.user_2.cost": {"kind": "constant", "per_query": 5}}
    run = start(costs | {"agents.gp_evoi.assumes.cost.jnd": 0}, "gp_evoi", "household")
    view = run.view.occupants["user_2"]
    assert view.cost(view.about("vote", view.state)) == 5


def test_the_order_of_a_room_does_not_follow_the_file():
    named = {"occupants.zoe": {}, "occupants.ann": {}}
    assert start(named).info.occupants == ("user", "user_2", "ann", "zoe")


def test_a_sweep_adds_nobody_by_mistake():
    scenario = {"extends": "office", "occupants": {"night_owl": {}}}
    scenario["sweep"] = {"occupants.nightowl.cost.per_query": [1, 2]}
    with pytest.raises(eesim.InputError, match="no such occupant"):
        eesim.read_scenario(scenario)


def test_an_option_that_was_unset_stays_unset_in_the_stored_scenario():
    unset = {"occupants.user_2.override": False, "agents.recommended.policy.tolerance": False}
    overrides = SHORT | unset | {"hours": 1, "replications": 1}
    eesim.run("office", agents=["recommended"], overrides=overrides, out="out", jobs=1)
    stage, agent = eesim.start("out/scenario.toml", "recommended").parts
    assert [each.override is None for each in stage.occupants.values()] == [False, True]
    assert agent.policy.tolerance is None


def test_the_traces_the_report_and_a_replay_have_each_person():
    ann = {"occupants.ann": {"utility.preferred_c": 18, "utility.band_k": 2, "joins_h": 20}}
    ann["occupants.ann"] |= {"utility.noise_k": 1, "override.patience_h": 0}
    results = eesim.run("office", agents=["poll"], overrides=SHORT | ann, out="out", jobs=1)
    people = results.occupants()
    runs = results.runs.set_index("run_id")
    assert people["occupant"].tolist() == 2 * ["user", "user_2", "ann"]
    assert people["utility_preferred_c"].nunique() == 5
    assert results.occupants(occupant="ann")["utility_preferred_c"].tolist() == [18, 18]
    shared = ["comfort", "discomfort_kh", "n_queries", "query_cost", "n_overrides", "override_cost"]
    assert runs["n_overrides"].sum() > 0
    pd.testing.assert_frame_equal(people.groupby("run_id")[shared].sum(), runs[shared])
    counts = results.queries(requested=True).groupby(["run_id", "occupant"]).size()
    by_person = people.set_index(["run_id", "occupant"])
    assert counts.to_dict() == by_person["n_queries"][lambda n: n > 0].to_dict()
    worst = (by_person["comfort"] / by_person["hours_present"]).groupby("run_id").min()
    assert runs["worst_comfort_per_h"].tolist() == worst.tolist()
    most = counts.groupby("run_id").max() / runs["n_queries"]
    assert runs["most_asked_share"].tolist() == most.tolist()
    with pytest.raises(eesim.InputError, match="no occupant 'anne'"):
        results.queries(occupant="anne")

    assert "poll: ann" in results.report().read_text("utf-8")
    replay = results.replay(runs["n_overrides"].idxmax())
    assert replay.matches
    assert "ann overrides" in replay.story()
    assert "for user_2:" in replay.story()


def test_a_learner_chooses_whom_to_ask():
    overrides = SHORT | {"occupants.user_2": {"schedule": False, "cost.per_query": 2}}
    env = eesim.gym.Env("office", {"vote": eesim.gym.shifted("vote")}, overrides=overrides)
    seen, _ = env.reset(seed=0)
    assert env.choices[-2:] == ["ask user vote", "ask user_2 vote"]
    assert np.array_equal(seen["occupants"], [[0, 0], [1, 1]])
    assert seen["costs"].tolist() == [0.05, 2]
    seen, reward, *_ = env.step(len(env.choices) - 1)
    assert reward == -2
    assert seen["open"].tolist() == [0, 1]
    assert env.observation_space.contains(seen)


def test_an_objective_can_be_checked_as_any_plugin_can():
    class Worst(eesim.Objective):
        def __call__(self, utilities, presence):
            return np.where(presence.any(axis=0), (presence * utilities).min(axis=0), 0)

    class Broken(eesim.Objective):
        def __call__(self, utilities, presence):
            return np.nan

    eesim.testing.check(Worst)
    with pytest.raises(eesim.testing.ConformanceError, match="NaN"):
        eesim.testing.check(Broken)
