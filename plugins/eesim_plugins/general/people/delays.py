"""How long answers take."""

from pydantic import Field

import eesim


class Fixed(eesim.Delay):
    """Every answer takes the same time."""

    minutes: float = Field(default=0.0, ge=0)
    """With 0, the agent has the answer before it acts."""

    def offers(self) -> tuple[str, ...]:
        return () if self.minutes or self.no_answer_chance else ("answers at once",)

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> float:
        return self.minutes / 60


class Lognormal(eesim.Delay):
    """Most answers come soon, and a few very late. They can overtake each other."""

    median_minutes: float = Field(default=30.0, gt=0)
    """Half of the answers take less."""
    sigma: float = Field(default=1.0, ge=0, le=10)
    """The standard deviation of the delay's natural logarithm."""

    def setup(self, context: eesim.Context) -> None:
        self._rng = context.rng

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> float:
        return self.median_minutes / 60 * self._rng.lognormal(0, self.sigma)
