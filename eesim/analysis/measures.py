"""What is measured about a run, and what each measure is called."""

from dataclasses import replace

from eesim.concepts.description import Column
from eesim.traces.manifest import VariantInfo
from eesim.traces.schema import MONEY, TOTALS

REGRETS = {
    "total_reward": Column("regret", "float", "The reference's total less this.", MONEY, "lower"),
    "discounted_reward": Column("discounted_regret", "float", "Discounted.", MONEY, "lower"),
}
"""Each is the reference agent's reward less the run's own, in the same replication."""


def measures_of(info: VariantInfo) -> dict[str, Column]:
    """By name, with the headline first. A world's own column of that name stands for a regret."""
    world = info.world
    own = [c for c in world.run_columns if c.type == "float" or (c.better and c.type != "text")]
    regrets = REGRETS.values() if info.reference in info.agents else ()
    columns = {
        column.name: replace(column, label=world.display.labels.get(column.name, column.label))
        for column in (*TOTALS[:2], *regrets, *TOTALS[2:], *own)
    }
    return {world.headline: columns[world.headline]} | columns


def with_unit(column: Column) -> str:
    return f"{column.words} ({column.unit})" if column.unit else column.words
