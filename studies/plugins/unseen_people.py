"""Ten held-out people, written by a language model that had not seen the agent."""

from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim


def _loss(off_k: np.ndarray, cold: float, warm: float, band_k: float = 0.0) -> np.ndarray:
    """Nothing within `band_k` of the ideal, and then a straight slope on each side."""
    return cold * np.maximum(-off_k - band_k, 0) + warm * np.maximum(off_k - band_k, 0)


def _easygoing(s: eesim.States, off_k: np.ndarray) -> np.ndarray:
    """Notices nothing within 2 K, whatever the weather, and clearly minds anything beyond."""
    return _loss(off_k, cold=0.6, warm=0.7, band_k=2.0)


def _hot_sleeper(s: eesim.States, off_k: np.ndarray) -> np.ndarray:
    """Is relaxed when up. Asleep, wants it 2.5 K cooler, hates heat and has a thick duvet."""
    up = _loss(off_k - 0.1 * (s["outdoor_c"] - 20), cold=0.3, warm=0.3, band_k=0.75)
    return np.where(s["awake"] > 0.5, up, _loss(off_k + 2.5, cold=0.12, warm=0.9, band_k=0.5))


def _two_wardrobes(s: eesim.States, off_k: np.ndarray) -> np.ndarray:
    """Wears shorts from mid-April to mid-October, and jumpers otherwise: 3 K, by the calendar."""
    summer = np.tanh((s["day"] - 105) / 7) - np.tanh((s["day"] - 290) / 7) - 1
    return 0.5 * (np.logaddexp(off_k - 1.5 * summer, 1.5 * summer - off_k) - np.log(2))


def _older(s: eesim.States, off_k: np.ndarray) -> np.ndarray:
    """Likes it warm, more so in the evening and in cold weather. Each colder degree hurts more."""
    evening = np.exp(3 * (np.cos(2 * np.pi * (s["hour"] - 20) / 24) - 1))
    off_k = off_k - 1 - evening - 0.1 * np.clip(15 - s["outdoor_c"], 0, 15)
    return 0.25 * np.maximum(-off_k, 0) ** 1.5 + 0.2 * np.maximum(off_k - 1, 0)


def _active(s: eesim.States, off_k: np.ndarray) -> np.ndarray:
    """Wants it 2.5 K cooler for weekday evening workouts, and 1.5 K for weekend housework."""
    hour, weekend = s["hour"], s["weekday"] >= 5
    workout = ~weekend & (hour >= 18) & (hour < 20)
    chores = weekend & (hour >= 9) & (hour < 16)
    cooler_k = s["awake"] * (2.5 * workout + 1.5 * chores)
    off_k = off_k + cooler_k - 0.15 * (np.clip(s["outdoor_c"], 5, 35) - 20)
    return (0.12 + 0.13 * s["awake"]) * np.abs(off_k) ** 1.3


def _couple(s: eesim.States, off_k: np.ndarray) -> np.ndarray:
    """Answers for two who are 3 K apart. After 18 days, a new baby makes both mind the cold."""
    off_k = off_k - 2 * np.tanh((s["outdoor_c"] - 20) / 10)
    both = _loss(off_k + 1.5, cold=0.15, warm=0.35) + _loss(off_k - 1.5, cold=0.25, warm=0.15)
    return both + (s["time_h"] >= 18 * 24) * 0.4 * np.maximum(1 - off_k, 0)


def _particular(s: eesim.States, off_k: np.ndarray) -> np.ndarray:
    """Wants one exact temperature, day and night. A degree off is about as bad as five."""
    return (0.6 + 0.4 * s["awake"]) * (1 - np.exp(-((off_k / 0.5) ** 2)))


def _refuge_seeker(s: eesim.States, off_k: np.ndarray) -> np.ndarray:
    """Wants it up to 3 K cooler in a heatwave, and grows fussier as the weather leaves 18 C."""
    heat = np.clip((s["outdoor_c"] - 24) / 8, 0, 1)
    harsh = np.clip(np.abs(s["outdoor_c"] - 18) / 14, 0, 1)
    return (0.1 + 0.5 * harsh) * (np.hypot(off_k + 3 * heat, 0.7) - 0.7)


def _monthly(s: eesim.States, off_k: np.ndarray) -> np.ndarray:
    """For about 12 days in every 28, wants it 2 K warmer and minds the cold twice as much."""
    chilly = 0.5 + 0.5 * np.tanh(4 * (np.cos(2 * np.pi * (s["time_h"] / 24 - 14) / 28) - 0.22))
    off_k = off_k + 0.5 - 2 * chilly
    return _loss(off_k, cold=0.25, warm=0.3, band_k=0.4) * (1 + chilly * (off_k < 0))


def _light_sleeper(s: eesim.States, off_k: np.ndarray) -> np.ndarray:
    """Hardly minds when up. Asleep, is fussy, and wants it 4 K warmer at 5:00 than at 23:00."""
    since_noon_h = (s["hour"] - 12) % 24
    ideal_k = np.interp(since_noon_h, [11, 17], [-2, 2])
    asleep = 1.2 * np.log1p(((off_k - ideal_k) / 2) ** 2)
    return np.where(s["awake"] > 0.5, 0.015 * off_k**2, asleep)


_PEOPLE = (
    _easygoing,
    _hot_sleeper,
    _two_wardrobes,
    _older,
    _active,
    _couple,
    _particular,
    _refuge_seeker,
    _monthly,
    _light_sleeper,
)
_FEATURES = ("time_h", "hour", "day", "weekday", "outdoor_c", "indoor_c", "awake")


class Unseen(eesim.Utility):
    """One of ten kinds of occupant, for a held-out test."""

    needs: ClassVar[tuple[str, ...]] = _FEATURES

    who: int = Field(default=0, ge=0, le=9)
    """0 easygoing, 1 hot sleeper, 2 two wardrobes, 3 older, 4 active, 5 couple,
    6 particular, 7 refuge seeker, 8 monthly, 9 light sleeper."""
    preferred_c: float = 22.0
    """The temperature from which this person's ideal is reckoned."""

    def __call__(self, states: eesim.States) -> np.ndarray:
        return np.asarray(1.5 - _PEOPLE[self.who](states, states["indoor_c"] - self.preferred_c))


@eesim.hookimpl
def eesim_utilities() -> dict[str, type[eesim.Utility]]:
    return {"unseen": Unseen}
