"""The report's tables for a journal: what was asked, what was learned, and how well it predicts."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from eesim.analysis.intervals import estimate
from eesim.analysis.numbers import formatter
from eesim.analysis.tables import TextTable
from eesim.traces.reading import Stored

_PARTS = ("the first third", "the second third", "the last third")
_MOST_ROWS = 100
_LEAST_CHANCE = 1e-6


def real_use_tables(stored: Stored) -> Iterator[TextTable]:
    queries = stored.read("queries")
    metrics = stored.read("metrics")
    predicted = queries.dropna(subset="chance").sort_values("answered_h", kind="stable")
    if len(predicted):
        yield _answers_predicted(predicted)
    is_error = metrics["name"].str.contains(r"(?:^|\.)error[^.]*$")
    if is_error.any():
        yield _errors(metrics[is_error])
    if not is_error.all():
        yield _learned(metrics[~is_error])
    if len(queries):
        yield _asked(queries)


def _thirds(values: np.ndarray) -> dict[str, np.ndarray]:
    thirds = zip(_PARTS, np.array_split(values, 3), strict=True) if len(values) >= 3 else ()
    return {**dict(thirds), "all": values}


def _answers_predicted(rows: pd.DataFrame) -> TextTable:
    losses = _thirds(-np.log(rows[["chance", "chance_by_counts"]].to_numpy().clip(_LEAST_CHANCE)))
    gains = []
    for each in losses.values():
        found = estimate(each[:, 1] - each[:, 0])
        interval = "" if math.isnan(found.low) else f" ({found.low:.2f} to {found.high:.2f})"
        gains.append(f"{found.mean:.2f}{interval}")
    columns = {
        "answers": list(losses),
        "count": [str(len(each)) for each in losses.values()],
        "the belief": [f"{each[:, 0].mean():.2f}" for each in losses.values()],
        "own counts": [f"{each[:, 1].mean():.2f}" for each in losses.values()],
        "the belief's gain": gains,
    }
    return TextTable(
        "Do its predictions of the answers improve? This is the log loss of each, predicted before "
        "it came. Lower is better. The rival counts that person's earlier answers, and one more of "
        "each reply. The 95% intervals treat the answers as independent.",
        columns,
    )


def _errors(metrics: pd.DataFrame) -> TextTable:
    rows = {
        str(name): {k: f"{np.sqrt(np.mean(v**2)):.3g}" for k, v in _thirds(own.to_numpy()).items()}
        for name, own in metrics.groupby("name", sort=False)["value"]
    }
    columns = {"error": list(rows)}
    columns |= {part: [row.get(part, "-") for row in rows.values()] for part in (*_PARTS, "all")}
    return TextTable("Do its other predictions improve? These are root mean squares.", columns)


def _learned(metrics: pd.DataFrame) -> TextTable:
    values = metrics.groupby("name", sort=False)["value"].agg(["first", "last"]).head(_MOST_ROWS)
    columns = {"logged": list(map(str, values.index))}
    for heading, name in (("at first", "first"), ("now", "last")):
        columns[heading] = [formatter([each])(each) for each in values[name]]
    return TextTable("What it has learned.", columns)


def _asked(queries: pd.DataFrame) -> TextTable:
    rows = queries.tail(_MOST_ROWS).iloc[::-1]
    is_override = ~rows["requested"] & (rows["kind"] != "vote")
    what = rows["wording"].where(rows["requested"], "A vote, unasked.")
    replies = rows["reply"].fillna(
        rows["answer"].map("{:.3g}".format).where(rows["answer"].notna())
    )
    delays_h = (rows["answered_h"] - rows["asked_h"]).where(rows["requested"])
    columns = {
        "hour": [f"{each:.1f}" for each in rows["asked_h"]],
        "person": rows["occupant"].fillna("not known").tolist(),
        "question": what.mask(is_override, "An override.").tolist(),
        "answer": replies.fillna("none").mask(is_override, "-").tolist(),
        "delay (h)": ["-" if math.isnan(each) else f"{each:.1f}" for each in delays_h],
    }
    more = (
        f" These are the last {_MOST_ROWS} of {len(queries)}." if len(queries) > len(rows) else ""
    )
    return TextTable(f"What was asked and said, the latest first.{more}", columns)
