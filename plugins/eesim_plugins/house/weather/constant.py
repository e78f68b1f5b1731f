"""Weather that never changes."""

import numpy as np
from pydantic import Field

import eesim


class Constant(eesim.Weather):
    """One outdoor temperature at all times."""

    outdoor_c: float = Field(default=10.0, ge=-100, le=100)
    """The temperature."""

    def series(self) -> eesim.Series:
        times = np.array(["2018-01-01"], "datetime64[ms]")
        return eesim.Series(times, np.array([self.outdoor_c]), repeats=True)
