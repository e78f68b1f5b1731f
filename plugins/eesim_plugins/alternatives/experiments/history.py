"""The records of an experiment's journal, and what each does to its trials.

These are part of journal format 1: add fields if need be, and never change the meaning of one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

import eesim
from eesim_plugins.alternatives.experiments.trials import CANCELLED, Layout, Trial, Trials
from eesim_plugins.alternatives.rows import Rows

KIND = "experiment"


def start(table: Rows, seed: list[int]) -> eesim.JournalRecord:
    """The first record."""
    alternatives = dict(zip(table.names, table.matrix.tolist(), strict=True))
    data = {"features": list(table.features), "alternatives": alternatives, "seed": seed}
    return eesim.JournalRecord("start", data)


def past(layout: Layout, changes: Mapping[int, Trial]) -> eesim.JournalRecord:
    trials = [{"position": position, **asdict(trial)} for position, trial in changes.items()]
    return eesim.JournalRecord("past", {**asdict(layout), "trials": trials})


def ask(
    position: int, alternative: str | None, random_state: Mapping[str, Any], policy_changed: bool
) -> eesim.JournalRecord:
    """`alternative` is None if the policy declined."""
    data = {
        "position": position,
        "alternative": alternative,
        "random_state": random_state,
        "policy_changed": policy_changed,
    }
    return eesim.JournalRecord("ask", data)


def tell(position: int, alternative: str, result: float) -> eesim.JournalRecord:
    data = {"position": position, "alternative": alternative, "result": result}
    return eesim.JournalRecord("tell", data)


def cancel(position: int, alternative: str) -> eesim.JournalRecord:
    return eesim.JournalRecord("cancel", {"position": position, "alternative": alternative})


def apply(record: eesim.JournalRecord, trials: Trials) -> None:
    data = record.data
    match record.type:
        case "past":
            trials.layout = Layout(tuple(data["titles"]), data["alternative"], data["result"])
            for each in data["trials"]:
                trial = Trial(each["alternative"], each["result"], each["mark"], each["notes"])
                trials.put(each["position"], trial)
        case "ask" if data["alternative"] is not None:
            trials.put(data["position"], Trial(data["alternative"]))
        case "tell":
            position = data["position"]
            notes = trials.rows[position].notes if position < len(trials.rows) else None
            trials.put(position, Trial(data["alternative"], data["result"], notes=notes))
        case "cancel":
            position = data["position"]
            trials.put(position, replace(trials.rows[position], mark=CANCELLED))
            trials.cancelled.append(position)


def trials_of(records: Sequence[eesim.JournalRecord]) -> Trials:
    trials = Trials()
    for record in records:
        apply(record, trials)
    return trials


def difference(first: eesim.JournalRecord, table: Rows) -> str | None:
    """How a table differs from the one that a journal was begun with. Order does not matter."""
    stored = first.data["alternatives"]
    features = first.data["features"]
    for name in table.names:
        if name not in stored:
            return f"it has no alternative {name!r}"
    if lacking := sorted(stored.keys() - set(table.names)):
        return f"the table lacks its alternative {lacking[0]!r}"
    if sorted(features) != sorted(table.features):
        return f"its features are {', '.join(features)}"
    columns = [features.index(feature) for feature in table.features]
    before = np.array([stored[name] for name in table.names])[:, columns]
    # pandas and Python may read one number as floats that differ in their last digits.
    for row, column in np.argwhere(~np.isclose(before, table.matrix, rtol=1e-11, atol=0)):
        return (
            f"its {table.names[row]!r} has {table.features[column]} = {before[row, column]}, "
            f"and the table's has {table.matrix[row, column]}"
        )
    return None
