"""The policy that weighs many candidates, and the sketch that it values them on."""

import numpy as np
import pytest
from scipy import stats

import eesim
from eesim_plugins.general.beliefs.gp import GaussianProcess
from eesim_plugins.general.policies.best_query import BestQuery
from eesim_plugins.general.policies.evoi import Evoi
from eesim_plugins.general.policies.putting_up import putting_up
from samples import set_up, start

PERSON = {"hours": 1000, "user.utility": {"kind": "hyperbola", "preferred_c": 23}}
CLOCKWORK = {"kind": "routine", "weekday": {"spread_h": 0, "out_chance": 1}}


def evois(run, **options):
    policy = set_up(BestQuery(**options))
    return policy.worth(run.view).evois(policy.candidates(run.view, policy.kinds[0]))


def asked(books):
    return [query for query in books.queries if query.requested and query.status != "declined"]


@pytest.mark.parametrize(("capacity_kw", "held_c"), [(10, 30), (2.9, 16)])
def test_the_sketch_holds_the_best_temperature_that_the_house_can(capacity_kw, held_c):
    overrides = {"world.capacity_kw": capacity_kw, "world.weather.outdoor_c": 6}
    sketch = start(overrides=overrides).view.lookahead.sketch(120)
    comfort = np.broadcast_to(-abs(sketch.states["indoor_c"] - 30), sketch.states.shape)
    best = 120 * (held_c - 30 - 0.11 * 0.25 * (held_c - 6) / 3)
    assert sketch.best_values(comfort[..., None]) == pytest.approx([best])


def test_the_sketch_counts_only_the_hours_at_home():
    run = start(overrides={"world.schedule": CLOCKWORK, "world.price.per_kwh": 0})
    sketch = run.view.lookahead.sketch(120)
    assert sorted(sketch.states["hour"].ravel()) == [*range(8), *range(18, 24)]
    assert sketch.best_values(np.ones((*sketch.states.shape, 1))) == pytest.approx([5 * 14])


@pytest.mark.parametrize(
    ("belief", "samples", "within"), [("comfort", 64, 0.02), ("gp", 2000, 0.1)]
)
def test_evoi_is_the_mean_gain_from_really_learning_each_answer(belief, samples, within):
    sure = {"kind": "comfort", "doubts": {"stranger": 0, "daily": 0, "drifting": 0, "noisier": 0}}
    run = start(
        "recommended", PERSON | {"agents.recommended.belief": {"comfort": sure}.get(belief, belief)}
    )
    view = run.view
    options = {"changes": [(3, -1)], "payback_h": 60, "samples": samples, "optimism": 1}
    query = BestQuery(**options).candidates(view, "difference").take(0)
    sketch = view.lookahead.sketch(120)
    noise_sd = float(view.noise_sd(query))
    mean = query.weights @ view.expected(query.states)
    # An answer 1 above its mean moves that mean by the share of its variance that is not noise.
    moved = query.weights @ view.supposing(query, mean + 1, noise_sd).expected(query.states) - mean
    noise = noise_sd**2 + 0.03**2 * (belief == "comfort")
    answers = stats.norm(mean, (noise / (1 - moved)) ** 0.5).ppf((np.arange(200) + 0.5) / 200)
    views = [view, *(view.supposing(query, answer, noise_sd) for answer in answers)]
    now, *after = sketch.best_values(np.stack([v.expected(sketch.states) for v in views], axis=-1))
    assert evois(run, **options) == pytest.approx([(np.mean(after) - now) / 2], rel=within)


def test_it_asks_nothing_when_questions_cost_more_than_they_can_earn():
    dear = {"hours": 48, "replications": 1, "user.cost.fixed": 200}
    books = eesim.start("household", "recommended", overrides=dear).play()
    assert books.n_queries == 0
    assert max(query.evoi for query in books.queries if query.requested) > 0.1


def test_it_may_ask_several_at_once_but_never_of_someone_asleep_or_away():
    several = {"agents.recommended.policy": {"max_per_step": 3, "may_wait": False}}
    run = start("recommended", PERSON | several | {"world.schedule": CLOCKWORK})
    steps = [query.step for query in asked(run.play(24))]
    assert steps[:3] == [7, 7, 7]
    assert set(steps) <= {7, *range(18, 23)}


def test_it_asks_about_last_night_in_the_morning():
    run = start("idle", PERSON | {"world.schedule": CLOCKWORK})
    run.play(19)
    candidates = BestQuery(changes=[(1, -1)]).candidates(run.view, "difference")
    assert candidates.states["hour"][:, 0].tolist() == [19, 1, 7, 18]


def test_an_open_query_makes_its_repeat_worth_less_until_hope_fades():
    run = start("overrides_only", PERSON | {"user.delay.no_answer_chance": 1})
    one = {"changes": [(2, -2)], "ages_h": []}
    run.ask(BestQuery(**one).candidates(run.view, "difference").take(0))
    assert evois(run, **one) < evois(run, **one, allow_for_open=False) / 3
    run.play(60)
    assert evois(run, **one) == evois(run, **one, allow_for_open=False)


@pytest.mark.parametrize(
    ("delay", "share"),
    [
        ({"minutes": 600}, (6 * 40 + 2 * 50) / 8 / 50),
        ({"minutes": 60, "expires_after_minutes": 1}, 2 / 8),
    ],
)
def test_late_and_lost_answers_make_the_next_query_worth_less(delay, share):
    run = start("overrides_only", PERSON | {"user.delay": delay})
    for _ in range(6):
        run.ask(eesim.Query.value(run.view.state))
    run.play(11)
    prompt = evois(run, payback_h=50, allow_for_delay=False)
    assert prompt.max() > 0
    assert evois(run, payback_h=50) == pytest.approx(share * prompt)


def test_forgetting_does_not_pass_for_information():
    run = start("overrides_only", PERSON | {"step_minutes": 100 * 60})
    state = run.view.state
    run.ask(eesim.Query.difference(state.replace(indoor_c=26.0), state))
    run.play(5)
    nothing = eesim.Query.difference(state, state)
    assert set_up(Evoi()).evoi(nothing, run.view) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [("belief", "forest", "can preview"), ("policy.feature", "house", "no feature 'house'")],
)
def test_parts_that_do_not_fit_are_refused(key, value, message):
    with pytest.raises(eesim.InputError, match=message):
        start("recommended", {f"agents.recommended.{key}": value})


def test_asking_pays_within_a_week_for_a_person_unlike_the_prior():
    def week(agent):
        overrides = {"hours": 168, "replications": 1, "user.utility.preferred_c": 25}
        return eesim.start("household", agent, overrides=overrides).play().total_reward

    best, ours, unasked = map(week, ["omni", "recommended", "no_questions"])
    assert best - ours < (best - unasked) / 2


def first_proposal(hour, **policy):
    """Of a vote that is worth 1.5 times its cost then. From 22:00 to 07:00 that is threefold."""
    night = {
        "world.start": f"2018-03-10T{hour:02}:00:00",
        "world.schedule": False,
        "user.cost.night_factor": 3,
        "agents.recommended.policy": policy,
    }

    def proposal(price):
        overrides = night | {"user.cost.per_query": price}
        run = eesim.start("household-fitted", "recommended", overrides=overrides)
        proposal = run.agent.propose()
        return proposal, float(run.view.cost(proposal.query))

    worth, cost = proposal(1)
    return proposal(worth.evoi / cost / 1.5)[0]


def test_it_puts_a_query_off_until_the_night_is_over():
    assert first_proposal(6).declined
    assert not first_proposal(6, may_wait=False).declined
    assert not first_proposal(12).declined


def test_it_spaces_its_votes_while_a_mood_lasts_though_they_cost_the_same():
    def asked_h(**policy):
        overrides = {
            "world.schedule": False,
            "user.delay": {"kind": "fixed", "minutes": 0},
            "user.override": False,
            "user.cost": {"per_query": 0.5},
            "agents.recommended.policy": policy,
        }
        books = eesim.start("household-fitted", "recommended", overrides=overrides).play(36)
        return [query.asked_h for query in asked(books)]

    assert np.median(np.diff(asked_h(may_wait=False))) == 1
    assert np.median(np.diff(asked_h())) > 2


def test_it_waits_for_a_vote_that_is_on_its_way():
    overrides = {
        "world.schedule": False,
        "user.delay": {"kind": "fixed", "minutes": 150},
        "user.override": False,
        "user.cost.per_query": 0.5,
    }
    books = eesim.start("household-fitted", "recommended", overrides=overrides).play(24)
    assert np.diff([query.asked_h for query in asked(books)]).min() > 2.5


@pytest.mark.parametrize("scenario", ["household", "household-fitted"])
def test_overrides_leave_a_query_less_to_earn(scenario):
    def claim(overrides):
        shared = {"world.schedule": False, "world.indoor_c": 22}
        return eesim.start(scenario, "recommended", overrides=shared | overrides).agent.propose()

    never = claim({"user.override": False}).evoi
    touchy, usual, stoical = (claim({"user.override.tolerance": t}).evoi for t in (0, 0.5, 1e4))
    assert touchy < usual < never / 2
    assert stoical == pytest.approx(never, rel=0.03)


def test_putting_up_with_a_temperature_keeps_the_people_who_would():
    view = eesim.start("household-fitted", "recommended").view
    indoor_c = np.arange(15.0, 35.1, 0.5)
    states = view.state.replace(indoor_c=indoor_c)
    people = view.draw_utilities(states, 20_000, np.random.default_rng(0))
    best = view.expected(states).argmax()
    gains = people[:, best + np.array([-12, -4, 4, 12])] - people[:, [best]]
    stays = stats.norm.cdf(0.25, gains, np.hypot(0.1, 0.01)).prod(axis=1)
    supposed = putting_up(view, indoor_c, tolerance=0.5)
    assert supposed.expected(states) == pytest.approx(stays @ people / stays.sum(), abs=0.006)
    assert abs(supposed.expected(states) - view.expected(states)).max() > 0.03


@pytest.mark.parametrize("belief", ["comfort", "gp"])
def test_a_claim_is_divided_by_the_beliefs_optimism(belief):
    run = start("recommended", PERSON | {"agents.recommended.belief": belief})
    factor = {"comfort": 3, "gp": 2}[belief]
    assert evois(run) == pytest.approx(evois(run, optimism=1) / factor)


def test_short_steps_bring_at_most_one_weighing_an_hour_without_news():
    overrides = {"step_minutes": 5, "user.delay.no_answer_chance": 1, "user.override": False}
    books = eesim.start("household-fitted", "recommended", overrides=overrides).play(12 * 24)
    gaps_h = np.diff([query.asked_h for query in books.queries])
    assert len(gaps_h) > 2
    assert gaps_h.min() == pytest.approx(1)


def test_what_it_supposes_is_neither_logged_nor_taken_for_an_override():
    class Counting(GaussianProcess):
        def setup(self, context):
            super().setup(context)
            self._log = context.log

        def update(self, answer, noise_sd):
            assert answer.requested
            self._log("learned", 1)
            super().update(answer, noise_sd)

    overrides = {"agents.recommended.belief": Counting, "world.schedule": False}
    overrides |= {"user.cost.fixed": 1e6, "user.override.tolerance": 100}
    books = eesim.start("household", "recommended", overrides=overrides).play(2)
    assert books.queries
    assert not books.metrics
