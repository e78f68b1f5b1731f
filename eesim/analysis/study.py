"""A results folder under analysis. It keeps what is costly to work out."""

from functools import cached_property

from eesim.analysis.curves import MeanCurve, curve
from eesim.analysis.findings import Finding, finding_of
from eesim.analysis.numbers import listed
from eesim.analysis.paired_runs import PairedRuns, runs_by_variant
from eesim.analysis.sampling import Samples
from eesim.traces.manifest import Makeup
from eesim.traces.reading import Stored


class Analysis:
    def __init__(self, stored: Stored) -> None:
        self.stored = stored

    @cached_property
    def by_variant(self) -> dict[str, PairedRuns]:
        return runs_by_variant(self.stored)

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
        return found

    def paired_runs(self, variant: str | None) -> PairedRuns:
        return self.by_variant[self.stored.variant(variant)]

    def curve(self, name: str, variant: str | None, normalise: bool) -> MeanCurve:
        return curve(self.paired_runs(variant), self._samples, name, normalise)

    @cached_property
    def _samples(self) -> Samples:
        return Samples(self.stored, list(self.by_variant.values()))
