"""Fanger's predicted mean vote."""

import importlib
import importlib.util
from typing import Any

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.house.people.voters import Voter

_SENSATION_SD = 0.765
"""At a PMV of 0, this puts 5% of sensations beyond 1.5, as ISO 7730's PPD does."""
_COMPUTED_C = (-20, 60)
"""Further out, the heat balance may have no solution, and everyone wants a change."""


class Pmv(Voter):
    """Feels ISO 7730's predicted mean vote, plus noise. It needs the extra `comfort`.

    It feels the building's humidity and radiant temperature. In one without them, those are
    `humidity_pct` and the air's. By default, the chance of wanting a change is close to the
    standard's predicted percentage of dissatisfied.
    """

    clo: float = Field(default=0.6, ge=0, le=2)
    """The clothing's insulation."""
    met: float = Field(default=1.1, ge=0.8, le=4)
    """The metabolic rate."""
    air_speed_m_per_s: float = Field(default=0.1, ge=0, le=1)
    """Relative to the body."""
    content_within: float = Field(default=1.5, gt=0)
    """They want no change while their sensation is this close to 0, on the seven-point scale."""
    sensation_sd: float = Field(default=_SENSATION_SD, gt=0)
    """The noise in that sensation."""

    @classmethod
    def prepare(cls) -> None:
        if importlib.util.find_spec("pythermalcomfort"):
            importlib.import_module("pythermalcomfort.models")

    def check(self, world: eesim.WorldInfo) -> None:
        if not importlib.util.find_spec("pythermalcomfort"):
            raise eesim.InputError(
                "PMV needs pythermalcomfort, which is in the extra `comfort`. In eesim's folder: "
                'pip install ".[comfort]"'
            )

    def probit(self, states: eesim.States) -> tuple[Any, Any, Any]:
        from pythermalcomfort.models import pmv_ppd_iso

        indoor_c = states["indoor_c"].clip(*_COMPUTED_C)
        found = pmv_ppd_iso(
            tdb=indoor_c,
            tr=states["radiant_c"].clip(*_COMPUTED_C) if "radiant_c" in states else indoor_c,
            vr=self.air_speed_m_per_s,
            rh=states["humidity_pct"] if "humidity_pct" in states else self.humidity_pct,  # noqa: SIM401
            met=self.met,
            clo=self.clo,
            limit_inputs=False,
            round_output=False,
        )
        return np.asarray(found.pmv), 2 * self.content_within, self.sensation_sd
