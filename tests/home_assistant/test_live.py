"""`eesim live` with a simulated house and person. The hub is a fake, or else a real one."""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import tomli_w

import eesim
from eesim_plugins.house.home.link import Link, LinkError, TokenError
from eesim_plugins.house.home.service import Service
from eesim_plugins.house.home.settings import read_home
from home_assistant.fake import FakeHub

HALL = "climate.hall"
ADA = {"presence": "person.ada", "phone": "mobile_app_ada"}


def write_home(hub, climate=HALL, **keys):
    entities = {"climate": climate, "outdoor": "sensor.outdoor"} | keys.pop("entities", {})
    given = {"url": hub.url, "entities": entities, "occupants": {"ada": ADA}} | keys
    Path("home.toml").write_text(tomli_w.dumps(given))
    return Path("home.toml")


class House:
    """It warms while the thermostat calls for heat. Its clock runs only when it is told to."""

    def __init__(self, hub, climate=HALL, indoor=19.0):
        self.hub, self.climate, self.indoor = hub, climate, indoor
        noon = datetime.now(ZoneInfo("America/Chicago")).replace(hour=12, minute=0)
        self.now = noon.timestamp()
        hub.set_indoor(indoor)

    def service(self, token=None, **keys):
        home = read_home(write_home(self.hub, self.climate, **keys))
        return Service(home, token or self.hub.token, lambda: self.now)

    def live(self, service, minutes, minutes_a_step=15):
        for _ in range(minutes // minutes_a_step):
            self.now += 60 * minutes_a_step
            self.indoor += 0.3 if self.attribute("hvac_action") == "heating" else -0.1
            self.hub.set_indoor(round(self.indoor, 1))
            service.step(0.05)

    def attribute(self, name="temperature"):
        return self.hub.state(self.climate)["attributes"][name]

    @property
    def status(self):
        return self.hub.state("sensor.eesim")["state"]


def records(*types):
    return [each.data for each in eesim.Journal.stream("home.db", "agent") if each.type in types]


def test_watching_control_a_question_a_turn_restarts_and_a_revoked_token(hub, caplog):
    caplog.set_level(logging.DEBUG)
    house = House(hub)
    optional = {"forecast": "weather.home", "price": "sensor.price", "power": "sensor.power"}
    with house.service(entities=optional) as service:
        house.live(service, 30)
        assert house.status == "watching"
    assert (hub.calls, hub.notifications) == ([], [])
    assert "It would heat to" in caplog.text
    seen = {k: v for each in records("observed") for k, v in each["readings"].items()}
    assert seen["indoor_c"] == pytest.approx(house.indoor)
    assert seen["price_per_kwh"] == float(hub.state("sensor.price")["state"])
    assert (seen["heat_to_c"], seen["home"], len(seen["forecast"])) == (20, ["ada"], 48)

    with house.service(control=True, ask=True) as service:
        house.live(service, 15)
        assert house.status == "controlling"
        assert 20 < house.attribute() <= 23
        ((phone, sent),) = hub.notifications
        assert (phone, sent["message"]) == ("ada", "Would you like it warmer, cooler or the same?")
    assert (house.attribute(), house.status) == (20, "stopped")

    with house.service(control=True) as service:  # the question outlives the process
        house.live(service, 30)
        buttons = {each["title"]: each["action"] for each in sent["data"]["actions"]}
        for title in ("Warmer", "Cooler"):
            hub.press(buttons[title])
        hub.fire("eesim_vote", occupant="ada", vote="the same")
        house.live(service, 15)
        assert [each["reply"] for each in records("answered", "voted")] == ["warmer", "the same"]
        assert not records("overridden")

        hub.turn_dial(HALL, temperature=26)
        hub.calls.clear()
        house.live(service, 60, 30)
        assert (house.status, house.attribute(), hub.calls) == ("holding", 26, [])
        (turn,) = records("overridden")
        assert turn["occupant"] == "ada"
        assert house.indoor < turn["wanted"]["indoor_c"] < 26

    with house.service(control=True) as service:  # and so does the hold
        hub.restart()
        service.step(0.05)
        house.live(service, 60, 30)
        assert (house.status, house.attribute(), hub.calls) == ("holding", 26, [])
        house.live(service, 120, 60)
        assert house.status == "controlling"
        assert house.attribute() <= 23

    token = hub.token
    service = house.service(control=True).__enter__()
    hub.revoke_token()
    with pytest.raises(TokenError, match="may have been revoked"):
        house.live(service, 60)
    service.__exit__(TokenError)
    with house.service(hub.new_token()) as service:
        house.live(service, 15)
    assert len(records("overridden")) == 1
    assert token not in caplog.text
    assert not [path for path in Path().iterdir() if token.encode() in path.read_bytes()]


def test_two_setpoints_in_fahrenheit_with_a_dead_sensor_and_the_switch_off(fahrenheit_hub):
    hub = fahrenheit_hub
    house = House(hub, "climate.both", 64)

    def pair():
        return [house.attribute(f"target_temp_{end}") for end in ("low", "high")]

    own = pair()
    with house.service(control=True) as service:
        house.live(service, 15)
        assert own[0] < pair()[0] <= 73
        assert pair()[0] + 6 <= pair()[1] <= 84
        assert records("observed")[0]["readings"]["indoor_c"] == pytest.approx(17.8, abs=0.1)

        hub.set_indoor(None)
        house.now += 40 * 60
        service.step(0.05)
        assert (house.status, pair()) == ("stale", own)
        house.live(service, 45)
        assert pair() != own

        hub.set_mode("climate.both", "off")
        hub.calls.clear()
        house.live(service, 300, 60)
        assert house.status == "standing_by"
    assert (hub.state("climate.both")["state"], hub.calls) == ("off", [])
    assert not records("overridden")


def test_a_frozen_sensor_or_a_failing_plugin_gives_the_thermostat_back(hub, write):
    plugin = write(
        "fails.py",
        """
        import eesim

        class Fails(eesim.Controller):
            def act(self, view):
                return eesim.Setpoints(22, 30) if view.time_h < 9 else 1 / 0

        @eesim.hookimpl
        def eesim_controllers():
            return {"fails": Fails}
        """,
    )
    house = House(hub)
    own = {"plugins": [str(plugin)], "agents.recommended.controller": "fails"}
    with house.service(control=True, set=own) as service:
        house.live(service, 15)
        assert house.attribute() == 22
        house.now += 7 * 3600
        service.step(0.05)
        assert (house.status, house.attribute()) == ("stale", 20)
        house.live(service, 60, 60)
        assert house.attribute() == 22
        house.live(service, 60, 60)
        assert (house.status, house.attribute()) == ("failed", 20)


def test_a_refused_restore_is_tried_again_and_an_idle_setpoint_teaches_nothing():
    with closing(FakeHub()) as hub:
        hub.start()
        house = House(hub, "climate.both")
        with house.service(control=True) as service:
            house.live(service, 15)
            hub.report("climate.both", target_temp_high=32)
            house.live(service, 240, 60)
            hub.report("climate.both", max_temp=18, current_temperature=None)
            hub.set_indoor(None)
            house.now += 3600
            service.step(0.05)
            assert house.attribute("target_temp_low") > 19
            hub.report("climate.both", max_temp=35)
        assert house.attribute("target_temp_low") == 19
    assert not records("overridden")


def test_a_scenario_with_its_own_house_is_where_the_agent_starts(hub, write):
    write("mine.toml", 'extends = "home"\nworld.building.air_kwh_per_k = 2')
    with House(hub).service(scenario="mine.toml"):
        assert "from_building = true" in records("opened")[0]["settings"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_the_command_gives_the_thermostat_back_on_a_stop_signal(hub):
    hub.set_indoor(19)
    fixed = {"agents.thermostat.controller": {"heat_c": 22, "cool_c": 28}}
    home = write_home(hub, control=True, agent="thermostat", set=fixed)
    command = [sys.executable, "-m", "eesim", "live", home]
    environment = os.environ | {"EESIM_TOKEN": hub.token}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        told = next((line for line in process.stderr if "It has sent" in line), "")
        process.send_signal(signal.SIGTERM)
        assert "heat to 22 °C" in told
        assert "the household's own setting" in process.stderr.read()
    assert (process.returncode, hub.state(HALL)["attributes"]["temperature"]) == (0, 20)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"climate": "climate.hal"}, "climate.hal does not exist. Did you mean 'climate.hall'?"),
        ({"entities": {"outdoor": "sensor.power"}}, "must give a number, in °C or °F"),
        ({"entities": {"forecast": "sensor.power"}}, "is not of the right kind"),
        ({"occupants": {"ada": {"phone": "mobile_app_adda"}}}, "Did you mean 'mobile_app_ada'?"),
        ({"sensor": "sensor.price"}, "is something else's"),
        ({"limits": {"heat_c": [61, 72]}}, "Temperatures are in Celsius."),
        ({"limits": {"hold": 2}}, "There is no key limits.hold. Did you mean 'hold_h'?"),
        ({"contrl": True}, "Did you mean 'control'?"),
        ({"token": "secret"}, "Keep the token out of this file"),
        ({"token_file": "secret"}, "token_file cannot be read"),
        ({"url": "http://example.invalid"}, "in the clear"),
        ({"url": "http://me:secret@127.0.0.1"}, "only a host and a port"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_anything_is_done(hub, cli, monkeypatch, keys, words):
    monkeypatch.setenv("EESIM_TOKEN", hub.token)
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)
    monkeypatch.setattr(logging.getLogger("eesim.live"), "handlers", [])
    told = cli("live", write_home(hub, **keys))
    assert (told.exit_code, words in told.stderr) == (2, True), told.stderr
    assert "secret" not in told.stderr
    assert not Path("home.db").exists()


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_certificate_is_verified():
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    make += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out own.pem"
    subprocess.run(make.split(), check=True, capture_output=True)
    with closing(FakeHub(tls=("own.pem", "key.pem"))) as hub:
        hub.start()
        with pytest.raises(LinkError, match=r"certificate verify failed.*ca_file"):
            Link(hub.url, hub.token, None).open()
        with closing(Link(hub.url, hub.token, "own.pem")) as link:
            link.open()
            link.publish("sensor.eesim", "watching", {})
        assert hub.state("sensor.eesim")["state"] == "watching"


def test_a_redirect_is_not_followed_with_the_token(hub):
    def redirect():
        with server.accept()[0] as connection:
            connection.recv(10_000)
            elsewhere = hub.url.replace("http", "ws") + "/api/websocket"
            reply = f"HTTP/1.1 302 Found\r\nLocation: {elsewhere}\r\nContent-Length: 0\r\n\r\n"
            connection.sendall(reply.encode())

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=redirect, daemon=True).start()
        with pytest.raises(LinkError, match="cannot be reached"):
            Link(f"http://127.0.0.1:{server.getsockname()[1]}", hub.token, None).open()
