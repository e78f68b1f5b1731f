"""An agent's model of a building with a hidden mass: tracked, learned, and planned with."""

import pickle

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.optimize import linprog

import eesim
from samples import start

AIR, MASS, BETWEEN, AIR_OUT, MASS_OUT = 0.6, 9.0, 1.2, 0.07, 0.1
CAPACITY_KW, COP, OUTDOOR_C, IDEAL_C, SLOPE = 6.0, 2.0, 0.0, 21.0, 0.3
HOURS = 96
HEAVY = {
    "kind": "rc",
    "air_kwh_per_k": AIR,
    "air_to_outdoors_kw_per_k": AIR_OUT,
    "air_changes_per_h": 0,
    "gains_kw": 0,
    "windows_m2": dict.fromkeys(("north", "east", "south", "west"), 0),
    "masses": [{"c_kwh_per_k": MASS, "to_air_kw_per_k": BETWEEN, "to_outdoors_kw_per_k": MASS_OUT}],
}


class Evenings(eesim.Schedule):
    def __call__(self, times):
        return eesim.States(home=1.0 * (eesim.calendar(times)["hour"] >= 18), awake=1.0)

    def foreseen(self, now, times):
        return self(times)


WINTER = {
    "hours": HOURS,
    "world.building": HEAVY,
    "world.start": "2018-01-01T00:00",
    "world.weather": {"kind": "constant", "outdoor_c": OUTDOOR_C},
    "world.indoor_c": 18,
    "world.capacity_kw": CAPACITY_KW,
    "world.cop": COP,
    "world.discount_per_h": 1,
    "world.planning": {"horizon_h": 48, "low_c": -5, "indoor": {"low_c": 5, "bucket_k": 0.5}},
    "world.price.per_kwh": 0.2,
    "world.schedule": Evenings,
    "user.utility": {
        "kind": "hyperbola",
        "preferred_c": IDEAL_C,
        "bias": 0,
        "height": 0,
        "rounding_k": 0,
        "slope_per_k": SLOPE,
    },
}


def best_possible(nodes_c, hours):
    """By a linear programme over each hour's heat and each evening hour's distance from ideal."""
    flows = np.array([[-BETWEEN - AIR_OUT, BETWEEN, 1], [BETWEEN, -BETWEEN - MASS_OUT, 0], [0] * 3])
    step = expm(flows / [[AIR], [MASS], [1]])
    free = [np.linalg.matrix_power(step[:2, :2], t)[0] @ nodes_c for t in range(hours)]
    pulse = [np.linalg.matrix_power(step[:2, :2], t)[0] @ step[:2, 2] for t in range(hours)]
    by_heat = np.array([[pulse[t - s - 1] * (s < t) for s in range(hours)] for t in range(hours)])
    home = np.arange(hours) % 24 >= 18
    short_k = IDEAL_C - np.array(free)
    found = linprog(
        np.append(np.full(hours, 0.2 / COP), SLOPE * home),
        np.block([[by_heat, -np.eye(hours)], [-by_heat, -np.eye(hours)]]),
        np.append(short_k, -short_k),
        bounds=[(0, CAPACITY_KW)] * hours + [(0, None)] * hours,
    )
    return -found.fun, np.array(free) + by_heat @ found.x[:hours]


@pytest.mark.parametrize(("control", "within"), [("rates", 0.06), ("setpoints", 0.02)])
def test_it_preheats_a_heavy_house_nearly_as_well_as_a_linear_programme(control, within):
    run = start("omni", WINTER | {"world.control": control, "hours": HOURS + 48})
    best, best_c = best_possible(run.parts[0].world.building.nodes_c - OUTDOOR_C, HOURS + 48)
    books = run.play()
    indoor_c = np.array([step.columns["indoor_c"] for step in books.steps])
    assert books.total_reward == pytest.approx(best, rel=within)
    assert indoor_c[66] == pytest.approx(best_c[66], abs=0.5)
    assert indoor_c[48:60].min() < IDEAL_C - 4


def test_it_keeps_a_heavy_house_warm_though_that_pays_only_beyond_its_horizon():
    # A degree costs 0.016 an hour to keep, but heat takes 60 hours to leave the house.
    mild = WINTER["user.utility"] | {"slope_per_k": 0.028}
    planning = WINTER["world.planning"] | {"horizon_h": 24}
    always = {"world.schedule": False, "user.utility": mild, "world.planning": planning}
    settings = {key: value for key, value in (WINTER | always).items() if value is not False}
    assert start("omni", settings).play().steps[-1].columns["indoor_c"] > IDEAL_C - 1


@pytest.mark.parametrize("capacity_kw", [10, 60])
def test_by_setpoints_it_never_overshoots_to_suit_a_later_rate(capacity_kw):
    house = {"world.building": "rc", "world.capacity_kw": capacity_kw, "world.as_installed": False}
    january = {"hours": 48, "world.start": "2018-01-16T00:00"}
    steps = eesim.start("household-fitted", "omni", overrides=house | january).play().steps
    assert max(step.columns["indoor_c"] - step.columns["ideal_c"] for step in steps) < 2


def test_a_preview_of_no_change_has_the_values_of_the_present_belief():
    view = start("omni", WINTER).view
    tables = np.stack([view.rewards, view.rewards], axis=-1)
    blended = view.lookahead.blended_values(tables, np.array([[1.0, 0.25], [0.0, 0.75]]))
    assert blended == pytest.approx(np.tile(view.action_values, (2, 1)).T)
    plan = view.lookahead.best_plan(view.rewards)
    assert view.lookahead.value_of(plan, view.rewards) == pytest.approx(blended.max(), rel=0.02)


def test_the_walls_of_a_sampled_next_state_move_with_its_air():
    view = start("omni", WINTER).view
    later = view.lookahead.sample_next(0, np.random.default_rng(0))
    offsets_k = [each["radiant_c"] - each["indoor_c"] for each in (later, view.state)]
    assert offsets_k[0] == pytest.approx(offsets_k[1])


def excited(dynamics, hours, **overrides):
    """A run under rates that change at random."""
    settings = WINTER | {"hours": hours + 1, "agents.omni.dynamics": dynamics} | overrides
    run = start("omni", settings)
    rng = np.random.default_rng(0)
    for action in rng.choice(["off", "heat_40", "heat_100"], hours // 4).repeat(4):
        run.act(str(action))
    return run


def test_known_dynamics_that_are_first_consulted_late_have_missed_nothing():
    contexts = [{"start": {"months": [month]}, "hours": 6} for month in (1, 7)]
    overrides = {"world.building": "rc", "world.start": "random", "world.contexts": contexts}
    late, watched = (start("idle", overrides) for _ in range(2))
    held = late.view.dynamics
    for action in ["heat_40", eesim.Setpoints(22, 23), "off"] * 3:
        watched.view.dynamics.estimate()
        watched.act(action)
        late.act(action)
        copied = pickle.loads(pickle.dumps(late.agent))
    expected = watched.view.dynamics.indoor_after(20.0, 5.0, 1.0, 1.0)
    assert copied.view.dynamics.indoor_after(20.0, 5.0, 1.0, 1.0) == expected
    assert held.indoor_after(20.0, 5.0, 1.0, 1.0) == expected


def test_known_dynamics_find_the_hidden_mass():
    run = excited("known", 24)
    true_c = run.parts[0].world.building.nodes_c
    assert run.view.dynamics.estimate().nodes_c == pytest.approx(true_c, abs=0.05)


@pytest.mark.parametrize("step_minutes", [15, 60])
def test_it_learns_the_house_and_logs_errors_that_fall(step_minutes):
    run = excited("learned", 400, step_minutes=step_minutes)
    network = run.view.dynamics.estimate().network
    assert network.c_kwh_per_k == pytest.approx([AIR, MASS], rel=0.2)
    assert network.to_air_kw_per_k[1] == pytest.approx(BETWEEN, rel=0.1)
    errors_k = [each.value for each in run.books.metrics if each.name == "dynamics.error_k"]
    assert len(errors_k) == 400
    assert np.std(errors_k[-100:]) < np.std(errors_k[:10]) / 4


def test_its_prior_is_sized_by_the_largest_machine():
    sizes = [{"world.capacity_kw": 12}, {"world.capacity_kw": 0.5, "world.backup_kw": 12}]
    one, other = (excited("learned", 0, **each).view.dynamics.estimate().network for each in sizes)
    assert one.c_kwh_per_k == pytest.approx(other.c_kwh_per_k)


def test_it_can_keep_its_prior():
    kept = {"kind": "learned", "learns": False}
    before, after = (excited(kept, hours).view.dynamics.estimate().network for hours in (0, 40))
    assert after.c_kwh_per_k == pytest.approx(before.c_kwh_per_k)


def test_it_corrects_a_wrong_nameplate_from_the_meters():
    run = excited("learned", 200, **{"world.model_error": {"capacity": 0.5, "cop": -0.3}})
    full = run.view.dynamics.power(1.0, OUTDOOR_C)
    assert full == pytest.approx((CAPACITY_KW, CAPACITY_KW / COP), rel=0.03)


def test_it_learns_a_house_of_one_mass_too():
    house = {"world.building": "one_mass", "world.ua_kw_per_k": 0.2, "world.c_kwh_per_k": 4}
    run = excited("learned", 400, **house)
    indoor_c = run.view.state.number("indoor_c")
    expected_c = 30 + (indoor_c - 30) * np.exp(-0.2 / 4)
    assert run.view.dynamics.indoor_after(indoor_c, 0.0, 6.0, 1.0) == pytest.approx(
        expected_c, abs=0.1
    )


def test_a_learner_that_is_pickled_carries_on_the_same():
    agent = excited("learned", 12).agent
    assert pickle.loads(pickle.dumps(agent)).act() == agent.act()


class Sealed(eesim.Building):
    """It takes only setpoints, and meets them at once."""

    takes_rates = False
    can_be_known = False

    def start(self, site):
        self.indoor_c = site.indoor_c

    def hold(self, setpoints, outdoor_c, hours):
        before_c = self.indoor_c
        self.indoor_c = min(max(before_c, setpoints.heat_to_c), setpoints.cool_to_c)
        return self.indoor_c, (self.indoor_c - before_c) / hours, 0.0


def test_a_named_action_reaches_a_building_without_rates_as_the_temperature_it_should_bring():
    run = start("idle", {"world.building": Sealed, "world.capacity_kw": 10})
    indoor_c, outdoor_c = run.view.state.row(("indoor_c", "outdoor_c"))
    expected_c = run.view.dynamics.indoor_after(indoor_c, outdoor_c, 6.0, 1.0)
    steps = [run.act(action) for action in ("heat_60", "off")]
    assert [step.action for step in steps] == ["heat_60", "off"]
    assert [step.columns["heat_to_c"] for step in steps] == pytest.approx([expected_c, 5])
    assert [step.columns["cool_to_c"] for step in steps] == [40, 40]


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ({"agents.omni.dynamics": "known"}, "learned"),
        ({"world.control": "rates"}, "only setpoints"),
    ],
)
def test_what_such_a_building_cannot_do_is_refused(overrides, words):
    with pytest.raises(eesim.InputError, match=words):
        start("omni", {"world.building": Sealed} | overrides)


@pytest.mark.parametrize("building", ["one_mass", "rc"])
def test_setpoints_are_held_and_cost_what_the_house_loses(building):
    run = start("idle", WINTER | {"world.building": HEAVY if building == "rc" else building})
    for _ in range(HOURS):
        step = run.act(eesim.Setpoints(20, 24))
    in_series = 1 / (1 / BETWEEN + 1 / MASS_OUT)
    ua_kw_per_k = AIR_OUT + in_series if building == "rc" else run.parts[0].world.ua_kw_per_k
    assert step.action == "setpoints"
    assert step.columns["indoor_c"] == pytest.approx(20)
    assert step.columns["heat_kw"] == pytest.approx(20 * ua_kw_per_k, rel=1e-3)


@pytest.mark.parametrize("pair", [(24, 20), (68, 75), (float("nan"), 20), ("20", 24)])
def test_impossible_setpoints_are_refused(pair):
    with pytest.raises(ValueError, match="must be"):
        eesim.Setpoints(*pair)


def test_only_the_house_takes_setpoints():
    with pytest.raises(ValueError, match="no action"):
        eesim.start("kg-demo", "kg").act(eesim.Setpoints(20, 24))


def test_it_can_start_from_a_fitted_building_and_mend_it():
    fitted = {"kind": "learned", "from_building": True}
    wrong = {"world.model_error": {"ua": 0.4}}
    true = excited("known", 0).view.dynamics.estimate().network.ua_kw_per_k
    first, last = (excited(fitted, hours, **wrong).view.dynamics for hours in (0, 150))
    assert first.estimate().network.ua_kw_per_k == pytest.approx(1.4 * true, rel=0.05)
    assert last.estimate().network.ua_kw_per_k == pytest.approx(true, rel=0.1)
