import numpy as np
import pandas as pd
import pytest

import eesim
from samples import start, study


def test_one_instant_runs_in_phase_order_whatever_was_scheduled_first():
    timeline, seen = eesim.Timeline(), []

    def note(phase, time_h):
        yield timeline.at(time_h, phase)
        seen.append(phase.name)

    for phase, time_h in zip(
        reversed(eesim.Phase), [0.3, 0.1 + 0.2, 0.3, 0.1 * 3, 0.7 - 0.4], strict=True
    ):
        timeline.start(note(phase, time_h))
    timeline.run_until(timeline.at(1, eesim.Phase.FEED))
    assert seen == ["FEED", "WORLD", "EXPERIENCE", "ANSWER", "AGENT"]


@pytest.mark.parametrize("step_minutes", [30, 10])
def test_feed_experience_answers_and_agent_come_in_that_order(step_minutes):
    overrides = {"observers.diary": {}, "world.weather": "ramp", "step_minutes": step_minutes}
    metrics = study(["asker"], overrides | {"user.delay.minutes": 30}).metrics()
    for hour in range(1, 12):
        instant = metrics[(metrics.time_h == hour) & ~metrics.name.isin(["open", "assumed_sd"])]
        assert list(instant.name) == ["experienced", "learned", "answered", "asked", "acted"]
        assert instant.value.iloc[0] == 5 + hour / 5


def test_with_no_delay_each_answer_comes_before_the_next_query_and_the_action():
    overrides = {"observers.diary": {}, "agents.asker.policy.max_per_step": 2, "hours": 1}
    names = [name for name in study(["asker"], overrides).metrics().name if name != "assumed_sd"]
    assert names == ["experienced", *["open", "asked", "learned", "answered"] * 2, "acted"]


def test_a_late_answer_changes_nothing_until_it_arrives_and_the_house_runs_on():
    results = study(["asker", "idle"], {"user.delay.minutes": 90})
    metrics, queries = results.metrics(), results.queries()
    learned = metrics[metrics.name == "learned"]
    assert list(learned.time_h) == [hour + 1.5 for hour in range(11)]
    assert list(learned.value) == list(range(11))
    assert list(metrics.value[metrics.name == "open"]) == [0] + [1] * 11
    assert list(queries.status) == ["answered"] * 11 + ["pending"]
    asker, idle = results.steps(agent="asker"), results.steps(agent="idle")
    assert list(asker.action[:3]) == ["off", "off", "heat_100"]
    assert list(asker.indoor_c[:3]) == list(idle.indoor_c[:3])
    assert asker.indoor_c[2] < asker.indoor_c[1] < asker.indoor_c[0]


def test_a_gp_stays_at_its_prior_until_a_late_answer_arrives():
    run = start("gp_always", {"user.delay.minutes": 90})
    assert not run.play(1).queries[0].answer
    assert not run.view.rewards.any()
    run.play(1)
    assert run.view.rewards.any()


def test_answers_overtake_each_other_and_late_ones_expire():
    delay = {"kind": "listed", "hours": [2.5, 0.25, 3, 3.5], "expires_after_minutes": 180}
    results = study(["asker"], {"user.delay": delay, "steps": 7})
    queries, metrics = results.queries(), results.metrics(name="learned")
    assert list(metrics.value) == [1, 0, 2, 5, 4]
    assert list(queries.status[[2, 3, 6]]) == ["answered", "expired", "pending"]
    assert queries.loc[[3, 6], ["answer", "answered_h", "noise_sd"]].isna().all(axis=None)


def test_a_query_is_charged_when_asked_and_its_noise_is_from_when_it_is_answered():
    clocked = {"user.cost": "by_clock", "user.response": "by_clock", "user.delay.minutes": 90}
    results = study(["asker"], clocked | {"hours": 4})
    assert list(results.queries().cost) == list(results.steps().query_cost) == [0, 1, 2, 3]
    assert list(results.queries().noise_sd[:3]) == [1.5, 2.5, 3.5]


def test_unanswered_queries_are_charged_and_leave_the_open_list_when_they_expire():
    silent = {"user.delay": {"no_answer_chance": 1, "expires_after_minutes": 150}, "hours": 5}
    results = study(["asker"], silent | {"user.cost": {"kind": "constant", "per_query": 2}})
    assert list(results.metrics(name="open").value) == [0, 1, 2, 2, 2]
    assert results.runs.query_cost[0] == 10


def test_the_agent_plans_with_its_assumptions_and_the_user_keeps_the_truth():
    assumes = {"response": {"kind": "constant", "noise_sd": 9}, "cost.fixed": 1.0}
    results = study(["asker"], {"agents.asker.assumes": assumes, "user.cost.jnd": 0.5})
    queries = results.queries()
    assert set(results.metrics(name="assumed_sd").value) == {9}
    assert queries.noise_sd.max() < 0.1
    np.testing.assert_allclose(queries.expected_cost - queries.cost, 0.95)


def test_only_a_privileged_component_is_given_the_truth(write):
    plugin = write(
        "nosy.py",
        """
        import eesim

        class Nosy(eesim.Controller):
            def setup(self, context):
                context.log("given", context.true_utility is not None)
            def act(self, view):
                return "off"

        @eesim.hookimpl
        def eesim_controllers(): return {"nosy": Nosy}
        """,
    )
    overrides = {"plugins": [str(plugin)], "agents.omni.controller": "nosy"}
    assert list(study(["omni"], overrides).metrics().value) == [0]


def test_stepping_from_outside_repeats_the_agents_run():
    overrides = {"user.delay": "lognormal", "world.weather": "austin", "step_minutes": 40}
    overrides["world.planning.stage_minutes"] = 0
    played, run = start("gp_evoi", overrides).play(), start("gp_evoi", overrides)
    for step in played.steps:
        for record in played.queries:
            if record.step == step.step and record.status != "declined":
                run.ask(record.query)
        assert run.info.actions[eesim.best_action(run.view.action_values)] == step.action
        assert run.act(step.action).reward == step.reward
    assert run.done
    assert run.books.n_queries == played.n_queries > 0
    with pytest.raises(RuntimeError, match="over"):
        run.act("off")


def test_a_mistake_from_outside_leaves_the_run_usable():
    run = start()
    with pytest.raises(ValueError, match="Did you mean 'heat_100'"):
        run.act("heat100")
    with pytest.raises(ValueError, match="a batch"):
        run.ask(eesim.Query.value(run.view.state.replace(indoor_c=[1, 2])))
    with pytest.raises(ValueError, match="lack time_h"):
        run.ask(eesim.Query.value(eesim.States(indoor_c=20)))
    assert run.ask(eesim.Query.value(run.view.state)).status == "answered"
    assert run.act("off").step == 0


def test_a_plugins_query_kind_cuts_the_answer_into_categories():
    overrides = {
        "agents.asker": {
            "belief": "category_tally",
            "policy.query_kind": "sign",
            "controller": "idle",
        },
        "user.response": {"kind": "constant", "noise_sd": 0},
        "user.queries.sign.margin": 0.2,
    }
    queries = study(["asker"], overrides).queries()
    assert set(queries.answer) == {0, 1}
    assert list(queries.answer) == list(queries.truth > 0.2)


def test_a_belief_is_never_handed_a_category_as_if_it_were_a_number():
    with pytest.raises(eesim.PluginError, match="learns only from numbers"):
        start("asker", {"agents.asker.policy.query_kind": "sign"}).play()


def test_the_bundled_agents_work_in_a_world_that_is_not_a_house():
    overrides = {
        "world": "corridor",
        "user": {"utility": "near_three", "cost": "constant", "response.noise_sd": 0.01},
        "agents.gp_evoi.policy": {"samples": 100, "scale_to_run": False},
        "steps": 6,
    }
    results = study(["omni", "gp_evoi", "rf_always"], overrides)
    omni = results.steps(agent="omni")
    assert list(omni.utility) == [-3, -2, -1, 0, 0, 0]
    assert list(omni.home) == [True, True, False, False, False, False]
    pd.testing.assert_series_equal(results.steps(agent="gp_evoi").utility[:4], omni.utility[:4])
    assert results.queries().a_x.notna().all()


def test_states_cannot_be_changed_in_place():
    view = start().view
    for array in (view.state["indoor_c"], view.past.rows, view.lookahead.states["indoor_c"]):
        with pytest.raises(ValueError, match="read-only"):
            array += 1
    with pytest.raises(KeyError, match="Did you mean 'indoor_c'"):
        view.state.replace(indoor=3)


def test_a_world_without_a_lookahead_serves_the_agents_that_do_not_plan():
    overrides = {"world": "blind_corridor", "user.utility": "near_three", "steps": 2}
    steps = study(overrides=overrides).steps()
    assert list(steps.utility) == [-3, -3]
    assert steps.policy_value.isna().all()
    with pytest.raises(eesim.InputError, match="needs 'lookahead'"):
        study(["omni"], overrides)
