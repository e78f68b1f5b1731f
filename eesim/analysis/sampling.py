"""Reducing any number of steps to a few points per run, in one pass and bounded memory."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from eesim.analysis.paired_runs import PairedRuns
from eesim.traces.reading import Stored

_MOST_POINTS = 200
_LEAST_POINTS = 10
_MOST_CELLS = 2_000_000
"""Runs x points, for each column."""

SUMMED = ("reward", "query_cost")


class Samples:
    """The completed runs' steps, cut into blocks of equal length.

    A column in `SUMMED` has each block's sum, and a world's own its value at each block's last
    step. `policy_value` has as many of its recordings as there is room for, evenly spaced.
    """

    def __init__(self, stored: Stored, by_variant: Sequence[PairedRuns]) -> None:
        self._by_variant = {paired_runs.variant: paired_runs for paired_runs in by_variant}
        sizes = [sum(map(len, paired_runs.completed.values())) for paired_runs in by_variant]
        self._sizes = dict(zip(self._by_variant, sizes, strict=True))
        run_ids: list[str] = []
        self._rows: dict[tuple[str, str], slice] = {}
        for paired_runs in by_variant:
            for agent, runs in paired_runs.completed.items():
                self._rows[paired_runs.variant, agent] = slice(
                    len(run_ids), len(run_ids) + len(runs)
                )
                run_ids += runs["run_id"].tolist()
        self._points = min(_MOST_POINTS, max(_LEAST_POINTS, _MOST_CELLS // max(1, sum(sizes))))
        self._variant = np.repeat(np.arange(len(by_variant)), sizes)
        self._steps = np.repeat([c.info.world.timing.steps for c in by_variant], sizes)
        self._block = np.repeat([self._block_of(c) for c in by_variant], sizes)
        self._stride = np.repeat([self._stride_of(c) for c in by_variant], sizes)

        worlds = [paired_runs.info.world for paired_runs in by_variant]
        own = {c.name for world in worlds for c in world.step_columns if c.better}
        shape = (sum(sizes), max(len(self.last_steps(paired_runs)) for paired_runs in by_variant))
        self._values = {name: np.full(shape, np.nan) for name in ("policy_value", *own)}
        self._values |= {name: np.zeros(shape) for name in SUMMED}
        self._peaks = {name: np.full(shape[0], np.nan) for name in ("reward", "policy_value")}
        self._contexts = {
            name: np.full(shape[0], np.nan) for w in worlds if (name := w.display.context)
        }
        self._changes: Counter[tuple[str, int, int]] = Counter()

        columns = list({"step", *self._values, *self._contexts})
        for rows, batch in stored.stream("steps", columns, pd.Series(run_ids)):
            if len(rows):
                self._take_in(rows, batch["step"].astype(np.int64), batch)

    def last_steps(self, paired_runs: PairedRuns) -> np.ndarray:
        """Of each block."""
        steps = paired_runs.info.world.timing.steps
        block = self._block_of(paired_runs)
        return np.minimum(np.arange(block, steps + block, block), steps) - 1

    def policy_value_steps(self, paired_runs: PairedRuns) -> np.ndarray:
        return np.arange(0, paired_runs.info.world.timing.steps, self._stride_of(paired_runs))

    def values(self, paired_runs: PairedRuns, agent: str, column: str) -> np.ndarray:
        """Shape (the agent's completed runs, points)."""
        steps = self.policy_value_steps if column == "policy_value" else self.last_steps
        return self._values[column][
            self._rows[paired_runs.variant, agent], : len(steps(paired_runs))
        ]

    def peaks(self, paired_runs: PairedRuns, agent: str, column: str) -> np.ndarray:
        """The highest `reward` or `policy_value` of any step, in each completed run."""
        return self._peaks[column][self._rows[paired_runs.variant, agent]]

    def context_changes(self, paired_runs: PairedRuns) -> list[int]:
        """The steps at which every run is in a new context."""
        own = (
            paired_runs.info.world.display.context,
            list(self._by_variant).index(paired_runs.variant),
        )
        return sorted(
            step
            for (column, variant, step), runs in self._changes.items()
            if (column, variant) == own and runs == self._sizes[paired_runs.variant]
        )

    def _take_in(self, runs: np.ndarray, steps: np.ndarray, batch: dict[str, np.ndarray]) -> None:
        block = self._block[runs]
        stride = self._stride[runs]
        ends = (steps % block == block - 1) | (steps == self._steps[runs] - 1)
        for name, values in self._values.items():
            if name in SUMMED:
                np.add.at(values.ravel(), runs * values.shape[1] + steps // block, batch[name])
            elif name == "policy_value":
                kept = steps % stride == 0
                values[runs[kept], steps[kept] // stride[kept]] = batch[name][kept]
            else:
                values[runs[ends], steps[ends] // block[ends]] = batch[name][ends]
        for name, peaks in self._peaks.items():
            np.fmax.at(peaks, runs, batch[name])
        # A run's rows are in order, but may be spread over batches.
        starts = np.append(True, runs[1:] != runs[:-1])
        for name, latest in self._contexts.items():
            now = batch[name]
            changed = np.abs(now - np.where(starts, latest[runs], np.roll(now, 1))) > 0
            latest[runs] = now
            where = zip(self._variant[runs[changed]].tolist(), steps[changed].tolist(), strict=True)
            self._changes.update((name, variant, step) for variant, step in where)

    def _block_of(self, paired_runs: PairedRuns) -> int:
        """A round number of steps, so that a change at a round step falls between two blocks."""
        least = math.ceil(paired_runs.info.world.timing.steps / self._points)
        decade: int = 10 ** math.floor(math.log10(least))
        return next(decade * times for times in (1, 2, 5, 10) if decade * times >= least)

    def _stride_of(self, paired_runs: PairedRuns) -> int:
        every = paired_runs.info.policy_value_every_steps or 1
        return every * math.ceil(self._block_of(paired_runs) / every)
