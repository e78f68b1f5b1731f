"""The summary and the comparisons as rows of text, for a terminal or a page."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from eesim.analysis.intervals import LEAST_REPLICATIONS
from eesim.analysis.measures import with_unit
from eesim.analysis.numbers import counted, formatter, p_text, spanning
from eesim.analysis.paired_runs import PairedRuns
from eesim.concepts.description import Column
from eesim.traces.manifest import Makeup

INTERVALS = "In brackets are 95% intervals, where enough of the runs differ to support one."


@dataclass(frozen=True)
class TextTable:
    caption: str
    columns: dict[str, list[str]]
    """By heading."""
    names: int = 1
    """So many of them, from the first, name the rows."""

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns.values(), strict=True))


def means_table(paired_runs: PairedRuns, summary: pd.DataFrame) -> TextTable:
    """Leaves out the world's measures that are zero throughout, or repeat one before them."""
    columns = {"agent": summary["agent"].tolist()}
    columns["rank"] = ["-" if pd.isna(rank) else str(rank) for rank in summary["rank"]]
    if paired_runs.is_uneven:
        columns["runs"] = summary["runs"].astype(str).tolist()
    if summary["failed"].any():
        columns["failed"] = summary["failed"].astype(str).tolist()
    shown: list[pd.Series[float]] = []
    for name, measure in paired_runs.measures.items():
        means = summary[name]
        tells = means.abs().max() > 0 and not any(map(means.equals, shown))
        if not shown or tells or name in paired_runs.own:
            shown.append(means)
            heading = with_unit(measure)
            heading += f" [{name}]" if heading in columns else ""
            columns[heading] = with_intervals(summary, name, summary["runs"])
    over = (
        "each agent's own runs"
        if paired_runs.is_uneven
        else counted(max(paired_runs.counts), "replication")
    )
    intervals = f" {INTERVALS}" if max(paired_runs.counts) >= LEAST_REPLICATIONS else ""
    if any(_rests_on_fewer(summary, str(means.name), summary["runs"]).any() for means in shown):
        over += ", or over as many as stand beside the mean"
    return TextTable(f"Means over {over}.{intervals}", columns)


def makeup_table(makeup: Mapping[str, Makeup]) -> TextTable:
    """A row for each agent. A part that is not bundled has its plugin beside it."""
    parts = {agent: {part.key: part for part in each.parts} for agent, each in makeup.items()}
    usual = ("preset", "belief", "policy", "controller")
    found = {key: None for own in parts.values() for key in own}
    columns = {"agent": list(makeup)}
    for key in dict.fromkeys([*(key for key in usual if key in found), *found]):
        columns[key] = [own[key].words if key in own else "-" for own in parts.values()]
    return TextTable(
        "What each agent is made of. A part is eesim's unless it names a plugin.", columns
    )


def differences_table(differences: pd.DataFrame, measure: Column, family: str) -> TextTable:
    """`family` says what the p-values are corrected over."""
    rows = differences.to_dict("records")
    margins = (differences["difference_high"] - differences["difference_low"]) / 2
    write = formatter(differences["difference"], margins)
    counts = spanning(differences["compared"])

    def interval(row: Mapping[Hashable, Any]) -> str:
        if pd.notna(row["difference_low"]):
            return f"{write(row['difference_low'])} to {write(row['difference_high'])}"
        return "always the same" if row["constant"] else "none"

    columns = {
        "comparison": [comparison_name(row) for _, row in differences.iterrows()],
        "difference": [write(row["difference"]) for row in rows],
        "95% interval": [interval(row) for row in rows],
        "wins-ties-losses": [f"{row['wins']}-{row['ties']}-{row['losses']}" for row in rows],
        "win rate": [f"{row['win_rate']:.0%}" if row["compared"] else "-" for row in rows],
        "p (Holm)": [p_text(row["p_holm"]) for row in rows],
    }
    caption = (
        f"Differences in {with_unit(measure)}, over the replications in which both have a value "
        f"({counts}). A win is a {measure.better or 'higher'} value. p is corrected over {family}; "
        "the intervals are not."
    )
    if differences["constant"].any():
        caption += " A difference that is the same in every replication has no interval."
    if (margins.isna() & ~differences["constant"]).any():
        caption += ' Where the interval is "none", more replications are needed.'
    return TextTable(caption, columns)


def comparison_name(row: "pd.Series[str]") -> str:
    if row["variant"] == row["baseline_variant"]:
        return f"{row['agent']} - {row['baseline']}"
    other = "" if row["agent"] == row["baseline"] else f"{row['baseline']} in "
    return f"{row['agent']} in {row['variant']} - {other}{row['baseline_variant']}"


def with_intervals(summary: pd.DataFrame, measure: str, expected: "pd.Series[int]") -> list[str]:
    """Each mean. One that rests on fewer runs than the reader is told to expect says how many."""
    means, lows, highs = (summary[measure + end] for end in ("", "_low", "_high"))
    write = formatter(means, (highs - lows) / 2)
    fewer = _rests_on_fewer(summary, measure, expected)
    cells = []
    for row in summary.index:
        notes = []
        if pd.notna(lows[row]):
            notes.append(f"{write(lows[row])} to {write(highs[row])}")
        if fewer[row]:
            notes.append(counted(summary[f"{measure}_compared"][row], "run"))
        cells.append(f"{write(means[row])} ({'; '.join(notes)})" if notes else write(means[row]))
    return cells


def _rests_on_fewer(
    summary: pd.DataFrame, measure: str, expected: "pd.Series[int]"
) -> "pd.Series[bool]":
    return summary[measure].notna() & (summary[f"{measure}_compared"] < expected)
