"""The fake replies as the real Home Assistant did.

To record again, set EESIM_RECORD=1 as well as EESIM_HOME_ASSISTANT.
"""

import asyncio
import json
import os
import re
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

from home_assistant.fake import FakeHub
from home_assistant.real import RealHub, first_states, first_temperatures

RECORDED = Path(__file__).resolve().with_name("recorded.json")
ENTITIES = sorted([*first_states(False), "climate.hall", "climate.both", "weather.home"])
EVENTS = ("state_changed", "mobile_app_notification_action", "eesim_vote")
SERVICES = {
    "climate": ["set_temperature", "set_hvac_mode"],
    "notify": ["mobile_app_ada", "mobile_app_bo"],
    "weather": ["get_forecasts"],
}
QUESTION = {
    "title": "Heating",
    "message": "How is it?",
    "data": {"tag": "q1", "actions": [{"action": "q1_cold", "title": "Cold"}]},
}


class Conversation:
    """A client that keeps, for each named step, all that the hub sent."""

    def __init__(self, hub):
        self.hub = hub
        self.steps = {}
        self.ids = count(1)

    async def receive(self):
        text = await asyncio.wait_for(self.socket.read_message(), 60)
        if text is None:
            self.socket.close()
            return {"closed": self.socket.close_code}
        return json.loads(text)

    async def connect(self, step, token):
        url = self.hub.url.replace("http", "ws")
        self.socket = await websocket_connect(f"{url}/api/websocket")
        greeting = await self.receive()
        await self.socket.write_message(json.dumps({"type": "auth", "access_token": token}))
        self.steps[step] = [greeting, await self.receive()]

    async def until_closed(self, step):
        received = self.steps.setdefault(step, [])
        while "closed" not in (message := await self.receive()):
            received.append(message)
        received.append(message)

    async def exchange(self, **message):
        message.setdefault("id", next(self.ids))
        await self.socket.write_message(json.dumps(message))
        received = [await self.receive()]
        while received[-1]["id"] != message["id"]:
            received.append(await self.receive())
        return received

    async def send(self, step, **message):
        self.steps[step] = await self.exchange(**message)
        reply = self.steps[step][-1]
        await self.listen(step)
        return reply.get("result")

    async def listen(self, step):
        received = await self.exchange(type="ping")
        self.steps.setdefault(step, []).extend(received[:-1])

    async def call(self, step, service, data, entity=None, **more):
        domain, service = service.split(".")
        more |= {"domain": domain, "service": service, "service_data": data}
        if entity:
            more["target"] = {"entity_id": entity}
        return await self.send(step, type="call_service", **more)

    async def post(self, step, token, state):
        response = await AsyncHTTPClient().fetch(
            f"{self.hub.url}/api/states/sensor.eesim",
            method="POST",
            headers={"Authorization": f"Bearer {token}"},
            body=json.dumps({"state": state, "attributes": {"questions": 1}}),
            raise_error=False,
        )
        body = json.loads(response.body) if response.code < 300 else None
        self.steps[step] = [{"status": response.code, "body": body}]


async def read(talk):
    await talk.send("ping", type="ping")
    await talk.send("id used before", type="ping", id=1)
    await talk.send("unknown command", type="get_sates")
    user = await talk.send("user", type="auth/current_user")
    keep(user, ["id", "name", "is_owner", "is_admin"])
    config = await talk.send("config", type="get_config")
    keep(config, ["unit_system", "time_zone", "state", "version", "currency"])
    keep(config["unit_system"], ["temperature"])
    states = await talk.send("states", type="get_states")
    by_entity = {state["entity_id"]: state for state in states}
    states[:] = [by_entity[entity] for entity in ENTITIES]
    keep(by_entity["weather.home"]["attributes"], ["temperature", "temperature_unit"])
    services = await talk.send("services", type="get_services")
    keep(services, SERVICES)
    for domain, names in SERVICES.items():
        services[domain] = [name for name in names if name in services[domain]]
    forecasts = ("weather.get_forecasts", {"type": "hourly"})
    await talk.call("forecast unreturned", *forecasts, "weather.home")
    await talk.call("forecast mistyped", *forecasts, "weather.hom", return_response=True)
    result = await talk.call("forecast", *forecasts, "weather.home", return_response=True)
    del result["response"]["weather.home"]["forecast"][2:-1]


async def control(talk):
    first = first_temperatures(talk.hub.fahrenheit)
    pair = {"target_temp_low": first["low"] - 1, "target_temp_high": first["high"] + 1}
    crossed = {"target_temp_low": first["high"], "target_temp_high": first["low"]}
    for step, entity, data in [
        ("lower", "climate.hall", {"temperature": first["hall"] - 1}),
        ("the same again", "climate.hall", {"temperature": first["hall"] - 1}),
        ("off the step, and heating", "climate.hall", {"temperature": first["hall"] + 1.26}),
        ("two setpoints", "climate.both", pair),
        ("out of range", "climate.hall", {"temperature": 120}),
        ("mistyped entity", "climate.hal", {"temperature": first["hall"]}),
        ("two for one", "climate.hall", pair),
        ("crossed", "climate.both", crossed),
        ("half a pair", "climate.both", {"target_temp_low": first["low"]}),
    ]:
        await talk.call(step, "climate.set_temperature", data, entity)
    await talk.call("unknown service", "notify.mobile_app_cy", {"message": "Hello"})
    await talk.call("no message", "notify.mobile_app_bo", {"title": "Heating"})
    await talk.call("no response", "notify.mobile_app_bo", QUESTION, return_response=True)
    await talk.call("notify", "notify.mobile_app_bo", QUESTION)
    talk.steps["calls"] = list(talk.hub.calls)
    talk.steps["notifications"] = list(talk.hub.notifications)


async def watch(talk):
    hub = talk.hub
    first = first_temperatures(hub.fahrenheit)
    for step, act in {
        "press": lambda: hub.press("q1_cold", tag="q1"),
        "vote": lambda: hub.fire("eesim_vote", vote="cold"),
        "leave": lambda: hub.set_state("person.ada", "not_home"),
        "outdoor": lambda: hub.set_state("sensor.outdoor", -3.5),
        "dial": lambda: hub.turn_dial("climate.hall", temperature=first["hall"] - 2),
        "heat only": lambda: hub.set_mode("climate.both", "heat"),
        "cold": lambda: hub.set_indoor(first["low"] - 3.26),
        "off": lambda: hub.set_mode("climate.hall", "off"),
        "dead sensor": lambda: hub.set_indoor(None),
    }.items():
        act()
        await talk.listen(step)
    for step in ("publish", "publish again"):
        await talk.post(step, hub.token, "watching")
        await talk.listen(f"{step}: events")


async def converse(hub):
    talk = Conversation(hub)
    await talk.connect("wrong token", "wrong")
    await talk.until_closed("wrong token")
    await talk.connect("auth", hub.token)
    await read(talk)
    for event in EVENTS:
        await talk.send(f"subscribe {event}", type="subscribe_events", event_type=event)
    await control(talk)
    await watch(talk)

    hub.revoke_token()
    await talk.until_closed("revoked")
    await talk.post("publish revoked", hub.token, "watching")
    await talk.connect("auth revoked", hub.token)
    await talk.until_closed("auth revoked")

    await talk.connect("auth non-admin", hub.non_admin_token)
    for event in EVENTS:
        await talk.send(f"non-admin {event}", type="subscribe_events", event_type=event)
    await talk.post("publish non-admin", hub.non_admin_token, "watching")
    talk.socket.close()
    await talk.receive()
    return talk.steps


async def restart(hub):
    talk = Conversation(hub)
    hub.turn_dial("climate.hall", temperature=18)
    hub.turn_dial("climate.both", target_temp_low=17, target_temp_high=25)
    hub.set_state("sensor.outdoor", 2)
    await talk.post("publish", hub.token, "watching")
    await talk.connect("auth", hub.token)
    await talk.send("subscribe", type="subscribe_events", event_type="state_changed")
    stopping = asyncio.create_task(asyncio.to_thread(hub.stop))
    await talk.until_closed("stopped")
    await stopping
    hub.start()
    await talk.connect("auth again", hub.token)
    await talk.call("notify", "notify.mobile_app_ada", QUESTION)
    talk.steps["notifications"] = list(hub.notifications)
    entities = ("climate.hall", "climate.both", "sensor.outdoor", "sensor.eesim")
    talk.steps["states"] = [hub.state(entity) for entity in entities]
    talk.socket.close()
    await talk.receive()
    return talk.steps


def keep(mapping, keys):
    for key in mapping.keys() - keys:
        del mapping[key]


def about_another_entity(message):
    if not isinstance(message, dict) or "event" not in message:
        return False
    return message["event"]["data"].get("entity_id") not in [None, "sensor.eesim", *ENTITIES]


def normalised(steps, hub):
    """Without what differs from one run to the next."""

    def simplify(mapping):
        if isinstance(mapping.get("id"), int):
            del mapping["id"]
        if "error" in mapping:
            keep(mapping["error"], ["code", "message"])
        if "parent_id" in mapping:
            return {"user_id": mapping["user_id"]}
        if mapping.get("old_state"):
            mapping["old_state"] = "STATE"
        if "last_changed" in mapping and mapping["entity_id"].startswith(("climate", "weather")):
            del mapping["context"]  # it depends on how long ago the last command was
        return mapping

    relevant = {
        step: [message for message in messages if not about_another_entity(message)]
        for step, messages in steps.items()
    }
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+\+00:00", "TIME", json.dumps(relevant))
    for name, user_id in hub.user_ids.items():
        text = text.replace(user_id, name.upper())
    return json.loads(text, object_hook=simplify)


def one_step_a_line(recorded):
    blocks = []
    for name, steps in recorded.items():
        lines = [f'  "{step}": {json.dumps(messages)}' for step, messages in steps.items()]
        blocks.append(f' "{name}": {{\n' + ",\n".join(lines) + "\n }")
    return "{\n" + ",\n".join(blocks) + "\n}\n"


def check(name, steps, hub):
    recorded = json.loads(RECORDED.read_text(encoding="utf-8"))
    steps = normalised(steps, hub)
    if isinstance(hub, RealHub) and os.environ.get("EESIM_RECORD"):
        recorded[name] = steps
        RECORDED.write_text(one_step_a_line(recorded), encoding="utf-8")
    assert list(steps) == list(recorded[name])
    for step, messages in steps.items():
        assert messages == recorded[name][step], step


@pytest.mark.parametrize("name", ["hub", "fahrenheit_hub"])
def test_replies_are_those_recorded(name, request):
    hub = request.getfixturevalue(name)
    check(name, asyncio.run(converse(hub)), hub)


def test_a_restart_is_as_recorded(hub):
    check("restart", asyncio.run(restart(hub)), hub)


def test_a_wall_unit_can_round_or_echo_late():
    async def set_hall(hub, value):
        talk = Conversation(hub)
        await talk.connect("auth", hub.token)
        await talk.call("set", "climate.set_temperature", {"temperature": value}, "climate.hall")
        talk.socket.close()
        await talk.receive()

    def shown(hub):
        state = hub.state("climate.hall")
        return state["attributes"]["temperature"], state["context"]["user_id"]

    with closing(FakeHub()) as hub:
        hub.start()
        hub.echo = lambda data: [{"temperature": round(data["temperature"] * 2) / 2}]
        asyncio.run(set_hall(hub, 21.3))
        assert shown(hub) == (21.5, hub.user_ids["eesim"])
        hub.echo = lambda data: []
        asyncio.run(set_hall(hub, 18))
        assert shown(hub)[0] == 21.5
        hub.report("climate.hall", temperature=18)
        assert shown(hub) == (18, None)
