"""A journal's records as the rows of a trace."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from eesim.concepts.queries import Query
from eesim.concepts.states import States
from eesim.journal import JournalRecord
from eesim.traces.tables import query_terms

Row = dict[str, Any]


class Rows:
    """A step has the first reading in it, and the first action."""

    def __init__(self, records: Iterable[JournalRecord], step_h: float) -> None:
        self.steps: dict[int, Row] = {}
        self.queries: list[Row] = []
        self.metrics: list[Row] = []
        self._step_h = step_h
        self._asked: dict[int, Row] = {}
        self._counts: dict[tuple[str, str], Counter[float]] = defaultdict(Counter)
        for record in records:
            if "time_h" in record.data:
                self._take_in(record.type, record.data)

    def _take_in(self, type_: str, data: Mapping[str, Any]) -> None:
        time_h = data["time_h"]
        step = math.floor(time_h / self._step_h + 1e-9)
        for name, value in data.get("metrics", {}).items():
            self.metrics.append({"time_h": time_h, "name": name, "value": value})
        if type_ == "observed" and step not in self.steps:
            self.steps[step] = {**data["readings"], **data["columns"]}
        elif type_ == "acted" and "action" not in self.steps[step]:
            proposed = {f"proposed_{k}": v for k, v in data.items() if k.endswith("_to_c")}
            self.steps[step] |= {"action": data["action"], **proposed}
        elif type_ == "asked":
            row = self._asked[data["id"]] = self._add_query(data, step, requested=True)
            row |= {"evoi": data.get("evoi"), "expected_cost": data["cost"]}
        elif type_ == "answered":
            self._answer(self._asked[data["id"]], data)
        elif type_ in ("voted", "overridden"):
            self._answer(self._add_query(data, step, requested=False), data)

    def _add_query(self, data: Mapping[str, Any], step: int, requested: bool) -> Row:
        row = {
            "query_id": len(self.queries),
            "step": step,
            "occupant": data["occupant"],
            "kind": data["query"]["kind"],
            "requested": requested,
            "status": "pending",
            "asked_h": data["time_h"],
            "wording": data.get("wording"),
            **_terms(data["query"]),
        }
        self.queries.append(row)
        return row

    def _answer(self, row: Row, data: Mapping[str, Any]) -> None:
        """A vote's terms are those of the moment at which it was answered."""
        value = data["value"]
        row |= {"status": "answered", "answered_h": data["time_h"], "answer": value}
        row |= {"reply": data.get("reply"), **_terms(data["query"])}
        counts = self._counts[row["occupant"], row["kind"]]
        if chances := data.get("chances"):
            row["chance"] = chances[int(value)]
            row["chance_by_counts"] = (counts[value] + 1) / (counts.total() + len(chances))
        counts[value] += 1


def _terms(query: Mapping[str, Any]) -> Row:
    return query_terms(Query(query["kind"], States(query["states"]), query["weights"]))
