"""A budget for queries, and what is left of it."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Allowance:
    """What is left, today and in the run. It is infinite where there is no budget."""

    queries_today: float = math.inf
    queries: float = math.inf
    cost_today: float = math.inf
    cost: float = math.inf

    def covers(self, cost: float) -> bool:
        enough = cost <= min(self.cost_today, self.cost) + 1e-12
        return enough and min(self.queries_today, self.queries) >= 1
