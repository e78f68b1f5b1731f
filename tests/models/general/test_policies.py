import numpy as np

from eesim_plugins.general.policies.candidate import candidate_query
from samples import start, study


def test_the_first_candidate_compares_off_with_the_gentlest_heating():
    view = start("gp_evoi", {"world.weather.outdoor_c": 20}).view
    rng = np.random.default_rng(0)
    for _ in range(20):
        states = candidate_query(view, rng).states
        assert states["indoor_c"].tolist() == [20, 22]
        assert states["time_h"].tolist() == [1, 1]


def test_nothing_is_asked_when_both_actions_lead_to_one_state():
    still = {"world.weather.outdoor_c": 20, "world.capacity_kw": 0}
    assert study(["gp_always"], still).queries().empty


def test_an_open_query_is_not_repeated():
    overrides = {"world.weather.outdoor_c": 20, "user.delay.minutes": 30, "hours": 1}
    assert (
        len(study(["gp_always"], overrides | {"agents.gp_always.policy.max_per_step": 5}).queries())
        == 1
    )


def test_always_stops_at_its_limit_and_never_asks_nothing():
    overrides = {"agents.gp_always_limit.policy.limit": 5, "agents.gp_evoi.policy": "never"}
    results = study(["gp_always_limit", "gp_evoi"], overrides)
    assert list(results.runs.n_queries) == [5, 0]
    assert list(results.queries().step) == [0, 1, 2, 3, 4]


def test_evoi_asks_exactly_when_the_answer_seems_worth_its_cost():
    queries = study(["gp_evoi"], {"hours": 80}).queries()
    assert set(queries.status) == {"answered", "declined"}
    assert ((queries.evoi > queries.expected_cost) == (queries.status == "answered")).all()


def test_evoi_works_with_a_belief_whose_preview_has_no_blend(write):
    plugin = write(
        "dense.py",
        """
        import eesim
        from eesim_plugins.general.beliefs.gp import GaussianProcess

        class Dense(GaussianProcess):
            def preview(self, what_if):
                fast = super().preview(what_if)
                tables = fast.rewards @ fast.blend[:, 1:]
                return eesim.Preview(fast.answers, fast.probabilities, tables)

        @eesim.hookimpl
        def eesim_beliefs(): return {"dense": Dense}
        """,
    )
    dense = study(["gp_evoi"], {"plugins": [str(plugin)], "agents.gp_evoi.belief": "dense"})
    np.testing.assert_allclose(dense.queries().evoi, study(["gp_evoi"]).queries().evoi, atol=1e-9)


def test_policy_value_is_highest_for_the_agent_that_knows_the_utility():
    steps = study(["omni", "gp_evoi", "idle"], {"policy_value_every_steps": 5}).steps()
    first = steps[steps.step == 0].set_index("agent").policy_value
    assert first.omni > max(first.gp_evoi, first.idle)
    assert set(steps.step[steps.policy_value.notna()]) == {0, 5, 10}


def test_recording_policy_value_does_not_change_the_run():
    often, never = (study(["gp_evoi"], {"policy_value_every_steps": n}).steps() for n in (1, 0))
    assert never.policy_value.isna().all()
    assert often.drop(columns="policy_value").equals(never.drop(columns="policy_value"))


def test_the_candidate_leads_where_the_best_and_second_best_actions_do():
    # Ten degrees too cold, in a light house: the best two actions are the two strongest.
    overrides = {
        "world.indoor_c": 8,
        "world.c_kwh_per_k": 1,
        "user.utility": {"bias": 0, "width": 50},
    }
    view = start("omni", overrides).view
    rng = np.random.default_rng(0)
    assert [view.world.actions[a] for a in np.argsort(-view.action_values)[:2]] == [
        "heat_100",
        "heat_80",
    ]
    reached = [5 + heat / 0.25 + (3 - heat / 0.25) * np.exp(-0.25) for heat in (10, 8)]
    drawn = np.array([candidate_query(view, rng).states["indoor_c"] for _ in range(300)])
    np.testing.assert_allclose(drawn.mean(axis=0), reached, atol=0.35)
