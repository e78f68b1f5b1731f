"""What the `study.json` of an earlier trace format lacks. The file itself is never changed."""

from typing import Any

_OPPORTUNITY_COST = {"name": "opportunity_cost", "unit": "probability"}


def from_format_1(stored: dict[str, Any]) -> None:
    """Its columns have no limits, without which the intervals of this one are too narrow."""
    for variant in stored["variants"].values():
        world = variant["world"]
        for column in (*world["run_columns"], *world["step_columns"]):
            if column.items() >= _OPPORTUNITY_COST.items():
                column.setdefault("limits", (0.0, 1.0))
