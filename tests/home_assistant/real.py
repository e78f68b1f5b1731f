"""A real Home Assistant on loopback, with two thermostats, a forecast and two phones.

`python tests/home_assistant/real.py FOLDER` installs it, and needs micromamba. The tests use it
in place of the fake when the environment variable EESIM_HOME_ASSISTANT names that folder.
"""

import json
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

VERSION = "2026.12.2"
PHONES = ("ada", "bo")

# Those with requirements, among the integrations that Home Assistant or mobile_app always imports.
INTEGRATIONS = """
    assist_pipeline assist_satellite backup bluetooth camera cloud conversation ffmpeg frontend
    hardware hassio image_upload infrared isal marketplace matter mobile_app network
    radio_frequency recorder tts usb
"""

# Left alone, Home Assistant joins the mDNS group as soon as it makes an HTTP client, asks for the
# route to a public address, and listens on every interface if its port is taken.
# The thread ends it if the tests are killed.
LAUNCHER = """
import os, signal, sys, threading

import aiohttp
from homeassistant import __main__, bootstrap
from homeassistant.components.http import server
from homeassistant.components.network import util
from homeassistant.helpers import aiohttp_client


class Resolver(aiohttp.ThreadedResolver):
    async def real_close(self):
        pass


def stop_with_parent():
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


aiohttp_client._async_make_resolver = lambda hass: Resolver()
server.DEFAULT_BIND[:] = ["127.0.0.1"]
util.async_get_source_ip = lambda target_ip: "127.0.0.1"
threading.Thread(target=stop_with_parent, daemon=True).start()
sys.exit(__main__.main())
"""

# The integration `house` makes the users and their tokens, and sets the sensors.
HOUSE = """
import json, secrets
from datetime import timedelta
from pathlib import Path

from homeassistant.core import SupportsResponse, callback

GROUPS = {"owner": "admin", "eesim": "admin", "ada": "users", "bo": "users"}


async def async_setup(hass, config):
    folder = Path(hass.config.config_dir)
    users = {user.name: user for user in await hass.auth.async_get_users()}

    async def new_token(name):
        refresh = await hass.auth.async_create_refresh_token(
            users[name],
            client_name=secrets.token_hex(8),
            token_type="long_lived_access_token",
            access_token_expiration=timedelta(days=30),
        )
        return hass.auth.async_create_access_token(refresh)

    if "owner" not in users:
        made = {}
        for name, group in GROUPS.items():
            users[name] = await hass.auth.async_create_user(name, group_ids=[f"system-{group}"])
            made[name] = {"id": users[name].id, "token": await new_token(name)}
        await hass.async_add_executor_job((folder / "users.json").write_text, json.dumps(made))

    states = await hass.async_add_executor_job((folder / "states.json").read_text)
    for entity, (state, attributes) in json.loads(states).items():
        hass.states.async_set(entity, state, attributes)

    calls = await hass.async_add_executor_job((folder / "calls.jsonl").open, "a", 1)

    @callback
    def record(event):
        if event.data["domain"] == "climate" and event.context.user_id == users["eesim"].id:
            print(json.dumps([event.data["service"], event.data["service_data"]]), file=calls)

    async def set_state(call):
        hass.states.async_set(call.data["entity"], call.data["state"], call.data["attributes"])
        await hass.async_block_till_done()

    async def give_token(call):
        return {"token": await new_token("eesim")}

    async def revoke_token(call):
        if refresh := hass.auth.async_validate_access_token(call.data["token"]):
            hass.auth.async_remove_refresh_token(refresh)

    hass.bus.async_listen("call_service", record)
    register = hass.services.async_register
    register("house", "set_state", set_state)
    register("house", "revoke_token", revoke_token)
    register("house", "new_token", give_token, supports_response=SupportsResponse.ONLY)
    return True
"""

CLIMATE = """
from homeassistant.components.climate import ClimateEntity, ClimateEntityFeature, HVACMode
from homeassistant.core import callback
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.helpers.restore_state import RestoredExtraData, RestoreEntity


async def async_setup_platform(hass, config, add_entities, discovery_info=None):
    add_entities([Both(config, hass.config.units.temperature_unit)])


class Both(ClimateEntity, RestoreEntity):
    _attr_name = "both"
    _attr_should_poll = False
    _attr_hvac_modes = [HVACMode.HEAT_COOL, HVACMode.HEAT, HVACMode.COOL, HVACMode.OFF]
    _attr_supported_features = ClimateEntityFeature(387)  # one setpoint or two, on and off

    def __init__(self, config, unit):
        self._attr_native_temperature_unit = unit
        self._attr_target_temperature_step = config["step"]
        self._attr_min_temp = float(config["min"])
        self._attr_max_temp = float(config["max"])
        self.kept = {"mode": "heat_cool", "low": config["low"], "high": config["high"]}

    @property
    def extra_restore_state_data(self):
        return RestoredExtraData(self.kept)

    async def async_added_to_hass(self):
        if last := await self.async_get_last_extra_data():
            self.kept = last.as_dict()
        async_track_state_change_event(self.hass, "sensor.indoor", self.show)
        self.show()

    async def async_set_hvac_mode(self, hvac_mode):
        self.kept["mode"] = hvac_mode
        self.show()

    async def async_set_temperature(self, **data):
        single = "high" if self.kept["mode"] == "cool" else "low"
        names = {"temperature": single, "target_temp_low": "low", "target_temp_high": "high"}
        self.kept |= {names[key]: data[key] for key in names if key in data}
        self.show()

    @callback
    def show(self, event=None):
        mode, low, high = self.kept["mode"], self.kept["low"], self.kept["high"]
        reading = self.hass.states.get("sensor.indoor").state
        indoor = None if reading == "unavailable" else float(reading)
        action = "off" if mode == "off" else "idle"
        if indoor is not None and "heat" in mode and indoor < low:
            action = "heating"
        if indoor is not None and "cool" in mode and indoor > high:
            action = "cooling"
        self._attr_hvac_mode = HVACMode(mode)
        self._attr_hvac_action = action
        self._attr_native_current_temperature = indoor
        self._attr_native_target_temperature = {"heat": low, "cool": high}.get(mode)
        self._attr_native_target_temperature_low = low if mode == "heat_cool" else None
        self._attr_native_target_temperature_high = high if mode == "heat_cool" else None
        self.async_write_ha_state()
"""

WEATHER = """
from datetime import timedelta

from homeassistant.components.weather import WeatherEntity, WeatherEntityFeature
from homeassistant.util.dt import utcnow


async def async_setup_platform(hass, config, add_entities, discovery_info=None):
    add_entities([Home(config["outdoor"], hass.config.units.temperature_unit)])


class Home(WeatherEntity):
    _attr_name = "home"
    _attr_should_poll = False
    _attr_condition = "cloudy"
    _attr_supported_features = WeatherEntityFeature.FORECAST_HOURLY

    def __init__(self, outdoor, unit):
        self._attr_native_temperature = outdoor
        self._attr_native_temperature_unit = unit

    async def async_forecast_hourly(self):
        start = utcnow().replace(minute=0, second=0, microsecond=0)
        return [
            {
                "datetime": (start + timedelta(hours=hour + 1)).isoformat(),
                "condition": "cloudy",
                "native_temperature": self.native_temperature + hour % 6,
            }
            for hour in range(48)
        ]
"""


def first_temperatures(fahrenheit):
    if fahrenheit:
        return {"hall": 68, "low": 66, "high": 79, "min": 45, "max": 95, "step": 1, "outdoor": 41}
    return {"hall": 20, "low": 19, "high": 26, "min": 7, "max": 35, "step": 0.5, "outdoor": 5}


def first_states(fahrenheit):
    """The state and attributes of each sensor and person."""
    first = first_temperatures(fahrenheit)
    degrees = {"unit_of_measurement": "°F" if fahrenheit else "°C", "device_class": "temperature"}
    return {
        "sensor.indoor": (str(first["hall"]), degrees),
        "sensor.outdoor": (str(first["outdoor"]), degrees),
        "sensor.price": ("0.15", {"unit_of_measurement": "USD/kWh"}),
        "sensor.power": ("0", {"unit_of_measurement": "W", "device_class": "power"}),
        "person.ada": ("home", {}),
        "person.bo": ("home", {}),
    }


def phone_offered(action, notifications):
    """The phone that was last sent a button for this action, or else the first phone."""
    for phone, payload in reversed(notifications):
        buttons = payload.get("data", {}).get("actions", [])
        if any(button.get("action") == action for button in buttons):
            return phone
    return PHONES[0]


def install(folder):
    prefix = folder.resolve() / "python"
    done = folder / f"installed-{VERSION}"
    if done.exists():
        return
    if not prefix.exists():
        create = ["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge"]
        subprocess.run([*create, "python=3.14", "uv"], check=True)
    pip = [prefix / "bin/uv", "pip", "install", "--python", prefix / "bin/python"]
    subprocess.run([*pip, f"homeassistant=={VERSION}"], check=True, cwd=folder)
    package = prefix / "lib/python3.14/site-packages/homeassistant"
    requirements = []
    for name in INTEGRATIONS.split():
        manifest = package / "components" / name / "manifest.json"
        requirements += json.loads(manifest.read_text(encoding="utf-8"))["requirements"]
    constraints = package / "package_constraints.txt"
    subprocess.run([*pip, "-c", constraints, *requirements], check=True, cwd=folder)
    done.touch()


def write_config(folder, port, fahrenheit):
    first = first_temperatures(fahrenheit)
    hall = {
        "platform": "generic_thermostat",
        "name": "hall",
        "heater": "input_boolean.heater",
        "target_sensor": "sensor.indoor",
        "initial_hvac_mode": "heat",
        "target_temp_step": first["step"],
        "min_temp": first["min"],
        "max_temp": first["max"],
    }
    configuration = {
        "homeassistant": {
            "time_zone": "America/Chicago",
            "unit_system": "us_customary" if fahrenheit else "metric",
            "country": "US",
            "currency": "USD",
        },
        "house": {},
        "mobile_app": {},
        "input_boolean": {"heater": {}},
        "climate": [hall, {"platform": "house", **first}],
        "weather": [{"platform": "house", **first}],
    }
    # A host given in configuration.yaml would lapse after five minutes.
    server = {
        "server_host": ["127.0.0.1"],
        "server_port": port,
        "cors_allowed_origins": [],
        "login_attempts_threshold": -1,
        "ip_ban_enabled": True,
        "ssl_profile": "intermediate_v6",
        "ssl_peer_certificate_remote": False,
        "use_x_frame_options": True,
        "created_at": "2026-01-01T00:00:00+00:00",
        "error": None,
        "error_message": None,
    }
    http = {"stable": server, "pending": None, "yaml_migration_done": True}
    disabled = {"data": {}, "source": "system", "version": 1, "disabled_by": "user"}
    entries = [
        {"entry_id": name, "domain": name, "title": name, **disabled}
        for name in ("analytics", "marketplace")
    ]
    manifest = {"domain": "house", "name": "House", "version": "1.0.0"}
    files = {
        "configuration.yaml": json.dumps(configuration),
        ".storage/http": json.dumps({"version": 3, "minor_version": 2, "data": http}),
        ".storage/core.config_entries": json.dumps({"version": 1, "data": {"entries": entries}}),
        "custom_components/house/manifest.json": json.dumps(manifest),
        "custom_components/house/__init__.py": HOUSE,
        "custom_components/house/climate.py": CLIMATE,
        "custom_components/house/weather.py": WEATHER,
        "custom_components/house/services.yaml": "{}",
        "calls.jsonl": "",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


class PushHandler(BaseHTTPRequestHandler):
    """Stands for the service that carries notifications to the phones."""

    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        del payload["registration_info"]
        self.server.notifications.append((payload.pop("push_token"), payload))
        self.send_response(201)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *args):
        pass


class RealHub:
    """Home Assistant in a process of its own. `config_folder` must be new or empty."""

    def __init__(self, install_folder, config_folder, fahrenheit=False):
        self.fahrenheit = fahrenheit
        self.notifications = []
        self._python = Path(install_folder).resolve() / "python/bin/python"
        self._folder = Path(config_folder).resolve()
        self._log = self._folder / "output.log"
        if not self._python.exists():
            raise FileNotFoundError(f"Install it first: python {__file__} {install_folder}")
        if any(self._folder.glob("*")):
            raise FileExistsError(f"{self._folder} is not empty")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        write_config(self._folder, port, fahrenheit)
        self._states = first_states(fahrenheit)
        self._process = None
        self._users = {}
        self._webhooks = {}
        self._calls = []
        self._calls_read = 0
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self._push = HTTPServer(("127.0.0.1", 0), PushHandler)
        self._push.notifications = self.notifications
        threading.Thread(target=self._push.serve_forever, daemon=True).start()

    def start(self):
        if self._process:
            return
        (self._folder / "states.json").write_text(json.dumps(self._states))
        command = [self._python, "-I", "-c", LAUNCHER, "-c", self._folder, "--skip-pip"]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)
        self._wait_until_running()
        if not self._webhooks:
            self.token = self._users["eesim"]["token"]
            self.non_admin_token = self._users["ada"]["token"]
            self.user_ids = {name: user["id"] for name, user in self._users.items()}
            self._webhooks = {phone: self._register(phone) for phone in PHONES}
            self._reset_thermostats()

    def stop(self):
        if not self._process:
            return
        self._process.terminate()
        try:
            self._process.wait(60)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._process.stdin.close()
        self._process = None

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        self.stop()
        self._push.shutdown()
        self._push.server_close()

    def reset(self):
        """Put everything as it was at first, with a new token."""
        self.start()
        self.revoke_token()
        self.new_token()
        first = first_states(self.fahrenheit)
        for entity in {*self._states, "sensor.eesim"} - first.keys():
            if self.state(entity):
                self._request(f"states/{entity}", method="DELETE")
        self._states = {}
        for entity, (state, attributes) in first.items():
            self._put(entity, state, attributes)
        self._call("homeassistant", "update_entity", entity_id="weather.home")
        self._reset_thermostats()
        self.calls.clear()
        self.notifications.clear()

    def revoke_token(self):
        self._call("house", "revoke_token", token=self.token)

    def new_token(self):
        reply = self._request("services/house/new_token?return_response", {})
        self.token = reply["service_response"]["token"]
        return self.token

    @property
    def calls(self):
        lines = (self._folder / "calls.jsonl").read_text().split("\n")[:-1]
        self._calls += [tuple(json.loads(line)) for line in lines[self._calls_read :]]
        self._calls_read = len(lines)
        return self._calls

    def state(self, entity):
        """The entity's state, or None if there is no such entity."""
        states = {state["entity_id"]: state for state in self._request("states")}
        return states.get(entity)

    def set_state(self, entity, state, **attributes):
        """Attributes that are not given stay as they are."""
        old = self.state(entity) or {"attributes": {}}
        self._put(entity, str(state), old["attributes"] | attributes)

    def set_indoor(self, value):
        """With None, `climate.both` shows no temperature, and `climate.hall` keeps its last."""
        self.set_state("sensor.indoor", "unavailable" if value is None else value)

    def turn_dial(self, entity, **setpoints):
        self._call("climate", "set_temperature", entity_id=entity, **setpoints)

    def set_mode(self, entity, mode):
        self._call("climate", "set_hvac_mode", entity_id=entity, hvac_mode=mode)

    def fire(self, event, **data):
        self._request(f"events/{event}", data)

    def press(self, action, phone=None, **more):
        phone = phone or phone_offered(action, self.notifications)
        event = {
            "event_type": "mobile_app_notification_action",
            "event_data": {"action": action, **more},
        }
        self._request(f"webhook/{self._webhooks[phone]}", {"type": "fire_event", "data": event})

    def _wait_until_running(self):
        deadline = time.monotonic() + 300
        while self._process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.2)
            if b"recovery mode" in self._log.read_bytes():
                break
            try:
                self._users = json.loads((self._folder / "users.json").read_text())
                if self._request("config")["state"] == "RUNNING":
                    return
            except urllib.error.HTTPError as error:
                error.close()
            except (OSError, ValueError):
                continue
        self.stop()
        raise RuntimeError(f"Home Assistant did not start: see {self._log}")

    def _register(self, phone):
        push_url = f"http://127.0.0.1:{self._push.server_port}/"
        app = dict.fromkeys(["app_id", "app_name", "manufacturer", "model", "os_name"], "test")
        app |= {"app_version": "1", "os_version": "1", "device_name": phone, "device_id": phone}
        app["app_data"] = {"push_token": phone, "push_url": push_url}
        return self._request("mobile_app/registrations", app, user=phone)["webhook_id"]

    def _reset_thermostats(self):
        first = first_temperatures(self.fahrenheit)
        self.set_mode("climate.hall", "off")  # the heater would stay on within its tolerance
        self.turn_dial("climate.hall", temperature=first["hall"])
        self.set_mode("climate.hall", "heat")
        self.set_mode("climate.both", "heat_cool")
        self.turn_dial("climate.both", target_temp_low=first["low"], target_temp_high=first["high"])

    def _put(self, entity, state, attributes):
        if not entity.startswith(("climate.", "weather.")):
            self._states[entity] = (state, attributes)
        self._call("house", "set_state", entity=entity, state=state, attributes=attributes)

    def _call(self, domain, service, **data):
        self._request(f"services/{domain}/{service}", data)

    def _request(self, path, body=None, *, user="owner", method=None):
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self._users[user]['token']}"}
        request = urllib.request.Request(f"{self.url}/api/{path}", data, headers, method=method)
        with self._opener.open(request, timeout=60) as response:
            return json.load(response)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    install(Path(sys.argv[1]))
    print(f"Home Assistant {VERSION} is in {sys.argv[1]}")
