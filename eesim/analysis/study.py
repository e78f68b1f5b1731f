"""A results folder under analysis. It keeps what is costly to work out."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import pandas as pd

from eesim.analysis.break_even import break_even, numeric_keys
from eesim.analysis.comparisons import having, require_agent
from eesim.analysis.curves import MeanCurve, curve, curves_of, logged_curve
from eesim.analysis.findings import Finding, finding_of
from eesim.analysis.kept import Kept
from eesim.analysis.logged import is_logged, last_logged, logged_names
from eesim.analysis.measures import REGRETS, require_free_name
from eesim.analysis.naming import Naming
from eesim.analysis.numbers import listed
from eesim.analysis.own_measures import Measured, work_out
from eesim.analysis.paired_runs import PairedRuns, runs_by_variant
from eesim.analysis.sampling import Samples
from eesim.analysis.sweeps import NAMED, point_of, swept_keys
from eesim.concepts.measure import Measure
from eesim.errors import InputError, suggest
from eesim.registry.registry import Registry
from eesim.traces.manifest import Makeup
from eesim.traces.reading import Stored

_MOST_HELD = 12
"""Combinations of the other swept keys, for which crossings are told."""


class Analysis:
    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        self.logged: set[str] = set()
        """The own measures that are logged metrics."""

    @cached_property
    def kept(self) -> Kept:
        return Kept.read(self.stored.folder)

    @cached_property
    def own(self) -> dict[str, Measured]:
        """The measures that plugins and the user have added."""
        return {each.column.name: each for each in self.kept.measured()}

    @property
    def runs(self) -> pd.DataFrame:
        """The table, with a column for each own measure."""
        runs = self.stored.runs.copy()
        for name, each in self.own.items():
            runs[name] = runs["run_id"].map(each.values).astype(float)
        return runs

    @cached_property
    def by_variant(self) -> dict[str, PairedRuns]:
        columns = {name: each.column for name, each in self.own.items()}
        return runs_by_variant(self.stored, self.runs, columns)

    def add_measures(self, measures: Mapping[str, Measure]) -> None:
        """If one of them fails, none is added."""
        for name in measures:
            require_free_name(name, self._stored_names, self.own.keys() | measures.keys())
        self._add(work_out(self.stored, measures))

    def find(self, measure: str | None) -> None:
        """Add a measure that is not known yet, if it was logged or an installed plugin has it."""
        known = {name for each in self.by_variant.values() for name in each.measures}
        if measure is None or measure in known or measure in self._stored_names:
            return
        logged = logged_names(self.stored)
        if is_logged(measure, logged):
            self._add([last_logged(self.stored, measure)])
            self.logged.add(measure)
            return
        installed = Registry().measures(installed=True)
        if measure not in installed:
            choices = [*next(iter(self.by_variant.values())).measures, *logged, *installed]
            raise InputError(f"There is no measure '{measure}'. {suggest(measure, choices)}")
        self.add_measures({measure: installed[measure]})

    def _add(self, measured: Sequence[Measured]) -> None:
        self.own.update({each.column.name: each for each in measured})
        for cached in ("by_variant", "findings"):
            vars(self).pop(cached, None)

    @cached_property
    def _stored_names(self) -> set[str]:
        return {*self.stored.runs, *(regret.name for regret in REGRETS.values())}

    @cached_property
    def findings(self) -> dict[str, Finding]:
        return {name: finding_of(paired_runs) for name, paired_runs in self.by_variant.items()}

    @cached_property
    def new_makeup(self) -> dict[str, dict[str, Makeup]]:
        """By variant, its agents' parts; or none, if they are as in the variant before it."""
        found: dict[str, dict[str, Makeup]] = {}
        before = None
        for variant, info in self.stored.variants.items():
            makeup = {agent: info.makeup[agent] for agent in info.agents if agent in info.makeup}
            found[variant] = {} if makeup == before else makeup
            before = makeup
        return found

    @property
    def caveats(self) -> list[str]:
        """Those that hold for the whole folder."""
        manifest = self.stored.manifest
        found = []
        if self.stored.variants != manifest.variants:
            found.append("This covers only some of the study's agents or variants.")
        if manifest.earlier_packages:
            found.append("The runs were made with several versions of libraries: see study.json.")
        if left_out := self.stored.tables_left_out:
            found.append(
                f"The folder lacks {listed(left_out)}. The means and comparisons need only runs."
            )
        return [*found, *self._unlike_variants()]

    def _unlike_variants(self) -> Iterator[str]:
        runs = self.stored.runs
        objectives = (
            "_".join(key) for key in self.stored.manifest.setting_keys if key[0] == "objective"
        )
        if any(runs[name].nunique(dropna=False) > 1 for name in objectives if name in runs):
            yield (
                "The variants have different objectives, so their rewards and regrets do not "
                "compare. Compare comfort instead."
            )
        if "start_time" in runs and (runs.groupby("replication")["start_time"].nunique() > 1).any():
            yield (
                "The variants of a replication start at different times, so a difference between "
                "variants includes that of their weather."
            )

    def naming(self, labels: Mapping[str, str], order: Sequence[str]) -> Naming:
        """Checked against the study's names."""
        names = [*self.by_variant, *swept_keys(self.by_variant)]
        names += [point_of(name)[NAMED] for name in self.by_variant]
        for each in self.by_variant.values():
            names += [*each.measures, *curves_of(each)]
        if labels.keys() - {*names, *self.stored.all_agents}:
            names += logged_names(self.stored)
        naming = Naming(labels, order)
        naming.check(self.stored.all_agents, dict.fromkeys(names))
        return naming

    def break_even(
        self, agent: str | None, baseline: str | None, key: str | None, measure: str | None
    ) -> pd.DataFrame:
        if agent is not None and baseline is None:
            raise InputError("Give two agents; or no agent, and perhaps a baseline.")
        for name in filter(None, (agent, baseline)):
            require_agent(self.by_variant, name)
        self.find(measure)
        by_variant = having(self.by_variant, measure)
        keys = numeric_keys(by_variant)
        if not keys:
            raise InputError("The study sweeps no key over numbers, so nothing can cross.")
        if key is not None and key not in keys:
            raise InputError(f"The study does not sweep '{key}' over numbers. {suggest(key, keys)}")
        return break_even(by_variant, [key] if key else keys, agent, baseline, measure)

    def crossings(self, baseline: str | None, measure: str | None) -> dict[str, list[str]]:
        """For the summary and the report: sentences, under a heading for each sweep."""
        by_variant = having(self.by_variant, measure)
        rows = break_even(by_variant, numeric_keys(by_variant), None, baseline, measure, _MOST_HELD)
        found: dict[str, list[str]] = {}
        for row in rows.to_dict("records"):
            heading = f"Break-even in {row['measure']} along {row['key']}"
            heading += f", with {row['held']}" if row["held"] else ""
            found.setdefault(heading, []).append(row["sentence"])
        return found

    def paired_runs(self, variant: str | None) -> PairedRuns:
        return self.by_variant[self.stored.variant(variant)]

    def curve(self, name: str, variant: str | None, normalise: bool) -> MeanCurve:
        paired_runs = self.paired_runs(variant)
        known = curves_of(paired_runs)
        if name in known:
            return curve(paired_runs, self._samples, name, normalise)
        logged = logged_names(self.stored)
        if not is_logged(name, logged):
            hint = suggest(name, [*known, *logged])
            if name in self.own:
                hint = "A measure has one number for a run, and so no curve."
            raise InputError(f"There is no curve '{name}'. {hint}")
        return logged_curve(paired_runs, self._samples, self.stored, name)

    @cached_property
    def _samples(self) -> Samples:
        return Samples(self.stored, list(self.by_variant.values()))
