"""People who vote as real ones do, and whose discomfort is their chance of wanting a change."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

import eesim
from eesim_plugins.general.people.query_kinds import state_voted_on
from eesim_plugins.house.people import probit


class Voter(eesim.Utility):
    """Votes by an ordered probit on some scale of warmth."""

    needs: ClassVar[tuple[str, ...]] = ("indoor_c", "outdoor_c")

    discomfort_per_h: Annotated[float, eesim.StartsFrom("user.utility.discomfort_per_h")] = Field(
        default=0.5, ge=0
    )
    """Money lost at the band's edge. Elsewhere it follows the chance of wanting a change."""
    humidity_pct: Annotated[float, eesim.StartsFrom("user.utility.humidity_pct")] = Field(
        default=50.0, ge=0, le=100
    )
    """The humidity in a building that has none of its own. Only `pmv` depends on it."""
    livable_c: tuple[float, float] = (15.0, 35.0)
    """Indoors. Each degree beyond these loses half of `discomfort_per_h` more, for anyone."""
    mood_share: float = Field(default=0.0, ge=0, le=0.999)
    """The share of the noise's variance that lasts from one vote to the next."""
    mood_h: float = Field(default=6.0, ge=0.01)
    """How long a mood lasts on average, before another is drawn."""

    @model_validator(mode="after")
    def _livable_in_order(self) -> Self:
        if self.livable_c[0] > self.livable_c[1]:
            raise ValueError("livable_c must have the lower temperature first.")
        return self

    @abstractmethod
    def probit(self, states: eesim.States) -> tuple[Any, Any, Any]:
        """How far above neutral the states feel, the band's width, and the noise, on one scale."""

    def setup(self, context: eesim.Context) -> None:
        self._rng = context.rng
        self._mood = 0.0
        self._mood_ends_h = 0.0

    def __call__(self, states: eesim.States) -> np.ndarray:
        return self.priced(probit.discomfort(*self.probit(states)), states["indoor_c"])

    def priced(self, discomfort: np.ndarray, indoor_c: np.ndarray) -> np.ndarray:
        """A chance cannot pass 1, so without `livable_c` it would pay to let a person freeze."""
        low_c, high_c = self.livable_c
        beyond_k = np.maximum(np.maximum(low_c - indoor_c, indoor_c - high_c), 0)
        return np.asarray(-self.discomfort_per_h * (discomfort + beyond_k / 2))

    def own_category(
        self, query: eesim.Query, past: eesim.Experience, rng: np.random.Generator
    ) -> int | None:
        if query.kind != "vote":
            return None
        scale = self.probit(state_voted_on(query).take(0))
        mood = self._mood_at(past.time_h)
        return int(probit.cast(*scale, self.mood_share, mood, rng.standard_normal()))

    def _mood_at(self, time_h: float) -> float:
        """Moods come in one order whenever the person is asked, so every agent meets the same."""
        while self._mood_ends_h <= time_h:
            self._mood = self._rng.standard_normal()
            self._mood_ends_h += self._rng.exponential(self.mood_h)
        return self._mood


class Band(Voter):
    """Wants no change within a band of temperatures, and votes noisily. It is fitted to real votes.

    Discomfort is priced by the chance of wanting a change. An agent is told none of the numbers.
    """

    preferred_c: float = Field(default=24.0, ge=-100, le=100)
    """The neutral temperature: the band's middle, in the usual weather."""
    band_k: float = Field(default=8.0, gt=0)
    """The band's whole width."""
    noise_k: float = Field(default=3.0, gt=0)
    """The standard deviation of the noise in how warm they feel."""
    bias: float = 0.0
    """Degrees that the neutral moves for each degree outdoors."""
    usual_outdoor_c: float = 20.0
    """The outdoor temperature at which the neutral is `preferred_c`."""
    adapts_within_c: tuple[float, float] = (10.0, 33.0)
    """Outdoor temperatures beyond these two move the neutral no further."""

    @model_validator(mode="after")
    def _limits_in_order(self) -> Self:
        low_c, high_c = self.adapts_within_c
        if not low_c <= self.usual_outdoor_c <= high_c:
            raise ValueError("adapts_within_c must run from below usual_outdoor_c to above it.")
        return self

    def probit(self, states: eesim.States) -> tuple[Any, Any, Any]:
        return self.as_in_usual_weather_c(states) - self.preferred_c, self.band_k, self.noise_k

    def as_in_usual_weather_c(self, states: eesim.States) -> np.ndarray:
        """The indoor temperature that would feel the same at `usual_outdoor_c`."""
        if not np.any(self.bias):
            return states["indoor_c"]
        unusual_k = states["outdoor_c"].clip(*self.adapts_within_c) - self.usual_outdoor_c
        return np.asarray(states["indoor_c"] - self.bias * unusual_k)
