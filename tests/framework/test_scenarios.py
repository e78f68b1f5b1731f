import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import eesim
from eesim.scenario.building import Builder
from eesim.scenario.scenario import Request, resolve
from eesim.scenario.writing import to_toml
from samples import PLAIN, PROBES, epw_text, study


@pytest.fixture
def scenario(write):
    """The plain scenario, extended by some text."""
    return lambda text="": write("mine.toml", f"extends = '{PLAIN}'\n" + text)


def built(path, agent=None, **request):
    """Each variant's stage, or one of its agents."""
    resolved = resolve(Request(path, **request), print)
    builders = {v.name: Builder(v.settings, resolved.registry, 0) for v in resolved.variants}
    return {
        name: each.agent(agent) if agent else each.run_options() for name, each in builders.items()
    }


@pytest.mark.parametrize(
    "spelling",
    [
        '[variants.v]\n"user.delay.sigma" = 2',
        "[variants.v]\nuser.delay.sigma = 2",
        "[variants.v.user.delay]\nsigma = 2",
        '[variants.v]\n"user.delay" = { sigma = 2 }',
        '[variants.v]\nuser = { "delay.sigma" = 2 }',
        '[variants.v]\nuser.delay = { kind = "lognormal", sigma = 2 }',
        '[variants.v]\n"user.delay.sigma" = 2\n"user.delay" = "lognormal"',
    ],
)
def test_an_override_changes_only_its_leaves_however_it_is_spelled(scenario, spelling):
    base = '[user]\ndelay = { kind = "lognormal", median_minutes = 7 }\ncost.fixed = 0.3\n'
    user = built(scenario(base + spelling))["v"].user
    assert (user.delay.median_minutes, user.delay.sigma, user.cost.fixed) == (7, 2, 0.3)


def test_another_kind_replaces_what_stood_there(scenario):
    path = scenario("user.delay = { minutes = 5, no_answer_chance = 0.5 }")
    delay = built(path, overrides=[("user.delay", "lognormal")])["default"].user.delay
    assert delay.no_answer_chance == 0


def test_a_number_and_a_distribution_replace_each_other(scenario):
    path = scenario(
        """
        world.cop = { uniform = [2, 3] }
        variants.number."world.cop" = 7
        variants.other."world.cop.choice" = [9]
        """
    )
    assert {name: run_options.world.cop for name, run_options in built(path).items()} == {
        "number": 7,
        "other": 9,
    }


def test_overrides_apply_in_order(scenario):
    path = scenario(
        """
        [world]
        cop = 1
        capacity_kw = 1
        indoor_c = 1
        c_kwh_per_k = 1
        [variants.v.world]
        indoor_c = 3
        c_kwh_per_k = 3
        [sweep]
        "world.c_kwh_per_k" = [4]
        """
    )
    world = built(path, overrides=[("world.capacity_kw", 2)])["v,world.c_kwh_per_k=4"].world
    assert [world.cop, world.capacity_kw, world.indoor_c, world.c_kwh_per_k] == [1, 2, 3, 4]
    assert world.weather.outdoor_c == 5


def test_hours_and_steps_override_each_other(scenario):
    stages = built(scenario("steps = 5\nstep_minutes = 30\n[variants.a]\n[variants.b]\nhours = 4"))
    assert [run_options.timing.steps for run_options in stages.values()] == [5, 8]


def test_presets_expand_before_overrides(scenario):
    path = scenario(
        """
        [agents.gp_always_limit]
        belief.lengthscale = 0.5
        [agents."gp_0.2"]
        preset = "gp_evoi"
        policy.samples = 3
        [sweep]
        'agents."gp_0.2".policy.horizon_h' = [5]
        """
    )
    (named,), (explicit,) = built(path, "gp_always_limit").values(), built(path, "gp_0.2").values()
    assert (named.policy.limit, named.belief.lengthscale) == (200, 0.5)
    assert (explicit.policy.samples, explicit.policy.horizon_h) == (3, 5)


def test_assumptions_follow_the_user_through_variants_and_draws(scenario):
    path = scenario(
        """
        user.cost.jnd = { uniform = [0, 1] }
        agents.gp_evoi.assumes.cost.fixed = 9
        variants.v."user.cost.per_distance" = 0.7
        """
    )
    assumed, true = built(path, "gp_evoi")["v"].assumes.cost, built(path)["v"].user.cost
    assert (assumed.fixed, assumed.per_distance, assumed.jnd) == (9, 0.7, true.jnd)


def test_inherited_entries_can_be_removed(write):
    write(
        "a.toml",
        f"extends='{PLAIN}'\n[agents.omni]\n[variants.x]\n[variants.y]\n[sweep]\nseed=[1,2]",
    )
    path = write(
        "b.toml", "extends='a.toml'\nagents.idle=false\nvariants.x=false\nsweep.seed=false"
    )
    assert [(v.name, v.agents) for v in resolve(Request(path), print).variants] == [("y", ["omni"])]


def test_paths_start_from_their_own_file_or_data_or_the_working_folder(write, tmp_path):
    weather = "world.weather = { kind = 'file', path = 'w.epw' }"
    write("a/base.toml", f"extends = '{PLAIN}'\n{weather}")
    child = write("b/child.toml", "extends = '../a/base.toml'")

    for name in ("a/w.epw", "b/w.epw", "w.epw"):
        write(name, "")

    def path(**request):
        return built(child, **request)["default"].world.weather.path

    assert path() == tmp_path / "a/w.epw"
    assert path(data=tmp_path / "b") == tmp_path / "b/w.epw"
    assert (
        path(data=tmp_path / "b", overrides=[("world.weather.path", "w.epw")]) == tmp_path / "w.epw"
    )


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "w.toml").write_bytes(PLAIN.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert built("w.toml")["default"].world.weather.outdoor_c == 5


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"uniform": [2, 5]}, stats.uniform(2, 3)),
        ({"normal": [10, 1.5]}, stats.norm(10, 1.5)),
        ({"lognormal": [3, 0.4]}, stats.lognorm(0.4, scale=3)),
    ],
)
def test_draws_have_their_distribution_and_are_independent(table, expected):
    request = Request(PLAIN, [("world.cop", table), ("world.capacity_kw", table)])
    first, second = resolve(request, print).variants[0].settings.draws()
    cop, capacity = ([draw.draw(1, n) for n in range(500)] for draw in (first, second))
    assert stats.kstest(cop, expected.cdf).pvalue > 0.001
    assert abs(np.corrcoef(cop, capacity)[0, 1]) < 0.15


def test_runs_records_every_drawn_swept_and_overridden_key_with_its_type(scenario):
    path = scenario(
        """
        replications = 2
        world.indoor_c = { uniform = [16, 24] }
        [variants.plain]
        [variants.late]
        user.delay = { kind = "lognormal", sigma = 2 }
        [sweep]
        world.price.per_kwh = [1, 2.5]
        """
    )
    results = study(overrides={"seed": 4}, scenario=path)
    runs = results.runs
    assert list(runs.variant[:2]) == [
        "plain,world.price.per_kwh=1",
        "plain,world.price.per_kwh=2.5",
    ]
    assert list(runs.world_price_per_kwh[:4]) == [1, 2.5, 1, 2.5]
    assert list(runs.user_delay_kind[:4]) == ["fixed", "fixed", "lognormal", "lognormal"]
    assert list(runs.user_delay_sigma[:4].fillna(-1)) == [-1, -1, 2, 2]
    assert runs.seed.dtype == "int64"
    assert list(runs.world_indoor_c) == list(results.steps(step=0).indoor_c)
    assert list(runs.groupby("replication").world_indoor_c.nunique()) == [1, 1]
    assert runs.world_indoor_c.nunique() == 2


def test_a_number_inside_a_list_can_be_drawn(scenario):
    limits = "user.utility.adapts_within_c = [{ uniform = [8, 12] }, 33]"
    assert 8 < study(scenario=scenario(limits)).runs.user_utility_adapts_within_c_0[0] < 12


def test_the_stored_scenario_repeats_the_study_without_the_original_files(scenario, write):
    weather = write("w.epw", epw_text(np.linspace(0, 20, 100).round(1)))
    path = scenario(
        """
        replications = 2
        hours = 4
        world.start = "random"
        world.cop = { uniform = [2, 4] }
        world.weather = { kind = "file", path = "w.epw" }
        agents.asker.assumes.response.fixed_sd = 0.5
        agents.gp_always_limit.policy.limit = 2
        [variants.a]
        steps = 3
        [variants.b]
        user.response = { kind = "experiential", sd_per_distance = { uniform = [0, 1] } }
        user.cost = "constant"
        agents.gp_always_limit.policy = "evoi"
        [sweep]
        "user.delay.minutes" = [0, 30]
        """
    )
    first = study(["asker", "gp_always_limit"], {"seed": 8}, path)
    weather.unlink()
    stored = first.folder / "scenario.toml"
    again = eesim.run(stored, out="again", jobs=1, progress=False)
    assert tomllib.loads(stored.read_text())["user"]["utility"]["width"] == 10
    for table in ("steps", "queries", "metrics"):
        pd.testing.assert_frame_equal(
            getattr(again, table)(), getattr(first, table)(), check_exact=True
        )


def effective(path, **request):
    """Every option of every component in each variant, as the runs would get it."""
    resolved = resolve(Request(path, **request), print)
    seen = {}
    for variant in resolved.variants:
        builder = Builder(variant.settings, resolved.registry, 1)
        agents = {name: builder.agent(name) for name in variant.agents}
        for agent in agents.values():
            agent.preset = None
        seen[variant.name] = builder.run_options(), agents
    return seen


@pytest.mark.parametrize(
    "text",
    [
        "agents.a.preset = 'gp_always'\nsweep.'agents.a.preset' = ['gp_always', 'omni', 'idle']",
        "agents.a.preset = 'gp_always_limit'\nvariants.x = {}\n"
        "variants.y.agents.a.preset = 'gp_always'",
        "user.delay.expires_after_minutes = 5\nvariants.x.user.delay = 'lognormal'\n"
        "variants.y = {}\nsweep.'user.delay' = ['fixed']",
        "agents.omni.assumes.response = 'constant'\nvariants.x = {}\n"
        "variants.y.user.response = { kind = 'constant', noise_sd = { uniform = [0.5, 1] } }",
        "user.cost.scales.day = 9\nagents.omni.assumes.cost = 'constant'\nvariants.x = {}\n"
        "variants.y.agents.omni.assumes.cost = 'experiential'",
        "agents.omni.assumes.cost.per_query = 1\nvariants.x.user.cost = 'constant'",
        "agents.omni = {}\nvariants.x.agents.idle = false\nvariants.'y.z'.steps = 3",
    ],
)
def test_the_stored_scenario_comes_to_the_same_components(scenario, write, text):
    path = scenario(text)
    stored = write("stored.toml", to_toml(resolve(Request(path), print), {}))
    assert effective(stored) == effective(path)


def test_a_stored_scenario_takes_settings_and_variants_as_the_original_does(scenario, write):
    path = scenario("variants = { a = {}, b = {} }\nsweep.seed = [1, 2]")
    stored = write("stored.toml", to_toml(resolve(Request(path, [("hours", 9)]), print), {}))
    request = {"variants": ["b"], "overrides": [("hours", 3)]}
    assert effective(stored, **request) == effective(path, **request)


def test_a_swept_kind_does_not_wipe_a_swept_option_listed_before_it(scenario):
    sweep = (
        "[sweep]\n'user.delay.no_answer_chance' = [0.5]\n'user.delay.kind' = ['fixed', 'lognormal']"
    )
    assert [s.user.delay.no_answer_chance for s in built(scenario(sweep)).values()] == [0.5, 0.5]


def test_a_quoted_key_under_agents_reaches_into_the_agent(scenario):
    path = scenario("[agents]\ngp_evoi = {}\n'gp_evoi.policy.samples' = 4")
    assert built(path, "gp_evoi")["default"].policy.samples == 4


def test_an_inherited_observer_can_be_removed(scenario):
    path = scenario("observers.diary = {}\nvariants.a = {}\nvariants.b.observers.diary = false")
    assert [list(s.observers) for s in built(path, plugins=[PROBES]).values()] == [["diary"], []]


def test_false_unsets_what_has_a_default_and_the_stored_scenario_keeps_that():
    key = "agents.idle.policy.quiet_hours"
    variants = {"usual": {}, "off": {key: False}, "late": {key: [1, 7]}}
    agent = {
        "policy": {"kind": "timed_vote", "every_h": 1},
        "belief": {"kind": "population_mean", "population.ranges.preferred_c": False},
        "controller": "planner",
    }
    first = study(overrides={"hours": 3, "agents.idle": agent, "variants": variants})
    again = eesim.run(first.folder / "scenario.toml", out="again", jobs=1, progress=False)
    assert first.runs.n_queries.tolist() == again.runs.n_queries.tolist() == [0, 3, 1]
    assert "preferred_c = false" in (again.folder / "scenario.toml").read_text()
