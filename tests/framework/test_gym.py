import copy
import itertools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import eesim
from eesim.gym import Env, shifted
from samples import EXAMPLES, PLAIN

MENU = {
    "pair": shifted("difference", indoor_c=(1.5, -1.5)),
    "vote": shifted("vote", indoor_c=0),
}
LIMITED = {"agents.recommended.policy": {"ages_h": [], "kinds": ["difference", "vote"]}}
WORLDS = {
    "house": ("household", MENU, "recommended", {"hours": 72, "user.utility.preferred_c": 26}),
    "alternatives": ("kg-demo", None, "kg", {"world.generator.count": 20, "steps": 12}),
    "tabular": ("assistant", None, "myopic", {"steps": 40}),
    "tabular, with queries in some states only": (
        "detour",
        None,
        "optimal",
        {"sweep.world.action_costs.to_ask": [3]},
    ),
}


def env_of(world, **options):
    scenario, queries, _, overrides = WORLDS[world]
    overrides = overrides | {"replications": 1}
    return gymnasium.make(
        "eesim/Scenario-v0", scenario=scenario, queries=queries, overrides=overrides, **options
    )


@pytest.mark.filterwarnings("ignore:.*A Box observation space m.* value is -?infinity")
@pytest.mark.parametrize("world", WORLDS)
def test_gymnasium_accepts_it(world):
    env = env_of(world).unwrapped
    check_env(env, skip_render_check=True, skip_close_check=True)
    env.reset(seed=1)
    env.action_space.seed(1)
    done = False
    while not done:
        seen, _, done, _, _ = env.step(env.action_space.sample())
        assert seen in env.observation_space


@pytest.mark.parametrize("world", WORLDS)
def test_a_built_in_agents_choices_earn_the_same_rewards(world):
    scenario, queries, agent, overrides = WORLDS[world]
    overrides = overrides | {"replications": 1} | (LIMITED if queries else {})
    books = eesim.start(scenario, agent, replication=2, overrides=overrides).play()
    asked = {q.step: q.query for q in books.queries if q.requested and q.status != "declined"}
    env = env_of(world).unwrapped
    env.reset(options={"replication": 2})
    rewards = []
    for step in books.steps:
        choices = [env.choices.index(step.action)]
        if step.step in asked:
            run = env.run
            menu = (
                [f(run.view) for f in queries.values()]
                if queries
                else dict(run.queries_listed()).values()
            )
            choices.insert(0, len(run.info.actions) + list(menu).index(asked[step.step]))
        rewards.append(sum(env.step(choice)[1] for choice in choices))
    assert asked
    assert env.run.done
    assert rewards == pytest.approx([step.reward for step in books.steps], abs=1e-12)


def plain(queries=MENU, **options):
    env = Env(PLAIN, queries, **options)
    env.reset(options={"replication": 0})
    return env


def test_until_an_answer_comes_no_observation_depends_on_the_person():
    def life(preferred_c):
        env = plain(overrides={"user.utility.preferred_c": preferred_c, "user.delay.minutes": 150})
        return [env.step(choice) for choice in (11, 3, 3, 3)]

    for position, (a, b) in enumerate(zip(life(16), life(24), strict=True)):
        differing = [name for name in a[0] if not np.array_equal(a[0][name], b[0][name])]
        assert differing == ["answers"] * (position == 3)
        assert (a[1] != b[1]) == (position > 0)  # the reward of an action does tell


def test_the_true_means_of_alternatives_are_not_observed():
    def first(link):
        return Env("kg-demo", overrides={"user.utility.link": link}).reset(seed=0)[0]

    a, b = first("logistic"), first("probit")
    assert a["states"].shape == (200, len(a["state"]))
    assert all(np.array_equal(a[name], b[name]) for name in a)


def test_an_answer_is_observed_once_and_its_cost_is_the_reward():
    person = {"user.utility": {"kind": "hyperbola", "rounding_k": 0, "preferred_c": 30, "bias": 0}}
    exact = {"user.response": {"kind": "constant", "noise_sd": 0}, "user.cost": "constant"}
    env = plain(overrides=person | exact)
    seen, reward, *_ = env.step(env.choices.index("ask pair"))
    assert reward == -0.05
    assert seen["answers"] == pytest.approx([0.5 * 3, 0])
    assert list(seen["answered"]) == [1, 0]
    assert not env.step(0)[0]["answered"].any()


def test_an_override_shows_what_the_person_wanted():
    override = {"kind": "uncomfortable", "patience_h": 0, "setpoint_sd_k": 0}
    person = {"user.utility": {"preferred_c": 26, "bias": 0}, "user.override": override}
    env = plain({}, overrides=person)
    seen, _ = env.reset(seed=0)
    assert list(seen["person"]) == [1, 1, 1]
    assert seen["wanted"][env.run.info.feature_names.index("indoor_c")] == 26


def test_a_query_beyond_the_steps_limit_or_the_budget_is_refused_and_time_goes_on():
    budget = {"agents.omni.query_budget.queries_per_run": 3}
    env = plain(max_per_step=2, agent="omni", overrides=budget)
    steps = [env.step(11) for _ in range(5)]
    assert [info["refused"] for *_, info in steps] == [False, False, True, False, True]
    assert [seen["action_mask"][11] for seen, *_ in steps] == [1, 0, 1, 0, 0]
    assert [step.action for step in env.run.books.steps] == ["off", "off"]


def test_the_reward_can_be_held_back_until_the_end():
    def rewards(**options):
        env = plain(**options)
        return [env.step(choice)[1] for choice in [11, *[1] * 12]]

    assert rewards(reward="at_end") == pytest.approx([0] * 12 + [sum(rewards())])


def test_seeded_episodes_meet_none_of_a_studys_people():
    env = plain()
    assert min(env.reset(seed=seed)[1]["replication"] for seed in range(5)) > 5_000_000


def test_the_house_asks_for_a_menu():
    with pytest.raises(eesim.InputError, match="declare them"):
        Env(PLAIN)
    with pytest.raises(eesim.InputError, match="pair of numbers"):
        Env(PLAIN, {"one": shifted("comparison", indoor_c=2)})


def test_it_renders_as_stable_baselines_asks_it_to():
    options = {"scenario": PLAIN, "queries": MENU, "render_mode": "rgb_array"}
    env = gymnasium.make("eesim.gym:eesim/Scenario-v0", **options)
    env.reset(seed=0)
    before = env.render()
    env.step(3)
    assert (before.shape, before.dtype) == ((480, 640, 3), np.uint8)
    assert not np.array_equal(env.render(), before)


def pickled(env):
    return pickle.loads(pickle.dumps(env))


def rest_of(env):
    """All that an episode shows from here on, asking at every step."""
    shown = []
    choices = itertools.cycle([len(env.unwrapped.choices) - 1, 2])
    done = False
    while not done:
        seen, reward, done, _, _ = env.step(next(choices))
        shown.append((reward, {name: value.tolist() for name, value in seen.items()}))
    return shown


@pytest.mark.parametrize("clone", [copy.deepcopy, pickled])
def test_a_copy_goes_on_as_its_original_does(clone):
    overrides = {"hours": 3, "user.utility.preferred_c": {"uniform": [16, 24]}}
    env = gymnasium.make("eesim/Scenario-v0", scenario=PLAIN, queries=MENU, overrides=overrides)
    unused = clone(env)
    assert unused.reset(seed=5)[1] == env.reset(seed=5)[1]
    just_reset = clone(env)
    assert rest_of(just_reset) == rest_of(unused) == rest_of(env)
    finished = clone(env)
    assert finished.unwrapped.run.books.steps == env.unwrapped.run.books.steps
    assert finished.reset()[1] == env.reset()[1]
    assert rest_of(finished) == rest_of(env)


@pytest.mark.parametrize("clone", [copy.deepcopy, pickled])
def test_a_copy_in_mid_episode_gets_the_answers_that_were_on_their_way(clone):
    env = Env(PLAIN, MENU, overrides={"hours": 6, "user.delay.minutes": 150})
    env.reset(seed=1)
    for choice in (11, 3, 11):
        seen = env.step(choice)[0]
    assert seen["open"].sum() == 2
    branch = clone(env)
    clone(env).step(9)  # a copy's choices leave the original alone
    assert rest_of(branch) == rest_of(env)


def test_a_run_that_does_not_repeat_itself_is_not_copied():
    class Unseeded(eesim.Utility):
        def __call__(self, states):
            return np.random.default_rng().random()

    env = Env(PLAIN, {}, overrides={"user.utility": Unseeded})
    env.step(0)
    with pytest.raises(eesim.PluginError, match="went differently"):
        copy.deepcopy(env)


@pytest.mark.parametrize("clone", [copy.deepcopy, pickled])
def test_a_copy_has_its_own_makers_as_they_stood(clone):
    class Wandering:
        shift_k = 0

        def __call__(self, view):
            self.shift_k += 1
            return shifted("difference", indoor_c=(self.shift_k, 0))(view)

    env = plain({"lambda": lambda view: None, "wandering": Wandering()}, overrides={"hours": 2})
    assert rest_of(clone(env)) == rest_of(env)


def test_a_pickle_needs_none_of_its_scenario_and_plugin_files(write):
    class Dear(eesim.Cost):
        def __call__(self, query, past):
            return 7.0

    code = (EXAMPLES.parent / "guides/worlds.md").read_text().split("```")[1].removeprefix("python")
    plugin = write("lamp.py", code)
    scenario = write("s.toml", 'plugins=["lamp.py"]\nhours=3\nworld="lamp"\nuser.utility="reader"')
    menu = {"brighter?": shifted("difference", brightness=(1, 0))}
    stored = pickle.dumps(Env(scenario, menu, overrides={"user.cost": Dear}))
    plugin.unlink()
    scenario.unlink()
    env = pickle.loads(stored)
    env.reset()
    assert [env.step(choice)[1] for choice in (2, 1, 1)] == pytest.approx([-7, -0.01, 0.09])


def bounds(env, name):
    space = env.observation_space[name]
    return list(zip(space.low.tolist(), space.high.tolist(), strict=True))


def test_bounds_are_the_real_ones_or_infinite():
    env = Env(PLAIN, MENU)
    anything = (-np.inf, np.inf)
    assert bounds(env, "state") == [(0, 12), (0, 24), (1, 366), (0, 6), (-100, 100), anything]
    assert bounds(env, "steps_left") == [(0, 12)]
    assert bounds(env, "person") == [(0, 1)] * 3
    assert bounds(env, "answers") == [anything, (0, 2)]
    assert bounds(env, "costs") == [(0, np.inf)] * 2


def test_a_bound_that_follows_a_drawn_option_is_not_claimed():
    def first_feature(limit):
        generator = {"count": 5, "features": 1, "limit": limit}
        env = Env("kg-demo", overrides={"world.generator": generator, "replications": 1})
        assert all(env.reset(seed=seed)[0] in env.observation_space for seed in range(5))
        return bounds(env, "state")[-1]

    assert first_feature(2) == (-2, 2)
    assert first_feature({"uniform": [1, 9]}) == (-np.inf, np.inf)


def test_a_world_that_breaks_its_own_bounds_is_stopped():
    class Rising(eesim.World):
        def describe(self, timing):
            return eesim.WorldInfo(timing, (eesim.Feature("level", low=0, high=1),), ("wait",))

        def setup(self, context):
            self.level = 0.0

        def state(self):
            return eesim.States(level=self.level)

        def act(self, action):
            self.level += 1

        def settle(self, step, utility):
            return eesim.Outcome(0.0, 0.0)

    class Indifferent(eesim.Utility):
        def __call__(self, states):
            return 0.0

    env = Env({"hours": 5, "world": Rising, "user": {"utility": Indifferent}}, {})
    env.step(0)
    with pytest.raises(eesim.PluginError, match="'state' has 2, beyond the bounds of 0 to 1"):
        env.step(0)


def test_the_learner_sees_the_tariff_and_what_each_action_would_do():
    peak = {"hours": [2, 4], "per_kwh": 0.5}
    tariff = {"kind": "time_of_use", "per_kwh": 0.1, "periods": [peak]}
    env = plain({}, overrides={"world.price": tariff, "world.planning.horizon_h": 3})
    env.step(0)
    seen, *_ = env.step(0)
    assert seen["price_per_kwh"].tolist() == [0.5]
    assert seen["price_ahead_per_kwh"].tolist() == [0.5, 0.1, 0.1]
    assert seen["outdoor_ahead_c"] == pytest.approx([6] * 3)  # the centre of the lowest bucket
    after, *_ = env.step(3)
    assert after["state"][-1] == pytest.approx(seen["indoor_after_c"][3])
    assert after["spent"] == pytest.approx([seen["action_costs"][3]])
    assert after["spent"] > 0


def test_a_price_is_not_observed_before_it_is_published(write):
    def spike_seen(known_ahead_h):
        times = [f"2018-03-05 {hour:02}:00" for hour in range(24)]
        rows = [f"{time},{9 if hour == 6 else 0.1}\n" for hour, time in enumerate(times)]
        path = write("prices.csv", "time,price_per_kwh\n" + "".join(rows))
        price = {"kind": "file", "path": str(path), "known_ahead_h": known_ahead_h}
        env = plain({}, overrides={"world.price": price})
        steps = [env.step(0)[0] for _ in range(6)]
        return [max(*seen["price_per_kwh"], *seen["price_ahead_per_kwh"]) > 1 for seen in steps]

    assert spike_seen(0) == [False] * 5 + [True]
    assert spike_seen(2) == [False] * 3 + [True] * 3


def test_the_learner_sees_what_is_left_of_its_budget():
    env = plain(agent="omni", overrides={"agents.omni.query_budget.queries_per_run": 3})
    assert env.step(11)[0]["allowance"].tolist() == [2]
