"""Every figure of a study, by name."""

import math
from collections.abc import Sequence
from dataclasses import replace

from eesim.analysis import comparisons, sweeps
from eesim.analysis.findings import finding_of
from eesim.analysis.measures import with_unit
from eesim.analysis.naming import Naming
from eesim.analysis.one_run import Window, read_run
from eesim.analysis.study import Analysis
from eesim.errors import InputError
from eesim.figures import comparing, learning
from eesim.figures.over_time import draw_curve, titled
from eesim.figures.paper import fit_to_column, require_width
from eesim.figures.style import Drawn, Palette, text
from eesim.figures.timeline import draw_timeline


class Figures:
    """Each method gives a new matplotlib figure. `variant` may be left out if there is only one."""

    def __init__(
        self, analysis: Analysis, naming: Naming | None = None, width_in: float | None = None
    ) -> None:
        """With a width, the figures are for a paper."""
        if width_in is not None:
            require_width(width_in)
        self._analysis = analysis
        self._stored = analysis.stored
        self._naming = naming or Naming()
        self._width_in = width_in
        self.palette = Palette.of(self._stored)

    def curve(self, name: str, variant: str | None = None, *, normalise: bool = True) -> Drawn:
        """What `Results.curve` gives, drawn."""
        curve = self._analysis.curve(name, variant, normalise)
        if curve.frame.empty:
            raise InputError(f"No completed run has any {name} to draw.")
        column = self._naming.column(replace(curve.column, unit=curve.unit))
        paired_runs = self._analysis.paired_runs(variant)
        figure = draw_curve(paired_runs, replace(curve, column=column), self.palette)
        if self._width_in:  # it will have no title to say what it shows
            figure.axes[0].set_ylabel(text(with_unit(column), 30))
        return self._fitted(figure)

    def differences(
        self,
        variant: str | None = None,
        *,
        baseline: str | None = None,
        baseline_variant: str | None = None,
        measure: str | None = None,
    ) -> Drawn:
        """Paired differences from a baseline. With none, the best contender's leads."""
        self._analysis.find(measure)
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
        column = self._naming.column(paired_runs.measure(measure))
        figure = comparing.draw_differences(rows, column, title, self.palette, self._naming)
        return self._fitted(figure)

    def sweep(self, key: str, measure: str | None = None) -> Drawn:
        """A measure against a swept key. The key `variant` gives the named variants."""
        self._analysis.find(measure)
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
        order = {
            agent: place
            for place, agent in enumerate(self._naming.ordered(self._stored.all_agents))
        }
        places = swept["agent"].map(order) + len(order) * swept["variant"].factorize()[0]
        swept = swept.iloc[places.argsort()]
        if key == sweeps.NAMED:
            swept = swept.assign(swept=swept["swept"].map(self._naming.of))
        column = self._naming.column(column)
        figure = comparing.draw_sweep(swept, self._naming.of(key), column, note, self.palette)
        return self._fitted(figure)

    def asking(self, variant: str | None = None, measure: str = "total_reward") -> Drawn:
        """A measure against the queries asked."""
        return self._against(variant, "n_queries", measure, with_runs=True)

    def trade_off(
        self, variant: str | None = None, x: str = "action_cost", y: str = "comfort"
    ) -> Drawn:
        """Each agent's mean of one measure against another. By default, comfort and the bill."""
        return self._against(variant, x, y, with_runs=False)

    def timeline(self, run_id: str, from_h: float = 0.0, to_h: float = math.inf) -> Drawn:
        """One run's world, actions and queries."""
        timing = self._stored.variants[self._stored.row(run_id)["variant"]].world.timing
        window = Window(from_h, to_h)
        window.check(timing)
        run = read_run(self._stored, run_id, range(timing.steps_in(min(to_h, timing.hours))))
        return self._fitted(draw_timeline(run, window, self.palette.colour(run.agent)))

    def belief(self, run_id: str) -> Drawn:
        """One run's belief against the truth, as it learns. It needs recorded beliefs."""
        run = read_run(self._stored, run_id, with_steps=False)
        return self._fitted(learning.draw_belief(run, self.palette.colour(run.agent)))

    def error_map(self, run_id: str) -> Drawn:
        """The same as a map of the belief's error, where states have two features."""
        run = read_run(self._stored, run_id, with_steps=False)
        return self._fitted(learning.draw_error_map(run))

    def samples(self, run_ids: str | Sequence[str]) -> Drawn:
        """Where some runs of one replication asked, where states have two features."""
        named = [run_ids] if isinstance(run_ids, str) else run_ids
        runs = [read_run(self._stored, run_id, with_steps=False) for run_id in named]
        if len({(run.variant, run.replication) for run in runs}) != 1:
            raise InputError("Give runs of one variant and replication.")
        runs = [replace(run, agent=self._naming.of(run.agent)) for run in runs]
        return self._fitted(learning.draw_samples(runs))

    def _against(self, variant: str | None, x: str, y: str, with_runs: bool) -> Drawn:
        for name in (x, y):
            self._analysis.find(name)
        paired_runs = self._analysis.paired_runs(variant)
        if not paired_runs.agents:
            raise InputError(finding_of(paired_runs).sentence)
        across, up = (self._naming.column(paired_runs.measure(name)) for name in (x, y))
        return self._fitted(
            comparing.draw_against(paired_runs, across, up, self.palette, with_runs)
        )

    def _fitted(self, figure: Drawn) -> Drawn:
        if self._width_in:
            fit_to_column(figure, self._width_in, self._naming)
        return figure
