"""Whether `eesim fit people` recovers a known population, and what it costs at scale.

python benchmarks/fit_people.py coverage   # about 10 minutes
python benchmarks/fit_people.py scale      # about 4 minutes
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measured import measure

import eesim
from eesim_plugins.house.fitting.fit import fit_people
from eesim_plugins.house.fitting.parameters import Parameters
from eesim_plugins.house.votes.options import VoteFile
from eesim_plugins.house.votes.reading import read_votes

TRIALS = 100
MOODY = Parameters(25.0, 2.2, 8.0, 0.5, 2.7, 0.4, 0.5, 0.2, 0.4, 10.0, 0.02)
PLAIN = Parameters(22.0, 1.5, 5.0, 0.3, 1.8, 0.3, 0.0, 0.0, 0.0, np.nan, 0.02)
CASES = {"30 people x 50": (MOODY, 30, 50), "12 people x 100, no moods": (PLAIN, 12, 100)}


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


def coverage(folder):
    for name, (truth, people, each) in CASES.items():
        rows = []
        refused = 0
        for trial in range(TRIALS):
            simulate(truth, people, each, np.random.default_rng([1, trial])).to_csv(
                folder / "votes.csv", index=False
            )
            try:
                found = fit_people(read_votes(folder / "votes.csv", VoteFile())).estimates
            except eesim.InputError:
                refused += 1
                continue
            rows += [
                {"name": key, "truth": value, **found[key]._asdict()}
                for key, value in truth._asdict().items()
                if np.isfinite(value)
            ]
        table = (
            pd.DataFrame(rows).eval("covered = low <= truth <= high").groupby("name", sort=False)
        )
        means = table[["truth", "value", "se", "covered"]].mean()
        print(f"{name}: {refused} of {TRIALS} refused")
        print(means.assign(sd=table["value"].std()).round(3), flush=True)


def scale(folder):
    for people, each in ((1000, 100), (1000, 1000), (10_000, 100)):
        votes = folder / "votes.csv"
        simulate(MOODY, people, each, np.random.default_rng(1)).to_csv(votes, index=False)
        seconds, megabytes = measure("fit", "people", votes, "--out", folder / "people.toml")
        print(f"{people:,} people x {each:,}: {seconds:.0f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"coverage": coverage, "scale": scale}[sys.argv[1]](Path(scratch))
