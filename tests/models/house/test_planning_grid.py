"""The default planning grid is fine wherever a person's ideal may lie."""

import numpy as np
import pytest

import eesim
from samples import PLAIN

UNSET = {"bucket_k": False}


def indoor_centres(planning):
    run = eesim.start(PLAIN, "omni", overrides={"world.planning": UNSET | planning})
    return run.view.lookahead.states["indoor_c"].ravel().tolist()


@pytest.mark.parametrize("step_minutes", [60, 15])
@pytest.mark.parametrize("ideal_c", [9, 15, 21, 27, 33])
def test_the_planner_holds_an_ideal_that_lies_between_the_outdoor_buckets(ideal_c, step_minutes):
    """2 K buckets have their centres at even degrees, and would leave the house 1 K away."""
    overrides = {
        "user.utility": {"preferred_c": ideal_c, "bias": 0, "width": 2},
        "world.planning": UNSET,
        "world.indoor_c": ideal_c,
        "step_minutes": step_minutes,
    }
    held = [
        step.columns["indoor_c"]
        for step in eesim.start(PLAIN, "omni", overrides=overrides).play().steps
    ]
    assert np.abs(np.array(held) - ideal_c).mean() < 0.2


@pytest.mark.parametrize("bucket_k", [4, 2, 0.25])
def test_a_stated_width_holds_indoors_too(bucket_k):
    expected = np.arange(5 + bucket_k / 2, 45, bucket_k).tolist()
    assert indoor_centres({"bucket_k": bucket_k}) == expected


def test_the_default_fine_buckets_stay_within_stated_edges():
    assert indoor_centres({"low_c": 18, "high_c": 22}) == np.arange(18, 22.1, 0.5).tolist()
    assert indoor_centres({"low_c": 50, "high_c": 54}) == [51, 53]


@pytest.mark.parametrize("scenario", ["paper-1000", "paper-1500"])
def test_the_papers_scenarios_keep_the_papers_grid(scenario):
    states = eesim.start(scenario, "omni").view.lookahead.states
    assert states["indoor_c"].ravel().tolist() == list(range(6, 45, 2))
