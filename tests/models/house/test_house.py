from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

import eesim
from samples import epw_text, start, study


def cycling(*actions):
    return {"agents.idle.controller": {"kind": "cycle", "actions": list(actions)}}


@pytest.mark.parametrize("step_minutes", [60, 20, 7, 150])
@pytest.mark.parametrize(("action", "heat_kw"), [("off", 0), ("heat_60", 6), ("cool_20", -2)])
def test_temperature_and_bill_follow_the_closed_form(step_minutes, action, heat_kw):
    results = study(overrides=cycling(action) | {"step_minutes": step_minutes})
    steps, run = results.steps(), results.runs.iloc[0]
    equilibrium = 5 + heat_kw / 0.25
    exact = equilibrium + (20 - equilibrium) * np.exp(-0.25 * steps.time_h / 4)
    np.testing.assert_allclose(steps.indoor_c, exact, rtol=1e-12)
    assert set(steps.heat_kw) == {heat_kw}
    assert run.energy_kwh == pytest.approx(abs(heat_kw) * 12 / 3)
    assert run.action_cost == pytest.approx(abs(heat_kw) * 12 / 3 * 0.11)


def test_weather_and_prices_that_change_within_a_step_are_integrated():
    changing = {"world.weather": "ramp", "world.price": "peak", "step_minutes": 100, "hours": 10}
    steps = study(overrides=cycling("heat_100", "cool_40", "off") | changing).steps()

    def rates(minute):
        heat = [10, -4, 0][minute // 100 % 3]
        outdoor, price = 5 + minute // 30 / 10, 2.0 if minute >= 360 else 0.05
        return lambda t, y: [(0.25 * (outdoor - y[0]) + heat) / 4, abs(heat) / 3 * price]

    path = [[20.0, 0.0]]
    for minute in range(0, 600, 10):
        path.append(solve_ivp(rates(minute), (0, 1 / 6), path[-1], rtol=1e-11, atol=1e-12).y[:, -1])
    indoor, bill = np.array(path)[::10].T
    np.testing.assert_allclose(steps.indoor_c, indoor[:-1], rtol=1e-8)
    np.testing.assert_allclose(steps.action_cost, np.diff(bill), atol=1e-9)


def test_utility_is_eq_8_at_the_steps_start_times_its_length():
    steps = study(overrides={"step_minutes": 45, "hours": 4}).steps()
    ideal = 20 + 0.2 * (5 - 20)
    hours = [0.75] * 5 + [0.25]
    expected = 1.5 * np.exp(-((steps.indoor_c - ideal) ** 2) / 10) * hours
    np.testing.assert_allclose(steps.utility, expected)


def test_the_ideal_stops_following_extreme_weather_when_limited():
    limited = {"world.weather.outdoor_c": -30, "user.utility.adapts_within_c": [10, 33]}
    steps = study(overrides=limited | {"world.indoor_c": 18}).steps()
    assert steps.utility[0] == pytest.approx(1.5)


def test_the_clock_crosses_a_leap_years_end():
    run = start(
        overrides={"world.start": datetime(2020, 12, 31, 23, 30), "world.weather": "austin"}
    )
    before = run.view.state
    record = run.act("off")
    after = run.view.state
    assert [before[name] for name in ("hour", "day", "weekday")] == [23.5, 366, 3]
    assert [after[name] for name in ("hour", "day", "weekday")] == [0.5, 1, 4]
    assert record.columns["time_utc"] == datetime(2021, 1, 1, 5, 30, tzinfo=UTC)


def test_the_lookaheads_clock_is_the_one_that_follows():
    run = start(overrides={"world.start": datetime(2018, 12, 31, 20), "step_minutes": 90})
    foreseen = run.view.lookahead.states
    for stage in range(6):
        run.act("off")
        for name in ("time_h", "hour", "day", "weekday"):
            assert foreseen[name][stage, 0, 0] == run.view.state[name]


def test_contexts_jump_in_the_calendar_and_carry_the_indoor_temperature():
    contexts = [
        {"start": {"months": [12, 1, 2]}, "hours": 5},
        {"start": {"months": [7]}, "hours": 5},
        {"start": {"same_as": 0}, "hours": 5},
    ]
    overrides = {"world.contexts": contexts, "world.start": "random", "world.weather": "austin"}
    for _, steps in (
        study(overrides=overrides | {"hours": 15, "replications": 3}).steps().groupby("run_id")
    ):
        assert list(steps.context) == [0] * 5 + [1] * 5 + [2] * 5
        assert steps.time.iloc[0].month in (12, 1, 2)
        assert steps.time.iloc[5].month == 7
        assert list(steps.outdoor_c[10:]) == list(steps.outdoor_c[:5])
        drift = (steps.outdoor_c - steps.indoor_c) * (1 - np.exp(-0.25 / 4))
        np.testing.assert_allclose(np.diff(steps.indoor_c), drift[:-1])


def test_contexts_in_turns_are_the_same_hours_in_another_order():
    contexts = [{"start": "2018-01-10", "hours": 5}, {"start": "2018-07-10", "hours": 7}]
    world = {"weather": "austin", "start": "random", "contexts": contexts}
    whole, turns = (
        study(overrides={"world": world | more}).steps() for more in ({}, {"turn_h": 2})
    )
    assert list(turns.context) == [0, 0, 1, 1, 0, 0, 1, 1, 0, 1, 1, 1]
    lived = ["time", "outdoor_c"]
    assert turns.sort_values("time", ignore_index=True)[lived].equals(whole[lived])


def test_the_ideal_is_eq_8s_or_null_where_there_is_none():
    steps = study(overrides={"world.weather": "austin"}).steps()
    assert list(steps.ideal_c) == pytest.approx(list(20 + 0.2 * (steps.outdoor_c - 20)), abs=0.051)
    for utility in ({"height": 0}, {"preferred_c": 70}):
        assert study(overrides={"user.utility": utility}).steps().ideal_c.isna().all()


def test_the_planner_does_not_foresee_a_change_of_context():
    contexts = [{"start": "2018-01-10", "hours": 2}, {"start": "2018-07-10", "hours": 10}]
    run = start(overrides={"world.contexts": contexts, "world.start": "random"})
    assert set(run.view.lookahead.states["day"].ravel()) == {10, 11}
    run.play(2)
    assert set(run.view.lookahead.states["day"].ravel()) == {191, 192}


def test_later_weather_changes_nothing_earlier():
    def traces(jump_after_h):
        weather = {"kind": "ramp", "jump_after_h": jump_after_h}
        overrides = {"world.weather": weather, "world.climate": "austin", "hours": 30}
        results = study(["omni", "gp_evoi"], overrides | {"policy_value_every_steps": 1})
        return results.steps(), results.queries()

    (steps, queries), (changed_steps, changed_queries) = traces(1000), traces(20)
    pd.testing.assert_frame_equal(
        *(s[s.time_h <= 20] for s in (steps, changed_steps)), check_exact=True
    )
    early = (q[q.asked_h <= 20] for q in (queries, changed_queries))
    pd.testing.assert_frame_equal(*early, check_exact=True)
    assert not steps.reward.equals(changed_steps.reward)


def test_a_perfect_forecast_does_see_later_weather_and_is_marked():
    def results(jump_after_h):
        weather = {"kind": "ramp", "jump_after_h": jump_after_h}
        return study(["omni"], {"world.weather": weather, "world.forecast": "perfect"})

    assert results(1000).steps().policy_value[0] != results(5).steps().policy_value[0]
    marked = study(["gp_evoi"], {"world.forecast": "perfect", "hours": 1}).runs.privileged
    assert list(marked) == [True]
    assert list(study(["gp_evoi", "omni"], {"hours": 1}).runs.privileged) == [False, True]


def test_hours_beyond_a_fixed_grid_are_counted():
    assert study(overrides={"world.weather.outdoor_c": 4}).runs.hours_off_grid[0] == 12
    assert study(overrides={"world.weather.outdoor_c": 6}).runs.hours_off_grid[0] == 0


def test_the_default_grid_covers_a_cold_climate(write):
    scenario = write(
        "cold.toml", "hours = 48\nworld.weather = {kind='constant', outdoor_c=-25}\n[agents.omni]"
    )
    centres = eesim.start(scenario, "omni").view.lookahead.states["outdoor_c"].ravel()
    assert (centres[0], centres[-1]) == (-24, 44)
    assert study(["omni"], scenario=scenario).runs.hours_off_grid[0] == 0


def test_the_planner_preheats_only_for_a_tariff_that_it_can_foresee():
    def before_the_peak(published):
        price = {"kind": "peak", "published": published}
        return study(["omni"], {"world.price": price}).steps().indoor_c[6]

    assert before_the_peak(True) > before_the_peak(False) + 1


@pytest.mark.parametrize("weather", ["constant", "austin"])
def test_a_price_change_is_billed_from_its_minute_all_through_a_long_run(weather):
    overrides = {"world.price": {"kind": "peak", "from_h": 6.25}, "world.weather": weather}
    run = study(overrides=overrides | cycling("heat_60") | {"hours": 24 * 65, "step_minutes": 420})
    assert run.runs.action_cost[0] == pytest.approx(65 * 2 * (6.25 * 0.05 + 17.75 * 2))


def test_by_default_the_forecast_learns_nothing_from_the_simulated_window(write):
    def first_day(late_c):
        temperatures = (10 + 8 * np.sin(np.arange(8760) / 50)).round(1)
        temperatures[100:400] = late_c
        weather = {"kind": "file", "path": str(write("w.epw", epw_text(temperatures)))}
        overrides = {"world.weather": weather, "world.start": "2017-01-02", "hours": 500}
        return [step.policy_value for step in start("omni", overrides).play(24).steps]

    assert first_day(-20) == first_day(35)
