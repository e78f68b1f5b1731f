"""Observations that the dynamics have not needed yet."""

import struct
import tempfile
import weakref
from collections.abc import Iterator
from typing import Any

import eesim
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.feed import Meters, Sensors

_FEATURES = ("indoor_c", "outdoor_c")
_ROW = struct.Struct("2q6d?2d")
_BYTES_IN_MEMORY = 2_000_000


class Backlog:
    """It keeps only what `Known` reads of each. A long one moves to a file."""

    def __init__(self, rows: bytes = b"", stretches: tuple[Stretch, ...] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file.write(rows)
        self._stretches = list(stretches)

    def __reduce__(self) -> tuple[Any, ...]:
        self._file.seek(0)
        return Backlog, (self._file.read(), tuple(self._stretches))

    def append(self, seen: eesim.Observation) -> None:
        stretch, price, (heat_kwh, energy_kwh, control) = seen.readings
        if not self._stretches or stretch is not self._stretches[-1]:
            self._stretches.append(stretch)
        setting = (False, control, 0.0)
        if isinstance(control, eesim.Setpoints):
            setting = True, control.heat_to_c, control.cool_to_c
        numbers = seen.time_h, *seen.state.row(_FEATURES), price, heat_kwh, energy_kwh
        self._file.write(_ROW.pack(seen.step, len(self._stretches) - 1, *numbers, *setting))

    def __iter__(self) -> Iterator[eesim.Observation]:
        self._file.seek(0)
        while row := self._file.read(_ROW.size):
            step, stretch, *numbers, by_setpoints, first, second = _ROW.unpack(row)
            time_h, indoor_c, outdoor_c, price, heat_kwh, energy_kwh = numbers
            control = eesim.Setpoints(first, second) if by_setpoints else first
            meters = Meters(heat_kwh, energy_kwh, control)
            state = eesim.States(indoor_c=indoor_c, outdoor_c=outdoor_c)
            sensors = Sensors(self._stretches[stretch], price, meters)
            yield eesim.Observation(step, time_h, state, readings=sensors)
