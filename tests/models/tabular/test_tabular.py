"""The tabular world, its belief, and Perrault and Boutilier's three observations."""

import itertools

import numpy as np
import pytest
from scipy import stats

import eesim
from instances import begin, best_values, random_dynamics, scenario

TWO = {
    "steps": 4,
    "world": {
        "kind": "tabular",
        "states": ["normal", "b"],
        "actions": ["stay", "go"],
        "start": "normal",
        "transitions": {"stay": {"normal": {"normal": 1}, "b": "b"}, "go": {"*": "b"}},
        "action_costs": {"go": {"normal": 0.25}},
        "prior": {"rewards": {"only": {"b": 1}}},
        "queries": {"gap": {"weights": [-1, 1], "answer": "difference", "only_in": ["b"]}},
    },
}


def test_a_step_earns_its_state_and_pays_for_its_action():
    results = eesim.run(TWO, agents=["no_questions"], jobs=1, progress=False)
    steps = results.steps()
    run = results.runs.iloc[0]
    assert steps.state.tolist() == ["normal", "b", "b", "b"]
    assert steps.reward.tolist() == [-0.25, 1, 1, 1]
    assert run.discounted_reward == pytest.approx(-0.25 + 0.95 + 0.95**2 + 0.95**3)
    assert run.discounted_action_cost == 0.25
    assert steps.policy_value[0] == pytest.approx(-0.25 + 0.95 / 0.05)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("transitions.stay.b", {"b": 0.9}, r"transitions.stay.b: The chances sum to 0.9,"),
        ("transitions.stay.b", {"b": 1.5, "normal": -0.5}, "'normal' has a chance below 0"),
        ("transitions.go.b", "norml", "transitions.go.b: There is no state 'norml'.*'normal'"),
        ("transitions.go.c", "b", "transitions.go: There is no state 'c'"),
        ("transitions.og.b", "b", "no action 'og'"),
        ("actions", ["stay", "go", "jump"], "where 'jump' leads from 'normal'"),
        ("states", ["normal", "b", "b"], "'b' is listed twice"),
        ("transition_array", [[[1.0]]], "not both"),
        ("action_costs.go", "5", "'5' is not a finite number"),
        ("prior.sd", 1, "either rewards"),
        ("prior.chances", {"only": 0.5}, "prior.chances: The chances sum to 0.5"),
        ("prior.rewards.only", [1], "a number for each state: 2, not 1"),
        ("queries.gap.only_in", ["c"], "only_in: There is no state 'c'"),
        ("queries.gap.answer", "diference", "unknown kind 'diference'"),
        ("queries.gap.answer", "approval", "The query 'gap' is no 'approval'"),
        ("prior.rewards.b", 1, "names a kind of person"),
        ("start", 1, "must be a name"),
    ],
)
def test_a_fault_in_the_tables_is_named(key, value, message):
    with pytest.raises(eesim.InputError, match=message):
        begin(TWO, "omni", **{f"world.{key}": value})


def test_a_fault_in_an_array_or_in_the_users_tables_is_named():
    with pytest.raises(eesim.InputError, match="for 'a0' from 's1': The chances sum to 2"):
        begin(scenario(np.array([[[1.0, 0], [1, 1]]]), [[0, 1]]), "omni")
    with pytest.raises(eesim.InputError, match=r"user.cost: by_state: There is no state 'c'"):
        eesim.run(TWO, agents=["omni"], overrides={"user.cost.by_state.c": 1})
    with pytest.raises(eesim.InputError, match="positive semidefinite"):
        begin(scenario([np.eye(2)], {"covariance": [[1, 2], [2, 1]]}), "omni")


def test_an_override_of_one_entry_leaves_the_others():
    world = scenario([np.eye(3)], {"mean": {"s0": 5, "*": 1}, "sd": 2})
    changes = {"world.prior.mean.s1": 7, "world.prior.mean.s2": 8}
    assert begin(world, "no_questions", **changes).view.rewards.tolist() == [5, 7, 8]
    assert begin(world, "no_questions", **{"world.prior.mean": 3}).view.rewards.tolist() == [3] * 3
    with pytest.raises(eesim.InputError, match="no entries to change"):
        begin(world, "no_questions", **{"world.prior.sd.s1": 3})


def test_a_sum_that_is_on_a_cut_but_for_rounding_does_not_rule_out_the_person():
    queries = {"q": {"weights": [1, 1, -1], "answer": "comparison"}}
    world = scenario([np.eye(3)], [[0.1, 0.2, 0.3], [1, 1, 0]], queries=queries)
    run = begin(world, "no_questions", **{"user.utility.rewards": [0.1, 0.2, 0.3]})
    run.ask(run.view.lookahead.menu_items()[0])
    assert run.view.rewards.tolist() == [0.1, 0.2, 0.3]


def test_a_vague_prior_goes_on_learning_and_a_known_sum_holds_no_surprise():
    queries = {"q": {"weights": [1, 0]}, "r": {"weights": [0, 1], "answer": "comparison"}}
    world = scenario([np.eye(2)], {"mean": 1, "sd": [1e6, 0]}, queries=queries)
    run = begin(world, "no_questions", **{"user.response.fixed_sd": 0.1})
    vague, known = run.view.lookahead.menu_items()
    said = [run.ask(vague).answer for _ in range(20)]
    assert run.view.rewards[0] == pytest.approx(np.mean(said), abs=0.002)
    view = begin(world, "no_questions").view
    assert view.preview(known, known.states, 1, None).probabilities.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [("user.cost", "experiential", "has a scale"), ("agents.myopic.policy", "always", "it lists")],
)
def test_the_houses_parts_are_refused_before_any_run(key, value, message):
    with pytest.raises(eesim.InputError, match=message):
        begin(TWO, "myopic", **{key: value})


def test_an_exact_comparison_is_not_asked_twice():
    gaussian = {"world.prior": {"rewards": False, "sd": 1}, "world.start": "b"}
    world = scenario(np.eye(2)[:, None].repeat(2, axis=1), {"sd": 1})
    queries = {"world.queries.q": {"weights": [1, -1], "answer": "comparison"}}
    assert begin(world, "myopic", **queries).play().n_queries == 1
    assert begin(TWO, "myopic", **gaussian).view.belief.spread(eesim.States(state=0)) == 1


def test_a_query_is_impossible_outside_its_states():
    run = begin(TWO, "no_questions")
    assert run.view.lookahead.menu_items() == []
    run.act("go")
    (query,) = run.view.lookahead.menu_items()
    record = run.ask(query)
    assert record.wording == "How much better is 'b' than 'normal', in money per step?"
    assert record.answer == 1
    with pytest.raises(ValueError, match=r"impossible.*'normal'"):
        begin(TWO, "no_questions").ask(query)


def test_states_follow_the_chances_and_people_the_prior():
    chain = scenario([[[0.7, 0.3], [0.6, 0.4]]], [[0, 1]]) | {"steps": 1500}
    visited = [step.columns["state_index"] for step in begin(chain, "idle").play().steps]
    after = [b for a, b in itertools.pairwise(visited) if a == 0]
    assert stats.binomtest(sum(after), len(after), 0.3).pvalue > 0.001
    prior = {"rewards": {"x": 1, "y": 0}, "chances": {"x": 0.9, "y": 0.1}}
    people = scenario([[[1.0]]], prior) | {"steps": 1, "replications": 40}
    rewards = eesim.run(people, agents=["idle"], jobs=1, progress=False).runs.total_reward
    assert stats.binomtest(int(rewards.sum()), 40, 0.9).pvalue > 0.001


def test_cost_and_noise_follow_the_state_and_the_time_since():
    user = {
        "cost": {"fixed": 0.1, "per_step_since": 1, "by_state": {"b": 10}, "forgotten_after": 2},
        "response": {"fixed_sd": 0.5, "sd_per_step_since": 0.25},
    }
    run = begin(TWO, "no_questions", user=user)
    found = []
    for _ in range(3):
        run.act("go")
        record = run.ask(run.view.lookahead.menu_items()[0])
        found.append((record.cost, record.noise_sd))
    assert found == [(11.1, 0.75), (12.1, 1), (12.1, 1.25)]


@pytest.mark.parametrize("answer", ["value", "comparison"])
def test_the_finite_belief_is_bayes_rule(answer):
    rng = np.random.default_rng(0)
    people = rng.normal(size=(4, 3))
    weights = np.array([2, 0, -1])
    queries = {"q": {"weights": weights, "answer": answer}}
    user = {"response": {"fixed_sd": 2.0, "careless_chance": 0.2}}
    run = begin(scenario([np.eye(3)], people, queries=queries), "no_questions", user=user)
    (query,) = run.view.lookahead.menu_items()
    states = run.view.lookahead.states
    chances = 1.0
    for _ in range(5):
        said = run.ask(query).answer
        yes = 0.1 + 0.8 * stats.norm.cdf(people @ weights / 2)
        fit = (
            stats.norm.pdf(said, people @ weights, 2) if answer == "value" else abs(1 - said - yes)
        )
        chances = chances * fit / np.sum(chances * fit)
    assert run.view.expected(states) == pytest.approx(chances @ people)
    preview = run.view.preview(query, states, 20, rng)
    after = preview.rewards @ preview.blend
    assert after[:, 0] == pytest.approx(chances @ people, abs=1e-4)
    imagined = run.view.supposing(query, preview.answers[1], 2.0)
    assert after[:, 2] == pytest.approx(imagined.expected(states))


def test_the_gaussian_belief_is_the_conditional_normal():
    covariance = np.array([[1, 0.5], [0.5, 2]])
    weights = np.array([1, -3])
    prior = {"mean": [1, 0], "covariance": covariance}
    queries = {"q": {"weights": weights}}
    world = scenario([np.eye(2)], prior, queries=queries)
    run = begin(world, "no_questions", user={"response": {"fixed_sd": 2.0}})
    said = [run.ask(run.view.lookahead.menu_items()[0]).answer for _ in range(4)]
    precision = np.linalg.inv(covariance) + np.outer(weights, weights)
    mean = np.linalg.solve(precision, np.linalg.solve(covariance, [1, 0]) + weights * np.mean(said))
    assert run.view.rewards == pytest.approx(mean)
    spread = run.view.belief.spread(run.view.lookahead.states)
    assert spread**2 == pytest.approx(np.linalg.inv(precision).diagonal())


def test_observation_1_free_queries_about_the_last_action_are_reinforcement_learning():
    transitions, costs = random_dynamics(np.random.default_rng(0))
    world = scenario(transitions, {"sd": 1e4}, costs, fold_actions=True, value_queries="present")
    rewards = np.random.default_rng(1).normal(size=(3, 2))
    user = {"utility": {"rewards": rewards.ravel()}, "response": {"fixed_sd": 0.5}}
    books = begin(world, "myopic", user=user, **{"agents.myopic.policy": "cheapest"}).play()

    # A learner that is handed each noisy reward, and plans on the averages, does just the same.
    sums = np.zeros((3, 2))
    counts = np.zeros((3, 2))
    assert [query.step for query in books.queries] == list(range(1, 30))
    for step, query in zip(books.steps, books.queries, strict=False):
        state = step.columns["state_index"]
        action = int(step.action[1])
        values = best_values(transitions, 0.8 * sums / counts.clip(1) - costs, 0.8)
        assert action == values[state].argmax()
        assert (query.truth, query.cost) == (rewards[state, action], 0)
        sums[state, action] += query.answer
        counts[state, action] += 1
    assert counts.any(axis=0).all()


@pytest.mark.parametrize("seed", range(3))
def test_observation_2_without_queries_the_best_policy_is_the_one_for_the_mean(seed):
    rng = np.random.default_rng(seed)
    transitions, costs = random_dynamics(rng, 4, 3)
    people = rng.normal(size=(5, 4))

    def worth(policy):
        flow = np.eye(4) - 0.8 * transitions[policy, range(4)]
        return np.mean([np.linalg.solve(flow, r - costs[range(4), policy]) for r in people], axis=0)

    best = max(itertools.product(range(3), repeat=4), key=lambda policy: worth(policy).sum())
    for agent in ("no_questions", "optimal"):
        steps = begin(scenario(transitions, people, costs), agent).play().steps
        assert all(step.action == f"a{best[step.columns['state_index']]}" for step in steps)


@pytest.mark.parametrize("seed", range(3))
def test_observation_3_exact_differences_over_a_tree_give_omnis_policy(seed):
    rng = np.random.default_rng(seed)
    transitions, costs = random_dynamics(rng, 6, 3)
    rewards = rng.normal(size=6)
    tree = {f"q{s}": {"weights": {f"s{s}": 1, f"s{rng.integers(s)}": -1}} for s in range(1, 6)}
    world = scenario(transitions, {"mean": rng.normal(50, 20, 6), "sd": 1}, costs, queries=tree)
    run = begin(world, "no_questions", user={"utility": {"rewards": rewards}})
    best = best_values(transitions, rewards[:, None] - costs, 0.8).argmax(axis=1).tolist()
    assert run.view.lookahead.best_plan(run.view.rewards).later.tolist() != best
    for query in run.view.lookahead.menu_items() * 2:
        run.ask(query)
    assert run.view.lookahead.best_plan(run.view.rewards).later.tolist() == best
    assert abs(run.view.rewards - rewards).min() > 10
    omni = begin(world, "omni", user={"utility": {"rewards": rewards}}).play()
    assert [step.action for step in run.play().steps] == [step.action for step in omni.steps]


@pytest.mark.parametrize(("name", "agent"), [("detour", "optimal"), ("assistant", "myopic")])
def test_the_bundled_scenarios_report_and_replay(name, agent):
    overrides = {"replications": 2, "steps": 12, "sweep": {"world.action_costs.to_ask": [3.0]}}
    if name == "assistant":
        del overrides["sweep"]
    results = eesim.run(name, agents=[agent, "no_questions"], overrides=overrides, jobs=1)
    question = results.queries(status="answered").iloc[0]
    replay = results.replay(question.run_id)
    assert replay.matches
    assert question.wording in replay.story()
    assert "belief" in replay.figures()
    assert "first questions" in results.report().read_text("utf-8")
