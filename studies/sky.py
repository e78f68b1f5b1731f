"""How close the generated and the estimated sun and humidity come to real weather."""

from dataclasses import replace

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.house.prices.flat import Flat
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.run_weather import run_weather
from eesim_plugins.house.surroundings.surroundings import Surroundings
from eesim_plugins.house.weather.austin import Austin
from eesim_plugins.house.weather.files import File
from studies.lab import Lab
from studies.text import paragraph, table

YEARS = 40
PLACES = {
    "Austin": "austin_tmy3.epw",
    "Duluth": "duluth_tmy3.epw",
    "Denver": "denver_ashrae140.epw",
}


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


def estimates(lab: Lab) -> str:
    rows = []
    for place, name in PLACES.items():
        real, bare, cloudy = (
            readings(kind(path=lab.file(name))) for kind in (File, Bare, CloudOnly)
        )
        suns = [f"{each.sun.sum() / real.sun.sum() - 1:+.0%}" for each in (bare, cloudy)]
        error_k = bare.dew - real.dew
        rows.append(
            [place, *suns, f"{error_k.mean():+.1f} K", f"{np.sqrt((error_k**2).mean()):.1f} K"]
        )
    headings = ["place", "the year's sun, for average cloud", "from the cloud cover"]
    return table([*headings, "dew point: mean error", "RMS error"], rows)


def generator(lab: Lab) -> str:
    real = readings(File(path=lab.file(PLACES["Austin"])))
    austin = Austin(years=YEARS)
    info = eesim.start("quickstart", "idle").info
    austin.setup(eesim.Context(np.random.default_rng(0), lambda name, value: None, info))
    drawn, real = (
        each.groupby(each.index.month).mean() for each in (readings(austin, YEARS), real)
    )
    error_k = drawn.dew - real.dew
    return paragraph(
        f"Over {YEARS} years from the generator `austin`, each month's sun comes within",
        f"{(drawn.sun / real.sun - 1).abs().max():.0%} of the typical year's.",
        "Its monthly dew points differ",
        f"from that year's by {error_k.min():+.0f} to {error_k.max():+.0f} K.",
    )
