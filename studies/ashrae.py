"""ASHRAE 140-2020's cases 600 and 900 in the building `rc`, beside the published example results.

The weather is the standard's: TMY3 for Denver International Airport, station 725650. The
constructions are as NREL's BESTEST-GSR and LBNL's Modelica Buildings library have them. Every
parameter is worked out from those, and none is fitted to the results.
"""

from typing import NamedTuple

import numpy as np

import eesim
from eesim_plugins.house.weather.sun import FACINGS
from studies.lab import Lab
from studies.text import table

PUBLISHED = {
    "heating, MWh": {600: (3.993, 4.504), 900: (1.379, 1.814)},
    "cooling, MWh": {600: (5.432, 6.162), 900: (2.267, 2.714)},
    "free-floating highest, C": {600: (62.4, 68.4), 900: (43.3, 46.0)},
    "free-floating lowest, C": {600: (-13.8, -9.9), 900: (0.6, 2.2)},
    "free-floating mean, C": {600: (24.3, 26.1), 900: (24.5, 25.7)},
}


class Layer(NamedTuple):
    thickness_m: float
    w_per_m_k: float
    kg_per_m3: float = 0.0
    j_per_kg_k: float = 0.0

    @property
    def resistance(self):
        return self.thickness_m / self.w_per_m_k


# From the inside out.
SIDING = Layer(0.009, 0.14, 530, 900)
ROOF = [Layer(0.010, 0.16, 950, 840), Layer(0.1118, 0.04, 12, 840), Layer(0.019, 0.14, 530, 900)]
WALL = {
    600: [Layer(0.012, 0.16, 950, 840), Layer(0.066, 0.04, 12, 840), SIDING],
    900: [Layer(0.100, 0.51, 1400, 1000), Layer(0.0615, 0.04, 10, 1400), SIDING],
}
FLOOR = {
    600: [Layer(0.025, 0.14, 650, 1200), Layer(1.003, 0.04)],
    900: [Layer(0.080, 1.13, 1400, 1000), Layer(1.007, 0.04)],
}
WALL_M2 = {"north": 21.6, "east": 16.2, "south": 9.6, "west": 16.2}
FLOOR_M2 = 48.0
WINDOW_M2 = 12.0
VOLUME_M3 = 129.6
AIR_CHANGES_PER_H = 0.414  # 0.5, of air as thin as Denver's
THIN_AIR = AIR_CHANGES_PER_H / 0.5
GAINS_KW = 0.2
RADIANT_SHARE = 0.6
OUTER_ABSORPTANCE = 0.6
SUN_ON = {"walls": 0.155, "roof": 0.168, "floor": 0.642}  # the rest leaves by the windows
WINDOW_W_PER_M2_K = 2.1
PANE_TRANSMITTANCE = 0.834
PANE_REFLECTANCE = 0.075
PANE_EMITTANCE = 0.84
EMITTANCE = 0.9
STEFAN_BOLTZMANN = 5.670e-8
SETTLING_H = 31 * 24
INNER_FILM = 0.13  # m2 K/W, as is conventional for convection and radiation together
OUTER_FILM = 0.04
RADIATION_W_PER_M2_K = 4 * EMITTANCE * STEFAN_BOLTZMANN * 293.15**3


def mass(layers, area_m2, sun_share, sunlit_m2):
    """The innermost layer, as a node at its middle. Heat that lands on its face goes both ways."""
    inner, *rest = layers
    inward = INNER_FILM + inner.resistance / 2
    outward = inner.resistance / 2 + sum(layer.resistance for layer in rest) + OUTER_FILM
    reaching = INNER_FILM / inward
    all_m2 = sum(WALL_M2.values()) + 2 * FLOOR_M2
    return {
        "c_kwh_per_k": area_m2 * inner.thickness_m * inner.kg_per_m3 * inner.j_per_kg_k / 3.6e6,
        "to_air_kw_per_k": area_m2 / inward / 1000,
        "to_outdoors_kw_per_k": area_m2 / outward / 1000,
        "sun_share": sun_share * reaching,
        "gains_share": RADIANT_SHARE * area_m2 / all_m2 * reaching,
        "walls_m2": {
            facing: m2 * OUTER_ABSORPTANCE * OUTER_FILM / outward
            for facing, m2 in sunlit_m2.items()
        },
    }


def through_two_panes(cosine):
    """The shares of light that get through, and that each pane absorbs, by Fresnel's equations."""
    from scipy.optimize import fsolve

    def pane(face, passing):
        transmitted = (1 - face) ** 2 * passing / (1 - (face * passing) ** 2)
        return np.array([transmitted, face * (1 + passing * transmitted)])

    wanted = [PANE_TRANSMITTANCE, PANE_REFLECTANCE]
    face, passing = fsolve(lambda both: pane(*both) - wanted, [0.04, 0.9])
    index = (1 + face**0.5) / (1 - face**0.5)
    inside = np.sqrt(1 - (1 - cosine**2) / index**2)
    shares = []
    for a, b in ((cosine, index * inside), (inside, index * cosine)):  # the two polarisations
        transmitted, reflected = pane(((a - b) / (a + b)) ** 2, passing ** (1 / inside))
        absorbed = 1 - transmitted - reflected
        between = transmitted / (1 - reflected**2)
        outer = absorbed * (1 + between * reflected)
        shares.append([between * transmitted, outer, between * absorbed])
    return np.mean(shares, axis=0)


def window():
    """Of light from all round, the shares that come in as light and as heat; and the falloff."""
    cosines = np.linspace(0.005, 0.995, 100)
    all_round = np.average(through_two_panes(cosines), axis=1, weights=cosines)
    inward = np.array([1, OUTER_FILM * WINDOW_W_PER_M2_K, 1 - INNER_FILM * WINDOW_W_PER_M2_K])
    falloff = (inward @ through_two_panes(1.0)) / (inward @ all_round) - 1
    return float(all_round[0]), float(inward[1:] @ all_round[1:]), float(falloff)


def sky_loss_kw(case, path):
    """What the year's mean radiation to a sky colder than the air draws out through the shell."""
    air_c, from_sky = np.loadtxt(path, delimiter=",", skiprows=8, usecols=(6, 12), unpack=True)
    deficit_w_per_m2 = np.mean(STEFAN_BOLTZMANN * (air_c + 273.15) ** 4 - from_sky)

    def w_per_m2_k(layers):
        return 1 / (INNER_FILM + sum(layer.resistance for layer in layers) + OUTER_FILM)

    level = EMITTANCE * FLOOR_M2 * w_per_m2_k(ROOF)
    upright = EMITTANCE * sum(WALL_M2.values()) * w_per_m2_k(WALL[case])
    upright += PANE_EMITTANCE * WINDOW_M2 * WINDOW_W_PER_M2_K
    return float(deficit_w_per_m2 * OUTER_FILM * (level + upright / 2) / 1000)


def with_three_masses(case, path):
    """Walls, roof and floor. What they radiate to each other passes through the air."""
    through, from_panes, falloff = window()
    gain = through * sum(SUN_ON.values()) + from_panes
    sun = {name: share * through / gain for name, share in SUN_ON.items()}
    return {
        "kind": "rc",
        "air_kwh_per_k": VOLUME_M3 * THIN_AIR * 1.2 * 1.006 / 3600,
        "air_to_outdoors_kw_per_k": WINDOW_M2 * WINDOW_W_PER_M2_K / 1000,
        "volume_m3": VOLUME_M3,
        "air_changes_per_h": AIR_CHANGES_PER_H,
        "gains_kw": GAINS_KW - sky_loss_kw(case, path),
        "glass_falloff": falloff,
        "windows_m2": dict.fromkeys(FACINGS, 0.0) | {"south": WINDOW_M2 * gain},
        "masses": [
            mass(WALL[case], sum(WALL_M2.values()), sun["walls"], WALL_M2),
            mass(ROOF, FLOOR_M2, sun["roof"], {"up": FLOOR_M2}),
            mass(FLOOR[case], FLOOR_M2, sun["floor"], {}),
        ],
    }


def with_one_mass(case, path):
    """The other limit: radiation keeps all surfaces alike, and only convection reaches the air."""
    several = with_three_masses(case, path)
    parts = several["masses"]
    areas_m2 = np.array([sum(WALL_M2.values()), FLOOR_M2, FLOOR_M2])
    halves = np.array([layers[0].resistance / 2 for layers in (WALL[case], ROOF, FLOOR[case])])
    convection = 1 / INNER_FILM - RADIATION_W_PER_M2_K
    to_face = areas_m2.sum() * convection / 1000
    into_layers = (areas_m2 / halves).sum() / 1000
    reaching = into_layers / (into_layers + to_face)
    windows = several["air_to_outdoors_kw_per_k"]
    radiated = windows * RADIATION_W_PER_M2_K * INNER_FILM
    through, from_panes, _ = window()
    absorbed = through * sum(SUN_ON.values())
    shell = {
        "c_kwh_per_k": sum(part["c_kwh_per_k"] for part in parts),
        "to_air_kw_per_k": float(to_face * reaching),
        "to_outdoors_kw_per_k": sum(part["to_outdoors_kw_per_k"] for part in parts) + radiated,
        "sun_share": float(reaching * absorbed / (absorbed + from_panes)),
        "gains_share": float(reaching * RADIANT_SHARE),
        "walls_m2": parts[0]["walls_m2"] | parts[1]["walls_m2"],
    }
    return several | {"air_to_outdoors_kw_per_k": windows - radiated, "masses": [shell]}


def year(options, path, action):
    """Each hour's mean heat, and its first temperature."""
    world = {
        "building": options,
        "weather": {"kind": "file", "path": str(path)},
        "start": "2017-12-01T00:00",
        "control": "rates",
        "capacity_kw": 1000,
        "indoor_c": 20,
    }
    hours = SETTLING_H + 8760
    run = eesim.start("quickstart", "idle", overrides={"world": world, "hours": hours})
    steps = [run.act(action) for _ in range(hours)][SETTLING_H:]
    return (np.array([step.columns[name] for step in steps]) for name in ("heat_kw", "indoor_c"))


def results(options, path):
    heat_kw, _ = year(options, path, eesim.Setpoints(20, 27))
    _, free_c = year(options, path, "off")
    loads = heat_kw.clip(0).sum() / 1000, -heat_kw.clip(None, 0).sum() / 1000
    return dict(zip(PUBLISHED, [*loads, free_c.max(), free_c.min(), free_c.mean()], strict=True))


def shown(measure, value, low, high):
    """With how far it lies outside the range, if it does."""
    nearest = min(max(value, low), high)
    if "MWh" in measure:
        return f"{value:.3f}" + ("" if value == nearest else f" ({value / nearest - 1:+.1%})")
    return f"{value:.1f}" + ("" if value == nearest else f" ({value - nearest:+.1f})")


def cases(lab: Lab) -> str:
    path = lab.file("denver_ashrae140.epw")
    rows = []
    for case in lab.some((600, 900)):
        found = [results(derive(case, path), path) for derive in (with_three_masses, with_one_mass)]
        for measure, ranges in PUBLISHED.items():
            low, high = ranges[case]
            cells = [shown(measure, each[measure], low, high) for each in found]
            rows.append([case, measure, f"{low} to {high}", *cells])
    return table(["case", "measure", "published", "three masses", "one mass"], rows)
