"""Printing a study's summary."""

import json
import math
import sys
from typing import TYPE_CHECKING

from eesim.analysis.results import Results

if TYPE_CHECKING:
    import pandas as pd


def print_summary(results: Results, form: str) -> None:
    """The figures go to stdout, and any caveats to stderr."""
    summary = results.summary()
    if form == "csv":
        names = {name: summary[name].map(_as_cell_text) for name in ("variant", "agent")}
        summary.assign(**names).to_csv(sys.stdout, index=False, lineterminator="\n")
    elif form == "json":
        rows = summary.astype(object).where(summary.notna(), None).to_dict("records")
        print(json.dumps(rows, indent=2))
    else:
        _print_tables(summary)
    sys.stdout.flush()
    _print_caveats(results)


def _as_cell_text(name: str) -> str:
    """A spreadsheet takes a cell that starts with one of these characters for a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name


def _print_tables(summary: "pd.DataFrame") -> None:
    measures = [name.removesuffix("_se") for name in summary.columns if name.endswith("_se")]
    for repeat, original in {"n_answers": "n_queries", "discounted_reward": "total_reward"}.items():
        if summary[repeat].equals(summary[original]):
            measures.remove(repeat)
    counts = ["runs", "failed"] if summary["failed"].any() else ["runs"]
    for variant, rows in summary.groupby("variant", sort=False):
        columns = [["agent", *rows["agent"]], *([name, *map(str, rows[name])] for name in counts)]
        columns += [[name, *_cells(rows[name], rows[f"{name}_se"])] for name in measures]
        widths = [max(map(len, column)) for column in columns]
        print(f"{variant}: mean +/- standard error")
        for name, *cells in zip(*columns, strict=True):
            print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
        print()


def _cells(means: "pd.Series[float]", errors: "pd.Series[float]") -> list[str]:
    """One column, with enough decimals for four digits of its largest mean, and at least one."""
    largest = means.abs().max()
    decimals = min(6, max(1, 3 - math.floor(math.log10(largest)))) if largest > 0 else 1
    spreads = ["" if math.isnan(error) else f"{error:.{decimals}f}" for error in errors]
    width = max(map(len, spreads))
    return [
        "-" if math.isnan(mean) else f"{mean:.{decimals}f}" + (spread and f" +/- {spread:>{width}}")
        for mean, spread in zip(means, spreads, strict=True)
    ]


def _print_caveats(results: Results) -> None:
    from eesim.analysis.summary import unevenly_completed

    runs, planned = results.runs, results.manifest.planned_runs
    failed = runs[runs["status"] == "failed"]
    lines = []
    if len(runs) < planned:
        lines.append(f"The study is not complete: it has {len(runs)} of its {planned} runs.")
    for agent, rows in failed.groupby("agent", sort=False):
        first = rows.iloc[0]
        lines.append(
            f"{agent} failed in {len(rows)} of its runs. The first is {first['run_id']}: "
            f"{first['error'].strip().splitlines()[-1]}"
        )
    if len(failed):
        lines.append("The column `error` in `runs` has each traceback.")
    lines += [
        f"In {variant}, the agents' means are over different replications. Do not compare them."
        for variant in unevenly_completed(runs)
    ]
    for line in lines:
        print(line, file=sys.stderr)
