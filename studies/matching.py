"""How far 30 moment-matching updates leave the `gp` belief from the posterior found by MCMC.

The problems have seven temperatures, 2 K apart. Each person is a draw from the belief's own prior.
"""

import numpy as np
from scipy.special import ndtr

import eesim
from studies.lab import Lab
from studies.text import number, table

INDOOR_C = np.arange(15.0, 28, 2)
PRIOR = np.exp(-0.5 * ((INDOOR_C[:, None] - INDOOR_C) / 4) ** 2)
ROOT = np.linalg.cholesky(PRIOR)
NOISE_SD, CARELESS = 0.35, 0.02
KINDS = ("comparison", "approval", "vote")
PROBLEMS = 20
ANSWERS = 30
CHAINS = 100
SWEEPS = 3000


def interview(kinds: tuple[str, ...], rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The belief's mean; and for each answer, its sum's weights, its edges and its categories."""
    setting = {"hours": 1, "replications": 1, "world.weather": "constant"}
    view = eesim.start("quickstart", "gp_always", overrides=setting).view
    person, said = ROOT @ rng.standard_normal(len(INDOOR_C)), []
    for kind in np.resize(kinds, ANSWERS).tolist():
        a, b = (view.state.replace(indoor_c=c) for c in rng.choice(INDOOR_C[1:-1], 2, False))
        query, cuts = view.about(kind, a) or eesim.Query.comparison(a, b), view.cuts(kind)
        row = query.weights @ (query.states["indoor_c"][:, None] == INDOOR_C)
        category = np.searchsorted(cuts, rng.normal(row @ person, NOISE_SD))
        if rng.random() < CARELESS:
            category = rng.integers(len(cuts) + 1)
        view.belief.update(eesim.Answer(query, category, cuts=cuts, careless=CARELESS), NOISE_SD)
        said.append((row, [-np.inf, *cuts, np.inf][category : category + 2], len(cuts) + 1))
    mean = view.expected(view.state.replace(indoor_c=INDOOR_C))
    return mean, *map(np.array, zip(*said, strict=True))


def sample(
    rows: np.ndarray,
    edges: np.ndarray,
    categories: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Preconditioned Crank-Nicolson chains, without their first fifth: (sweeps, chains, states)."""

    def fit(people: np.ndarray) -> np.ndarray:
        below = ndtr((edges - (people @ rows.T)[..., None]) / NOISE_SD)
        return np.log((1 - CARELESS) * np.diff(below)[..., 0] + CARELESS / categories).sum(axis=1)

    people, kept = np.zeros((CHAINS, len(INDOOR_C))), []
    fits = fit(people)
    for _ in range(sweeps):
        angle = rng.choice([0.1, 0.3, 0.8], (CHAINS, 1))
        tried = np.cos(angle) * people + np.sin(angle) * rng.standard_normal(people.shape) @ ROOT.T
        tried_fits = fit(tried)
        taken = np.log(rng.random(CHAINS)) < tried_fits - fits
        people, fits = np.where(taken[:, None], tried, people), np.where(taken, tried_fits, fits)
        kept.append(people)
    return np.array(kept[sweeps // 5 :])


def accuracy(lab: Lab) -> str:
    problems = lab.size(PROBLEMS, 1)
    rows = []
    for kinds in lab.some((*((kind,) for kind in KINDS), KINDS)):
        rng = np.random.default_rng(0)
        errors = []
        own = []
        for _ in range(problems):
            mean, *said = interview(kinds, rng)
            drawn = sample(*said, lab.size(SWEEPS, 20), rng)
            spread = drawn.std(axis=(0, 1))
            errors.append(np.abs(mean - drawn.mean(axis=(0, 1))) / spread)
            own.append(drawn.mean(axis=0).std(axis=0) / CHAINS**0.5 / spread)
        figures = np.median(errors), np.max(errors), np.max(own)
        rows.append([", ".join(kinds), *(number(each, 2) for each in figures)])
    headings = ["kinds asked", "median error", "largest", "the sampler's own largest"]
    return table(headings, rows, f"Each row has {problems} people.")
