"""The script that runs the engine, in the folder of its input. It imports nothing of eesim's.

The engine owns its loop, cannot be interrupted, and may crash, so it has a process of its own. Each
line on stdin and stdout is JSON. The first in is a request, and the first out lists the fuels.
Then readings go out and setpoints come in by turns. A null says that the engine has stopped.
"""

import json
import os
import shutil
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

_VARIABLES = ("Zone Air Temperature", "Zone Air Relative Humidity", "Zone Mean Radiant Temperature")
_HVAC_USES = ("Heating", "Cooling", "Fans", "Pumps", "HeatRejection", "Humidifier", "HeatRecovery")
_RUN_PERIOD = 3
"""The engine's number for that kind of simulation. The others are for sizing."""
_GRAVE = {3: b"Severe: ", 4: b"Fatal: "}
_J_PER_KWH = 3.6e6


class _Parent:
    def __init__(self) -> None:
        self._pipe = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)  # what the engine prints

    def send(self, message: object) -> None:
        with suppress(OSError):  # it has gone, as `receive` will find
            print(json.dumps(message), file=self._pipe, flush=True)

    def receive(self) -> Any:
        line = sys.stdin.readline()
        return json.loads(line) if line else _leave()


class _Session:
    def __init__(self, parent: _Parent, request: dict[str, Any]) -> None:
        sys.path.append(request["packages"])
        from pyenergyplus.api import EnergyPlusAPI

        self._api = EnergyPlusAPI()
        self._data = self._api.exchange
        self._parent = parent
        self._zone = request["zone"]
        self._lead_in = request["lead_in"]
        self._setpoints = [request["indoor_c"]] * 2
        self._actuators: list[int] = []
        self._level = 0

    def run(self) -> None:
        state = self._api.state_manager.new_state()
        for name in _VARIABLES:
            self._data.request_variable(state, name, self._zone)
        self._api.runtime.set_console_output_status(state, False)
        self._api.functional.callback_error(state, self._complained)
        self._api.runtime.callback_end_zone_timestep_after_zone_reporting(state, self._called)
        self._api.runtime.run_energyplus(state, ["-w", "in.epw", "in.idf"])

    def _complained(self, level: int, message: bytes) -> None:
        """Printed at once, since a crash would lose the engine's own file of errors."""
        self._level = level or self._level  # 0 goes on with the last message
        if self._level in _GRAVE:
            os.write(2, b"%s%s\n" % (_GRAVE.get(level, b"  "), message))

    def _called(self, state: int) -> None:
        try:
            if self._data.api_data_fully_ready(state):
                self._end_timestep(state)
        except Exception:  # ctypes would print it, and let the engine go on
            traceback.print_exc()
            os._exit(1)

    def _end_timestep(self, state: int) -> None:
        if self._data.kind_of_sim(state) != _RUN_PERIOD:
            return
        if not self._actuators:
            self._connect(state)
        if not self._data.warmup_flag(state):
            self._lead_in -= 1
            if self._lead_in <= 0:
                self._parent.send(self._readings(state))
                self._setpoints = self._parent.receive()
        for actuator, value in zip(self._actuators, self._setpoints, strict=True):
            self._data.set_actuator_value(state, actuator, value)

    def _connect(self, state: int) -> None:
        data = self._data
        zone = self._zone
        self._actuators = [
            data.get_actuator_handle(state, "Zone Temperature Control", f"{mode} Setpoint", zone)
            for mode in ("Heating", "Cooling")
        ]
        self._variables = [data.get_variable_handle(state, name, zone) for name in _VARIABLES]
        # Meters, since a variable holds only the last of the equipment's shorter timesteps.
        self._heat = [
            data.get_meter_handle(state, f"{mode}:EnergyTransfer:Zone:{zone}")
            for mode in ("Heating", "Cooling")
        ]
        if min(self._actuators + self._variables + self._heat) < 0:
            raise LookupError(f"The engine gives no setpoints or no meters for the zone {zone}.")
        self._fuels: dict[str, list[int]] = {}
        for point in data.get_api_data(state):
            use, _, fuel = point.key.partition(":")
            is_fuel = ":" not in fuel and fuel != "EnergyTransfer" and point.unit == "J"
            if point.what == "OutputMeter" and use in _HVAC_USES and is_fuel:
                self._fuels.setdefault(fuel, []).append(data.get_meter_handle(state, point.key))
        self._parent.send(list(self._fuels))

    def _readings(self, state: int) -> list[float]:
        """The variables, then the kWh of heat delivered, then the kWh of each fuel."""

        def kwh(meter: int) -> float:
            return float(self._data.get_meter_value(state, meter) / _J_PER_KWH)

        heating, cooling = map(kwh, self._heat)
        values = [self._data.get_variable_value(state, each) for each in self._variables]
        return [*values, heating - cooling, *(sum(map(kwh, each)) for each in self._fuels.values())]


def _leave() -> NoReturn:
    """Stdin has ended, so the parent was killed and cannot tidy up."""
    shutil.rmtree(_FOLDER, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    _FOLDER = Path(sys.argv[1])
    os.chdir(_FOLDER)
    parent = _Parent()
    _Session(parent, parent.receive()).run()
    parent.send(None)
    parent.receive()
