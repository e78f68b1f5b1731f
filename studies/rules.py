"""Simple rules for when to ask, with `recommended`'s belief and planner. They ignore the price."""

from dataclasses import dataclass

import pandas as pd

from studies.lab import Runs

RUN_AT = 0.05
"""Each rule is run at this price of a question, and priced afterwards."""


@dataclass(frozen=True)
class Rule:
    count: int | None
    every_h: int
    """0 is at every chance, which is hourly."""
    then_every_h: int | None = None

    @property
    def name(self) -> str:
        return f"rule_{self.count}_{self.every_h}_{self.then_every_h}".replace("_None", "")

    @property
    def words(self) -> str:
        if self.count == 0:
            return "never ask"
        pace = f", every {self.every_h} h" if self.every_h else " hourly"
        later = f", then every {self.then_every_h} h" if self.then_every_h else ""
        return f"{self.count or 'always'}{pace}{later}"

    def agent(self, **options: object) -> dict:
        if self.count == 0:
            return {"preset": "overrides_only"}
        if self.then_every_h:
            options |= {"burst": self.count, "burst_every_h": self.every_h}
        elif self.count:
            options["limit"] = self.count
        policy = {"kind": "timed_vote", "every_h": self.then_every_h or self.every_h, **options}
        return {"preset": "recommended", "policy": policy}


NEVER = Rule(0, 0)


def reward_at(runs: Runs, agent: str, price: float) -> pd.Series:
    return runs.of(agent) + runs.of(agent, "query_cost") * (1 - price / RUN_AT)
