"""How each person in a shared room fared."""

import pandas as pd

from eesim.analysis.paired_runs import PairedRuns
from eesim.analysis.tables import TextTable
from eesim.traces.reading import Stored

_MOST_ROWS = 200
_COUNTS = {"n_queries": "queries", "n_overrides": "overrides"}


def people_table(stored: Stored, paired_runs: PairedRuns) -> TextTable | None:
    """None for a lone person."""
    if not paired_runs.info.world.shared_room or not stored.has("occupants"):
        return None
    wanted = ["run_id", "agent", "occupant", "comfort", "hours_present", *_COUNTS]
    rows = stored.read("occupants", wanted, {"variant": paired_runs.variant})
    if rows.empty:
        return None
    rows["per_h"] = rows["comfort"] / rows["hours_present"].where(rows["hours_present"] > 0)
    rows["worst"] = rows["per_h"] == rows.groupby("run_id")["per_h"].transform("min")
    means = rows.groupby(["agent", "occupant"], sort=False)[["per_h", "worst", *_COUNTS]].mean()
    asked = means["n_queries"].groupby("agent").transform("sum")
    share = means["n_queries"] / asked.where(asked > 0)
    columns = {
        "agent and person": [f"{agent}: {name}" for agent, name in means.index],
        "comfort (money/h)": _written(means["per_h"], ".3g"),
        "runs as the worst off": _written(means["worst"], ".0%"),
        **{words: _written(means[name], ".1f") for name, words in _COUNTS.items()},
        "share of the asking": _written(share, ".0%"),
    }
    caption = "Means over each agent's own runs. Comfort is for the hours that a person was there."
    if len(means) > _MOST_ROWS:
        caption += f" These are the first {_MOST_ROWS} rows. The table `occupants` has all."
    return TextTable(caption, {name: cells[:_MOST_ROWS] for name, cells in columns.items()})


def _written(numbers: "pd.Series[float]", form: str) -> list[str]:
    return ["-" if pd.isna(each) else format(each, form) for each in numbers]
