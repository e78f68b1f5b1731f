"""The spreads that beliefs about alternatives record, against closed forms and quadrature."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from eesim_plugins.general.beliefs.drawing import draw_gaussian
from samples import trials


def test_a_classifiers_spread_is_that_of_the_chance():
    prior = trials(["kg"], {"agents.kg.policy": "never"}).beliefs(step=0)
    for row in prior.head(3).itertuples():
        score = stats.norm(0, np.linalg.norm([1, row.state_x1, row.state_x2]))
        variance = score.expect(lambda f: (expit(f) - 0.5) ** 2)
        assert row.spread == pytest.approx(variance**0.5, rel=1e-3)


def test_a_lookup_tables_spread_shrinks_only_where_it_has_measured():
    prior = {"agents.lookup_kg.belief": {"prior_mean": 0, "prior_sd": 2}, "world.outcomes": "real"}
    spreads = trials(["lookup_kg"], prior).beliefs(step=0).spread
    assert sorted(spreads) == pytest.approx([(1 / 4 + 1) ** -0.5] + [2] * 11)


def test_a_draw_has_its_covariance_and_does_not_turn_on_rounding():
    rng = np.random.default_rng(0)
    covariance = np.diag([1.0, 1, 1, 0]) + np.pad(np.ones((3, 3)), (0, 1))
    drawn = draw_gaussian(np.arange(4.0), covariance, 20_000, rng)
    assert np.cov(drawn.T) == pytest.approx(covariance, abs=0.06)
    assert drawn.mean(axis=0) == pytest.approx(np.arange(4), abs=0.03)
    nudged = (covariance + 1e-15 * rng.normal(size=(4, 4)) for _ in range(5))
    draws = [draw_gaussian(np.zeros(4), each, 1, np.random.default_rng(1)) for each in nudged]
    assert np.ptp(draws, axis=0).max() < 1e-9
