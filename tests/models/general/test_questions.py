"""Comparisons, approvals and votes: how people answer them, what they cost, and their words."""

import html
import itertools

import numpy as np
import pytest
from scipy import stats

import eesim
from eesim.concepts.wording import names_from_features
from samples import PLAIN, start, study

# Comfort is 1.5 less 0.5 for each degree from 21 C. The house starts at 20 C.
TENT = {"user.utility": {"kind": "hyperbola", "preferred_c": 21, "bias": 0, "rounding_k": 0}}
NOISY = {"user.response": {"kind": "constant", "noise_sd": 0.8, "careless_chance": 0.3}}


def about(view, kind, indoor_c, other_c=23.0, **changed):
    state = view.state.replace(indoor_c=indoor_c, **changed)
    pair = eesim.States.stack([state, state.replace(indoor_c=other_c)])
    return view.about(kind, state) or eesim.Query(kind, pair, [1, -1])


@pytest.mark.parametrize(
    ("kind", "total", "cuts"),
    [("comparison", 0.5, [0]), ("approval", 1, [1.25]), ("vote", 1, [-0.15, 0.15])],
)
def test_answers_come_as_often_as_the_model_says(kind, total, cuts):
    run = start("idle", TENT | NOISY)
    query = about(run.view, kind, 20.0)
    answers = [int(run.ask(query).answer) for _ in range(600)]
    meant = np.diff(stats.norm.cdf([-np.inf, *cuts, np.inf], total, 0.8))
    expected = 600 * (0.7 * meant + 0.3 / len(meant))
    assert stats.chisquare(np.bincount(answers), expected).pvalue > 0.001


def test_a_number_is_never_careless():
    run = start("idle", TENT | NOISY | {"user.response.noise_sd": 0})
    assert {run.ask(about(run.view, "difference", 20.0)).answer for _ in range(20)} == {0.5}


def test_the_least_sensitive_householder_votes_warmer_when_8_k_too_cold():
    person = {"preferred_c": 21, "bias": 0, "slope_per_k": 0.2, "rounding_k": 2}
    overrides = {
        "replications": 1,
        "world.indoor_c": 13,
        "world.schedule": False,
        "user.utility": person,
        "user.override": False,
        "user.delay": "fixed",
    }
    run = eesim.start("household-binary", "thermostat", overrides=overrides)
    vote = run.ask(run.view.about("vote", run.view.state))
    careless = run.view._response.careless_chance
    meant = stats.norm.sf(run.view.cuts("vote")[1], vote.truth, vote.noise_sd)
    assert vote.truth == pytest.approx(0.2 * (104**0.5 - 40**0.5))
    assert (1 - careless) * meant + careless / 3 > 0.9


def test_a_kind_has_its_factor_on_the_cost_charged_and_expected():
    cost = {"kind": "constant", "per_query": 0.4}
    run = start("idle", {"user.cost": cost, "user.queries.vote.cost_factor": 0.25})
    vote, number = (run.ask(about(run.view, kind, 20.0)) for kind in ("vote", "difference"))
    assert (vote.cost, vote.expected_cost, number.cost) == (0.1, 0.1, 0.4)


def test_the_agent_learns_by_the_carelessness_that_it_assumes():
    def learned(assumed):
        agent = {"belief": "gp", "assumes.response.careless_chance": assumed}
        run = start("idle", TENT | NOISY | {"agents.idle": agent})
        query = about(run.view, "comparison", 20.0)
        run.ask(query)
        return query.weights @ run.view.expected(query.states)

    assert learned(0) != 0
    assert learned(0.5) == pytest.approx(learned(0) / 2)


@pytest.mark.parametrize(
    ("kind", "question", "reply"),
    [
        ("comparison", "Right now, would you prefer 18.2 °C or 23 °C?", "23 °C"),
        ("approval", "Right now, would 18.2 °C be fine?", "no"),
        (
            "vote",
            "Right now, if it were 18.2 °C, would you want it warmer, cooler or the same?",
            "warmer",
        ),
        ("value", "Right now, what is 18.2 °C worth, in money per hour?", None),
    ],
)
def test_each_kind_has_its_words(kind, question, reply):
    run = start("idle", TENT)
    record = run.ask(about(run.view, kind, 18.23))
    assert (record.wording, record.reply) == (question, reply)


def test_words_say_when_and_in_what_weather_unless_it_is_now():
    run = start("idle", TENT)
    view = run.view  # Monday 5 March, at midnight
    now = run.view.state
    then = {"hour": 22.5, "day": 63, "weekday": 6, "outdoor_c": -0.04}
    assert run.ask(about(view, "approval", 19.0, **then)).wording == (
        "At 22:30 yesterday, with 0 °C outdoors, would 19 °C be fine?"
    )
    assert run.ask(eesim.Query.comparison(now, now.replace(day=200, outdoor_c=31))).wording == (
        "Would you prefer 20 °C (right now) or "
        "20 °C (at 00:00 on a Monday, day 200 of the year, with 31 °C outdoors)?"
    )
    bend = eesim.Query("comparison", now.replace(indoor_c=[18, 21]), [2, -1])
    record = run.ask(bend)
    assert record.wording.endswith(
        "is 2 times the worth of 18 °C plus -1 times the worth of 21 °C: 0 or less, or over 0?"
    )
    assert record.reply == "0 or less"


def test_words_tell_apart_states_that_differ_only_in_sleep_or_in_time_lived():
    run = start("idle", TENT | {"world.schedule": "routine"})
    now = run.view.state
    query = eesim.Query.comparison(now.replace(awake=1.0), now.replace(time_h=2000.0))
    assert run.ask(query).wording == (
        "Would you prefer 20 °C (at 00:00 today, with 5 °C outdoors) or "
        "20 °C (at 00:00 today, at hour 2000 of the run while asleep, with 5 °C outdoors)?"
    )


def test_a_trial_names_its_alternative():
    run = eesim.start("kg-demo", "kg", overrides={"replications": 1})
    assert run.ask(run.view.lookahead.menu().take(7)).wording == "Does alternative 7 succeed?"


def test_a_world_with_no_words_of_its_own_names_its_features():
    features = eesim.Feature("lux", unit="lx", label="light"), eesim.Feature("floor")
    world = eesim.WorldInfo(eesim.Timing(1, 1), features, ("off",))
    names = names_from_features(eesim.States(lux=[300, 50.5], floor=[2, 2]), world)
    assert names == eesim.Names(("light 300 lx", "light 50.5 lx"), "with floor 2")


def test_the_words_are_in_the_trace_the_replay_and_the_report():
    agent = {"policy": {"kind": "timed_vote", "quiet_hours": False}}
    results = study(overrides=TENT | {"hours": 3, "agents.idle": agent})
    (query,) = results.queries().itertuples()
    question = "Right now, if it were 20 °C, would you want it warmer, cooler or the same?"
    assert (query.wording, query.reply, query.answer) == (question, "warmer", 2)
    assert (query.a_indoor_c, query.b_indoor_c) == (22, 18)
    story = results.replay("idle-0").story()
    assert f'asks query 0: "{question}"' in story
    assert 'answers query 0: "warmer"' in story
    assert f"{question} <b>warmer</b>" in html.unescape(results.report().read_text("utf-8"))


@pytest.mark.parametrize(
    ("kind", "indoor_c", "weights"),
    [("vote", [23, 17], [1, -1]), ("vote", [18, 22], [1, -1]), ("approval", [22, 18], [1, -1])],
)
def test_a_query_that_its_words_would_belie_is_refused(kind, indoor_c, weights):
    run = start()
    with pytest.raises(ValueError, match=f"no '{kind}'"):
        run.ask(eesim.Query(kind, run.view.state.replace(indoor_c=indoor_c), weights))


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ({"policy.kinds": ["votes"]}, "unknown kind 'votes'.*'vote'"),
        ({"belief": "forest", "policy": "timed_vote"}, "learns only from numbers"),
        ({"belief": "population_mean", "policy": "thompson_pair"}, "needs 'draw_utilities'"),
    ],
)
def test_what_cannot_be_asked_or_learned_is_refused_before_any_run(agent, message):
    with pytest.raises(eesim.InputError, match=message):
        eesim.start(PLAIN, "votes", overrides={"agents.votes": agent})


@pytest.mark.parametrize(
    ("kind", "belief"),
    list(itertools.product(["comparison", "approval", "vote"], ["gp", "comfort"])),
)
def test_evoi_is_exact_over_the_categories(kind, belief):
    agent = {"belief": belief, "policy": {"kinds": [kind], "payback_h": 120, "optimism": 1}}
    if belief == "comfort":
        agent["belief"] = {"kind": "comfort", "doubts.noisier": 0}
    run = start("votes", TENT | NOISY | {"hours": 200, "agents.votes": agent})
    view = run.view
    policy = run.agent.policy
    query = about(view, kind, 22.0, 18.0)
    sketch = view.lookahead.sketch(120)
    cuts = view.cuts(kind)
    rng = np.random.default_rng(0)
    totals = view.draw_utilities(query.states, 20_000, rng) @ query.weights
    below = stats.norm.cdf(np.array([-np.inf, *cuts, np.inf])[:, None], totals, 0.8).mean(axis=1)
    odds = view.preview(query, sketch.states, 1, None).probabilities
    assert odds == pytest.approx(0.7 * np.diff(below) + 0.3 / len(odds), abs=0.01)

    views = [view, *(view.supposing(query, category, 0.8) for category in range(len(odds)))]
    now, *after = sketch.best_values(np.stack([v.expected(sketch.states) for v in views], axis=-1))
    batch = eesim.Query(kind, query.states.take(np.newaxis), query.weights)
    assert odds @ after > now
    assert policy.worth(view).evois(batch) == pytest.approx([odds @ after - now])


def test_a_policy_takes_the_kind_that_is_worth_most_over_its_cost():
    def first(**factors):
        kinds = {f"user.queries.{kind}.cost_factor": factor for kind, factor in factors.items()}
        overrides = kinds | {"hours": 200, "agents.votes.policy.kinds": list(factors)}
        return start("votes", overrides).play(1).queries[0].kind

    assert first(vote=1, difference=1) == "difference"
    assert first(vote=1, difference=1000) == "vote"
    assert first(vote=1000, comparison=1) == "comparison"


def test_an_open_vote_is_allowed_for_and_not_repeated():
    overrides = {"hours": 200, "user.delay.minutes": 600, "agents.votes.policy.max_per_step": 3}
    run = start("votes", overrides | {"user.cost": {"kind": "constant", "per_query": 0}})
    policy = run.agent.policy
    batch = run.agent.policy.candidates(run.view, "vote")
    before = policy.worth(run.view).evois(batch)
    run.ask(batch.take(0))
    assert policy.worth(run.view).evois(batch)[0] < 0.7 * before[0]
    first, *others = (each.query for each in run.play(1).queries)
    assert first not in others


def timed(policy, overrides=None, steps=None, **options):
    agent = {"belief": "comfort", "policy": {"kind": policy} | options}
    run = start("votes", TENT | {"agents.votes": agent} | (overrides or {}))
    return run.play(steps).queries


def test_a_timed_query_waits_for_the_person_and_the_morning_and_is_not_made_up():
    routine = {"kind": "routine", "weekday": {"spread_h": 0, "out_chance": 1}}
    overrides = {"hours": 48, "world.schedule": routine}
    assert [q.asked_h for q in timed("timed_vote", overrides, every_h=4)] == [7, 18, 20, 31, 42, 44]
    assert [q.asked_h for q in timed("timed_vote", {"hours": 60}, limit=2)] == [7, 24 + 7]
    trickle = timed("timed_vote", {"hours": 60}, burst=3, burst_every_h=2)
    assert [q.asked_h for q in trickle] == [7, 8, 10, 24 + 7, 48 + 7]


@pytest.mark.parametrize("policy", ["thompson_pair", "uncertain_pair"])
def test_the_pairs_close_in_on_the_ideal(policy):
    overrides = {"hours": 60, "user.utility.preferred_c": 25, "user.response": "constant"}
    queries = timed(policy, overrides, every_h=1)
    pairs = np.array([each.query.states["indoor_c"] for each in queries])
    assert {each.kind for each in queries} == {"comparison"}
    assert np.ptp(pairs, axis=1).min() > 3 - 1e-9
    assert pairs[-5:].mean() == pytest.approx(25, abs=1)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("def cuts(self): return 1.25", "cuts as a tuple"),
        ("def sum_about(self, states): return states, [1]", "one more axis"),
        ("def sum_about(self, s): return eesim.States.stack([s]), [1, -1]", "a weight for each"),
        ("def put_in_words(self, query, name): return 'Well?'", "Wording with 0 replies"),
    ],
)
def test_a_fault_in_a_kind_of_ones_own_is_laid_at_its_door(write, method, message):
    hook = "@eesim.hookimpl\ndef eesim_query_kinds(): return {'odd': Odd}"
    plugin = write("odd.py", f"import eesim\nclass Odd(eesim.QueryKind):\n {method}\n{hook}")
    overrides = {"plugins": [str(plugin)], "agents.votes.policy.kinds": ["odd"]}
    with pytest.raises((eesim.InputError, eesim.PluginError), match=f"kind 'odd'.*{message}"):
        start("votes", overrides).play(1)


def test_an_imagined_answer_must_be_one_of_the_categories():
    view = start("votes").view
    with pytest.raises(eesim.PluginError, match="answers 0 to 2"):
        view.supposing(view.about("vote", view.state), 0.5, 0.3)
