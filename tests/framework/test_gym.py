import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import eesim
from eesim.gym import Env, shifted
from samples import PLAIN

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


@pytest.mark.parametrize("world", WORLDS)
def test_gymnasium_accepts_it(world):
    env = env_of(world).unwrapped
    check_env(env)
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
