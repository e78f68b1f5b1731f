"""The first replications of the paper's scenarios. The manual has the whole studies."""

import eesim

QUICK = {"policy_value_every_steps": 0}


def test_the_strategies_rank_as_in_the_paper_and_evoi_asks_about_as_much():
    order = ["omni", "gp_evoi", "gp_always", "idle"]
    results = eesim.run("paper-1000", agents=order, jobs=1, overrides={"replications": 2} | QUICK)
    summary = results.summary().set_index("agent")
    assert list(summary.total_reward.sort_values(ascending=False).index) == order
    assert 120 <= summary.n_queries["gp_evoi"] <= 300
    assert 0.25 <= summary.query_cost["gp_always"] / 1000 <= 0.45  # the paper's mean is 0.35


def test_evoi_asks_more_in_a_new_context_and_not_in_a_familiar_one():
    overrides = {"replications": 2, "hours": 1050} | QUICK
    results = eesim.run("paper-1500", agents=["gp_evoi"], jobs=1, overrides=overrides)
    asked = results.queries(status="answered")
    counts = [asked.step.between(first, first + 49).sum() / 2 for first in (450, 500, 950, 1000)]
    assert counts[1] > counts[0] + 5
    assert counts[3] < counts[2] + 5
