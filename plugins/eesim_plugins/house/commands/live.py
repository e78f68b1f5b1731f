"""The command `live`."""

import logging
import signal
import sys
from contextlib import redirect_stdout, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument

import eesim

_STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def live(
    home: Annotated[
        Path, Argument(metavar="HOME.toml", help="It names Home Assistant's entities.")
    ],
) -> None:
    """Run an agent in a real home, through Home Assistant. At first it only watches."""
    if find_spec("websockets") is None:
        raise eesim.InputError(
            "This needs websockets, which is in the extra `live`. In eesim's folder: "
            'pip install ".[live]"'
        )
    from eesim_plugins.house.home.service import Service
    from eesim_plugins.house.home.settings import read_home, read_token

    settings = read_home(home)
    service = Service(settings, read_token(settings))
    log = _log_to_stderr()
    for each in _STOP_SIGNALS:
        if each != getattr(signal, "SIGHUP", None) or signal.getsignal(each) != signal.SIG_IGN:
            signal.signal(each, _stop)
    with redirect_stdout(sys.stderr), suppress(KeyboardInterrupt), service:
        log.info("Its journal is %s. Ctrl-C stops it.", settings.journal)
        while True:
            service.step()
    log.info("It has stopped. The same command carries on.")


def _stop(number: int, frame: object) -> None:
    """A second signal must not cut short the giving back of the thermostat."""
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise KeyboardInterrupt


def _log_to_stderr() -> logging.Logger:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log = logging.getLogger("eesim.live")
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    return log
