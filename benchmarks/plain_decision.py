"""One GP_EVOI decision in ordinary vectorised NumPy: what eesim's step is measured against.

It does the paper's work as the paper states it. The lookahead's states are a flat list, the GP is
refitted for the candidate query, and each sampled answer gets a solve of its own. The inputs are
random, since only the amount of work matters.
"""

import numpy as np
from scipy.linalg import solve
from scipy.spatial.distance import cdist

BUCKETS, ACTIONS, SAMPLES = 20, 11, 10
PLAN_HOURS, EVOI_HOURS = 24, 50
ANSWERS = 120  # about as many as the agent holds halfway through 1000 hours


class PlainDecision:
    def __init__(self) -> None:
        rng = np.random.default_rng(1)
        hours, outdoor, indoor = np.indices((EVOI_HOURS, BUCKETS, BUCKETS)).reshape(3, -1)
        scaled = [hours % 24 / 24, hours // 24 / 365, outdoor / BUCKETS, indoor / BUCKETS]
        self.states = np.column_stack(scaled)
        self.a, self.b = rng.choice(self.states, (2, ANSWERS + 1))  # the last is the candidate
        self.answers = rng.standard_normal(ANSWERS)
        self.sampled = rng.standard_normal(SAMPLES)
        weights = rng.random((EVOI_HOURS, BUCKETS, BUCKETS))
        self.weather = weights / weights.sum(axis=2, keepdims=True)
        position = rng.uniform(0, BUCKETS - 1, (BUCKETS, BUCKETS, ACTIONS))
        self.below = position.astype(int)
        self.above = position - self.below
        self.costs = rng.random(ACTIONS)

    def __call__(self) -> float:
        cross = self.covariance(self.states)
        gram = self.covariance(self.a) - self.covariance(self.b) + 0.01 * np.eye(ANSWERS + 1)
        mean = cross[:, :ANSWERS] @ solve(gram[:ANSWERS, :ANSWERS], self.answers, assume_a="pos")
        self.value(mean, PLAN_HOURS)
        inverse = np.linalg.inv(gram)
        after = [
            self.value(cross @ (inverse @ np.append(self.answers, answer)), EVOI_HOURS)
            for answer in self.sampled
        ]
        return float(np.mean(after) - self.value(mean, EVOI_HOURS))

    def covariance(self, states: np.ndarray) -> np.ndarray:
        """Of each state's utility with each query's difference."""
        with_a, with_b = (np.exp(-50 * cdist(states, x, "sqeuclidean")) for x in (self.a, self.b))
        return with_a - with_b

    def value(self, rewards: np.ndarray, hours: int) -> float:
        tables = rewards.reshape(EVOI_HOURS, BUCKETS, BUCKETS)
        outdoor = np.arange(BUCKETS).reshape(-1, 1, 1)
        values = np.zeros((BUCKETS, BUCKETS))
        for hour in range(hours - 1, -1, -1):
            later = 0.99 * (self.weather[hour] @ values)
            low, high = later[outdoor, self.below], later[outdoor, self.below + 1]
            values = tables[hour] + (low + self.above * (high - low) - self.costs).max(axis=2)
        return float(values.mean())
