"""How close the generated and the estimated sun and humidity come to real weather.

python benchmarks/sky_estimates.py AUSTIN_TMY3.epw OTHER.epw ...
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.house.prices.flat import Flat
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.run_weather import run_weather
from eesim_plugins.house.surroundings.surroundings import Surroundings
from eesim_plugins.house.weather.austin import Austin
from eesim_plugins.house.weather.files import File

YEARS = 40


class Bare(File):
    """Only the temperature and the place."""

    def sky(self):
        return eesim.Sky(latitude=super().sky().latitude)


class CloudOnly(File):
    def sky(self):
        return replace(
            super().sky(), sun_w_per_m2=None, direct_w_per_m2=None, diffuse_w_per_m2=None
        )


def readings(source, years=1):
    outside = Surroundings(source, Flat(), None, None)
    weather = run_weather([Stretch(outside.weather.start, 0, years * 8760)], outside)
    return pd.DataFrame({"sun": weather.sunlight.level, "dew": weather.dew_point_c}, weather.steady)


def main(paths):
    generator = Austin(years=YEARS)
    info = eesim.start("quickstart", "idle").info
    generator.setup(eesim.Context(np.random.default_rng(0), lambda name, value: None, info))
    both = {"generated": readings(generator, YEARS), "file": readings(File(path=paths[0]))}
    months = pd.concat({k: v.groupby(v.index.month).mean() for k, v in both.items()}, axis=1)
    print(months.T.round(1).to_string())
    print("\nThe year's sun as estimated, over the file's; and the error in the dew point, in K")
    for path in paths:
        real, bare, cloudy = (readings(kind(path=path)) for kind in (File, Bare, CloudOnly))
        error_k = bare.dew - real.dew
        print(
            f"{path.name}: average cloud {bare.sun.sum() / real.sun.sum():.2f}, "
            f"its cloud {cloudy.sun.sum() / real.sun.sum():.2f}; "
            f"mean {error_k.mean():+.1f}, RMS {np.sqrt((error_k**2).mean()):.1f}"
        )


if __name__ == "__main__":
    main([Path(each).resolve() for each in sys.argv[1:]])
