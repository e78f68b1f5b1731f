"""The summary and the comparisons as rows of text, for a terminal or a page."""

from dataclasses import dataclass

import pandas as pd

from eesim.analysis.cohorts import Cohort
from eesim.analysis.measures import with_unit
from eesim.analysis.numbers import counted, formatter, p_text
from eesim.concepts.description import Column


@dataclass(frozen=True)
class Table:
    caption: str
    columns: dict[str, list[str]]
    """By heading. The first names the rows."""

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns.values(), strict=True))


def means_table(cohort: Cohort, summary: pd.DataFrame) -> Table:
    """Leaves out the measures that are zero throughout, or repeat one before them."""
    columns = {"agent": summary["agent"].tolist()}
    columns["rank"] = ["-" if pd.isna(rank) else str(rank) for rank in summary["rank"]]
    if summary["failed"].any():
        columns["failed"] = summary["failed"].astype(str).tolist()
    shown: list[pd.Series[float]] = []
    for name, measure in cohort.measures.items():
        means = summary[name]
        if not shown or (means.abs().max() > 0 and not any(map(means.equals, shown))):
            shown.append(means)
            columns[with_unit(measure)] = with_margins(means, summary[f"{name}_high"] - means)
    count = len(cohort.shared)
    margin = "; after ± is half the 95% interval" * (count > 1)
    return Table(f"Means over {counted(count, 'replication')}{margin}.", columns)


def differences_table(differences: pd.DataFrame, measure: Column, family: str) -> Table:
    """`family` says what the p-values are corrected over."""
    rows = differences.to_dict("records")
    write = formatter(
        differences["difference"], differences["difference_high"] - differences["difference"]
    )
    counts = "/".join(map(str, differences["compared"].unique()))
    left_out = differences["left_out"].max()
    columns = {
        "comparison": [comparison_name(row) for _, row in differences.iterrows()],
        "difference": [write(row["difference"]) for row in rows],
        "95% interval": [
            f"{write(row['difference_low'])} to {write(row['difference_high'])}"
            if row["compared"] > 1
            else "none"
            for row in rows
        ],
        "wins-ties-losses": [f"{row['wins']}-{row['ties']}-{row['losses']}" for row in rows],
        "win rate": [f"{row['win_rate']:.0%}" if row["compared"] else "-" for row in rows],
        "p (Holm)": [p_text(row["p_holm"]) for row in rows],
    }
    return Table(
        f"Differences in {with_unit(measure)}, paired by replication ({counts} compared"
        + f", {left_out} left out" * bool(left_out)
        + f"). A win is a {measure.better or 'higher'} value. p is corrected over {family}; the "
        "intervals are not.",
        columns,
    )


def comparison_name(row: "pd.Series[str]") -> str:
    if row["variant"] == row["baseline_variant"]:
        return f"{row['agent']} - {row['baseline']}"
    other = f"{row['baseline']} in " * (row["agent"] != row["baseline"])
    return f"{row['agent']} in {row['variant']} - {other}{row['baseline_variant']}"


def with_margins(means: "pd.Series[float]", margins: "pd.Series[float]") -> list[str]:
    write = formatter(means, margins)
    return [
        write(mean) + f" ± {write(margin)}" * bool(pd.notna(margin))
        for mean, margin in zip(means, margins, strict=True)
    ]
