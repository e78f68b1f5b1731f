"""Printing a study's summary."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from eesim.analysis.comparisons import from_leader, having
from eesim.analysis.measures import with_unit
from eesim.analysis.summary import summary_of
from eesim.analysis.tables import differences_table, makeup_table, means_table
from eesim.cli.tables import table_blocks, wrapped
from eesim.errors import InputError
from eesim.results import Results


@dataclass(frozen=True)
class Against:
    """What to compare with, and on which measure."""

    baseline: str | None = None
    variant: str | None = None
    measure: str | None = None

    def differences(self, results: Results) -> pd.DataFrame | None:
        if self.baseline is None and self.variant is None:
            return None
        return results.compare(
            baseline=self.baseline, baseline_variant=self.variant, measure=self.measure
        )


def print_summary(results: Results, form: str, against: Against) -> None:
    """The figures go to stdout, and any caveats to stderr."""
    differences = against.differences(results)
    if form == "table":
        _print_tables(results, differences, against)
    elif differences is None and against.measure:
        raise InputError(f"In {form}, --measure needs --baseline or --baseline-variant.")
    else:
        _print_rows(results.summary(), differences, form)
    sys.stdout.flush()
    for caveat in _caveats(results, differences, against):
        print(caveat, file=sys.stderr)
    results.analysis.stored.require_whole()


def _caveats(results: Results, differences: pd.DataFrame | None, against: Against) -> Iterator[str]:
    analysis = results.analysis
    yield from analysis.caveats
    for variant, finding in analysis.findings.items():
        yield from (
            f"{variant}: " * (len(analysis.findings) > 1) + each for each in finding.caveats
        )
    if against.variant is not None:
        base = analysis.cohort(against.variant)
        measure, hours = base.measure(against.measure), base.info.world.timing.hours
        for variant, cohort in analysis.cohorts.items():
            if not cohort.has(measure):
                yield f"{variant} has no {with_unit(measure)} to compare. Try another --measure."
            elif (own := cohort.info.world.timing.hours) != hours:
                yield f"A run lasts {own:g} h in {variant}, and {hours:g} h in the baseline."
    if differences is not None and differences.empty:
        yield "There is nothing to compare with that baseline."


def _print_rows(rows: pd.DataFrame, differences: pd.DataFrame | None, form: str) -> None:
    if differences is not None:
        counts = ["compared", "left_out", "wins", "ties", "losses"]
        differences = differences.astype(dict.fromkeys(counts, "Int64"))
        rows = rows.merge(differences, "left", ["variant", "agent"], suffixes=("", "_pairs"))
    if form == "json":
        print(
            json.dumps(rows.astype(object).where(rows.notna(), None).to_dict("records"), indent=2)
        )
    else:
        texts = rows.columns[~rows.dtypes.map(pd.api.types.is_numeric_dtype)]
        rows = rows.assign(**{name: rows[name].map(_as_cell_text) for name in texts})
        rows.rename(columns=_as_cell_text).to_csv(sys.stdout, index=False, lineterminator="\n")


def _as_cell_text(value: object) -> object:
    """A spreadsheet takes a cell that starts with one of these characters for a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def _print_tables(results: Results, differences: pd.DataFrame | None, against: Against) -> None:
    analysis, blocks = results.analysis, []
    measured = having(analysis.cohorts, against.measure)
    for variant, cohort in analysis.cohorts.items():
        blocks.append(f"{variant}\n{wrapped(analysis.findings[variant].sentence)}")
        if cohort.agents:
            blocks += table_blocks(means_table(cohort, summary_of(cohort)))
        if makeup := analysis.new_makeup[variant]:
            blocks += table_blocks(makeup_table(makeup))
        if variant not in measured:
            continue
        if differences is None:
            rows, family = from_leader(cohort, against.measure), "all pairs of agents"
        else:
            rows, family = differences[differences["variant"] == variant], "these comparisons"
        if len(rows) and against.variant is None:
            blocks += table_blocks(differences_table(rows, cohort.measure(against.measure), family))
    if differences is not None and against.variant is not None:
        measure = analysis.cohort(against.variant).measure(against.measure)
        for _, rows in differences.groupby("baseline", sort=False):
            blocks += table_blocks(differences_table(rows, measure, "these comparisons"))
    print("\n\n".join(blocks))
