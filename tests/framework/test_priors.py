"""What a scenario states once for all its agents, and draws that are linked."""

import tomllib

import numpy as np
import pytest

import eesim
from samples import study

PRIOR = {"prior.ranges.preferred_c": {"normal": [26, 1]}, "user.allowed_queries": ["approval"]}
LINKED = {"lognormal": [4, 0.3], "follows": "ua_kw_per_k", "correlation": 0.7}


def read(overrides, agents=("recommended", "no_questions")):
    return eesim.read_scenario("household", agents=agents, overrides=overrides)


def test_each_preset_inherits_the_prior_and_the_allowed_questions():
    scenario = read(PRIOR)
    for name in scenario.agents():
        ranges = scenario.setting(f"agents.{name}.belief.population.ranges")
        assert ranges == {"preferred_c": {"normal": [26, 1]}}
    assert scenario.setting("agents.recommended.policy.kinds") == ["approval"]


def test_an_agents_own_setting_wins_and_touches_no_other():
    scenario = read(PRIOR | {"agents.recommended.belief.population.ranges.preferred_c": [18, 20]})
    key = "agents.{}.belief.population.ranges.preferred_c"
    assert scenario.setting(key.format("recommended")) == [18, 20]
    assert scenario.setting(key.format("no_questions")) == {"normal": [26, 1]}


def test_the_stored_scenario_inherits_in_the_same_way():
    overrides = {"hours": 2, "replications": 1, "agents.burst.belief.population.utility.bias": 0.1}
    results = study(["burst", "recommended"], overrides, "household-fitted")
    stored = eesim.read_scenario(results.folder / "scenario.toml")
    original = eesim.read_scenario("household-fitted", overrides=overrides)
    for key in ("agents.burst.belief", "agents.recommended.policy", "user.utility", "prior"):
        assert stored.setting(key) == original.setting(key)
    written = tomllib.loads((results.folder / "scenario.toml").read_text())
    assert "population" not in written["agents"]["recommended"]["belief"]


def test_changing_the_prior_makes_stored_runs_stale():
    options = {"out": "out", "jobs": 1, "agents": ["no_questions"], "progress": False}
    short = {"hours": 1, "replications": 1}
    eesim.run("household-fitted", overrides=short, **options)
    with pytest.raises(eesim.InputError, match=r"prior\.utility\.bias"):
        eesim.run("household-fitted", overrides=short | {"prior.utility.bias": 0.1}, **options)


def test_linked_draws_have_their_correlation_and_keep_their_own_distribution():
    from eesim.calls import Call

    overrides = {"world.c_kwh_per_k": LINKED, "world.ua_kw_per_k": {"lognormal": [0.2, 0.5]}}
    settings = Call("quickstart", overrides).runs("idle", None).settings
    worlds = [settings.tree(each, [("world",)])["world"] for each in range(1500)]
    logs = np.log([[world["c_kwh_per_k"], world["ua_kw_per_k"]] for world in worlds]).T
    assert np.corrcoef(logs)[0, 1] == pytest.approx(0.7, abs=0.04)
    assert (logs[0].mean(), logs[0].std()) == pytest.approx((np.log(4), 0.3), abs=0.025)


def test_a_populations_people_are_linked_in_the_same_way():
    ranges = {"c": LINKED, "ua_kw_per_k": {"normal": [5, 2]}}
    values = eesim.Population(ranges=ranges).values(2000)
    assert np.corrcoef(np.log(values["c"]), values["ua_kw_per_k"])[0, 1] == pytest.approx(0.7, 0.01)
    assert values["ua_kw_per_k"].std() == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"world.c_kwh_per_k": LINKED | {"follows": "ua_kw"}}, "no option 'ua_kw' to follow"),
        ({"world.c_kwh_per_k": LINKED | {"correlation": 2}}, "from -1 to 1"),
        ({"world.c_kwh_per_k": {"normal": [4, 1], "follows": "cop"}}, "To link two draws"),
        ({"world.ua_kw_per_k": LINKED}, "follows an option itself"),
        ({"prior.ranges.bias": {"gauss": [0, 1]}}, r"prior.ranges.bias.*or a distribution"),
        ({"prior.ranges.bais": [0, 1]}, "Did you mean 'bias'"),
        ({"user.allowed_queries": ["votes"]}, "allowed_queries.*Did you mean 'vote'"),
    ],
)
def test_mistakes_are_named(overrides, cause):
    with pytest.raises(eesim.InputError, match=cause):
        read(overrides, ["idle"])
