"""Results stored by a released version open whole. Never regenerate the folders in stored/."""

import shutil

import pandas as pd
import pytest
from scipy import stats

import eesim
from samples import TESTS


def test_format_1_opens_whole():
    results = eesim.load(shutil.copytree(TESTS / "stored" / "format-1", "copy"))
    tables = [results.steps, results.queries, results.metrics, results.beliefs, results.events]
    shapes = [results.runs.shape, *(table().shape for table in tables)]
    assert shapes == [(2, 19), (6, 22), (3, 31), (0, 7), (154, 15), (16, 10)]
    totals = results.summary().set_index("agent").total_reward.to_dict()
    assert totals == pytest.approx({"gp_evoi": 2.505272, "idle": 2.865540})
    assert results.report().exists()


def test_format_1_has_its_one_occupant():
    results = eesim.load(shutil.copytree(TESTS / "stored" / "format-1", "copy"))
    assert results.queries(["occupant"], occupant="user")["occupant"].tolist() == 3 * ["user"]
    people = results.occupants()
    assert people["occupant"].tolist() == ["user", "user"]
    assert people["n_queries"].tolist() == results.runs["n_queries"].tolist()
    utility = results.steps().groupby("run_id")["utility"].sum()
    assert people["comfort"].tolist() == pytest.approx(utility[people["run_id"]].tolist())


def test_format_2_opens_whole():
    stored = TESTS / "stored" / "format-2"
    results = eesim.load(shutil.copytree(stored, "copy"))
    for name in ("runs", "steps", "queries", "occupants", "metrics", "beliefs", "events"):
        rows = results.runs if name == "runs" else getattr(results, name)()
        plain = pd.read_parquet(stored / name)
        assert len(plain)
        pd.testing.assert_frame_equal(rows[plain.columns], plain, check_dtype=False)
    assert set(results.occupants()["occupant"]) == {"user", "user_2"}
    assert results.report().exists()


def test_format_1_gets_the_limits_of_opportunity_cost():
    results = eesim.load(shutil.copytree(TESTS / "stored" / "format-1-alternatives", "copy"))
    costs = results.runs["opportunity_cost"].to_numpy()
    # As if one more run had cost all that it can.
    high = stats.ttest_1samp([*costs, 1], 0).confidence_interval().high
    assert results.summary()["opportunity_cost_high"].item() == pytest.approx(high)
