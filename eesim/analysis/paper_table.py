"""One table of a whole study, with the few measures that a paper has room for."""

from collections.abc import Mapping, Sequence

import pandas as pd

from eesim.analysis.comparisons import against, having
from eesim.analysis.measures import with_unit
from eesim.analysis.naming import Naming
from eesim.analysis.numbers import listed, spanning
from eesim.analysis.paired_runs import PairedRuns
from eesim.analysis.summary import summarise
from eesim.analysis.sweeps import NAMED, point_of, swept_keys, variant_title
from eesim.analysis.tables import INTERVALS, TextTable, with_intervals
from eesim.concepts.description import Column
from eesim.errors import InputError


def paper_table(
    by_variant: Mapping[str, PairedRuns],
    measures: Sequence[str] | None,
    baseline: str | None,
    baseline_variant: str | None,
    naming: Naming,
) -> TextTable:
    """With a baseline, the first measure's paired differences have a column too."""
    columns = _columns(by_variant, measures)
    if not any(each.agents for each in by_variant.values()):
        raise InputError("No run was completed, so there is no table.")
    agents = naming.ordered({agent: None for each in by_variant.values() for agent in each.ranks})
    cells = [(name, a) for name, each in by_variant.items() for a in agents if a in each.ranks]
    rows = summarise(by_variant.values()).set_index(["variant", "agent"]).loc[cells].reset_index()
    planned = rows["runs"] + rows["left_out"]

    table = _variant_columns(rows["variant"], naming)
    table["agent"] = rows["agent"].map(naming.of).tolist()
    names = len(table)

    def add(heading: str, texts: list[str]) -> None:
        if heading in table:
            raise InputError(f"Two columns would be headed '{heading}'. Give one another label.")
        table[heading] = texts

    for column in columns:
        alike = rows["variant"].isin([k for k, each in by_variant.items() if each.has(column)])
        add(
            with_unit(naming.column(column)),
            with_intervals(rows[alike].reindex(rows.index), column.name, planned),
        )
    counted = "replication" if set(planned) == {1} else "replications"
    caption = f"Means over {spanning(planned)} {counted}"
    caption += ", or as many runs as stand beside the mean." if _is_short(rows, columns) else "."
    if baseline is not None or baseline_variant is not None:
        differences = against(by_variant, baseline, baseline_variant, columns[0].name)
        found = rows[["variant", "agent"]].merge(differences, "left")
        found["difference_compared"] = found["compared"].fillna(0).astype(int)
        add("difference", with_intervals(found, "difference", planned))
        base = [naming.labels.get(e, variant_title(e)) for e in (baseline, baseline_variant) if e]
        caption += (
            f" The difference is in {naming.column(columns[0]).words}, from {' in '.join(base)}, "
            "and is paired. It is not corrected for the number of comparisons."
        )
    if any(" to " in cell for texts in list(table.values())[names:] for cell in texts):
        caption += f" {INTERVALS}"
    if failed := sum(len(each.failed) for each in by_variant.values()):
        caption += f" Runs that failed, {failed} in all, are left out."
    everyone = {name: None for each in by_variant.values() for name in each.info.agents}
    if absent := [naming.of(name) for name in everyone if name not in agents]:
        caption += f" {listed(absent)} completed no run."
    return TextTable(caption, table, names)


def _variant_columns(variants: "pd.Series[str]", naming: Naming) -> dict[str, list[str]]:
    """One for each swept key, unless whole variants have labels. Each variant is named once."""
    keys = swept_keys(variants)
    points = [point_of(name) for name in variants]
    if any("," in name and name in naming.labels for name in variants):
        keys = [NAMED]
        points = [{NAMED: name} for name in variants]
    repeats = variants.duplicated().tolist()
    return {
        naming.of(key): [
            "" if repeated else naming.of(point.get(key, "-"))
            for point, repeated in zip(points, repeats, strict=True)
        ]
        for key in keys
    }


def _columns(by_variant: Mapping[str, PairedRuns], measures: Sequence[str] | None) -> list[Column]:
    """Namesakes with other units get columns of their own."""
    found: dict[tuple[str, str], Column] = {}
    usual = (
        name
        for each in by_variant.values()
        for name in (each.headline.name, "regret", "n_queries", *each.own)
        if name in each.measures
    )
    for name in dict.fromkeys(measures or usual):
        for each in having(by_variant, name).values():
            found.setdefault((name, each.measures[name].unit), each.measures[name])
    return list(found.values())


def _is_short(rows: pd.DataFrame, columns: Sequence[Column]) -> bool:
    counts = rows[[f"{column.name}_compared" for column in columns]]
    planned = rows["runs"] + rows["left_out"]
    return bool((counts.lt(planned, axis=0) & (counts > 0)).any(axis=None))
