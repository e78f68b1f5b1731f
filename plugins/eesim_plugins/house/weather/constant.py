"""Weather that never changes."""

import numpy as np
from pydantic import Field

import eesim


class Constant(eesim.Weather):
    """One outdoor temperature at all times."""

    outdoor_c: float = Field(default=10.0, ge=-100, le=100)
    """The temperature."""
    humidity_pct: float = Field(default=50.0, ge=0, le=100)
    """The relative humidity."""
    sun_w_per_m2: float = Field(default=0.0, ge=0, le=1400)
    """Light from an even sky on the level, day and night."""

    def series(self) -> eesim.Series:
        return _always(self.outdoor_c)

    def sky(self) -> eesim.Sky:
        return eesim.Sky(
            direct_w_per_m2=_always(0),
            diffuse_w_per_m2=_always(self.sun_w_per_m2),
            humidity_pct=_always(self.humidity_pct),
        )


def _always(value: float) -> eesim.Series:
    return eesim.Series(np.array(["2018-01-01"], "datetime64[ms]"), np.array([value]), repeats=True)
