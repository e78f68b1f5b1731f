"""What `eesim score` prints."""

import textwrap
from typing import Any

import pandas as pd

from eesim_plugins.house.votes.scores import GUESSING, OWN_COUNTS

_HEADINGS = {
    "log_loss": "log loss",
    "less_own_counts": "less that of own counts",
    "accuracy": "accuracy",
    "overconfidence": "overconfidence",
}


def as_text(data: dict[str, Any]) -> str:
    scores = data["scores"]
    main = {
        heading: {name: _interval(each[key]) for name, each in scores.items()}
        for key, heading in _HEADINGS.items()
    }
    learning = {
        name: {_votes_seen(row): _interval(row["log_loss"]) for row in each["by_votes_seen"]}
        for name, each in scores.items()
        if name != GUESSING
    }
    blocks = [
        f"{data['votes']:,} votes from {data['people']:,} people, each predicted before it was "
        "seen. The 95% intervals are over people.",
        pd.DataFrame(main).to_string(),
        "Overconfidence is the chance given to the likeliest reply, less the accuracy.",
        f"Log loss, by the votes seen from that person:\n{pd.DataFrame(learning).to_string()}",
    ]
    for name, each in scores.items():
        if name not in (OWN_COUNTS, GUESSING):
            blocks.append(f"Calibration of {name}, over all three replies:\n{_calibration(each)}")
    return "\n\n".join([*blocks, *(textwrap.fill(note, 100) for note in data["notes"])])


def _calibration(scored: dict[str, Any]) -> str:
    rows = {
        f"{row['from']:g} to {row['to']:g}": {
            "predictions": f"{row['count']:,}",
            "mean chance": f"{row['predicted']:.3f}",
            "share that came true": _interval(row["observed"]),
        }
        for row in scored["calibration"]
    }
    return pd.DataFrame(rows).T.to_string()


def _votes_seen(row: dict[str, Any]) -> str:
    span = row["from"] if row["from"] == row["to"] else f"{row['from']} to {row['to']}"
    return f"{span} ({row['people']:,} people)"


def _interval(found: dict[str, float | None]) -> str:
    if found["low"] is None:
        return f"{found['mean']:z.3f}"
    return f"{found['mean']:z.3f} ({found['low']:z.3f} to {found['high']:z.3f})"
