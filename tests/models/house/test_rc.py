"""The building of several masses, against an ODE solver and the conservation of energy."""

import numpy as np
import pytest
from scipy.integrate import simpson, solve_ivp

import eesim
from eesim_plugins.house.buildings.moisture import Moisture
from eesim_plugins.house.buildings.rc import Rc
from eesim_plugins.house.buildings.stepping import ratio_after
from samples import start

MASSES = [
    {
        "c_kwh_per_k": 3.0,
        "to_air_kw_per_k": 1.0,
        "to_outdoors_kw_per_k": 0.1,
        "sun_share": 0.2,
        "gains_share": 0.5,
        "walls_m2": {"up": 1.0},
    },
    {"c_kwh_per_k": 9.0, "to_air_kw_per_k": 0.5, "sun_share": 0.7},
]
HOUSE = {
    "kind": "rc",
    "air_kwh_per_k": 0.5,
    "air_to_outdoors_kw_per_k": 0.06,
    "volume_m3": 300,
    "air_changes_per_h": 0.5,
    "gains_kw": 0.4,
    "windows_m2": {"north": 0, "east": 0, "south": 0, "west": 0, "up": 4.0},
    "masses": MASSES,
}
STORED = np.array([0.5, 3.0, 9.0])
AIR_LOSS = 0.06 + 300 * 0.5 * 1.2 * 1006 / 3.6e6
OUTDOOR_C = [2.0, 9.0, -4.0, 30.0, 14.0, 6.0]
SUN_W_PER_M2 = [0.0, 300.0, 800.0, 100.0, 0.0, 500.0, 20.0, 0.0, 650.0, 40.0, 0.0, 0.0]
ACTIONS = ["heat_100", "off", "cool_60", "heat_20", "cool_100", "off"]
HEAT_KW = [10, 0, -6, 2, -10, 0]


class Changeable(eesim.Weather):
    """The temperature changes each hour, and the light from an even sky each half hour."""

    def series(self):
        return self.every(60, OUTDOOR_C)

    def sky(self):
        return eesim.Sky(
            direct_w_per_m2=self.every(30, [0.0] * 12),
            diffuse_w_per_m2=self.every(30, SUN_W_PER_M2),
        )

    def every(self, minutes, values):
        steps = np.arange(len(values)) * np.timedelta64(minutes, "m")
        return eesim.Series(np.datetime64("2018-03-05T00:00") + steps, values)


def run_of(overrides):
    run = start(overrides={"world.building": HOUSE, "world.control": "rates", **overrides})
    return run, run.parts[0].world.building


def flows_kw(nodes_c, outdoor_c, sun_w_per_m2, heat_kw):
    """Into each node, written out by hand."""
    air, walls, slab = nodes_c
    windows_kw = 4 * sun_w_per_m2 / 1000
    to_air = AIR_LOSS * (outdoor_c - air) + (walls - air) + 0.5 * (slab - air)
    to_walls = 0.1 * (outdoor_c - walls) + (air - walls) + sun_w_per_m2 / 1000
    return np.array(
        [
            to_air + 0.1 * windows_kw + 0.2 + heat_kw,
            to_walls + 0.2 * windows_kw + 0.2,
            0.5 * (air - slab) + 0.7 * windows_kw,
        ]
    )


def test_it_matches_an_ode_solver():
    run, building = run_of({"world.weather": Changeable, "hours": 6})
    expected = building.nodes_c.copy()
    for hour, action in enumerate(ACTIONS):
        run.act(action)
        for sun in SUN_W_PER_M2[2 * hour : 2 * hour + 2]:
            expected = solve_ivp(
                lambda _, nodes_c, *inputs: flows_kw(nodes_c, *inputs) / STORED,
                (0, 0.5),
                expected,
                "DOP853",
                args=(OUTDOOR_C[hour], sun, HEAT_KW[hour]),
                rtol=1e-12,
                atol=1e-12,
            ).y[:, -1]
        assert building.nodes_c == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("action", ["heat_40", eesim.Setpoints(22, 23)])
def test_what_it_stores_is_what_came_in_less_what_it_lost(action):
    """The losses are summed from its own temperatures, five seconds apart."""
    weather = {"kind": "constant", "outdoor_c": 3, "sun_w_per_m2": 200}
    run, building = run_of({"world.weather": weather, "hours": 1})
    nodes_c = [building.nodes_c]
    heat_kwh = 0.0
    for _ in range(12):
        share = 0.4
        if action != "heat_40":
            share = action_share(building, action)
        for _ in range(60):
            heat_kwh += building.advance(share, 3.0, 1 / 720)[1] / 720
            nodes_c.append(building.nodes_c)
    above_k = np.array(nodes_c) - 3
    lost_kwh = simpson(above_k @ [AIR_LOSS, 0.1, 0], dx=1 / 720)
    free_kwh = 0.4 + (4 + 1) * 0.2
    stored_kwh = STORED @ (above_k[-1] - above_k[0])
    assert stored_kwh == pytest.approx(heat_kwh + free_kwh - lost_kwh, abs=1e-9)

    run, whole = run_of({"world.weather": weather, "hours": 1})
    assert run.act(action).columns["heat_kw"] == pytest.approx(heat_kwh, abs=1e-9)
    assert whole.nodes_c == pytest.approx(building.nodes_c, abs=1e-9)


@pytest.mark.parametrize("step_minutes", [7, 15, 90])
def test_periods_taken_together_equal_those_taken_one_by_one(step_minutes):
    """A subclass gets `Building.hold`, which tries each share with `indoor_after`."""

    class Counting(Rc):
        moves: int = 0

        def advance(self, share, outdoor_c, hours):
            self.moves += 1
            return super().advance(share, outdoor_c, hours)

    def trace(kind):
        world = {"world.weather": Changeable, "world.building": HOUSE | {"kind": kind}}
        machines = {"world.heat_pump": True, "world.capacity_kw": 3, "world.backup_kw": 4}
        run, building = run_of(world | machines | {"hours": 6, "step_minutes": step_minutes})
        while not run.done:
            run.act(eesim.Setpoints(*[(26, 27), (12, 14), (5, 40)][int(run.view.time_h) % 3]))
        names = "indoor_c", "humidity_pct", "radiant_c", "heat_kw", "energy_kwh"
        return building, np.array([[s.columns[name] for name in names] for s in run.books.steps])

    counting, one_by_one = trace(Counting)
    assert counting.moves >= 72
    assert one_by_one[:, 3].min() < 0
    assert one_by_one[:, 3].max() > 3  # so the backup ran
    assert trace("rc")[1] == pytest.approx(one_by_one, abs=1e-10)


def action_share(building, setpoints):
    """What brings the air to the heating setpoint in five minutes, if anything does."""
    off_c, full_c = (building.indoor_after(share, 3.0, 1 / 12) for share in (0, 1))
    return np.clip((setpoints.heat_to_c - off_c) / (full_c - off_c), 0, 1)


@pytest.mark.parametrize(
    "actions",
    [ACTIONS, [eesim.Setpoints(low, low + 2) for low in (24, 15, 21, 21, 12, 26)]],
    ids=["rates", "setpoints"],
)
def test_the_length_of_a_step_changes_nothing(actions):
    def hourly(minutes):
        run, building = run_of(
            {
                "world.building": {"kind": "rc", "glass_falloff": 0.13},
                "world.weather": "austin",
                "world.start": "2018-07-10T04:20",
                "world.heat_pump": True,
                "hours": 6,
                "step_minutes": minutes,
            }
        )
        rows = []
        for action in actions:
            kwh = sum(run.act(action).columns["energy_kwh"] for _ in range(60 // minutes))
            rows.append([*building.nodes_c, *building.further_readings(), kwh])
        return np.array(rows)

    expected = hourly(60)
    assert np.ptp(expected, axis=0).min() > 0.5
    for minutes in (5, 15):
        np.testing.assert_allclose(hourly(minutes), expected, rtol=0, atol=1e-9)


def test_it_starts_in_balance_with_steady_weather():
    weather = {"kind": "constant", "outdoor_c": 32, "sun_w_per_m2": 100, "humidity_pct": 70}
    run, building = run_of({"world.weather": weather, "world.indoor_c": 24, "hours": 24})
    assert flows_kw(building.nodes_c, 32, 100, 0)[1:] == pytest.approx([0, 0], abs=1e-12)
    first = run.view.state
    assert first["radiant_c"] == pytest.approx(building.nodes_c[1:] @ [2 / 3, 1 / 3])
    for _ in range(23):
        run.act(eesim.Setpoints(24, 24))
    for name in ("humidity_pct", "radiant_c"):
        assert run.view.state[name] == pytest.approx(first[name], abs=1e-9)


def test_a_heated_house_is_as_humid_as_the_outdoor_air_and_its_sources_make_it():
    """ASHRAE's tables: saturated air holds 5.42 g/kg at 5 C, and has 2,339 Pa of vapour at 20 C."""
    run, _ = run_of({"world.weather.humidity_pct": 100})
    ratio = 0.00542 + 0.25 / (1.2 * 300 * 0.5)
    expected_pct = 100 * 101_325 * ratio / (0.622 + ratio) / 2339
    assert run.view.state["humidity_pct"] == pytest.approx(expected_pct, abs=0.3)


@pytest.mark.parametrize("leaking", [0, 150])
@pytest.mark.parametrize(
    ("ratio", "outdoors", "cooling_kw"),
    [(0.015, 0.018, 5), (0.009, 0.001, 3), (0.006, 0.016, 4), (0.004, 0.002, 2), (0.01, 0.01, 0)],
)
def test_moisture_matches_an_ode_solver_as_the_coil_wets_and_dries(
    ratio, outdoors, cooling_kw, leaking
):
    def change(_, w):
        dried = cooling_kw * 3600 / (1.006 * 14) * np.maximum(w - 0.0076177, 0)
        return (0.2 + leaking * (outdoors - w) - dried) / 4000

    expected = solve_ivp(change, (0, 20), [ratio], rtol=1e-10, atol=1e-13).y[0, -1]
    found = ratio_after(np.array(Moisture(4000, leaking, 0.2)), ratio, outdoors, cooling_kw, 20)
    assert found == pytest.approx(expected, abs=2e-7)


def test_a_house_with_no_sun_needs_no_latitude(write):
    rows = "".join(f"2018-03-05 {hour:02}:00,5\n" for hour in range(14))
    weather = {"kind": "file", "path": str(write("w.csv", "time,temp_c\n" + rows))}
    with pytest.raises(eesim.InputError, match=r"world\.latitude"):
        run_of({"world.weather": weather})
    dark = HOUSE | {"masses": MASSES[1:], "windows_m2": dict.fromkeys(HOUSE["windows_m2"], 0)}
    assert len(run_of({"world.weather": weather, "world.building": dark})[0].play().steps) == 12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"masses": [MASSES[1], MASSES[1]]}, "sun_share must add up to at most 1"),
        (
            {"masses": MASSES[1:], "air_to_outdoors_kw_per_k": 0, "air_changes_per_h": 0},
            "lose some",
        ),
        ({"air_kwh_per_k": 1e-14}, "too far apart"),
    ],
)
def test_an_impossible_building_is_refused(options, message):
    with pytest.raises(eesim.InputError, match=message):
        run_of({"world.building": HOUSE | options})


def test_a_pmv_person_feels_the_walls_and_the_humidity():
    models = pytest.importorskip("pythermalcomfort.models")
    run, _ = run_of({"user.utility": "pmv"})
    state = run.view.state.replace(radiant_c=15.0, humidity_pct=80.0)
    expected = models.pmv_ppd_iso(20, 15, 0.1, 80, 1.1, 0.6, round_output=False).pmv
    assert run.parts[0].user.utility.probit(state)[0] == pytest.approx(expected)


def test_a_question_names_the_walls_and_the_humidity_only_if_they_differ():
    run, _ = run_of({})
    now = run.view.state

    def wording(**changes):
        return run.ask(run.view.about("approval", now.replace(**changes))).wording

    assert wording(indoor_c=22.0) == "Right now, would 22 °C be fine?"
    assert wording(indoor_c=22.0, radiant_c=now["radiant_c"] + 2) == wording(indoor_c=22.0)
    expected = "Right now, at 80% humidity, with the walls at 12 °C, would 20 °C be fine?"
    assert wording(humidity_pct=80.0, radiant_c=12.0) == expected


def test_a_real_home_may_leave_out_the_humidity_and_the_walls():
    agent = eesim.open_agent("quickstart", "thermostat", overrides={"world.building": "rc"})

    def seen(hour, indoor_c, **more):
        agent.observe(time=f"2027-01-04T{hour}:00", indoor_c=indoor_c, outdoor_c=3, **more)
        agent.act()
        return agent._current().agent.view.state.row(("humidity_pct", "radiant_c"))

    assert list(seen(10, 20)) == [50, 20]
    assert list(seen(11, 21, humidity_pct=35, radiant_c=19)) == [35, 19]
    assert list(seen(12, 23)) == [35, 21]
    with pytest.raises(eesim.InputError, match="humidity_pct cannot be 140"):
        seen(13, 23, humidity_pct=140)
    agent = eesim.open_agent("quickstart", "thermostat")
    with pytest.raises(eesim.InputError, match="building has no humidity_pct"):
        seen(10, 20, humidity_pct=35)
