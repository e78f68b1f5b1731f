"""What may be sent to a real thermostat."""

import math
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import eesim
from eesim_plugins.house.home.guard import Guard, Memory
from eesim_plugins.house.home.pilot import Pilot
from eesim_plugins.house.home.sensors import Sensors
from eesim_plugins.house.home.settings import Home, Limits
from eesim_plugins.house.home.thermostat import Thermostat

HOUR = 3600
ZONE = "America/Chicago"
NAMES = {"heat": ["temperature"], "heat_cool": ["target_temp_low", "target_temp_high"]}


def shown(value, mode="heat", unit="°C", **more):
    attributes = dict(zip(NAMES.get(mode, ["temperature"]), np.atleast_1d(value), strict=True))
    return Thermostat.of({"state": mode, "attributes": attributes | more}, unit)


def guard_that_sent(value, own=20, unit="°C"):
    guard = Guard(Limits(), Memory())
    guard.notice(shown(own, unit=unit), 0)
    guard.sending({"heat": value}, 0)
    return guard


@pytest.mark.parametrize(
    ("unit", "own", "sent", "reports"),
    [
        ("°C", 20, 21.5, [(3 * HOUR, 21.5)]),
        ("°C", 20, 21.5, [(6, 22)]),
        ("°C", 20, 21.5, [(0, 21.5), (6, 21.7)]),
        ("°C", 20, 21.5, [(0, 21.5), (6, 22)]),
        ("°F", 68, 71, [(6, 72)]),
    ],
)
def test_a_late_or_rounded_echo_is_no_turn_and_is_not_sent_again(unit, own, sent, reports):
    guard = guard_that_sent(sent, own, unit)
    assert not any(guard.notice(shown(value, unit=unit), time) for time, value in reports)
    wish = eesim.Setpoints(21.6, 30)
    assert guard.command(shown(reports[-1][1], unit=unit), wish, 5 * HOUR) is None
    assert guard.hand_back(shown(reports[-1][1], unit=unit), 5 * HOUR) == {"heat": own}


@pytest.mark.parametrize("reports", [[23], [21, 21.5], [21, 20], [21.5]])
def test_a_turn_just_after_a_command_wins(reports):
    guard = guard_that_sent(21)
    *_, turn = (guard.notice(shown(value), 1) for value in reports)
    assert turn.after_c == {"heat": reports[-1]}
    wish = eesim.Setpoints(17, 30)
    assert guard.command(shown(reports[-1]), wish, 2.9 * HOUR) is None
    assert guard.command(shown(reports[-1]), wish, 3.1 * HOUR) == {"heat": 17}


def test_a_turn_back_to_what_was_sent_or_one_click_from_it_is_the_persons():
    guard = guard_that_sent(22.5)
    guard.notice(shown(22.5), 0)
    assert guard.notice(shown(23), 60)
    assert guard.notice(shown(22.5), 61)
    assert guard.keep_held(shown(22.5), 61) is guard.hand_back(shown(22.5), 62) is None


def test_a_cooling_setpoint_of_ours_is_never_left_as_a_heating_one():
    guard = Guard(Limits(), Memory())
    guard.notice(shown(22, "cool"), 0)
    guard.sending({"cool": 29}, 0)
    guard.notice(shown(29, "cool"), 0)
    assert guard.notice(shown(29), HOUR) is None
    assert guard.keep_held(shown(29), HOUR) == guard.hand_back(shown(29), HOUR) == {"heat": 22}


def test_a_holiday_does_not_make_our_setpoint_the_households():
    guard = guard_that_sent(23)
    reports = shown(23), shown(12, preset_mode="away"), shown(23, preset_mode="none")
    assert not any(guard.notice(each, hour * HOUR) for hour, each in enumerate(reports))
    assert guard.hand_back(shown(23), 3 * HOUR) == {"heat": 20}


def test_a_clock_that_was_ahead_does_not_hold_for_ever():
    guard = guard_that_sent(21)
    guard.notice(shown(18), 9000 * HOUR)
    guard.notice(shown(18), HOUR)
    assert guard.command(shown(18), eesim.Setpoints(22, 30), 5 * HOUR) == {"heat": 22}


def test_a_command_that_lands_after_a_turn_is_undone():
    guard = guard_that_sent(17)
    guard.notice(shown(25), 1)
    assert guard.notice(shown(17), 6) is None
    assert guard.keep_held(shown(17), 6) == {"heat": 25}


def test_a_dial_that_was_turned_right_up_is_not_put_back_there():
    guard = guard_that_sent(21)
    guard.notice(shown(21), 0)
    guard.notice(shown(30), 1)
    assert guard.hand_back(shown(30), 2 * HOUR + 1) is None
    guard.sending({"heat": 19}, 4 * HOUR)
    guard.notice(shown(19), 4 * HOUR)
    assert guard.hand_back(shown(19), 4 * HOUR) == {"heat": 23}


@pytest.mark.parametrize(
    "thermostat", [shown(20, "off"), shown(20, "auto"), shown(12, preset_mode="away")]
)
def test_one_that_is_off_or_set_for_a_holiday_is_left_alone(thermostat):
    guard = guard_that_sent(21)
    guard.notice(thermostat, 1)
    assert guard.command(thermostat, eesim.Setpoints(22, 30), 9 * HOUR) is None
    assert guard.hand_back(thermostat, 9 * HOUR) is None


class Wild(eesim.Controller):
    def setup(self, context):
        self.rng = context.rng

    def act(self, view):
        luck = self.rng.random()
        if luck < 0.005:
            raise RuntimeError("on purpose")
        return math.nan if luck < 0.01 else eesim.Setpoints(*sorted(self.rng.uniform(-5, 50, 2)))


class Nagging(eesim.Policy):
    max_per_step: int = 20

    def ask(self, view):
        return eesim.Proposal(view.about("vote", view.state), evoi=1e9)


class WallUnit:
    """It stands in for the link. It shows each command some seconds later, with no context."""

    def __init__(self, mode, unit, setting, rng):
        self.mode, self.unit, self.setting, self.rng = mode, unit, setting, rng
        self.names = NAMES[mode]
        self.now = datetime(2027, 11, 5, 12, tzinfo=ZoneInfo(ZONE)).timestamp()
        self.commands, self.notified, self.coming = [], [], []

    def state(self):
        indoor = self.rng.uniform(18, 24) * (1.8 if self.unit == "°F" else 1)
        attributes = dict(zip(self.names, self.setting, strict=True))
        attributes["current_temperature"] = indoor + (32 if self.unit == "°F" else 0)
        return {"entity_id": "climate.a", "state": self.mode, "attributes": attributes}

    def event(self):
        data = {"entity_id": "climate.a", "new_state": self.state()}
        return {"event_type": "state_changed", "data": data}

    def call(self, service, data):
        if service.startswith("notify."):
            self.notified.append(self.now)
            return
        assert (service, set(data)) == ("climate.set_temperature", {"entity_id", *self.names})
        assert self.mode != "off"
        self.commands.append((self.now, [data[name] for name in self.names]))
        self.coming.append(self.commands[-1][1])

    def next_event(self, wait_s):
        return None

    def publish(self, entity, state, attributes):
        self.status = state


@pytest.mark.parametrize(
    ("mode", "unit", "own", "ends"),
    [
        ("heat", "°C", [20], [(16, 23)]),
        ("heat_cool", "°C", [19, 26], [(16, 23), (22, 29)]),
        ("heat_cool", "°F", [66, 78], [(60.8, 73.4), (71.6, 84.2)]),
    ],
)
def test_a_hostile_agent_passes_no_limit_and_fights_no_turn(mode, unit, own, ends):
    rng = np.random.default_rng(len(mode + unit) + own[0])
    wall = WallUnit(mode, unit, own, rng)
    entities = {"climate": "climate.a", "outdoor": "sensor.b"}
    people = {"ada": {"phone": "ada", "asleep_hours": [3, 4]}}
    home = Home(url="http://127.0.0.1", control=True, ask=True, entities=entities, occupants=people)
    overrides = {"occupants.ada": {}, "agents.wild": {"controller": Wild, "policy": Nagging}}
    agent = eesim.open_agent("home", "wild", overrides=overrides)
    outdoor = {"entity_id": "sensor.b", "state": "3", "attributes": {"unit_of_measurement": "°C"}}

    def started():
        pilot = Pilot(home, agent, wall, Sensors(home, unit, ZONE), "us", lambda: wall.now)
        pilot.catch_up([wall.state(), outdoor])
        return pilot

    def echo():
        while wall.coming:
            wall.now += 6
            wall.setting = wall.coming.pop(0)
            pilot.handle(wall.event())

    pilot = started()
    turned = -math.inf, None
    changed_at = switched_at = -math.inf
    turns = 0
    for _ in range(900):
        wall.now += 300
        pilot.handle(wall.event())
        wall.commands.clear()
        pilot.tick()
        for time, values in wall.commands:
            if wall.status != "failed":
                assert time - changed_at >= 1800
                assert np.diff(values).min(initial=9) >= (5.4 if unit == "°F" else 3)
            if time - max(turned[0], switched_at) >= 3 * HOUR:  # or else it may be the person's
                assert all(low <= v <= high for v, (low, high) in zip(values, ends, strict=True))
            assert all(value % (1 if unit == "°F" else 0.5) == 0 for value in values)
            changed_at = time
        luck = rng.random()
        if luck < (0.2 if wall.coming else 0.005) and wall.mode != "off":
            # Perhaps while a command is on its way. No rounding could explain this turn.
            pending = [each[0] for each in (wall.setting, *wall.coming)]
            choices = [min(pending) - 2, min(max(pending) + 2, wall.setting[-1] - len(own) + 1)]
            value = rng.choice(
                [each for each in choices if abs(each - np.array(pending)).min() > 1]
            )
            wall.setting = [float(value), *wall.setting[1:]]
            turned = wall.now, value
            turns += 1
            pilot.handle(wall.event())
        echo()
        if wall.now - turned[0] < 3 * HOUR and wall.mode != "off":
            assert wall.setting[0] == turned[1]
        if luck > (0.9 if wall.mode == "off" else 0.995):
            wall.mode = mode if wall.mode == "off" else "off"
            switched_at = wall.now + 300
        elif 0.5 < luck < 0.52:
            pilot = started()

    assert turns > 5
    assert len(wall.notified) >= 12
    for time in wall.notified:
        assert 8 <= datetime.fromtimestamp(time, ZoneInfo(ZONE)).hour < 21
        assert sum(time - 24 * HOUR < each <= time for each in wall.notified) <= 4


def test_a_thermostats_own_schedule_is_known_when_it_repeats_even_after_a_restart():
    wall = WallUnit("heat", "°C", [14], np.random.default_rng(0))
    entities = {"climate": "climate.a", "outdoor": "sensor.b"}
    home = Home(url="http://127.0.0.1", entities=entities, occupants={"ada": {}})
    outdoor = {"entity_id": "sensor.b", "state": "3", "attributes": {"unit_of_measurement": "°C"}}

    def turn(day, hour, minute, value):
        """Whether it was learned from."""
        wall.now = datetime(2027, 11, day, hour, minute, tzinfo=ZoneInfo(ZONE)).timestamp()
        earlier = overrides()
        options = {"overrides": {"occupants.ada": {}}, "journal": "home.db"}
        with eesim.open_agent("home", "recommended", **options) as agent:
            pilot = Pilot(home, agent, wall, Sensors(home, "°C", ZONE), "us", lambda: wall.now)
            wall.setting = [14]
            pilot.catch_up([wall.state(), outdoor])
            wall.setting = [value]
            pilot.handle(wall.event())
            wall.now += 60
            pilot.between_ticks()
        return overrides() > earlier

    def overrides():
        records = eesim.Journal.stream("home.db", "agent") if Path("home.db").exists() else []
        return sum(each.type == "overridden" for each in records)

    assert turn(5, 7, 0, 26)
    assert not turn(6, 7, 3, 26)
    assert not turn(8, 7, 0, 26)  # the clocks have gone back
    assert turn(9, 7, 0, 27)
    assert turn(10, 9, 0, 26)
