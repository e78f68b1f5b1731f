"""People who vote as real ones do, and the beliefs that learn them."""

import copy
import pickle

import numpy as np
import pytest
from scipy.stats import norm

import eesim
from eesim_plugins.house.people.pmv import Pmv
from eesim_plugins.house.people.voters import Band
from samples import set_up, study

FITTED = "household-fitted"
AT_HOME = {"world.schedule": False, "user.override": False, "hours": 48}
COOLER, SAME, WARMER = range(3)
RNG = np.random.default_rng(0)


def state(indoor_c, time_h=0.0, outdoor_c=20.0):
    features = {"time_h": float(time_h), "hour": 12.0, "day": 1, "weekday": 0}
    return eesim.States(features, outdoor_c=outdoor_c, indoor_c=indoor_c)


def vote_on(indoor_c):
    return eesim.Query("vote", state(np.array([indoor_c + 2, indoor_c - 2])), [1, -1])


def votes_of(person, indoor_c, times_h):
    memory, rng = eesim.Memory(("indoor_c",)), np.random.default_rng(1)
    query = vote_on(indoor_c)
    return np.array([person.own_category(query, memory.recall(state(0), t), rng) for t in times_h])


def agent(name="recommended", **overrides):
    scenario = eesim.read_scenario(FITTED, agents=[name], overrides=AT_HOME | overrides)
    return scenario.new_agent(name)


def hear(learner, indoor_c, vote, time_h):
    learner.observe(eesim.Observation(round(time_h), time_h, state(indoor_c, time_h)))
    learner.tell(learner.put(learner.view.about("vote", learner.view.state)), vote)


def chances(learner, indoor_c, time_h):
    learner.observe(eesim.Observation(round(time_h), time_h, state(indoor_c, time_h)))
    return learner.view.answer_chances(vote_on(indoor_c), RNG)


def learned(learner):
    return {name.removeprefix("comfort."): value for *_, name, value in learner.metrics}


def meet(learner, neutral_c, band_k, noise_k, count, from_h=0):
    rng = np.random.default_rng(2)
    for day in range(count):
        indoor_c = rng.uniform(neutral_c - band_k - 2, neutral_c + band_k + 2)
        felt = rng.normal(indoor_c - neutral_c, noise_k)
        vote = COOLER if felt > band_k / 2 else WARMER if felt < -band_k / 2 else SAME
        hear(learner, indoor_c, vote, from_h + 6.0 * day)


def test_discomfort_is_its_price_at_the_edge_and_follows_the_chance_of_wanting_a_change():
    person = Band(preferred_c=24, band_k=8, noise_k=3, discomfort_per_h=2)
    indoor_c = np.array([20, 28, 24, 33])
    wanting = norm.sf(28, indoor_c, 3) + norm.cdf(20, indoor_c, 3)
    assert person(state(indoor_c)) == pytest.approx(-2 * wanting / wanting[0])


def test_the_loss_keeps_growing_where_nobody_can_live():
    person = Band(preferred_c=24, band_k=2, noise_k=1, discomfort_per_h=2)
    assert np.diff(person(state(np.array([5.0, 15, 16])))) == pytest.approx([10, 0], abs=1e-6)
    assert np.diff(person(state(np.array([34.0, 35, 38])))) == pytest.approx([0, -3], abs=1e-6)


def test_an_agent_keeps_an_occupied_house_livable_when_heat_is_dear():
    live = eesim.open_agent(FITTED, "recommended")
    now = {"indoor_c": 14.0, "outdoor_c": -12.0, "home": True, "awake": True}
    live.observe(time="2027-01-04T18:00-06:00", **now)
    assert live.act().heat_to_c >= 15


def test_the_neutral_follows_the_weather_only_within_its_limits():
    person = Band(preferred_c=24, bias=0.3, usual_outdoor_c=15, adapts_within_c=(5, 25))
    tried_c = np.arange(15, 35, 0.1)
    best_c = [tried_c[person(state(tried_c, outdoor_c=c)).argmax()] for c in (-20, 15, 20, 40)]
    assert best_c == pytest.approx([21, 24, 25.5, 27])


def test_votes_have_the_probits_shares_whatever_the_mood():
    person = set_up(Band(preferred_c=24, band_k=6, noise_k=3, mood_share=0.6, mood_h=1))
    votes = votes_of(person, 26.0, np.arange(4000) * 5.0)
    assert np.mean(votes == COOLER) == pytest.approx(norm.sf(1 / 3), abs=0.025)
    assert np.mean(votes == WARMER) == pytest.approx(norm.cdf(-5 / 3), abs=0.012)


def test_a_mood_makes_close_votes_alike():
    person = set_up(Band(preferred_c=24, band_k=1e-6, mood_share=0.6, mood_h=4))
    votes = votes_of(person, 24.0, np.arange(6000) * 2.0)
    alike = 0.5 + np.exp(-2 / 4) * np.arcsin(0.6) / np.pi  # Sheppard's formula, if it has lasted
    assert np.mean(votes[1:] == votes[:-1]) == pytest.approx(alike, abs=0.025)


def test_every_agent_meets_the_same_moods_whenever_it_asks():
    people = [set_up(Band(band_k=1e-6, mood_share=0.999)) for _ in range(2)]
    often = votes_of(people[0], 24.0, range(600))
    seldom = votes_of(people[1], 24.0, range(0, 600, 10))
    assert np.mean(often[::10] == seldom) > 0.95


def test_a_late_vote_is_about_the_moment_at_which_it_is_cast():
    person = {"kind": "band", "preferred_c": 30, "band_k": 10, "noise_k": 0.01}
    overrides = AT_HOME | {
        "user.utility": person,
        "user.response.careless_chance": 0,
        "user.delay": {"kind": "fixed", "minutes": 600},
        "world.indoor_c": 10,
        "agents.burst.policy.limit": 1,
        "agents.burst.controller": {"kind": "thermostat", "heat_c": 28, "cool_c": 29},
        "agents.burst.belief.population.ranges.preferred_c": [10, 40],
        "replications": 1,
    }
    results = study(["burst"], overrides, FITTED)
    query, then = results.queries().iloc[0], results.steps().iloc[10]
    assert (query.asked_h, query.answered_h, query.reply) == (0, 10, "the same")
    assert (query.a_indoor_c + query.b_indoor_c) / 2 == pytest.approx(then.indoor_c)
    assert query.wording == "Would you like it warmer, cooler or the same?"
    neutral_c = results.metrics().query("name == 'comfort.preferred_c'").value.item()
    assert neutral_c > 25  # a "the same" at 10 C would have pulled it below the prior's mean


def test_they_cannot_be_asked_about_another_state_or_for_a_number():
    run = eesim.start(FITTED, "no_questions", overrides=AT_HOME)
    now = run.view.state
    elsewhere = run.view.about("vote", now.replace(indoor_c=30.0))
    assert run.allows(run.view.about("vote", now))
    assert not run.allows(elsewhere)
    with pytest.raises(ValueError, match="only be about the present"):
        run.ask(elsewhere)
    with pytest.raises(ValueError, match="allows only: vote"):
        run.ask(eesim.Query.value(now))


@pytest.mark.parametrize(
    ("name", "overrides", "cause"),
    [
        ("gp_evoi", {}, "allows only: vote"),
        ("comparisons", {}, "allows only: vote"),
        ("votes", {"agents.votes.policy.shifts": [0, 2]}, "only about the present"),
        ("votes", {"agents.votes.belief.slope_per_k": 2}, "no effect on people with a band"),
        ("votes", {"prior.ranges.humidity_pct": [30, 60], "user.utility": "bell"}, "learns only"),
        ("votes", {"prior.ranges.band_k": {"normal": [8, 4]}}, "band_k is too wide"),
    ],
)
def test_an_agent_that_does_not_suit_them_is_refused_before_any_run(name, overrides, cause):
    with pytest.raises(eesim.InputError, match=cause):
        eesim.read_scenario(FITTED, agents=[name], overrides=overrides)


def test_an_agent_is_told_nothing_of_the_person():
    def seen(**person):
        overrides = AT_HOME | {f"user.utility.{key}": value for key, value in person.items()}
        view = eesim.start(FITTED, "recommended", overrides=overrides).view
        vote = view.about("vote", view.state)
        return view.cuts("vote"), view.noise_sd(vote), view.rewards.tolist()

    assert seen(preferred_c=18, band_k=2, noise_k=1) == seen(preferred_c=28, band_k=20, noise_k=9)


def test_a_burst_asks_at_every_chance_and_then_never_again():
    run = eesim.start(FITTED, "burst", overrides={"hours": 200, "agents.burst.policy.limit": 12})
    books = run.play()
    chances = [step.step for step in books.steps if step.columns["home"] and step.columns["awake"]]
    assert [query.step for query in books.queries if query.requested] == chances[:12]


def test_the_posterior_equals_brute_force_on_a_grid():
    doubts = dict.fromkeys(("stranger", "daily", "drifting", "noisier"), 0)
    ranges = {"preferred_c": [18, 30], "band_k": [2, 12], "noise_k": [1, 4]}
    prior = {"prior.ranges": ranges, "prior.utility.mood_share": 0}
    learner = agent(**prior, **{"agents.recommended.belief.doubts": doubts})
    middles = (np.arange(40) + 0.5) / 40
    neutral_c, band_k, noise_k = np.meshgrid(*(a + (b - a) * middles for a, b in ranges.values()))

    def shares(indoor_c):
        cooler = norm.sf(band_k / 2, indoor_c - neutral_c, noise_k)
        warmer = norm.cdf(-band_k / 2, indoor_c - neutral_c, noise_k)
        return np.array([cooler, 1 - cooler - warmer, warmer])

    weights = 1
    for hour, (indoor_c, vote) in enumerate([(27.0, COOLER), (24.0, SAME), (19.0, WARMER)]):
        hear(learner, indoor_c, vote, hour)
        weights = weights * ((1 - 0.0126) * shares(indoor_c)[vote] + 0.0126 / 3)
    weights /= weights.sum()
    predicted = (1 - 0.0126) * (shares(25.0) * weights).sum(axis=(1, 2, 3)) + 0.0126 / 3
    assert chances(learner, 25.0, 3) == pytest.approx(predicted, abs=0.005)
    loss = 0.5 * (1 - shares(25.1)[SAME]) / (0.5 + norm.cdf(-band_k / noise_k))
    assert learner.view.expected(state(25.1)) == pytest.approx(-(loss * weights).sum(), abs=0.005)


@pytest.mark.parametrize(("neutral_c", "band_k", "noise_k"), [(26, 4, 1), (24, 16, 6)])
def test_it_learns_the_neutral_band_and_noise(neutral_c, band_k, noise_k):
    learner = agent()
    meet(learner, neutral_c, band_k, noise_k, 250)
    found = learned(learner)
    assert found["preferred_c"] == pytest.approx(neutral_c, abs=0.4 * noise_k + 0.3)
    assert found["band_k"] == pytest.approx(band_k, rel=0.3)
    assert found["noise_k"] == pytest.approx(noise_k, rel=0.4)


def test_far_from_its_prior_it_finds_the_neutral_and_roughly_the_band():
    learner = agent()
    meet(learner, 17, 3, 1.2, 250)
    assert learned(learner)["preferred_c"] == pytest.approx(17, abs=0.5)
    assert 3 / 2 < learned(learner)["band_k"] < 3 * 2


def test_it_follows_a_person_who_changes_and_does_not_grow():
    learner = agent()
    meet(learner, 27, 4, 1, 100)
    size = len(pickle.dumps(learner.belief._posterior))
    meet(learner, 20, 4, 1, 40, from_h=600)
    assert learned(learner)["preferred_c"] == pytest.approx(20, abs=1)
    assert len(pickle.dumps(learner.belief._posterior)) == size


def test_a_vote_says_more_about_the_next_hour_than_about_the_next_week():
    learner = agent()
    before = chances(learner, 26.0, 0)[COOLER]
    hear(learner, 26.0, COOLER, 0)
    assert before < chances(copy.deepcopy(learner), 26.0, 168)[COOLER] - 0.1
    assert chances(learner, 26.0, 1)[COOLER] > chances(learner, 26.0, 168)[COOLER] + 0.1


def test_an_override_moves_the_belief_towards_the_setting():
    learner = agent()
    chances(learner, 24.0, 0)
    override = eesim.Query.comparison(state(29.0), state(24.0))
    learner.learn(eesim.Answer(override, 1.0, cuts=(0.0,), requested=False))
    assert 27 < learned(learner)["preferred_c"] < 31


@pytest.mark.parametrize("kind", ["vote", "difference", "comparison"])
def test_a_preview_is_what_the_answer_would_bring(kind):
    learner = agent(**{"user.allowed_queries": False, "user.response.noise_sd": 0.1})
    hear(learner, 29.0, COOLER, 0)
    view, tried = learner.view, state(np.array([20.0, 25.0, 30.0]))
    query = eesim.Query(kind, vote_on(27.0).states, [1, -1])
    preview = view.preview(query, tried, 21, RNG)
    tables = preview.rewards @ preview.blend
    assert tables[:, 0] == pytest.approx(view.expected(tried), abs=0.01)
    for column, value in enumerate(preview.answers, 1):
        if preview.probabilities[column - 1] > 1e-6:
            after = view.supposing(query, value, 0.1).expected(tried)
            assert tables[:, column] == pytest.approx(after)


def test_no_questions_predicts_as_the_population_votes():
    fixed = {"prior.ranges": {"band_k": [6, 6], "noise_k": [2, 2]}}
    found = chances(agent("no_questions", **fixed), 28.0, 0)
    careful = norm.sf(3, 28 - 25.34, np.hypot(2, 2.25))
    assert found[COOLER] == pytest.approx((1 - 0.0126) * careful + 0.0126 / 3, abs=0.01)


def test_pmv_wants_a_change_as_often_as_iso_7730_has_people_dissatisfied():
    """Its Table D.1 has these for 0.5 clo, 1.2 met, 0.1 m/s and 60%: PMV -0.75 and 0.77, PPD 17."""
    person = Pmv(clo=0.5, met=1.2, humidity_pct=60, discomfort_per_h=1)
    indoor_c = np.array([22.0, 27.0])
    assert person.probit(state(indoor_c))[0] == pytest.approx([-0.75, 0.77], abs=0.02)
    assert person(state(indoor_c)) == pytest.approx([-0.17 / 0.5] * 2, abs=0.015)


def test_the_pmv_agent_takes_the_scenarios_humidity_or_a_measured_one():
    dry, humid = (agent("pmv", **{"user.utility.humidity_pct": each}) for each in (20, 90))
    assert chances(dry, 29.0, 0)[COOLER] < chances(humid, 29.0, 0)[COOLER] - 0.1
    measured = dry.view.about("vote", eesim.States(dict(state(29.0).items()), humidity_pct=90.0))
    assert dry.view.answer_chances(measured, RNG) == pytest.approx(chances(humid, 29.0, 0))


def test_without_its_extra_pmv_says_what_to_install(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(eesim.InputError, match="in the extra `comfort`"):
        Pmv().check(None)
