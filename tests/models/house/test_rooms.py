"""Several people in one room: who they are, what is best for them, and whom to ask."""

import itertools
import pickle

import numpy as np
import pytest

import eesim
from eesim_plugins.general.objectives import Fair
from eesim_plugins.house.beliefs.pooling import pooled_priors
from eesim_plugins.house.people.office_hours import OfficeHours
from samples import set_up

MONDAY = {"world.start": "2018-03-12T00:00"}
ALWAYS_IN = {"world.schedule": False, "user.override": False}
AT_ONCE = {"user.delay": {"kind": "fixed", "minutes": 0}}
EASY_HOUSE = {
    "world.weather": {"kind": "constant", "outdoor_c": 20},
    "world.price": {"kind": "flat", "per_kwh": 0},
    "world.capacity_kw": 50,
    "world.model_error": {"ua": 0, "c": 0, "gains": 0},
    "world.start": "2018-03-12T00:00",
}


class Quadratic(eesim.Utility):
    best_c: float
    steepness: float = 1.0

    def __call__(self, states):
        return -self.steepness * (states["indoor_c"] - self.best_c) ** 2


def office(agent="recommended", overrides=None, **options):
    return eesim.start("office", agent, overrides={"hours": 100} | (overrides or {}), **options)


def pair(agent="omni", more=None):
    people = {
        "user.count": False,
        "occupants.ann.utility": Quadratic(best_c=20),
        "occupants.bob.utility": Quadratic(best_c=24, steepness=3),
        "world.control": "setpoints",
        "world.c_kwh_per_k": 0.01,  # so that each hour's best is found by itself
        "world.planning.indoor": {"low_c": 18, "high_c": 26, "bucket_k": 0.05},
    }
    return office(agent, ALWAYS_IN | EASY_HOUSE | people | (more or {}))


def asked(books):
    return [query for query in books.queries if query.requested and query.status != "declined"]


@pytest.mark.parametrize(
    ("objective", "best_c", "worth"),
    [
        ("sum", (20 + 3 * 24) / 4, lambda a, b: a + b),
        ({"kind": "sum", "weights": {"ann": 3}}, 22, lambda a, b: 3 * a + b),
        # Ann is still the worse off at the best of the weighted sum.
        ({"kind": "fair", "extra_weight": 0.2}, (24 + 72) / 4.2, lambda a, b: 1.2 * a + b),
        # They are equally badly off.
        ("fair", (20 + 24 * 3**0.5) / (1 + 3**0.5), lambda a, b: a + b + 3 * min(a, b)),
    ],
)
def test_the_temperature_held_is_the_best_under_the_objective(objective, best_c, worth):
    step = pair(more={"objective": objective}).play(4).steps[-1]
    held_c = step.columns["indoor_c"]
    assert held_c == pytest.approx(best_c, abs=0.05)
    assert step.columns["ideal_c"] == pytest.approx(best_c, abs=0.1)
    assert step.utility == pytest.approx(worth(-((held_c - 20) ** 2), -3 * (held_c - 24) ** 2))


def test_only_those_who_are_there_count_and_the_plan_foresees_them():
    run = pair(more={"occupants.bob.joins_h": 4, "occupants.ann.leaves_h": 8})
    steps = run.play(10).steps
    held_c = [step.columns["indoor_c"] for step in steps]
    assert held_c[1:] == pytest.approx(3 * [20] + 4 * [23] + 2 * [24], abs=0.05)
    totals = run.occupants()
    assert [totals[name]["hours_present"] for name in ("ann", "bob")] == [8, 6]
    assert totals["ann"]["comfort"] == pytest.approx(-sum((c - 20) ** 2 for c in held_c[:8]))
    assert sum(each["comfort"] for each in totals.values()) == pytest.approx(run.books.utility)
    # Each accepts a loss of 0.5: Ann to 0.71 K from her best, and Bob to 0.41 K from his.
    outside_k = sum(max(abs(c - 24) - (0.5 / 3) ** 0.5, 0) for c in held_c[4:])
    assert totals["bob"]["discomfort_kh"] == pytest.approx(outside_k, abs=0.02)


def test_the_fair_objective_in_a_plan_is_its_mean_over_who_may_come():
    rng = np.random.default_rng(0)
    utilities, chances = rng.normal(size=4), rng.random(4)
    expected = 0.0
    for there in map(np.array, itertools.product([False, True], repeat=4)):
        worth = utilities[there].sum() + 3 * min(utilities[there], default=0)
        expected += np.where(there, chances, 1 - chances).prod() * worth
    fair = Fair()
    fair.setup(eesim.Context(rng, print, office(overrides={"user.count": 4}).info))
    assert fair(utilities, chances) == pytest.approx(expected)


@pytest.mark.parametrize("prices", [(0.05, 0.05, 0.05), (30, 0.05, 0.05), (0.05, 0.05, 30)])
def test_it_asks_first_whoever_brute_force_finds_is_worth_most(prices):
    names = "user", "user_2", "user_3"
    costs = {f"occupants.{n}.cost.per_query": p for n, p in zip(names, prices, strict=True)}
    plain = {"agents.recommended.policy": {"may_wait": False, "optimism": 1}, "user.count": 3}
    run = office(overrides=ALWAYS_IN | EASY_HOUSE | AT_ONCE | costs | plain | {"hours": 1000})
    for name, count in zip(names, (1, 4, 0), strict=True):
        for _ in range(count):
            run.ask(run.view.about("vote", run.view.state), name)
    run.act("heat_20")
    views = run.view.occupants
    grid = run.view.state.replace(indoor_c=run.view.lookahead.states["indoor_c"].ravel())
    now = {name: view.expected(grid) for name, view in views.items()}
    gains = {}
    for name, view in views.items():
        vote = view.about("vote", view.state)
        others = sum(now.values()) - now[name]
        after = np.array([view.supposing(vote, reply, 0).expected(grid) for reply in range(3)])
        odds = view.answer_chances(vote, None)
        gains[name] = 999 * (odds @ (others + after).max(axis=1) - (others + odds @ after).max())
    proposals = [run.agent.propose() for _ in names]
    assert {p.occupant: p.evoi for p in proposals} == pytest.approx(gains)
    net = {name: gains[name] - price for name, price in zip(names, prices, strict=True)}
    assert proposals[0].occupant == max(net, key=net.get)
    assert {p.occupant for p in proposals if p.declined} == {n for n in names if net[n] < 0}


@pytest.mark.parametrize("scenario", ["household", "household-fitted"])
def test_a_room_of_one_is_the_lone_person(scenario):
    alone, room = (
        eesim.start(scenario, "recommended", overrides=more).play(60)
        for more in ({}, {"user.count": 1})
    )
    assert alone.n_queries > 3
    assert [q.answer for q in asked(room)] == pytest.approx([q.answer for q in asked(alone)])
    assert room.total_reward == pytest.approx(alone.total_reward)


def test_adding_a_person_changes_no_other_persons_draws():
    def lives(overrides):
        rules = {"agents.poll.controller": "idle", "user.override": False}
        run = office("poll", MONDAY | rules | overrides)
        queries = asked(run.play())
        return {
            name: (
                person.utility.preferred_c,
                run.occupants()[name]["hours_present"],
                [(q.asked_h, q.answered_h, q.answer) for q in queries if q.occupant == name],
            )
            for name, person in run.parts[0].occupants.items()
        }

    two = lives({"user.count": 2})
    four = lives({"user.count": 3, "occupants.ann.joins_h": 30})
    assert list(four) == ["user", "user_2", "user_3", "ann"]
    assert {name: four[name] for name in two} == two
    assert len({person[0] for person in four.values()}) == 4
    assert min(asked_h for asked_h, *_ in four["ann"][2]) >= 30


@pytest.mark.parametrize("known", [True, False])
def test_an_override_holds_for_all_and_teaches_only_if_it_is_known_whose_it_was(known):
    touchy = {"kind": "uncomfortable", "patience_h": 0, "setpoint_sd_k": 0, "hold_h": 3}
    more = {"user.override": touchy, "user.known_when_overriding": known, "world.indoor_c": 20}
    run = pair("recommended", more | {"agents.recommended.policy": "never"})
    books = run.play(8)
    assert [(q.asked_h, q.occupant) for q in books.queries] == [(0, "bob"), (3, "ann"), (6, "bob")]
    held_c = [step.columns["indoor_c"] for step in books.steps[1:]]
    assert held_c == pytest.approx(3 * [24] + 3 * [20] + [24], abs=0.05)
    assert [view.updates for view in run.view.occupants.values()] == [known, 2 * known]


@pytest.mark.parametrize(("per_person", "counts"), [(False, [2, 1, 1]), (True, [4, 4, 4])])
def test_a_budget_is_for_the_room_or_for_each_person(per_person, counts):
    budget = {"agents.poll.query_budget": {"queries_per_run": 4, "per_person": per_person}}
    run = office("poll", ALWAYS_IN | budget | {"user.count": 3})
    run.play(30)
    assert [each["n_queries"] for each in run.occupants().values()] == counts


@pytest.mark.parametrize("agent", ["gp_evoi", "gp_always", "comparisons"])
def test_parts_that_were_written_for_one_person_serve_several(agent):
    overrides = {"user.count": 2, "hours": 3, "world.schedule": False, "world.indoor_c": 16}
    books = eesim.start("household", agent, overrides=overrides).play()
    assert {query.occupant for query in books.queries} == {"user", "user_2"}


def test_an_answer_is_worth_as_much_to_someone_who_leaves_as_in_a_run_that_ends():
    def claim(ending):
        run = office(overrides=ALWAYS_IN | EASY_HOUSE | {"user.count": 1} | ending)
        return run.agent.propose().evoi

    assert claim({"occupants.user.leaves_h": 24}) == pytest.approx(claim({"hours": 24}), rel=0.05)


def test_comfort_is_the_peoples_own_under_any_objective():
    run = pair(more={"objective": "fair"})
    held_c = np.array([step.columns["indoor_c"] for step in run.play(3).steps])
    own = -((held_c - 20) ** 2) - 3 * (held_c - 24) ** 2
    assert run.parts[0].world.totals()["comfort"] == pytest.approx(own.sum())


def test_a_live_agent_asks_nobody_who_has_gone_since_it_weighed_them():
    agent = eesim.open_agent("office", "poll")
    for minute, inside in (("00", ["user", "user_2", "user_3"]), ("30", ["user"])):
        time = f"2027-01-04T10:{minute}-06:00"
        agent.observe(time=time, indoor_c=22.0, outdoor_c=3.0, home=inside, awake=inside)
        question = agent.ask()
    assert question is None


def test_majority_moves_a_step_with_each_round_of_votes():
    cold = {"kind": "band", "preferred_c": 40, "band_k": 1, "noise_k": 0.01}
    people = {
        "user.count": 3,
        "user.utility": cold,
        "occupants.user_3.utility.preferred_c": 10,
        "user.response.careless_chance": 0,
        "agents.majority.policy": {"every_h": 2, "limit": 3},
        "agents.majority.controller": {"start_c": 20, "gap_k": 2, "step_k": 0.5},
        "world.control": "setpoints",
    }
    steps = office("majority", ALWAYS_IN | AT_ONCE | people).play(8).steps
    assert [step.columns["heat_to_c"] for step in steps] == [19.5, 19.5, 20, 20] + 4 * [20.5]


def test_pooling_is_exact_for_people_who_are_independent_within_a_kind_of_room():
    rng = np.random.default_rng(0)
    kinds, within = rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(4), 3)
    likelihoods = rng.random((3, 4))
    joint = np.einsum("g,ga,gb,gc,b,c->a", kinds, *[within] * 3, *likelihoods[1:])
    prior = kinds @ within
    pooled = pooled_priors(prior, kinds[:, None] * within / prior, likelihoods)
    assert pooled[0] == pytest.approx(joint / joint.sum())


@pytest.mark.parametrize(
    ("scenario", "theirs_c", "usual_c"), [("household-fitted", 17, 25.35), ("household", 26, 20)]
)
def test_a_newcomer_starts_from_their_colleagues(scenario, theirs_c, usual_c):
    def first_guess_c(pools):
        overrides = ALWAYS_IN | {
            "user.count": 4,
            "user.utility.preferred_c": theirs_c,
            "occupants.new.joins_h": 100,
            "agents.recommended.belief.pools": pools,
        }
        run = eesim.start(scenario, "recommended", overrides=overrides)
        run.play(30)
        view = run.view.occupants["new"]
        indoor_c = np.arange(10, 35, 0.25)
        states = view.state.replace(indoor_c=indoor_c, outdoor_c=20.0)
        return indoor_c[view.expected(states).argmax()]

    assert first_guess_c(False) == pytest.approx(usual_c, abs=0.6)
    assert abs(first_guess_c(True) - theirs_c) < 0.6 * abs(usual_c - theirs_c)


def test_an_office_forecast_is_how_often_such_days_go_so():
    schedule = set_up(OfficeHours())
    mondays = np.datetime64("2018-03-12", "ms") + np.arange(0, 7 * 1000, 7).astype("m8[D]")
    hours = np.array([6, 8.5, 9, 12, 16.75, 17.25, 24 + 8.5, 120 + 12])
    times = mondays[:, None] + (hours * 3_600_000).astype("m8[ms]")
    home = schedule(times.ravel())["home"].reshape(times.shape)
    for now, there in ((0, 0), (1, 0), (1, 1), (3, 0), (4, 1)):
        alike = home[home[:, now] == there, now + 1 :]
        seen = eesim.States(home=there, awake=1)
        foreseen = schedule.foreseen_from(seen, times[0, now], times[0, now + 1 :])["home"]
        assert foreseen == pytest.approx(alike.mean(axis=0), abs=3 * 0.5 / len(alike) ** 0.5)


def test_a_live_agent_asks_each_by_name_and_can_be_pickled():
    agent = eesim.open_agent("office", "recommended")
    inside = ["user", "user_4"]
    readings = {"time": "2027-01-04T10:00-06:00", "indoor_c": 22.0, "outdoor_c": 3.0}
    agent.observe(**readings, home=inside, awake=inside)
    questions = list(iter(agent.ask, None))
    assert sorted(question.occupant for question in questions) == inside
    cooler = pickle.loads(pickle.dumps(agent))
    for question in questions:
        agent.tell(question.id, "warmer")
        cooler.tell(question.id, "cooler")
    assert agent.act().heat_to_c > cooler.act().heat_to_c
    with pytest.raises(eesim.InputError, match="home: There is no occupant 'usr'"):
        agent.observe(**readings, home=["usr"], awake=[])
    with pytest.raises(eesim.InputError, match="list of names"):
        agent.observe(**readings, home=True, awake=True)


def test_an_answer_is_worth_no_less_to_a_fair_room_than_to_the_sum():
    def first_claim(objective):
        run = office(overrides=ALWAYS_IN | {"objective": objective, "hours": 1000})
        return run.play(1).queries[0].evoi

    assert first_claim("fair") > first_claim("sum") > 0
