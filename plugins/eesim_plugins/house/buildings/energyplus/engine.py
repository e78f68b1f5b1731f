"""One start of the engine, in a child process and a folder of its own."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

import eesim

_SCRIPT = Path(__file__).with_name("engine_process.py")
_MOST_LINES = 12


class EngineError(eesim.PluginError):
    """The engine stopped. The message has its own words."""


@dataclass(frozen=True)
class Timestep:
    """The zone at its end, and what the meters counted in it."""

    indoor_c: float
    humidity_pct: float
    radiant_c: float
    heat_kwh: float
    fuels_kwh: dict[str, float]
    """Used for heating, cooling and ventilation, by the engine's names."""


class Engine:
    """It warms up at `indoor_c`, holds that for `lead_in` timesteps, and waits for setpoints."""

    def __init__(self, idf: str, epw: str, zone: str, indoor_c: float, lead_in: int) -> None:
        request = {"packages": _packages(), "zone": zone, "indoor_c": indoor_c, "lead_in": lead_in}
        undo = ExitStack()
        self.close = weakref.finalize(self, _undo_in_owner, undo, os.getpid())
        try:
            self._launch(idf, epw, undo)
            self._send(request)
            self._fuels = self._receive()
            self.latest = self._timestep()
        except BaseException:
            self.close()
            raise

    def step(self, heat_to_c: float, cool_to_c: float) -> None:
        try:
            self._send([heat_to_c, cool_to_c])
            self.latest = self._timestep()
        except BaseException:
            self.close()
            raise

    def printed(self) -> list[str]:
        """So far: its severe and fatal errors, without its warnings."""
        return (self._folder / "printed").read_text("utf-8", "replace").splitlines()

    def _launch(self, idf: str, epw: str, undo: ExitStack) -> None:
        self._folder = folder = Path(tempfile.mkdtemp(prefix="eesim-energyplus-")).resolve()
        undo.callback(shutil.rmtree, folder, ignore_errors=True)
        (folder / "in.idf").write_text(idf, encoding="utf-8")
        (folder / "in.epw").write_text(epw, encoding="utf-8")
        with (folder / "printed").open("w") as printed:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", _SCRIPT, folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=printed,
                start_new_session=True,  # Ctrl-C is for this process, which then ends that one
            )
        undo.callback(_end, self._process)

    def _send(self, message: object) -> None:
        pipe = cast(IO[bytes], self._process.stdin)
        with suppress(OSError):  # it has stopped, and `_receive` will say why
            pipe.write(f"{json.dumps(message)}\n".encode())
            pipe.flush()

    def _receive(self) -> Any:
        line = cast(IO[bytes], self._process.stdout).readline()
        if not line:
            status = self._process.wait()
            raise EngineError(f"EnergyPlus crashed, with status {status}.{self._last_words()}")
        if (message := json.loads(line)) is None:
            raise EngineError(f"EnergyPlus stopped.{self._last_words()}")
        return message

    def _timestep(self) -> Timestep:
        indoor_c, humidity_pct, radiant_c, heat_kwh, *used = self._receive()
        fuels_kwh = dict(zip(self._fuels, used, strict=True))
        return Timestep(indoor_c, humidity_pct, radiant_c, heat_kwh, fuels_kwh)

    def _last_words(self) -> str:
        """Its first errors, which hold the cause, and the last that it printed."""
        lines = self.printed()
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 3 : -2] = ["..."]
        return "".join(f"\n  {line}" for line in lines)


def _packages() -> str:
    """The folder that has pyenergyplus."""
    spec = importlib.util.find_spec("pyenergyplus")
    if spec is None or spec.origin is None:
        raise eesim.InputError(
            "This needs EnergyPlus, which is in the extra `energyplus`. In eesim's folder: "
            'pip install ".[energyplus]"'
        )
    return str(Path(spec.origin).parents[1])


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:  # closes the pipes, and waits
        process.kill()


def _undo_in_owner(undo: ExitStack, owner: int) -> None:
    """A forked process has a copy of each `Engine`, and must leave the real one alone."""
    if os.getpid() == owner:
        undo.close()
