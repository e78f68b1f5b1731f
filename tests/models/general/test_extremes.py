"""Seeded property tests. pytest turns any overflow or invalid operation into an error."""

import numpy as np
import pytest

import eesim_plugins as models
from samples import among

CLASSIFIERS = [models.DiagLaplace, models.FullLaplace, models.FullAdf, models.BatchLaplace]
TABLES = [models.LookupTable, models.CorrelatedTable]
GENERAL = [models.Kg, models.GuardedKg, models.OnlineKg, models.Thompson, models.Ucb, models.Greedy]
BINARY = [models.Ei, models.Disc, models.MostUncertain]


def assert_sound(lab, policies):
    view = lab.view()
    count = len(lab.estimates())
    mean, variance = lab.belief.score_moments()
    assert np.isfinite([mean, variance, lab.estimates()]).all()
    assert (variance >= 0).all()
    assert 0 <= lab.recommend() < count
    for kind in policies:
        policy = kind()
        policy.rng = np.random.default_rng(0)
        assert np.isfinite(policy.scores(view)).all()
        assert 0 <= policy.ask(view).query.states["alternative"][0] < count


def awkward_rows(rng):
    """Scales from 1e-3 to 1e6, with duplicates and a row of zeros; or just one row."""
    count = rng.choice([1, 2, 6])
    size = rng.integers(1, 5)
    rows = rng.uniform(-1, 1, (count, size)) * rng.choice([1e-3, 1, 1e3, 1e6], size)
    return rows if count == 1 else np.vstack([rows, rows[:2], np.zeros(size)])


@pytest.mark.parametrize("link", ["logistic", "probit"])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_classifiers_stay_sound_on_awkward_rows(kind, link):
    for seed in range(8 if kind is models.BatchLaplace else 25):
        rng = np.random.default_rng(seed)
        rows = awkward_rows(rng)
        lab = among(rows, kind(link=link))
        for _ in range(3):
            assert_sound(lab, GENERAL + BINARY)
            assert lab.estimates().between(0, 1).all()
            for row in rng.integers(len(rows), size=6):
                lab.tell(row, rng.random() < 0.5)


@pytest.mark.parametrize("noise_sd", [0.0, 1e-6, 1.0])
@pytest.mark.parametrize("kind", TABLES)
def test_lookup_tables_stay_sound_on_awkward_rows(kind, noise_sd):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        rows = awkward_rows(rng)
        lab = among(
            rows,
            kind(prior_mean=0, prior_sd=rng.choice([0, 1, 1e6], len(rows)).tolist()),
            noise_sd=noise_sd,
        )
        for _ in range(3):
            assert_sound(lab, GENERAL)
            assert (lab.policy.gains(lab.view()) >= 0).all()
            for row in rng.integers(len(rows), size=6):
                lab.tell(row, rng.normal())


@pytest.mark.parametrize(("link", "scale"), [("logistic", 1), ("probit", 1e6)])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_ten_thousand_equal_outcomes(kind, link, scale):
    lab = among(scale * np.array([[1, 0.5], [1, 0.5], [-1, 0.3]]), kind(link=link))
    for _ in range(10_000):
        lab.tell(0, True)
    assert_sound(lab, GENERAL + BINARY)
    assert lab.recommend() == 0
    lab.tell(0, False)
    assert_sound(lab, GENERAL + BINARY)


@pytest.mark.parametrize("kind", TABLES)
def test_ten_thousand_equal_measurements(kind):
    lab = among([[1, 0.5], [1, 0.5], [-1, 0.3]], kind(prior_mean=0, prior_sd=1), noise_sd=0.5)
    for _ in range(10_000):
        lab.tell(0, 2.0)
    assert_sound(lab, GENERAL)
    mean, variance = lab.belief.score_moments()
    assert (mean[0], variance[0]) == pytest.approx((2 * 40_000 / 40_001, 1 / 40_001), rel=1e-6)
