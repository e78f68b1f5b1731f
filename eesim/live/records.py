"""The plain data in an agent's journal. docs/guides/journals.md describes each record."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

import numpy as np

from eesim.concepts.queries import Query
from eesim.concepts.setpoints import Action, Setpoints
from eesim.concepts.states import States
from eesim.journal import JournalRecord

KIND = "agent"
_LEARNED = ("metrics", "chances", "evoi")
"""Through the population, one person's answers reach these for everyone."""


def plain(value: Any) -> Any:
    """As JSON would give it back, so that an agent reads the same thing now and on a restart."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, np.datetime64):
        return str(value.astype("datetime64[us]"))
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {name: plain(each) for name, each in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value


def from_query(query: Query) -> dict[str, Any]:
    states = {name: values.tolist() for name, values in query.states.items()}
    return {"kind": query.kind, "weights": query.weights.tolist(), "states": states}


def to_query(data: Mapping[str, Any], now: States) -> Query:
    """A feature that the scenario has gained since takes its present value."""
    states = {name: data["states"].get(name, value) for name, value in now.items()}
    return Query(data["kind"], States(states), data["weights"])


def from_action(action: Action) -> dict[str, Any]:
    if isinstance(action, str):
        return {"action": action}
    return {"action": action.action, "heat_to_c": action.heat_to_c, "cool_to_c": action.cool_to_c}


def to_action(data: Mapping[str, Any]) -> Action:
    if "heat_to_c" not in data:
        return str(data["action"])
    return Setpoints(data["heat_to_c"], data["cool_to_c"], data["action"])


def without(record: JournalRecord, people: Collection[str]) -> JournalRecord | None:
    """None if it is theirs. Otherwise it no longer lists them, nor has what was learned."""
    data = {key: value for key, value in record.data.items() if key not in _LEARNED}
    if data.get("occupant") in people:
        return None

    def unlisted(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return [each for each in value if not (isinstance(each, str) and each in people)]

    if "among" in data:
        data["among"] = unlisted(data["among"])
    if "readings" in data:
        data["readings"] = {name: unlisted(value) for name, value in data["readings"].items()}
    return JournalRecord(record.type, data)
