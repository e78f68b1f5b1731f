"""Every figure of a study, by name."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure

from eesim.analysis import comparisons, sweeps
from eesim.analysis.findings import finding_of
from eesim.analysis.one_run import Window, read_run
from eesim.analysis.study import Analysis
from eesim.errors import InputError
from eesim.figures import comparing, learning
from eesim.figures.over_time import draw_curve, titled
from eesim.figures.style import Palette
from eesim.figures.timeline import draw_timeline


class Figures:
    """Each method gives a new matplotlib figure. `variant` may be left out if there is only one."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._stored = analysis.stored
        self.palette = Palette.of(self._stored)

    def curve(self, name: str, variant: str | None = None, *, normalise: bool = True) -> Figure:
        """What `Results.curve` gives, drawn."""
        curve = self._analysis.curve(name, variant, normalise)
        if curve.frame.empty:
            raise InputError(f"No completed run has any {name} to draw.")
        return draw_curve(self._analysis.paired_runs(variant), curve, self.palette)

    def differences(
        self,
        variant: str | None = None,
        *,
        baseline: str | None = None,
        baseline_variant: str | None = None,
        measure: str | None = None,
    ) -> Figure:
        """Paired differences from a baseline. With none, the best contender's leads."""
        paired_runs = self._analysis.paired_runs(variant or baseline_variant)
        title = titled("paired differences", paired_runs)
        if baseline is None and baseline_variant is None:
            rows = comparisons.from_leader(paired_runs, measure)
        else:
            rows = comparisons.against(
                self._analysis.by_variant, baseline, baseline_variant, measure
            )
            if baseline_variant is None or variant is not None:
                rows = rows[rows["variant"] == paired_runs.variant]
            else:
                title = f"Paired differences from {baseline_variant}"
        if not rows["compared"].any():
            raise InputError("There are no two completed runs to compare.")
        return comparing.draw_differences(rows, paired_runs.measure(measure), title, self.palette)

    def sweep(self, key: str, measure: str | None = None) -> Figure:
        """A measure against a swept key. The key `variant` gives the named variants."""
        by_variant = self._analysis.by_variant
        column = next(iter(comparisons.having(by_variant, measure).values())).measure(measure)
        alike = [name for name, paired_runs in by_variant.items() if paired_runs.has(column)]
        swept = sweeps.along(by_variant, key)
        swept = swept[swept["variant"].isin(alike)]
        note = ""
        if len(alike) < len(by_variant):
            note += " Variants that measure something else are left out."
        if (swept[column.name].isna() & (swept[f"{column.name}_compared"] > 0)).any():
            note += " Points at which some runs have no value are left out."
        swept = swept.dropna(subset=column.name)
        drawn = zip(swept["variant"], swept["agent"], strict=True)
        values = (by_variant[variant].values(agent, column.name) for variant, agent in drawn)
        if len({tuple(each.dropna().index) for each in values}) > 1:
            note += " The points rest on different replications, which can look like a trend."
        if swept.empty:
            raise InputError(f"No completed run has any {column.name} to draw.")
        order = {agent: place for place, agent in enumerate(self._stored.all_agents)}
        places = swept["agent"].map(order) + len(order) * swept["variant"].factorize()[0]
        return comparing.draw_sweep(swept.iloc[places.argsort()], key, column, note, self.palette)

    def asking(self, variant: str | None = None, measure: str = "total_reward") -> Figure:
        """A measure against the queries asked."""
        paired_runs = self._analysis.paired_runs(variant)
        if not paired_runs.agents:
            raise InputError(finding_of(paired_runs).sentence)
        return comparing.draw_asking(paired_runs, paired_runs.measure(measure), self.palette)

    def timeline(self, run_id: str, from_h: float = 0.0, to_h: float = math.inf) -> Figure:
        """One run's world, actions and queries."""
        timing = self._stored.variants[self._stored.row(run_id)["variant"]].world.timing
        window = Window(from_h, to_h)
        window.check(timing)
        run = read_run(self._stored, run_id, range(timing.steps_in(min(to_h, timing.hours))))
        return draw_timeline(run, window, self.palette.colour(run.agent))

    def belief(self, run_id: str) -> Figure:
        """One run's belief against the truth, as it learns. It needs recorded beliefs."""
        run = read_run(self._stored, run_id, with_steps=False)
        return learning.draw_belief(run, self.palette.colour(run.agent))

    def error_map(self, run_id: str) -> Figure:
        """The same as a map of the belief's error, where states have two features."""
        return learning.draw_error_map(read_run(self._stored, run_id, with_steps=False))

    def samples(self, run_ids: str | Sequence[str]) -> Figure:
        """Where some runs of one replication asked, where states have two features."""
        named = [run_ids] if isinstance(run_ids, str) else run_ids
        runs = [read_run(self._stored, run_id, with_steps=False) for run_id in named]
        if len({(run.variant, run.replication) for run in runs}) != 1:
            raise InputError("Give runs of one variant and replication.")
        return learning.draw_samples(runs)
