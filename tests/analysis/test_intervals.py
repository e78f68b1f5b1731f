"""Intervals against the known means of distributions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import eesim
from eesim.analysis.intervals import estimate, paired

STUDIES = 4000


def mostly_zero(rng, shape):
    """Like an opportunity cost: zero in two runs of three, and of any size in the rest."""
    return rng.gamma(0.3, 1, shape) * (rng.random(shape) < 1 / 3)


MEASURES = {
    "normal": (lambda rng, shape: rng.normal(7, 2, shape), 7),
    "exponential": (lambda rng, shape: rng.exponential(3, shape), 3),
    "lognormal": (lambda rng, shape: -rng.lognormal(0, 1, shape), -np.exp(0.5)),
    "mostly zero": (mostly_zero, 0.1),
    "a difference": (lambda rng, shape: 2 * mostly_zero(rng, shape) - mostly_zero(rng, shape), 0.1),
    "a coin": (lambda rng, shape: 1.0 * (rng.random(shape) < 0.4), 0.4),
}


@pytest.mark.parametrize("replications", [5, 10, 30, 100])
@pytest.mark.parametrize("measure", MEASURES)
def test_an_interval_that_is_given_covers_the_true_mean(measure, replications):
    draw, mean = MEASURES[measure]
    found = estimate(draw(np.random.default_rng(1), (replications, STUDIES)))
    given = np.isfinite(found.low).sum()
    missed = ((found.low > mean) | (found.high < mean)).sum()
    assert missed <= stats.binom.ppf(0.99, given, 0.06)
    assert replications < 100 or given > 0.99 * STUDIES


@pytest.mark.parametrize("measure", ["normal", "exponential"])
def test_with_thirty_replications_it_is_not_much_wider_than_students(measure):
    samples = MEASURES[measure][0](np.random.default_rng(2), (30, STUDIES))
    found = estimate(samples)
    low, high = stats.ttest_1samp(samples, 0).confidence_interval()
    assert 1 < np.median((found.high - found.low) / (high - low)) < 1.3


@pytest.mark.parametrize("measure", MEASURES)
def test_a_test_is_significant_just_where_the_interval_leaves_zero_out(measure):
    draw, mean = MEASURES[measure]
    rng = np.random.default_rng(3)
    shifts = mean * rng.uniform(-4, 6, STUDIES)
    found = paired(draw(rng, (50, STUDIES)), np.broadcast_to(shifts, (50, STUDIES))).difference
    clear = (found.low > 0) | (found.high < 0)
    assert clear.any()
    assert not clear.all()
    assert list(found.p_value < 0.05) == list(clear)
    assert list(np.isnan(found.p_value)) == list(np.isnan(found.low))


def test_an_interval_follows_the_measures_sign_unit_and_origin_and_not_the_runs_order():
    values = np.random.default_rng(4).lognormal(0, 1, 20)
    found = estimate(values)
    other = estimate(5 - 1000 * values[::-1])
    assert (other.low, other.high) == pytest.approx((5 - 1000 * found.high, 5 - 1000 * found.low))


@pytest.mark.parametrize("size", [10, 30, 100])
def test_known_limits_keep_the_coverage_where_most_samples_show_no_sign_of_the_tail(size):
    rng = np.random.default_rng(0)
    rare = rng.random((size, 2000)) < 0.02
    found = estimate(np.where(rare, 0.9, rng.uniform(0, 1e-4, rare.shape)), (0.0, 1.0))
    mean = 0.02 * 0.9 + 0.98 * 5e-5
    assert ((found.low <= mean) & (mean <= found.high)).mean() >= 0.95
    assert found.low.min() >= 0


@pytest.mark.parametrize("size", [10, 100])
def test_with_only_zeros_the_upper_end_is_near_clopper_and_pearsons(size):
    found = estimate(np.zeros(size), (0.0, 1.0))
    assert found.low == 0
    assert found.high == pytest.approx(1 - 0.025 ** (1 / size), rel=0.2)


def test_an_estimate_takes_a_column_of_a_table_or_a_list():
    for samples in (pd.Series(range(31), index=range(31, 0, -1)), list(range(31))):
        assert estimate(samples).mean == 15


def test_the_interval_of_an_amount_that_cannot_be_negative_stops_at_zero():
    overrides = {"replications": 8, "hours": 3, "world.indoor_c": 5}
    overrides["world.cop"] = {"lognormal": [3, 2]}
    results = eesim.run("quickstart", agents=["thermostat"], overrides=overrides, jobs=1)
    assert estimate(results.runs["energy_kwh"]).low < 0
    assert results.summary()["energy_kwh_low"].item() == 0
