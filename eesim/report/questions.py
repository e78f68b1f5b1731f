"""The first questions of each agent, as the person read them."""

from dataclasses import dataclass

import pandas as pd

from eesim.analysis.paired_runs import PairedRuns
from eesim.traces.reading import Stored

_SHOWN = 5


@dataclass(frozen=True)
class Exchange:
    asked_h: float
    question: str
    reply: str


def first_questions(stored: Stored, paired_runs: PairedRuns) -> dict[str, list[Exchange]]:
    """By run: each agent's first that asked anything. Results from before 0.3.0 have no words."""
    if (
        not paired_runs.ranks
        or paired_runs.info.is_real
        or not stored.has("queries")
        or "wording" not in stored.columns("queries")
    ):
        return {}
    asking = (runs["run_id"][runs["n_queries"] > 0] for runs in paired_runs.completed.values())
    found = {}
    for run_id in [each.iloc[0] for each in asking if len(each)]:
        rows = stored.read("queries", None, {"run_id": run_id, "requested": True})
        rows = rows[rows["status"] != "declined"].dropna(subset="wording").head(_SHOWN)
        if paired_runs.info.world.shared_room:
            rows["wording"] = "To " + rows["occupant"] + ": " + rows["wording"]
        found[run_id] = [
            Exchange(row["asked_h"], row["wording"], reply_of(row["reply"], row["answer"]))
            for row in rows.to_dict("records")
        ]
    return found


def reply_of(words: str | None, answer: float) -> str:
    if pd.isna(answer):
        return "no answer"
    return f"{answer:.3g}" if pd.isna(words) else words
