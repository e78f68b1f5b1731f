"""`discomfort_kh` and `peak_kw`, against closed forms."""

import shutil

import numpy as np
import pytest
from scipy.optimize import brentq

import eesim
from samples import TESTS, start, study

BELL = {"kind": "bell", "preferred_c": 21, "bias": 0, "height": 1.5, "width": 10}
BAND = {"kind": "band", "preferred_c": 18, "band_k": 1, "bias": 0.1}
"""At 5 C outdoors it adapts as to 10 C, so the band is from 16.5 to 17.5 C."""
HYPERBOLA = {"kind": "hyperbola", "preferred_c": 21, "bias": 0, "rounding_k": 0, "cold_factor": 2}


def outside_kh(steps, low_c, high_c, hours=1):
    indoor_c = steps.indoor_c.to_numpy()
    return np.sum(hours * np.abs(indoor_c - indoor_c.clip(low_c, high_c)))


@pytest.mark.parametrize(
    ("overrides", "accepted_c"),
    [
        ({"user.utility": BAND}, (16.5, 17.5)),
        ({"user.utility": BAND, "world.accepted_loss_per_h": 9}, (16.5, 17.5)),
        ({"user.utility": BELL}, 21 + np.sqrt(10 * np.log(1.5)) * np.array([-1, 1])),
        ({"user.utility": HYPERBOLA, "world.accepted_loss_per_h": 1.03}, (19.97, 23.06)),
        ({"user.utility": HYPERBOLA | {"slope_per_k": 0}}, (-99, 99)),
    ],
)
def test_discomfort_is_the_degree_hours_outside_what_is_accepted(overrides, accepted_c):
    results = study(overrides={"world.indoor_c": 27, "hours": 11.5, **overrides})
    expected = outside_kh(results.steps(), *accepted_c, hours=np.append(np.ones(11), 0.5))
    assert results.runs.discomfort_kh[0] == pytest.approx(expected, abs=0.01)


def test_a_pmv_person_accepts_their_band_with_the_walls_moving_along():
    models = pytest.importorskip("pythermalcomfort.models")
    results = study(overrides={"user.utility": "pmv", "world.building": "rc", "hours": 4})

    def short_k(step):
        def past_edge(k):
            warmer = step.indoor_c + k, step.radiant_c + k, 0.1, step.humidity_pct, 1.1, 0.6
            return models.pmv_ppd_iso(*warmer, limit_inputs=False, round_output=False).pmv + 1.5

        return max(brentq(past_edge, -10, 10), 0)

    expected = sum(map(short_k, results.steps().itertuples()))
    assert expected > 1
    assert results.runs.discomfort_kh[0] == pytest.approx(expected, abs=0.02)


def test_only_the_hours_at_home_count():
    results = study(overrides={"user.utility": BAND, "world.schedule": "routine", "hours": 24})
    steps = results.steps()
    assert 0 < steps.home.sum() < 24
    assert results.runs.discomfort_kh[0] == pytest.approx(outside_kh(steps[steps.home], 16.5, 17.5))


def test_a_run_driven_by_hand_has_the_same_measures_whatever_is_read():
    totals = []
    for reads in (False, True):
        run = start(overrides={"hours": 1.1, "step_minutes": 30, "user.utility": BAND})
        steps = [run.act(action) for action in ("heat_40", "cool_60", "heat_100")]
        if not reads:
            totals.append(run.parts[0].world.totals())
        indoor_c = np.array([step.columns["indoor_c"] for step in steps])
        totals.append(run.parts[0].world.totals())
    for each in totals:
        assert each["discomfort_kh"] == pytest.approx((indoor_c - 17.5) @ [0.5, 0.5, 0.1])
        assert each["peak_kw"] == pytest.approx(10 / 3)


def test_results_from_before_these_measures_still_summarise_and_report(cli):
    shutil.copytree(TESTS / "stored" / "format-1", "old")
    assert "discomfort_kh" not in eesim.load("old").runs
    assert cli("summary", "old").exit_code == 0
    with pytest.raises(eesim.InputError, match="peak_kw"):
        eesim.load("old").compare("gp_evoi", "idle", measure="peak_kw")
