"""A fake Home Assistant in a thread, with the entities and methods of `RealHub`."""

import asyncio
import json
import secrets
import socket
import ssl
import threading
import time
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from functools import wraps
from weakref import WeakSet

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler
from tornado.websocket import WebSocketHandler

from home_assistant.real import PHONES, VERSION, first_states, first_temperatures, phone_offered

USERS = {name: secrets.token_hex(16) for name in ("owner", "eesim", *PHONES)}
ADMINS = ("owner", "eesim")
PAIR = ("target_temp_low", "target_temp_high")
SETPOINTS = ("temperature", *PAIR)
SERVICES = {
    "climate": ["set_temperature", "set_hvac_mode"],
    "notify": [f"mobile_app_{phone}" for phone in PHONES],
    "weather": ["get_forecasts"],
}
CONTEXT_SECONDS = 5  # how long after a command an entity's changes are put down to it


class CommandError(Exception):
    """The code and the message of an error reply."""


def invalid(message):
    return CommandError("service_validation_error", f"Validation error: {message}")


def new_context(user=None):
    return {"id": secrets.token_hex(13), "parent_id": None, "user_id": USERS.get(user)}


def now():
    return datetime.now(UTC).isoformat()


class Thermostat:
    def __init__(self, first, unit):
        self.indoor = first["hall"]
        self.digits = None if unit == "°F" else 1
        self.context = None
        self.context_until = 0
        self.attributes = {
            "hvac_modes": self.modes,
            "temperature_unit": unit,
            "min_temp": self.rounded(first["min"]),
            "max_temp": self.rounded(first["max"]),
            "target_temp_step": first["step"],
            "friendly_name": self.name,
            "supported_features": self.features,
        }
        self.mode = self.modes[0]

    def rounded(self, value):
        return round(float(value), self.digits)

    def attribute_to(self, context):
        self.context = context
        self.context_until = time.monotonic() + CONTEXT_SECONDS

    def recent_context(self):
        return self.context if time.monotonic() < self.context_until else new_context()

    def check(self, data):
        if "target_temp_low" in data:
            if "heat_cool" not in self.modes:
                raise invalid(
                    "Set temperature action was used with the 'Lower/Upper target temperature' "
                    "parameter but the entity does not support it"
                )
            if data["target_temp_low"] > data["target_temp_high"]:
                raise invalid(
                    "'Lower target temperature' cannot be higher than 'Upper target temperature'"
                )
        least = self.attributes["min_temp"]
        most = self.attributes["max_temp"]
        for value in [float(data[key]) for key in SETPOINTS if key in data]:
            if not least <= value <= most:
                raise invalid(
                    f"Provided temperature {value} is not valid. "
                    f"Accepted range is {least} to {most}"
                )

    def shown(self):
        temperatures = {"current_temperature": self.indoor, **self.setpoints()}
        for key, value in temperatures.items():
            if value is not None:
                temperatures[key] = self.rounded(value)
        action = "off" if self.mode == "off" else self.action()
        return {"hvac_action": action} | self.attributes | temperatures


class Hall(Thermostat):
    """As generic_thermostat: a heater that switches just after each change, with hysteresis."""

    name = "hall"
    modes = ["heat", "off"]
    features = 385

    def __init__(self, first, unit):
        super().__init__(first, unit)
        self.target = first["hall"]
        self.heating = False

    def setpoints(self):
        return {"temperature": self.target}

    def set(self, data):
        self.target = data.get("temperature", self.target)

    def sense(self, indoor, context):
        if indoor is not None:
            self.indoor = indoor
            self.attribute_to(context)

    def action(self):
        return "heating" if self.heating else "idle"

    def switch(self):
        if self.mode == "off" or None in (self.target, self.indoor):
            self.heating = False
        elif abs(self.target - self.indoor) > 0.3:
            self.heating = self.target > self.indoor


class Both(Thermostat):
    """Two setpoints in heat_cool mode, one in heat or cool mode, and none when off."""

    name = "both"
    modes = ["heat_cool", "heat", "cool", "off"]
    features = 387

    def __init__(self, first, unit):
        super().__init__(first, unit)
        self.low = first["low"]
        self.high = first["high"]

    def setpoints(self):
        return {
            "temperature": {"heat": self.low, "cool": self.high}.get(self.mode),
            "target_temp_low": self.low if self.mode == "heat_cool" else None,
            "target_temp_high": self.high if self.mode == "heat_cool" else None,
        }

    def set(self, data):
        if self.mode == "cool":
            self.high = data.get("temperature", self.high)
        else:
            self.low = data.get("temperature", self.low)
        self.low = data.get("target_temp_low", self.low)
        self.high = data.get("target_temp_high", self.high)

    def sense(self, indoor, context):
        self.indoor = indoor

    def action(self):
        if None in (self.indoor, self.low, self.high):
            return "idle"
        if "heat" in self.mode and self.indoor < self.low:
            return "heating"
        if "cool" in self.mode and self.indoor > self.high:
            return "cooling"
        return "idle"

    def switch(self):
        pass


class Home:
    """The states, events and services. Only the server's thread may use it."""

    def __init__(self, hub):
        self.hub = hub
        self.unit = "°F" if hub.fahrenheit else "°C"
        self.first = first_temperatures(hub.fahrenheit)
        self.states = {}
        self.posted = set()
        self.tokens = {}
        self.connections = set()
        self.streams = WeakSet()
        self.thermostats = {
            "climate.both": Both(self.first, self.unit),
            "climate.hall": Hall(self.first, self.unit),
        }
        for entity, (state, attributes) in first_states(hub.fahrenheit).items():
            self.put(entity, state, attributes, new_context())
        for entity, thermostat in self.thermostats.items():
            self.put(entity, thermostat.mode, thermostat.shown(), new_context())
        weather = {
            "temperature": self.first["outdoor"],
            "temperature_unit": self.unit,
            "friendly_name": "home",
            "supported_features": 2,
        }
        self.put("weather.home", "cloudy", weather, new_context())

    def new_token(self, user):
        token = secrets.token_urlsafe(48)
        self.tokens[token] = user
        return token

    def fire(self, event_type, data, context, origin="LOCAL"):
        event = {"event_type": event_type, "data": data, "origin": origin}
        event |= {"time_fired": now(), "context": context}
        for connection in list(self.connections):
            connection.offer(event)

    def put(self, entity, state, attributes, context):
        old = self.states.get(entity)
        moment = now()
        if old and old["state"] == state and old["attributes"] == attributes:
            old["last_reported"] = moment
            return
        self.states[entity] = new = {
            "entity_id": entity,
            "state": state,
            "attributes": attributes,
            "last_changed": old["last_changed"] if old and old["state"] == state else moment,
            "last_reported": moment,
            "last_updated": moment,
            "context": context,
        }
        change = {"entity_id": entity, "old_state": old, "new_state": new}
        self.fire("state_changed", change, context)

    def show(self, entity):
        thermostat = self.thermostats[entity]

        def write():
            self.put(entity, thermostat.mode, thermostat.shown(), thermostat.recent_context())

        def switch():
            before = thermostat.shown()
            thermostat.switch()
            if thermostat.shown() != before:
                write()

        write()
        asyncio.get_running_loop().call_soon(switch)

    def set_state(self, entity, state, attributes):
        context = new_context()
        old = self.states.get(entity, {"state": None, "attributes": {}})
        self.put(entity, state, old["attributes"] | attributes, context)
        if entity == "sensor.indoor" and state != old["state"]:
            for name, thermostat in self.thermostats.items():
                thermostat.sense(None if state == "unavailable" else float(state), context)
                self.show(name)

    def report(self, entity, attributes):
        thermostat = self.thermostats[entity]
        thermostat.set(attributes)
        thermostat.indoor = attributes.get("current_temperature", thermostat.indoor)
        others = attributes.keys() - {*SETPOINTS, "current_temperature"}
        thermostat.attributes |= {key: attributes[key] for key in others}
        self.show(entity)

    def call(self, user, domain, service, data, return_response=False):
        if service not in SERVICES.get(domain, ()):
            raise CommandError("not_found", f"Service {domain}.{service} not found.")
        if domain == "weather" and not return_response:
            raise invalid(
                "The action requires responses and must be called with return_response=True"
            )
        if domain != "weather" and return_response:
            raise invalid(
                "An action which does not return responses can't be called with "
                "return_response=True"
            )
        entities = data.get("entity_id", [])
        entities = [entities] if isinstance(entities, str) else entities
        result = {"context": new_context(user)}
        if domain == "weather":
            result["response"] = self.forecasts(entities)
        elif domain == "notify":
            self.notify(service.removeprefix("mobile_app_"), data)
        else:
            self.command(user, service, entities, data, result["context"])
        return result

    def command(self, user, service, entities, data, context):
        if (PAIR[0] in data) != (PAIR[1] in data):
            raise CommandError(
                "invalid_format",
                "some but not all values in the same group of inclusion 'temperature' "
                "at '<temperature>'",
            )
        if user == "eesim":
            self.hub.calls.append((service, data))
        for entity in entities:
            if entity not in self.thermostats:
                continue
            thermostat = self.thermostats[entity]
            thermostat.attribute_to(context)
            if service == "set_temperature":
                thermostat.check(data)
            if mode := data.get("hvac_mode"):
                if mode not in thermostat.modes:
                    raise invalid(f"HVAC mode {mode} is not valid")
                thermostat.mode = mode
            if service == "set_temperature" and user == "eesim" and self.hub.echo:
                for attributes in self.hub.echo(data):
                    self.report(entity, attributes)
            else:
                thermostat.set(data)
                self.show(entity)

    def notify(self, phone, data):
        if "message" not in data:
            raise CommandError("invalid_format", "required key not provided at 'message'")
        payload = {key: data[key] for key in ("message", "title", "data") if key in data}
        self.hub.notifications.append((phone, payload))

    def forecasts(self, entities):
        if "weather.home" not in entities:
            raise CommandError(
                "home_assistant_error",
                "Service call requested response data but did not match any entities",
            )
        start = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
        hours = [
            {
                "datetime": (start + timedelta(hours=hour + 1)).isoformat(),
                "condition": "cloudy",
                "temperature": self.first["outdoor"] + hour % 6,
            }
            for hour in range(48)
        ]
        return {"weather.home": {"forecast": hours}}


class Connection(WebSocketHandler):
    def initialize(self, home):
        self.home = home
        self.token = None
        self.user = None
        self.last_id = 0
        self.subscriptions = {}

    def open(self):
        self.set_nodelay(True)
        self.home.connections.add(self)
        self.home.streams.add(self.ws_connection.stream)
        self.send(type="auth_required", ha_version=VERSION)

    def on_close(self):
        self.home.connections.discard(self)

    def end(self):
        self.home.connections.discard(self)
        self.close(1000)

    def send(self, **message):
        if self.ws_connection and not self.ws_connection.is_closing():
            sent = self.write_message(json.dumps(message))
            sent.add_done_callback(lambda sent: sent.cancelled() or sent.exception())

    def offer(self, event):
        for number, event_type in self.subscriptions.items():
            if event_type in (None, event["event_type"]):
                self.send(id=number, type="event", event=event)

    async def on_message(self, text):
        await asyncio.sleep(0)  # so that what the last message set going comes first
        if self not in self.home.connections:
            return
        message = json.loads(text)
        if self.user is None:
            self.authenticate(message)
            return
        number = message["id"]
        try:
            if number <= self.last_id:
                raise CommandError("id_reuse", "Identifier values have to increase.")
            self.last_id = number
            if message["type"] == "ping":
                self.send(id=number, type="pong")
            else:
                self.send(id=number, type="result", success=True, result=self.answer(message))
        except CommandError as error:
            code, reason = error.args
            details = {"code": code, "message": reason}
            self.send(id=number, type="result", success=False, error=details)

    def authenticate(self, message):
        self.token = message.get("access_token")
        self.user = self.home.tokens.get(self.token)
        if self.user:
            self.send(type="auth_ok", ha_version=VERSION)
        else:
            self.send(type="auth_invalid", message="Invalid access token or password")
            self.end()

    def answer(self, message):
        starting = self.home.hub.starting
        match message["type"]:
            case "get_config":
                return {
                    "unit_system": {"temperature": self.home.unit},
                    "time_zone": "America/Chicago",
                    "currency": "USD",
                    "state": "NOT_RUNNING" if starting else "RUNNING",
                    "version": VERSION,
                }
            case "get_states":
                return [] if starting else list(self.home.states.values())
            case "get_services":
                domains = [] if starting else SERVICES
                return {domain: {name: {} for name in SERVICES[domain]} for domain in domains}
            case "auth/current_user":
                user = {"id": USERS[self.user], "name": self.user}
                return user | {"is_owner": self.user == "owner", "is_admin": self.user in ADMINS}
            case "subscribe_events":
                if self.user not in ADMINS and message.get("event_type") != "state_changed":
                    raise CommandError("unauthorized", "Unauthorized")
                self.subscriptions[message["id"]] = message.get("event_type")
                return None
            case "call_service":
                data = dict(message.get("service_data", {}))
                if target := message.get("target", {}).get("entity_id"):
                    data["entity_id"] = [target] if isinstance(target, str) else target
                service = (message["domain"], message["service"])
                return self.home.call(self.user, *service, data, message.get("return_response"))
        raise CommandError("unknown_command", "Unknown command.")


class States(RequestHandler):
    def initialize(self, home):
        self.home = home

    def post(self, entity):
        token = self.request.headers.get("Authorization", "").removeprefix("Bearer ")
        user = self.home.tokens.get(token)
        if user not in ADMINS:
            self.set_status(401)
            self.write("401: Unauthorized")
            return
        body = json.loads(self.request.body)
        if entity not in self.home.states:
            self.set_status(201)
            self.home.posted.add(entity)
        self.home.put(entity, str(body["state"]), body.get("attributes") or {}, new_context(user))
        self.write(self.home.states[entity])


def in_server_thread(method):
    @wraps(method)
    def call(self, *args, **options):
        async def run():
            result = method(self, *args, **options)
            await asyncio.sleep(0)  # lets the heater switch
            return result

        if threading.current_thread() is self._thread:  # as from within `echo`
            return method(self, *args, **options)
        return self._wait(run())

    return call


class FakeHub:
    """`tls` is a certificate file and a key file.

    `echo`, if set, takes the data of each set_temperature made with `token`, and gives the
    attributes that the thermostat reports at once in its place: a list of dicts, maybe empty.

    The real one accepts connections before it has loaded everything. While `starting` is true,
    this one says that it is not running, and lists no entities or services.
    """

    def __init__(self, fahrenheit=False, tls=None):
        self.fahrenheit = fahrenheit
        self.echo = None
        self.starting = False
        self.calls = []
        self.notifications = []
        self.user_ids = dict(USERS)
        self._home = Home(self)
        self.token = self._home.new_token("eesim")
        self.non_admin_token = self._home.new_token("ada")
        self._tls = None
        if tls:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._tls.load_cert_chain(*tls)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._port}"
        self._server = None
        self._loop = asyncio.SelectorEventLoop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    @in_server_thread
    def start(self):
        if self._server:
            return
        options = {"home": self._home}
        routes = [("/api/websocket", Connection, options), ("/api/states/(.+)", States, options)]
        application = Application(routes, log_function=lambda handler: None)
        self._server = HTTPServer(application, ssl_options=self._tls)
        self._server.add_sockets(bind_sockets(self._port, "127.0.0.1"))

    def stop(self):
        if self._server:
            self._wait(self._stop())

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        if self._loop.is_closed():
            return
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @in_server_thread
    def revoke_token(self):
        self._home.tokens.pop(self.token, None)
        for connection in list(self._home.connections):
            if connection.token == self.token:
                connection.end()

    @in_server_thread
    def new_token(self):
        self.token = self._home.new_token("eesim")
        return self.token

    @in_server_thread
    def state(self, entity):
        return deepcopy(self._home.states.get(entity))

    @in_server_thread
    def set_state(self, entity, state, **attributes):
        self._home.set_state(entity, str(state), attributes)

    def set_indoor(self, value):
        self.set_state("sensor.indoor", "unavailable" if value is None else value)

    @in_server_thread
    def report(self, entity, **attributes):
        """The thermostat reports these, and no user is named. They stay until changed."""
        self._home.thermostats[entity].attribute_to(new_context())
        self._home.report(entity, attributes)

    @in_server_thread
    def turn_dial(self, entity, **setpoints):
        self._home.call("owner", "climate", "set_temperature", {"entity_id": entity, **setpoints})

    @in_server_thread
    def set_mode(self, entity, mode):
        data = {"entity_id": entity, "hvac_mode": mode}
        self._home.call("owner", "climate", "set_hvac_mode", data)

    @in_server_thread
    def fire(self, event, **data):
        self._home.fire(event, data, new_context("owner"), "REMOTE")

    @in_server_thread
    def press(self, action, phone=None, **more):
        context = new_context(phone or phone_offered(action, self.notifications))
        data = {"action": action, **more}
        self._home.fire("mobile_app_notification_action", data, context, "REMOTE")

    def _wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(60)

    async def _stop(self):
        self._server.stop()
        for connection in list(self._home.connections):
            connection.end()
        for stream in list(self._home.streams):
            stream.close()
        await self._server.close_all_connections()
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=5)
        self._server = None
        while self._home.posted:
            del self._home.states[self._home.posted.pop()]
