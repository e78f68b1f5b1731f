"""Votes from made-up people, cast by a plain loop that shares no code with eesim."""

import numpy as np
import pandas as pd


def simulated_votes(people=12, each=40, seed=0, slope=0.0, day_share=0.0, spread_k=3.0):
    """Neutrals are 23 ± 1.5 C, and the median band and noise 6 and 2 K. Four votes a day."""
    rng = np.random.default_rng(seed)
    rows = []
    for person in range(people):
        neutral_c = rng.normal(23, 1.5)
        band_k = rng.lognormal(np.log(6), 0.3)
        noise_k = rng.lognormal(np.log(2), 0.3)
        days = rng.normal(size=each)
        for count in range(each):
            day, slot = divmod(count, 4)
            indoor_c = rng.normal(23.5, spread_k)
            outdoor_c = rng.normal(15, 6)
            noise = day_share**0.5 * days[day] + (1 - day_share) ** 0.5 * rng.normal()
            felt = indoor_c - neutral_c - slope * (outdoor_c - 15) + noise_k * noise
            vote = (
                "cooler" if felt > band_k / 2 else "warmer" if felt < -band_k / 2 else "no change"
            )
            time = pd.Timestamp("2024-03-04 09:00") + pd.Timedelta(days=3 * day, minutes=30 * slot)
            rows.append((f"p{person:02}", time, round(indoor_c, 2), round(outdoor_c, 1), vote))
    return pd.DataFrame(rows, columns=["person", "time", "indoor_c", "outdoor_c", "vote"])


def saved(votes, name="votes.csv"):
    votes.to_csv(name, index=False)
    return name
