"""Measuring what a policy's answers really earn."""

import numpy as np
import pytest

import eesim


class Boaster(eesim.Policy):
    """Measures the alternatives in order, claims 7 for each, and declines at step 3."""

    def ask(self, view):
        query = view.lookahead.menu().take(len(view.past.asked_h))
        return eesim.Proposal(query, 7.0, declined=view.step == 3)


@pytest.fixture
def scenario(tmp_path):
    """Exact measurements of 1, 2, 4, 8 and 16, under a prior of 0: the best one seen is taken."""
    path = tmp_path / "values.csv"
    path.write_text("x,true\n1,1\n2,2\n3,4\n4,8\n5,16\n")
    table = {"path": str(path), "true_mean": "true"}
    belief = {"kind": "lookup_table", "prior_mean": 0, "prior_sd": 10}
    return {
        "steps": 5,
        "replications": 2,
        "world": {"kind": "alternatives", "outcomes": "real", "table": table},
        "user": {"response": {"noise_sd": 0.001}, "cost": {"per_query": 0.5}},
        "agents": {"boaster": {"belief": belief, "policy": Boaster}},
    }


def test_each_row_has_what_its_queries_claimed_and_brought(scenario):
    table = eesim.testing.gains(scenario, "boaster", limits=[3, 1, 50], jobs=1)
    assert table.index.tolist() == ["1", "2 to 3", "4 on", "all"]
    assert table["asked"].tolist() == [1, 2, 1, 4]
    assert table["cost"].tolist() == [0.5, 1, 0.5, 2]
    assert table["claimed"].tolist() == [7, 14, 7, 28]
    assert table["realised"].tolist() == pytest.approx([1 - 1, 4 - 1, 8 - 4, 8 - 1])


def test_a_policy_that_gives_no_evoi_claims_nothing_and_not_zero(scenario):
    overrides = {"agents.boaster.policy": "random"}
    table = eesim.testing.gains(scenario, "boaster", limits=[], jobs=1, overrides=overrides)
    assert np.isnan(table["claimed"]).all()


@pytest.mark.parametrize(
    ("agent", "limits", "message"),
    [("boaster", [0], "whole numbers"), ("boaster", [1.5], "whole numbers"), ("bost", [1], "bost")],
)
def test_bad_input_is_refused(scenario, agent, limits, message):
    with pytest.raises(eesim.InputError, match=message):
        eesim.testing.gains(scenario, agent, limits=limits, jobs=1)
