"""Starting a pilot, keeping it connected, and stopping it safely."""

import itertools
import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import eesim
from eesim_plugins.house.home.link import Link, LinkError, RefusalError, TokenError
from eesim_plugins.house.home.opening import open_home_agent
from eesim_plugins.house.home.pilot import EVENTS, Pilot
from eesim_plugins.house.home.sensors import Sensors, check_entities
from eesim_plugins.house.home.settings import Home

_TICK_S = 300.0
_RETRY_S = (1.0, 60.0)
"""The wait before connecting again doubles, from the one to the other."""
_LAST_ECHO_S = 8
"""How long a stop waits to see the household's setting back."""
_STARTING_S = 300

log = logging.getLogger("eesim.live")


class Service:
    """A context manager. However it is left, the household gets its own setting back."""

    def __init__(self, home: Home, token: str, clock: Callable[[], float] = time.time) -> None:
        self._home = home
        self._clock = clock
        self._link = Link(home.url, token, home.ca_file)
        self._ticked_at = -math.inf
        self._retry_s = _RETRY_S[0]

    def __enter__(self) -> "Service":
        home = self._home
        link = self._link
        with ExitStack() as held:
            held.callback(link.close)
            try:
                self._connect_at_first()
                user = link.request("auth/current_user")
                config = _once_running(link)
                if not user["is_admin"]:
                    raise eesim.InputError(
                        "The token must be an administrator's. Home Assistant lets nobody else "
                        "hear a phone's answers, or publish a sensor."
                    )
                states = {each["entity_id"]: each for each in link.request("get_states")}
                check_entities(home, states, list(link.request("get_services").get("notify", ())))
                agent = held.enter_context(open_home_agent(home, config))
                sensors = Sensors(home, config["unit_system"]["temperature"], config["time_zone"])
                self._pilot = Pilot(home, agent, link, sensors, user["id"], self._clock)
                self._listen()
            except (LinkError, RefusalError) as error:
                raise eesim.InputError(str(error)) from None
            self._held = held.pop_all()
        if not home.control and (left := self._pilot.left_at()):
            log.warning("An earlier run left the thermostat at: %s. Set it as you like.", left)
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        with self._held:
            if kind is not TokenError:
                with suppress(LinkError, RefusalError, TokenError, eesim.JournalError):
                    self._stop()
            if self._home.control and (left := self._pilot.left_at()):
                log.warning("The thermostat is left at: %s.", left)

    def step(self, wait_s: float = 1.0) -> None:
        """Take in what has happened, and decide again if that is due."""
        try:
            if not self._link.is_open:
                self._reconnect()
            deadline = time.monotonic() + 1
            while time.monotonic() < deadline and (event := self._link.next_event(wait_s)):
                self._pilot.handle(event)
                wait_s = 0
            self._pilot.between_ticks()
            if abs(self._clock() - self._ticked_at) >= _TICK_S:
                self._link.request("ping")  # or else dead states could pass for fresh readings
                self._ticked_at = self._clock()
                self._pilot.tick()
            self._retry_s = _RETRY_S[0]
        except (LinkError, RefusalError) as error:
            self._link.close()
            if self._retry_s == _RETRY_S[0]:
                log.warning("%s It keeps trying.", error)
            time.sleep(wait_s * self._retry_s)
            self._retry_s = min(2 * self._retry_s, _RETRY_S[1])

    def _connect_at_first(self) -> None:
        """One that has run before waits, as after a power cut. A new one may have a wrong url."""
        for attempt in itertools.count():
            try:
                self._link.open()
                return
            except LinkError as error:
                if not Path(self._home.journal or "").is_file():
                    raise
                if not attempt:
                    log.warning("%s It keeps trying.", error)
                time.sleep(min(_RETRY_S[0] + attempt, _RETRY_S[1]))

    def _reconnect(self) -> None:
        self._link.open()
        unit = _once_running(self._link)["unit_system"]["temperature"]
        self._pilot.use_unit(unit)
        self._listen()
        self._ticked_at = -math.inf
        log.info("It has connected again.")

    def _listen(self) -> None:
        for event in EVENTS:
            self._link.request("subscribe_events", event_type=event)
        states = self._link.request("get_states")
        self._link.forget("state_changed")  # those are older than these states
        self._pilot.catch_up(states)

    def _stop(self) -> None:
        """On a new connection, so that it acts on what the thermostat shows now."""
        with suppress(eesim.JournalError):
            self._link.open()
            self._pilot.catch_up(self._link.request("get_states"))
        self._pilot.hand_back(is_last_chance=True)
        for _ in range(_LAST_ECHO_S):
            if self._pilot.awaits_its_command:
                self._pilot.catch_up(self._link.request("get_states"))
            if self._pilot.awaits_its_command:
                time.sleep(1)
        self._pilot.publish("stopped")


def _once_running(link: Link) -> dict[str, Any]:
    """Its configuration. While it starts, it answers, but some entities are still missing."""
    for _ in range(_STARTING_S):
        config: dict[str, Any] = link.request("get_config")
        if config["state"] == "RUNNING":
            return config
        time.sleep(1)
    raise LinkError("Home Assistant has not finished starting.")
