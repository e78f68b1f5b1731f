"""A connection to Home Assistant's WebSocket API."""

import http.client
import json
import logging
import socket
import ssl
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any
from urllib.parse import urlsplit

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

import eesim

_TIMEOUT_S = 20.0
_MOST_BYTES = 100_000_000
"""All the states of a large home come in one message."""
_SILENT = logging.Logger("eesim.link", logging.CRITICAL + 1)
"""At its debugging level, websockets would log the message that holds the token."""

Message = dict[str, Any]


class LinkError(Exception):
    """Home Assistant cannot be reached just now."""


class RefusalError(Exception):
    """It has refused one request."""


class TokenError(eesim.InputError):
    """It does not take the token."""


class Link:
    """It follows no redirect and uses no proxy, so the token goes only to the named host."""

    def __init__(self, url: str, token: str, ca_file: str | None) -> None:
        self._url = url
        self._token = token
        self._tls = None
        if url.startswith("https:"):
            try:
                self._tls = ssl.create_default_context(cafile=ca_file)
            except OSError as error:
                raise eesim.InputError(f"ca_file cannot be used: {error.strerror}.") from None
        self._open: ExitStack | None = None
        self._events: deque[Message] = deque()
        self._last_id = 0

    @property
    def is_open(self) -> bool:
        return self._open is not None

    def open(self) -> None:
        self.close()
        self._events.clear()
        with self._closing_on_failure():
            self._open = ExitStack()
            self._socket = self._open.enter_context(self._connected())
            if self._receive(_TIMEOUT_S).get("type") != "auth_required":
                raise ValueError("it does not answer as Home Assistant does")
            self._socket.send(json.dumps({"type": "auth", "access_token": self._token}))
            accepted = self._receive(_TIMEOUT_S).get("type") == "auth_ok"
        if not accepted:
            self.close()
            raise TokenError("Home Assistant does not take the token. It may have been revoked.")

    def close(self) -> None:
        held, self._open = self._open, None
        if held is not None:
            held.close()

    def request(self, type_: str, **fields: Any) -> Any:
        """Its result. Events that come meanwhile are kept for `next_event`."""
        self._last_id += 1
        deadline = time.monotonic() + _TIMEOUT_S
        with self._closing_on_failure():
            self._require_open()
            self._socket.send(json.dumps({"id": self._last_id, "type": type_, **fields}))
            while True:
                reply = self._receive(deadline - time.monotonic())
                if reply.get("type") == "event":
                    self._events.append(reply["event"])
                elif reply.get("id") == self._last_id:
                    break
        if not reply.get("success", True):
            raise RefusalError(self._without_token(reply.get("error", {}).get("message", "")))
        return reply.get("result")

    def call(self, service: str, data: Message, **more: Any) -> Any:
        domain, _, name = service.partition(".")
        return self.request("call_service", domain=domain, service=name, service_data=data, **more)

    def next_event(self, wait_s: float) -> Message | None:
        with self._closing_on_failure():
            self._require_open()
            while not self._events:
                try:
                    message = self._receive(wait_s)
                except TimeoutError:
                    return None
                if message.get("type") == "event":
                    self._events.append(message["event"])
        return self._events.popleft()

    def forget(self, event_type: str) -> None:
        """Drop the events of one type that are waiting."""
        self._events = deque(each for each in self._events if each.get("event_type") != event_type)

    def publish(self, entity: str, state: str, attributes: Message) -> None:
        """Only the REST API can set a state."""
        host = urlsplit(self._url).netloc
        connection = http.client.HTTPConnection(host, timeout=_TIMEOUT_S)
        if self._tls is not None:
            connection = http.client.HTTPSConnection(host, timeout=_TIMEOUT_S, context=self._tls)
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        body = json.dumps({"state": state, "attributes": attributes})
        try:
            with closing(connection):
                connection.request("POST", f"/api/states/{entity}", body, headers)
                status = connection.getresponse().status
        except (OSError, http.client.HTTPException) as error:
            raise RefusalError(self._without_token(error)) from None
        if status not in (200, 201):
            raise RefusalError(f"status {status}")

    def _connected(self) -> Any:
        """On a socket of ours, since websockets would otherwise follow a redirect."""
        parts = urlsplit(self._url)
        port = parts.port or (443 if self._tls else 80)
        connection = socket.create_connection((parts.hostname, port), _TIMEOUT_S)
        connection.settimeout(None)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return connect(
            f"ws{self._url.removeprefix('http')}/api/websocket",
            sock=connection,
            ssl=self._tls,
            logger=_SILENT,
            open_timeout=_TIMEOUT_S,
            close_timeout=1,
            max_size=_MOST_BYTES,
            max_queue=None,
        )

    def _require_open(self) -> None:
        if not self.is_open:
            raise ConnectionError("the connection is closed")

    def _receive(self, wait_s: float) -> Message:
        message = json.loads(self._socket.recv(max(wait_s, 0)))
        if not isinstance(message, dict):
            raise ValueError("it does not answer as Home Assistant does")
        return message

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, WebSocketException, ValueError) as error:
            self.close()
            advice = ""
            if isinstance(error, ssl.SSLCertVerificationError):
                advice = " If the certificate is your own, name its authority in ca_file."
            reason = self._without_token(error).rstrip(".")
            raise LinkError(f"{self._url} cannot be reached: {reason}.{advice}") from None

    def _without_token(self, words: object) -> str:
        return str(words).replace(self._token, "[token]")
