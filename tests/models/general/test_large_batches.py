"""Work that is done in parts, to bound its memory, equals the same work done whole."""

import numpy as np
import pytest

import eesim
from samples import PLAIN


def test_a_tabular_evoi_is_the_same_in_parts(monkeypatch):
    def evoi():
        overrides = {"user.response.fixed_sd": 0.5, "world.start": "ask"}
        variant = "default,world.action_costs.to_ask=3.0"
        run = eesim.start("detour", "myopic", variant=variant, overrides=overrides)
        return run.play(1).queries[0].evoi

    whole = evoi()
    monkeypatch.setattr("eesim_plugins.tabular.bayes._FEW_ANSWERS", 3)
    monkeypatch.setattr("eesim_plugins.tabular.posteriors._ANSWERS_AT_ONCE", 7)
    monkeypatch.setattr("eesim_plugins.tabular.lookahead._NUMBERS_AT_ONCE", 300)
    assert whole > 0.1
    assert evoi() == pytest.approx(whole, rel=1e-10)


def test_a_forest_predicts_the_same_in_parts(monkeypatch):
    def rewards():
        run = eesim.start(PLAIN, "rf_always", overrides={"agents.rf_always.belief.trees": 2})
        run.play(3)
        return run.view.rewards

    whole = rewards()
    monkeypatch.setattr("eesim_plugins.general.beliefs.forest._STATES_AT_ONCE", 2000)
    assert np.ptp(whole) > 0
    assert np.array_equal(rewards(), whole)
