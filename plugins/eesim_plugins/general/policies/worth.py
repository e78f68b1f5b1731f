"""What answers would earn in the rest of a run."""

import math
from dataclasses import dataclass

import numpy as np

import eesim


@dataclass(frozen=True)
class Worth:
    view: eesim.View
    """Its belief holds what the agent expects to learn without asking more."""
    sketch: eesim.Sketch
    scale: float
    """From a gain on the sketch to one in the run."""
    useful_h: float
    """For how long an answer is expected to serve."""
    samples: int
    rng: np.random.Generator

    def evois(self, queries: eesim.Query, past: eesim.Experience | None = None) -> np.ndarray:
        """For a batch that is asked now, or after another past.

        The present belief is taken as the mean over the previewed answers. So a few answers that
        lean one way cannot pass for information, and no gain is negative.
        """
        sketch = self.sketch
        if not math.prod(sketch.states.shape):  # nobody is expected home
            return np.zeros(queries.shape)
        view = self.view if past is None else self.view.at(past)
        preview = view.preview_each(queries, sketch.states, self.samples, self.rng)
        tables = preview.rewards
        chances = preview.probabilities
        after = sketch.best_values(tables.reshape(*sketch.states.shape, -1)).reshape(chances.shape)
        before = sketch.best_values(np.einsum("...qa,qa->...q", tables, chances))
        gains = (chances * after).sum(axis=1) - before
        return np.where(gains > 1e-12 * np.abs(before), gains, 0.0) * self.scale
