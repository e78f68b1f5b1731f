"""What is measured about a run, and what each measure is called."""

from collections.abc import Collection
from dataclasses import replace

from eesim.concepts.description import Column
from eesim.errors import InputError
from eesim.traces.manifest import VariantInfo
from eesim.traces.schema import MONEY, TOTALS

REGRETS = {
    "total_reward": Column("regret", "float", "The reference's total less this.", MONEY, "lower"),
    "discounted_reward": Column("discounted_regret", "float", "Discounted.", MONEY, "lower"),
}
"""Each is the reference agent's reward less the run's own, in the same replication."""

_ENDINGS = ("", "_se", "_low", "_high", "_compared")
_OF_THE_SUMMARY = (
    *("rank", "runs", "failed", "compared", "left_out", "worst_run", "made_of", "swept", "held"),
    *("baseline", "baseline_variant", "measure", "difference", "constant"),
    *("wins", "ties", "losses", "win_rate", "p_value", "p_holm"),
)


def measures_of(info: VariantInfo) -> dict[str, Column]:
    """By name, with the headline first. A world's own column of that name stands for a regret."""
    world = info.world
    if info.is_real:
        return {column.name: column for column in (*TOTALS[2:4], *world.run_columns)}
    own = [c for c in world.run_columns if c.type == "float" or (c.better and c.type != "text")]
    regrets = REGRETS.values() if info.reference in info.agents else ()
    columns = {
        column.name: replace(column, label=world.display.labels.get(column.name, column.label))
        for column in (*TOTALS[:2], *regrets, *TOTALS[2:], *own)
    }
    return {world.headline: columns[world.headline]} | columns


def require_free_name(name: object, stored: Collection[str], own: Collection[str]) -> None:
    """An own measure's columns in the summary must be its own."""
    if not isinstance(name, str) or not name.strip() or "," in name:
        raise InputError(f"A measure's name must be text with no comma, not {name!r:.60}.")

    def columns(each: str) -> set[str]:
        return {each + end for end in _ENDINGS}

    others = {*stored, *own} - ({name} - set(stored))
    if name in _OF_THE_SUMMARY or any(columns(name) & columns(other) for other in others):
        raise InputError(f"The results have a column like '{name}' already. Choose another name.")


def with_unit(column: Column) -> str:
    return f"{column.words} ({column.unit})" if column.unit else column.words
