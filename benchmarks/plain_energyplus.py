"""EnergyPlus by itself, on our house of one zone in timesteps of 15 minutes, writing no output."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import eesim
from eesim_plugins.house.buildings.energyplus import building

_SCRIPT = """
from pyenergyplus.api import EnergyPlusAPI
api = EnergyPlusAPI()
state = api.state_manager.new_state()
raise SystemExit(api.runtime.run_energyplus(state, ["-w", "in.epw", "in.idf"]))
"""


class PlainEngine:
    def __init__(self, hours: int) -> None:
        """It takes the IDF and the weather that eesim would give the engine."""
        overrides = {"hours": hours, "world.start": "2018-04-01"}
        with mock.patch.object(building, "Engine", wraps=building.Engine) as engine:
            eesim.start("household-energyplus", "thermostat", overrides=overrides).close()
        self._idf, self._epw = engine.call_args.args[:2]

    def __call__(self) -> float:
        """The CPU seconds of a whole run."""
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "in.idf").write_text(self._idf)
            Path(folder, "in.epw").write_text(self._epw)
            before = sum(os.times()[2:4])
            command = [sys.executable, "-c", _SCRIPT]
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            return sum(os.times()[2:4]) - before
