"""Votes, laid out for fitting."""

from dataclasses import dataclass

import numpy as np

from eesim_plugins.house.fitting.parameters import Parameters
from eesim_plugins.house.people.likelihood import log_likelihoods
from eesim_plugins.house.votes.votes import Votes


@dataclass(frozen=True, eq=False)
class Panel:
    """Votes, person by person and each person's in order."""

    starts: np.ndarray
    """Person p has the rows from `starts[p]` to `starts[p + 1]`."""
    votes: np.ndarray
    indoor_c: np.ndarray
    gaps_h: np.ndarray
    """Since that person's last vote. Infinite for their first."""
    outdoor_within_k: np.ndarray
    """The outdoor temperature, less that person's mean."""
    outdoor_between_k: np.ndarray
    """For each person: their mean outdoor temperature, less everyone's."""

    @property
    def counts(self) -> np.ndarray:
        """Of each person's votes."""
        return np.diff(self.starts)

    def probit(self, people: np.ndarray, slope: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each vote's warmth, band and noise, for the neutrals, bands and noises (P, 3)."""
        neutral_c, band_k, noise_k = people.repeat(self.counts, axis=0).T
        return self.indoor_c - slope * self.outdoor_within_k - neutral_c, band_k, noise_k

    def log_likelihoods(self, guesses: np.ndarray, point: np.ndarray) -> np.ndarray:
        """A guess's neutral is that at the person's own mean outdoor temperature."""
        given = Parameters.from_unbounded(point)
        return log_likelihoods(
            self.indoor_c - given.outdoor_slope * self.outdoor_within_k,
            self.votes,
            np.exp(-self.gaps_h / given.mood_h),
            self.starts,
            guesses,
            given.mood_share,
            given.careless_chance,
        )


def panel_of(votes: Votes, with_outdoors: bool) -> Panel:
    """A missing outdoor temperature is taken as that person's mean, or else as everyone's."""
    by_person = votes.rows_by_person()
    rows = np.concatenate(by_person)
    counts = np.array([len(each) for each in by_person])
    starts = np.append(0, counts.cumsum())
    outdoor_k = np.zeros(len(rows))
    if with_outdoors:
        outdoor_k = votes.outdoor_c[rows] - np.nanmean(votes.outdoor_c)
    known = np.add.reduceat(np.isfinite(outdoor_k), starts[:-1], dtype=int)
    between_k = np.add.reduceat(np.nan_to_num(outdoor_k), starts[:-1]) / known.clip(1)
    gaps_h = [np.diff(votes.hours_since_first(each), prepend=-np.inf) for each in by_person]
    return Panel(
        starts=starts,
        votes=votes.vote[rows].astype(np.int64),
        indoor_c=votes.indoor_c[rows].astype(float),
        gaps_h=np.concatenate(gaps_h),
        outdoor_within_k=np.nan_to_num(outdoor_k - between_k.repeat(counts)),
        outdoor_between_k=between_k,
    )
