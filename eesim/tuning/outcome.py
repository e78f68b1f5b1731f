"""What a search found."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from eesim.analysis.intervals import Estimate
from eesim.analysis.numbers import formatter
from eesim.concepts.description import Column

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Tuned:
    """What `eesim.tune` gives. Printing it tells the outcome in words."""

    agent: str
    values: dict[str, Any]
    """The winner's, by key within the agent. If no trial beat the default, they are its."""
    defaults: dict[str, Any]
    """The values that the agent had before the search."""
    trials: "pd.DataFrame"
    """A row for each, after the default's: its values, its `mean`, and any `error`."""
    measure: Column
    replications: int
    """The fresh ones, on which the next three were measured."""
    default: Estimate
    winner: Estimate
    difference: Estimate
    """The winner less the default, paired."""
    changed: bool
    """Whether any trial beat the default in the search."""
    errors: list[str]
    """Of any fresh runs that failed. Their replications are left out."""

    def __str__(self) -> str:
        lines = [f"  {key} = {value}" for key, value in self.values.items()]
        changed = [
            f"{line}, in place of {was}"
            for line, was in zip(lines, self.defaults.values(), strict=True)
        ]
        trials = len(self.trials) - 1
        head = f"The best of {trials} trials of {self.agent}:"
        if not self.changed:
            return "\n".join(
                [f"None of {trials} trials beat the default of {self.agent}:", *lines, *self.errors]
            )
        return "\n".join([head, *changed, *self._check(), *self.errors])

    def _check(self) -> list[str]:
        mean, low, high = map(
            float, (self.difference.mean, self.difference.low, self.difference.high)
        )
        means = float(self.winner.mean), float(self.default.mean)
        write = formatter([*means, mean], [(high - low) / 2])
        interval = (
            "no interval" if math.isnan(low) else f"95% interval {write(low)} to {write(high)}"
        )
        verdict = "No gain is clear."
        if self.errors:
            verdict = "Runs failed, so that is no fair sample."
        elif low > 0 or high < 0:
            better = (low > 0) == (self.measure.better == "higher")
            verdict = "The gain is clear." if better else "It is clearly worse: keep the default."
        return [
            f"On {self.replications} fresh replications, its mean {self.measure.words} is "
            f"{write(means[0])}, and the default's {write(means[1])}.",
            f"The difference is {write(mean)} ({interval}). {verdict}",
        ]
