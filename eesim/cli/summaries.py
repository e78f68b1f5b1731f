"""Printing a study's summary."""

import json
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from eesim.analysis.comparisons import from_leader, having
from eesim.analysis.measures import with_unit
from eesim.analysis.naming import Naming
from eesim.analysis.spreadsheets import csv_text
from eesim.analysis.summary import summary_of
from eesim.analysis.tables import TextTable, differences_table, makeup_table, means_table
from eesim.errors import InputError
from eesim.results import Results

_WIDTH = 100


@dataclass(frozen=True)
class ComparisonOptions:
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


def print_summary(results: Results, form: str, against: ComparisonOptions) -> None:
    """The figures go to stdout, and any caveats to stderr."""
    differences = against.differences(results)
    if form == "table":
        _print_tables(results, differences, against)
    elif differences is None and against.measure:
        raise InputError(f"In {form}, --measure needs --baseline or --baseline-variant.")
    else:
        _print_rows(results.summary(), differences, form)
    _print_caveats(results, differences, against)


def print_for_paper(
    results: Results, form: str, against: ComparisonOptions, measures: list[str], naming: Naming
) -> None:
    table = results.table(
        form,
        measures=measures,
        baseline=against.baseline,
        baseline_variant=against.variant,
        labels=naming.labels,
        order=naming.order,
    )
    sys.stdout.write(table)
    _print_caveats(results, against.differences(results), against)


def _print_caveats(
    results: Results, differences: pd.DataFrame | None, against: ComparisonOptions
) -> None:
    sys.stdout.flush()
    for caveat in _caveats(results, differences, against):
        print(caveat, file=sys.stderr)
    results.analysis.stored.require_whole()


def _caveats(
    results: Results, differences: pd.DataFrame | None, against: ComparisonOptions
) -> Iterator[str]:
    analysis = results.analysis
    yield from analysis.caveats
    for variant, finding in analysis.findings.items():
        prefix = f"{variant}: " if len(analysis.findings) > 1 else ""
        yield from (prefix + each for each in finding.caveats)
    if against.variant is not None:
        base = analysis.paired_runs(against.variant)
        measure = base.measure(against.measure)
        hours = base.info.world.timing.hours
        for variant, paired_runs in analysis.by_variant.items():
            if not paired_runs.has(measure):
                yield f"{variant} has no {with_unit(measure)} to compare. Try another --measure."
            elif (own := paired_runs.info.world.timing.hours) != hours:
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
        sys.stdout.write(csv_text(rows))


def _print_tables(
    results: Results, differences: pd.DataFrame | None, against: ComparisonOptions
) -> None:
    analysis = results.analysis
    blocks = []
    measured = having(analysis.by_variant, against.measure)
    for variant, paired_runs in analysis.by_variant.items():
        blocks.append(f"{variant}\n{_wrapped(analysis.findings[variant].sentence)}")
        if paired_runs.agents:
            blocks += _table_blocks(means_table(paired_runs, summary_of(paired_runs)))
        if makeup := analysis.new_makeup[variant]:
            blocks += _table_blocks(makeup_table(makeup))
        if variant not in measured:
            continue
        if differences is None:
            rows = from_leader(paired_runs, against.measure)
            family = "all pairs of agents"
        else:
            rows = differences[differences["variant"] == variant]
            family = "these comparisons"
        if len(rows) and against.variant is None:
            blocks += _table_blocks(
                differences_table(rows, paired_runs.measure(against.measure), family)
            )
    if differences is not None and against.variant is not None:
        measure = analysis.paired_runs(against.variant).measure(against.measure)
        for _, rows in differences.groupby("baseline", sort=False):
            blocks += _table_blocks(differences_table(rows, measure, "these comparisons"))
    if against.variant is None:
        for heading, sentences in analysis.crossings(against.baseline, against.measure).items():
            blocks.append("\n".join(map(_wrapped, [heading, *sentences])))
    print("\n\n".join(blocks))


def _table_blocks(table: TextTable) -> list[str]:
    """The table, in as many parts as it takes to fit the width. Each repeats the first column."""
    names, *columns = (_aligned(heading, cells) for heading, cells in table.columns.items())
    names = [name.strip().ljust(len(name)) for name in names]
    parts = [names]
    for column in columns:
        if parts[-1] is not names and len(parts[-1][0]) + 2 + len(column[0]) > _WIDTH:
            parts.append(names)
        parts[-1] = [f"{line}  {cell}" for line, cell in zip(parts[-1], column, strict=True)]
    first, *rest = ("\n".join(line.rstrip() for line in lines) for lines in parts)
    return [f"{_wrapped(table.caption)}\n{first}", *rest]


def _wrapped(sentence: str) -> str:
    return textwrap.fill(sentence, _WIDTH, break_on_hyphens=False)


def _aligned(heading: str, cells: list[str]) -> list[str]:
    """To the right, with the means under each other whether or not an interval follows."""
    halves = [cell.partition(" (") for cell in cells]
    width = max(len(bracket + rest) for _, bracket, rest in halves)
    lines = [heading, *(mean + (bracket + rest).ljust(width) for mean, bracket, rest in halves)]
    return [line.rjust(max(map(len, lines))) for line in lines]
