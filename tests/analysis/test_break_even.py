import numpy as np
import pytest
from scipy import stats

import eesim
from samples import scripted, study

PRICE = "user.cost.fixed"
NOISE = stats.norm.ppf((np.arange(30) + 0.5) / 30)


def swept(gains, noise=NOISE):
    """The agent `a` gains so much over `b`, at each price."""
    totals = {}
    for price, gain in gains.items():
        variant = f"default,{PRICE}={price}"
        totals |= {(variant, "a"): gain + noise, (variant, "b"): np.zeros(len(noise))}
    return scripted(totals)


def test_the_price_is_the_gain_over_the_count_of_questions(cli):
    rule = {"preset": "recommended", "policy": {"kind": "timed_vote", "every_h": 0, "limit": 5}}
    overrides = {"agents.burst": rule, "hours": 30, "replications": 3, "user.override": False}
    overrides |= {"user.cost.fatigue": 0, "policy_value_every_steps": 0}
    overrides["sweep"] = {"user.cost.per_query": [0, 5]}
    overrides["user.utility.preferred_c"] = 19
    results = study(["burst", "overrides_only"], overrides, "household-fitted")
    free = results.runs.query("user_cost_per_query == 0").groupby("agent")
    gain = free.total_reward.mean()["burst"] - free.total_reward.mean()["overrides_only"]
    (row,) = results.break_even().itertuples()
    assert (row.agent, row.baseline, row.key) == ("burst", "overrides_only", "user.cost.per_query")
    assert row.break_even == pytest.approx(gain / 5)
    assert np.isnan(row.break_even_low)
    said = " ".join(cli("summary", results.folder).stdout.split())
    assert f"break even at {gain / 5:.3g} (no interval). Below that burst is ahead" in said


def test_the_interval_is_where_the_gain_is_not_clear():
    results = swept({0: 6, 1: 4, 5: -4})
    (row,) = results.break_even("a", "b").itertuples()
    margin = stats.ttest_1samp([*NOISE, NOISE.max()], 0).confidence_interval().high
    assert row.break_even == pytest.approx(3)
    assert (row.break_even_low, row.break_even_high) == pytest.approx(
        (3 - margin / 2, 3 + margin / 2)
    )
    assert (row.clear_from, row.clear_to) == (0, 1)
    (turned,) = results.break_even("b", "a").itertuples()
    assert turned.break_even_low == pytest.approx(row.break_even_low)
    assert "Below that a is ahead, and above it b." in turned.sentence


def test_an_end_that_the_sweep_does_not_bound_is_open():
    (row,) = swept({0: 6, 1: -0.1}).break_even("a", "b").itertuples()
    assert row.break_even_high == np.inf
    assert "to over 1" in row.sentence
    assert "could be chance" in row.sentence


def test_wavering_means_are_one_crossing_and_clear_reversals_are_two():
    (row,) = swept({0: 5, 1: -0.1, 2: 0.1, 3: -5}).break_even("a", "b").itertuples()
    assert row.break_even_low < 1 < 2 < row.break_even_high
    assert "cross 3 times" in row.sentence
    both = swept({0: 5, 1: -5, 2: 5}).break_even("a", "b")
    assert both.break_even.tolist() == pytest.approx([0.5, 1.5])


def test_where_nothing_crosses_it_says_how_far_the_gain_is_clear():
    results = swept({0: 5, 1: 2, 2: 0.1})
    (row,) = results.break_even().itertuples()
    assert np.isnan(row.break_even)
    assert row.clear_to == 1
    assert row.sentence == (
        "Nothing crosses from 0 to 2: a is never behind b. "
        "Its gain is clear up to 1, and no gain is clear from 2 on."
    )
    with pytest.raises(eesim.InputError, match="no agent 'c'"):
        results.break_even("a", "c")
    with pytest.raises(eesim.InputError, match="does not sweep 'hours' over numbers"):
        results.break_even(key="hours")


def test_a_gain_with_no_interval_is_not_called_unclear():
    (sentence,) = swept({0: 5, 1: 2}, np.zeros(8)).break_even().sentence
    assert sentence.endswith("untested at 0 and 1, where it is the same in every replication.")
