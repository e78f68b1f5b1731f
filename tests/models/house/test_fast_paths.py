"""Each shortcut against the plain form that it stands for. None is an approximation."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

import eesim
from eesim_plugins.alternatives.beliefs.posteriors import Diagonal, RankOne
from eesim_plugins.general.beliefs.forest import Forest
from eesim_plugins.general.beliefs.kernel_sums import KernelCentres
from eesim_plugins.general.beliefs.links import LINKS
from eesim_plugins.general.beliefs.steps import laplace_step, moment_step
from eesim_plugins.house.beliefs.covariances import Covariances
from eesim_plugins.house.buildings.equipment import HEATING
from eesim_plugins.house.people.utilities import Bell, Hyperbola
from eesim_plugins.house.planning.spreading import spread
from eesim_plugins.house.surroundings.clock import Clock
from eesim_plugins.house.weather.forecasts import Climate
from samples import house_states, set_up, start

ROUNDING = {"rtol": 1e-10, "atol": 1e-10}
HOUSES = {
    "the paper's": {},
    "a heat pump on a fine grid": {
        "world.heat_pump": True,
        "world.backup_kw": 10,
        "world.planning.indoor": {"bucket_k": 0.5},
        "world.schedule": "routine",
        "world.price": "peak",
    },
    "paid to use energy": {"world.price.per_kwh": -0.3, "world.start": "2018-07-20"},
    "with no machine": {"world.capacity_kw": 0, "world.price.per_kwh": 0},
    "so light that it leaves the grid": {"world.c_kwh_per_k": 0.1, "world.start": "2018-01-20"},
}


def plain_values(lookahead, rewards):
    """Backward induction over every bucket and every action."""
    model = lookahead._transitions
    weather, prices, hours, discount, outdoor, *now = lookahead._rest(lookahead._one_table(0.0))
    lower, share, energy = (each.reshape(*rewards.shape[1:], -1) for each in model.moves[1:])
    rows, value = np.arange(len(lower))[:, None, None], hours[-1] * rewards[-1]
    for t in reversed(range(len(weather))):
        ahead = discount * weather[t] @ value
        reached = (1 - share) * ahead[rows, lower] + share * ahead[rows, lower + 1]
        value = hours[t] * rewards[t] + (reached - prices[t] * energy).max(axis=-1)
    ahead, (lower, share, cost) = discount * outdoor @ value, now
    return (1 - share) * ahead[lower] + share * ahead[lower + 1] - cost


@pytest.mark.parametrize("house", HOUSES)
def test_leaving_out_moves_and_buckets_changes_no_value(house):
    run = start(overrides={"world.weather": "austin"} | HOUSES[house])
    lookahead = run.view.lookahead.over(50)
    tables = np.random.default_rng(0).normal(size=(*lookahead.states.shape, 3))
    expected = np.transpose([plain_values(lookahead, tables[..., k]) for k in range(3)])
    first = tables[..., 0]
    np.testing.assert_allclose(lookahead.action_values(tables), expected, **ROUNDING)
    np.testing.assert_allclose(lookahead.action_values(first), expected[:, 0], **ROUNDING)
    planned = lookahead.value_of(lookahead.best_plan(first), first)
    np.testing.assert_allclose(planned, expected[:, 0].max(), **ROUNDING)


def test_bucket_chances_equal_splitting_many_draws():
    centres, mean, sd = np.arange(6.0, 30, 2), 17.3, 3.0
    draws = stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000, mean, sd)
    narrow, wide = (
        np.array([np.interp(x, centres, row).mean() for row in np.eye(len(centres))])
        for x in (np.array([mean]), draws)
    )
    least, most = (each @ (centres - mean) ** 2 for each in (narrow, wide))
    expected = narrow + (sd**2 - least) / (most - least) * (wide - narrow)
    assert spread(np.array([mean]), np.array([sd]), centres)[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "shapes",
    [
        [(7, 1, 1), (7, 1, 1), (1, 5, 1), (4,)],
        [(7, 1), (), (7, 1), (7,)],
        [(5, 1), (1, 5, 1), (3,), (1, 1, 3)],
        [(6, 1, 1), (6, 2, 1), (), (3,)],
        [(1, 1), (), (), (1,)],
    ],
    ids=str,
)
def test_sums_on_a_grid_equal_the_kernel_at_every_state(shapes):
    rng, bumps = np.random.default_rng(0), KernelCentres(dict.fromkeys("abcd", 0.7))
    bumps.extend(np.vstack([rng.integers(-1, 2, (300, 4)), rng.normal(size=(40, 4))]))
    extra, weights = rng.normal(size=(2, 4)), rng.normal(size=(2, 342))
    states = eesim.States({k: rng.normal(size=s) for k, s in zip("abcd", shapes, strict=True)})
    rows = states.matrix("abcd").reshape(-1, 4) / 0.7
    expected = weights @ np.exp(-cdist(np.vstack([bumps.points, extra]), rows, "sqeuclidean") / 2)
    found = bumps.sum(states, weights, extra)
    assert found.shape == (2, *states.shape)
    np.testing.assert_allclose(found.reshape(2, -1), expected, **ROUNDING)


def test_covariances_kept_as_sums_equal_those_written_out():
    rng, which = np.random.default_rng(0), np.array([0, 1, 1])
    matrices, drift = np.array([np.eye(5), 2 * np.eye(5)]), np.ones((5, 5))
    kept, whole = Covariances.of(matrices, which, drift), matrices[which]
    for _ in range(80):
        vectors, factors, hours = rng.normal(size=(3, 1, 5)), rng.normal(size=(3, 1)), rng.random()
        kept = kept.widen(hours * which).less(vectors, factors).compact()
        whole = whole + hours * which[:, None, None] * drift
        whole -= factors[..., None] * vectors.transpose(0, 2, 1) * vectors
        np.testing.assert_allclose(kept.times(np.eye(5)[1:]), whole[:, 1:], **ROUNDING)


def test_comfort_on_the_planners_grid_equals_it_state_by_state():
    run = start("overrides_only", {"world.schedule": "routine", "hours": 24})
    for _ in range(2):
        now = run.view.state
        run.ask(eesim.Query.difference(now.replace(indoor_c=25.0), now))
        run.play(9)
        belief, states = run.view.belief, run.view.lookahead.states
        flat = states.take(tuple(np.indices(states.shape).reshape(3, -1)))
        np.testing.assert_allclose(
            belief.expected(states).ravel(), belief.expected(flat), **ROUNDING
        )


def test_the_forests_kept_stages_equal_fresh_predictions():
    rng, forest, run = np.random.default_rng(0), set_up(Forest(trees=3)), start("omni")
    for step in range(4):
        for _ in range(3 * (step % 2 == 0)):
            query = eesim.Query.difference(house_states(rng), house_states(rng))
            forest.update(eesim.Answer(query, rng.normal()), 0.1)
        run.play(1)
        states = run.view.lookahead.states
        flat = states.take(tuple(np.indices(states.shape).reshape(3, -1)))
        assert (forest.expected(states).ravel() == forest.expected(flat)).all()


def widening_step(link, mu, v, y):
    alpha, beta = moment_step(link, mu, v, y)
    return alpha, -beta


@pytest.mark.parametrize("step", [None, laplace_step, widening_step])
@pytest.mark.parametrize("offset", [0, -3, None], ids=["some likely", "all unlikely", "well known"])
def test_the_best_after_each_outcome_equals_updating_and_looking(step, offset):
    rng, link = np.random.default_rng(0), LINKS["probit"]
    rows = np.column_stack([np.ones(800), rng.normal(size=(800, 3))])
    rows[100:200] = rows[:100] * (1 + 1e-8 * rng.normal(size=(100, 4)))  # too near for the screen
    mean = np.array([0, 1, -0.5, 0.0] if offset is None else [offset, 0.2, -0.1, 0.0])
    prior = (
        RankOne(link, mean, np.eye(4) / 3, step) if step else Diagonal(link, mean, np.full(4, 9))
    )
    tried = rng.choice(800, 40)
    expected = [[prior.after(x, y).ranks(rows).max() for x in rows[tried]] for y in (-1, 1)]
    np.testing.assert_allclose(prior.best_after(rows)[:, tried], expected, **ROUNDING)


def test_ideals_worked_out_ahead_equal_a_search_at_each_step():
    person = {"night_k": -3, "drift_k": 2, "drift_period_days": 5}
    contexts = [{"start": "2018-03-10T20:00", "hours": 20.3}, {"start": "2018-08-01", "hours": 50}]
    overrides = {
        "hours": 70,
        "step_minutes": 50,
        "world": {"weather": "austin", "timezone": "America/Chicago", "contexts": contexts},
        "world.start": "random",
        "world.schedule": "routine",
        "user.utility": {"kind": "hyperbola"} | person,
    }
    run, dial_c = start(overrides=overrides), np.arange(100, 300) / 10
    while not run.done:
        comfort = Hyperbola(**person)(run.view.state.replace(indoor_c=dial_c))
        assert run.act("off").columns["ideal_c"] == dial_c[comfort.argmax()]


def test_the_clock_for_one_time_and_for_many_agree_with_zoneinfo():
    clock = Clock(eesim.Zone.named("America/Chicago"), -6.0)
    for day in ("2018-03-11", "2018-11-04"):
        steady = np.datetime64(day, "ms") + np.arange(0, 240, 15) * np.timedelta64(1, "m")
        for ms, local in zip(steady.astype(int).tolist(), clock.local(steady), strict=True):
            utc = datetime.fromtimestamp(ms / 1000 + 6 * 3600, UTC)
            expected = utc.astimezone(ZoneInfo("America/Chicago")).replace(tzinfo=None)
            assert clock.utc(np.array([ms], "datetime64[ms]")) == [utc]
            assert local.item() == expected
            hour = expected.hour + expected.minute / 60
            assert clock.calendar_at(ms) == (hour, int(f"{expected:%j}"), expected.weekday())


def test_a_heat_pumps_curve_equals_interpolation():
    for outdoor_c in [*np.linspace(-50, 30, 41), *HEATING.outdoor_c]:
        expected = [np.interp(outdoor_c, HEATING.outdoor_c, values) for values in HEATING[1:]]
        np.testing.assert_allclose(HEATING.at(outdoor_c), expected, **ROUNDING)


def test_the_forecast_of_pure_waves_is_those_waves():
    def waves(hours):
        year, day = 2 * np.pi * hours / 8765.82, 2 * np.pi * hours / 24
        return 15 + 9 * np.sin(year + 1) + 4 * np.cos(day + 2) * (1 + 0.3 * np.cos(year))

    hours, forecast = np.arange(30_000), Climate()
    times = np.datetime64("2018-01-01", "ms") + hours * np.timedelta64(1, "h")
    forecast.fit(eesim.Series(times, waves(hours)))
    mean, _ = forecast(times[::777], waves(hours[::777]), 5.0)
    assert mean == pytest.approx(waves(hours[::777] + 5), abs=0.01)


def test_a_plan_takes_the_earliest_of_actions_that_only_rounding_sets_apart():
    lookahead = start(
        overrides={"world.weather": "austin", "world.price.per_kwh": 0}
    ).view.lookahead
    assert not lookahead.best_plan(np.full(lookahead.states.shape, 0.3)).later.any()


def test_a_future_that_counts_for_nothing_leaves_the_cost_of_the_action():
    nothing = {"world.discount_per_h": 1e-20, "step_minutes": 1440, "hours": 48}
    lookahead = start(overrides=nothing | {"world.price.per_kwh": -0.1}).view.lookahead.over(72)
    values = lookahead.action_values(np.ones(lookahead.states.shape))
    assert values[-1] == pytest.approx(0.1 * 10 / 3 * 24)


def test_ideals_are_not_sought_in_a_gap_that_follows_a_context():
    class Gappy(eesim.Weather):
        def series(self):
            times = np.datetime64("2018-01-01T00") + np.arange(96)
            return eesim.Series(times, np.where(np.arange(96) // 24 == 1, np.nan, 5.0))

    contexts = [{"start": "2018-01-01T22:00", "hours": 2}, {"start": "2018-01-03", "hours": 2}]
    world = {"weather": Gappy, "start": "random", "contexts": contexts}
    for turn_h in (0.1, 0.2, 0.7, 1.1):
        overrides = {"world": world | {"turn_h": turn_h}, "hours": 4, "step_minutes": 6}
        assert {step.columns["ideal_c"] for step in start(overrides=overrides).play().steps} == {17}


def test_a_price_that_shifts_its_times_in_place_moves_no_clock():
    class Later(eesim.Price):
        def __call__(self, times):
            times += np.timedelta64(6, "h")
            return eesim.calendar(times)["hour"] // 1

    steps = start("omni", {"world.price": Later}).play().steps
    assert [step.columns["price_per_kwh"] for step in steps] == list(range(6, 18))


@pytest.mark.parametrize("stacked", [False, True])
def test_a_query_keeps_its_states_when_their_arrays_change(stacked):
    given = np.array([18.0, 22.0])
    states = eesim.States(indoor_c=given, day=3)
    query = eesim.Query("value", eesim.States.stack([states]) if stacked else states, [1])
    given[:] = 0
    assert query.matrix(("indoor_c", "day")).reshape(2, 2).tolist() == [[18, 3], [22, 3]]
    assert query.states["day"].dtype == int
    assert not query.states["indoor_c"].flags.writeable


@pytest.mark.parametrize("shape", [(), (3, 2), (50, 40)])
def test_one_nan_is_found_in_a_table_of_any_size(shape):
    table = np.zeros(shape)
    table.flat[-1] = np.nan
    with pytest.raises(eesim.PluginError, match="NaN"):
        eesim.checked(Bell(), table.T, shape[::-1], "utilities")
