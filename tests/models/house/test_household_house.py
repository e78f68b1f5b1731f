"""The heat pump, the agent's wrong model of the house, and time-of-use prices."""

import numpy as np
import pytest

import eesim
from eesim_plugins.house.prices.time_of_use import TimeOfUse
from samples import set_up, start

PUMP = {"world.heat_pump": True, "world.backup_kw": 5, "world.gains_kw": 1.5}


@pytest.mark.parametrize(
    ("outdoor_c", "action", "heat_kw", "drawn_kw"),
    [
        (-8.3, "heat_100", 6.3 + 5, 6.3 / (3 * 0.74) + 5),
        (-8.3, "heat_60", 0.6 * 11.3, 6.3 / (3 * 0.74) + 0.6 * 11.3 - 6.3),
        (-8.3, "heat_40", 0.4 * 11.3, 0.4 * 11.3 / (3 * 0.74)),
        (15, "heat_20", 0.2 * 16.7, 0.2 * 16.7 / (3 * 1.08)),
        (-45, "heat_100", 5, 5),
        (45, "cool_100", -8.9, 8.9 / (3 * 0.72)),
        (30, "cool_40", -0.4 * 10.35, 0.4 * 10.35 / (3 * 1.16)),
        (30, "off", 0, 0),
    ],
)
def test_a_heat_pump_follows_its_curves_and_the_backup_gives_the_rest(
    outdoor_c, action, heat_kw, drawn_kw
):
    run = start(overrides=PUMP | {"world.weather.outdoor_c": outdoor_c, "step_minutes": 30})
    step = run.act(action)
    assert step.columns["heat_kw"] == pytest.approx(heat_kw)
    assert step.action_cost == pytest.approx(0.11 * drawn_kw / 2)
    settled = outdoor_c + (heat_kw + 1.5) / 0.25
    assert run.view.state["indoor_c"] == pytest.approx(settled + (20 - settled) * np.exp(-0.5 / 16))


def test_the_pump_follows_the_weather_within_a_step():
    def two_hours(minutes):
        run = start(overrides=PUMP | {"world.weather": "austin", "step_minutes": minutes})
        steps = [run.act("heat_80").columns for _ in range(120 // minutes)]
        heat_kw = np.mean([step["heat_kw"] for step in steps])
        energy_kwh = sum(step["energy_kwh"] for step in steps)
        return heat_kw, energy_kwh, float(run.view.state["indoor_c"])

    assert two_hours(120) == pytest.approx(two_hours(20))


def test_a_model_error_misleads_the_planner_and_leaves_the_house_alone():
    errors = {"ua": 0.2, "c": -0.5, "capacity": 0.1, "cop": -0.25, "gains": 1.0}
    misled = start("omni", PUMP | {"world.model_error": errors})
    stated = {"ua_kw_per_k": 0.3, "c_kwh_per_k": 2, "capacity_kw": 11, "cop": 2.25, "gains_kw": 3}
    other_house = start("omni", PUMP | {f"world.{key}": value for key, value in stated.items()})
    right = start("omni", PUMP)
    assert misled.view.action_values == pytest.approx(other_house.view.action_values)
    assert misled.view.action_values != pytest.approx(right.view.action_values)
    assert misled.act("heat_60").columns == right.act("heat_60").columns
    assert misled.view.state == right.view.state


def test_finer_indoor_buckets_let_the_planner_hold_a_temperature_between_the_coarse_ones():
    person = {"user.utility": {"kind": "hyperbola", "preferred_c": 21, "bias": 0, "rounding_k": 0}}
    fine = {"world.planning": {"bucket_k": 4, "indoor": {"bucket_k": 1}}, "hours": 24}
    run = start("omni", person | fine)
    expected = [7, 11, *range(14, 31), 31, 35, 39, 43]
    assert run.view.lookahead.states["indoor_c"].ravel().tolist() == expected
    held = [step.columns["indoor_c"] for step in run.play().steps[4:]]
    assert np.abs(np.array(held) - 21).max() < 0.3


TARIFF = {
    "per_kwh": 0.1,
    "periods": [
        {"hours": [22, 6.5], "per_kwh": 0.05},
        {"months": [6, 7, 8], "weekdays": [0, 1, 2, 3, 4], "hours": [15, 24], "per_kwh": 0.3},
    ],
}


def test_a_tariff_goes_by_season_weekday_and_hour():
    prices = {
        "2018-06-01T14:59": 0.1,  # a Friday
        "2018-06-01T15:00": 0.3,
        "2018-06-01T23:59": 0.3,
        "2018-06-02T00:00": 0.05,
        "2018-06-02T06:29": 0.05,
        "2018-06-02T06:30": 0.1,
        "2018-06-02T16:00": 0.1,
        "2018-05-31T16:00": 0.1,
        "2018-05-31T22:00": 0.05,
        "1969-08-04T16:00": 0.3,  # a Monday
    }
    tariff = set_up(TimeOfUse(**TARIFF))
    assert tariff(np.array(list(prices), "datetime64[ms]")).tolist() == list(prices.values())


@pytest.mark.parametrize(
    ("periods", "message"),
    [
        ([{"hours": [15, 18], "per_kwh": 2}, {"hours": [7, 22], "per_kwh": 1}], "never holds"),
        ([{"hours": [7, 7], "per_kwh": 1}], "must differ"),
        ([{"weekdays": [7], "per_kwh": 1}], "less than or equal to 6"),
        ([{"months": [], "per_kwh": 1}], "at least 1"),
    ],
)
def test_a_period_that_cannot_be_meant_is_refused(periods, message):
    with pytest.raises(eesim.InputError, match=message):
        start(overrides={"world.price": {"kind": "time_of_use", "periods": periods}})


@pytest.mark.parametrize(("outdoor_c", "sign"), [(5, 1), (35, -1)])
def test_the_planner_preheats_and_precools_before_a_peak(outdoor_c, sign):
    def trace(peak):
        periods = [{"hours": [8, 11], "per_kwh": peak}]
        overrides = {
            "world.price": {"kind": "time_of_use", "periods": periods},
            "world.weather.outdoor_c": outdoor_c,
            "world.planning.indoor": {},
            "user.utility": {"kind": "hyperbola", "bias": 0},
        }
        steps = start("omni", overrides).play().steps
        return steps[8].columns["indoor_c"], sum(s.columns["energy_kwh"] for s in steps[8:11])

    (usual_c, usual_kwh), (ready_c, peak_kwh) = trace(0.1), trace(1.0)
    assert sign * (ready_c - usual_c) > 0.5
    assert peak_kwh < usual_kwh / 3


def test_the_thermostat_holds_its_setpoints_and_sets_back_only_in_an_empty_house():
    def indoors(out_chance, outdoor_c):
        day = {"spread_h": 0, "out_chance": out_chance}
        overrides = {
            "hours": 24,
            "world.schedule": {"kind": "routine", "weekday": day},
            "world.weather.outdoor_c": outdoor_c,
            "agents.thermostat.controller": {"heat_c": 19, "cool_c": 23, "setback_k": 2},
        }
        steps = start("thermostat", overrides).play().steps
        return [steps[hour].columns["indoor_c"] for hour in (7, 13, 20)]

    assert indoors(1, 5) == pytest.approx([19, 17, 19], abs=0.25)
    assert indoors(1, 38) == pytest.approx([23, 25, 23], abs=0.25)
    assert indoors(0, 5) == pytest.approx([19, 19, 19], abs=0.25)
    assert indoors(1, 20) == [20, 20, 20]
