"""Whether `eesim fit people` recovers a known population."""

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.house.fitting.fit import fit_people
from eesim_plugins.house.fitting.parameters import Parameters
from eesim_plugins.house.votes.options import VoteFile
from eesim_plugins.house.votes.reading import read_votes
from studies.lab import Lab
from studies.text import code, table

TRIALS = 100
MOODY = Parameters(25.0, 2.2, 8.0, 0.5, 2.7, 0.4, 0.5, 0.2, 0.4, 10.0, 0.02)
PLAIN = Parameters(22.0, 1.5, 5.0, 0.3, 1.8, 0.3, 0.0, 0.0, 0.0, np.nan, 0.02)
CASES = {
    "30 people with 50 votes each": (MOODY, 30, 50),
    "12 people with 100 votes each, and no moods": (PLAIN, 12, 100),
}


def simulate(truth, people, each, rng):
    """Votes, by a loop that shares no code with the fit. People vote about three times a day."""
    neutral_c, log_band, log_noise = rng.multivariate_normal(
        truth.mean(), truth.covariance(), people
    ).T
    gaps_h = rng.exponential(8, (each, people))
    outdoor_c = 20 + rng.normal(0, 4, people) + rng.normal(0, 4, (each, people))
    outdoor_c += 20 - outdoor_c.mean()
    indoor_c = truth.neutral_c + rng.normal(1, 1.5, people) + rng.normal(0, 2.5, (each, people))
    mood = rng.normal(size=people)
    wishes = []
    for row in range(each):
        fresh = rng.exponential(truth.mood_h, people) < gaps_h[row]
        mood = np.where(fresh, rng.normal(size=people), mood)
        noise = truth.mood_share**0.5 * mood + rng.normal(0, (1 - truth.mood_share) ** 0.5, people)
        felt = indoor_c[row] - neutral_c - truth.outdoor_slope * (outdoor_c[row] - 20)
        felt += np.exp(log_noise) * noise
        wish = np.sign(-felt) * (np.abs(felt) > np.exp(log_band) / 2)
        careless = rng.random(people) < truth.careless_chance
        wishes.append(np.where(careless, rng.integers(-1, 2, people), wish))
    times = pd.Timestamp("2024-03-01") + pd.to_timedelta(gaps_h.cumsum(axis=0).ravel(), "h")
    return pd.DataFrame(
        {
            "person": np.tile(np.arange(people), each),
            "time": times.round("s"),
            "indoor_c": indoor_c.ravel().round(2),
            "outdoor_c": outdoor_c.ravel().round(2),
            "vote": np.array(["no change", "warmer", "cooler"])[np.ravel(wishes).astype(int)],
        }
    )


def coverage(lab: Lab) -> str:
    path = lab.folder("fits") / "votes.csv"
    trials = lab.size(TRIALS, 1)
    rows = []
    for name, (truth, people, each) in lab.some(list(CASES.items())):
        known = {key: value for key, value in truth._asdict().items() if np.isfinite(value)}
        covered = dict.fromkeys(known, 0)
        refused = 0
        for trial in range(trials):
            votes = simulate(truth, people, lab.size(each, 8), np.random.default_rng([1, trial]))
            votes.to_csv(path, index=False)
            try:
                found = fit_people(read_votes(path, VoteFile())).estimates
            except eesim.InputError:
                refused += 1
                continue
            for key, value in known.items():
                covered[key] += found[key].low <= value <= found[key].high
        worst = min(covered, key=covered.get)
        rows.append([name, trials, refused, f"{covered[worst]}, for {code(worst)}"])
    return table(["file", "files", "refused", "the fewest intervals that cover"], rows)
