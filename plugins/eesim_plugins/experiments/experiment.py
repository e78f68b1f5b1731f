"""Asking, telling and recommending, with no simulation."""

import copy
import math
import re
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from pydantic import ValidationError

import eesim
from eesim_plugins.beliefs.classifiers.beliefs import FullAdf
from eesim_plugins.controllers import Planner
from eesim_plugins.experiments.records import (
    ALTERNATIVE,
    RESULT,
    read_alternatives,
    read_results,
    row_of,
)
from eesim_plugins.policies.knowledge_gradient import GuardedKg, Kg, OnlineKg
from eesim_plugins.policies.measuring import Measuring
from eesim_plugins.users.costs import ConstantCost
from eesim_plugins.users.measurements import Measurement
from eesim_plugins.users.query_kinds import Trial, Value
from eesim_plugins.worlds.alternatives.alternatives import QUERY_KINDS
from eesim_plugins.worlds.alternatives.choice import Choice
from eesim_plugins.worlds.alternatives.columns import Columns
from eesim_plugins.worlds.alternatives.rows import indices

if TYPE_CHECKING:
    import pandas as pd

Name = int | str
Part = TypeVar("Part", bound=eesim.Options)
_KINDS = {"trial": Trial(), "value": Value()}


class Experiment:
    """Says which alternative to try next, learns from each result, and recommends one.

    `table` has an alternative in each row, and `past` the columns `alternative` and `result`. Each
    is a file, or anything that pandas can make a frame of. Other keywords say what the table's
    columns are. An alternative goes by its `name`, or a frame's index, or else its row from 0.

    `cost` is money per measurement, and `value` money per unit of the recommendation's mean.
    `budget` is how many measurements there may be in all. With a lookup table as the belief,
    results are numbers whose noise is `noise_sd`.
    """

    def __init__(
        self,
        table: Any,
        *,
        past: Any = None,
        belief: eesim.Belief | None = None,
        policy: eesim.Policy | None = None,
        cost: float = 0.0,
        value: float = 1.0,
        budget: int | None = None,
        noise_sd: float | list[float] | None = None,
        intercept: bool = True,
        seed: int = 0,
        **options: Any,
    ) -> None:
        self.belief, self.policy = copy.deepcopy((belief or FullAdf(), policy or GuardedKg()))
        _check_arguments(self.belief, self.policy, cost, value, budget, noise_sd)
        self._budget, self._binary = budget, self.belief.learns_categories
        self._cost = ConstantCost(per_query=cost)
        self._response = _validated(Measurement, {"noise_sd": noise_sd})

        columns = _validated(Columns, options)
        rows, title = read_alternatives(table, columns)
        self.features = rows.features
        rows = rows.with_intercept() if intercept else rows
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]*", name) for name in rows.names)
        self._names: list[Name] = [int(name) if whole else name for name in rows.names]
        kind = QUERY_KINDS["binary" if self._binary else "real"]
        self._choice = Choice(rows.states(), kind, value, isinstance(self.policy, OnlineKg))
        timing = eesim.Timing(budget or 1, 1)
        self._world = eesim.WorldInfo(timing, rows.described(), rows.names, query_kinds=(kind,))
        self._past = eesim.Memory(self._world.feature_names).recall(self._choice.states.take(0), 0)

        earlier = (
            []
            if past is None
            else list(read_results(past, rows.names, title, self._binary, columns))
        )
        # Keyed by the results so far, so that starting again each day does not repeat one draw.
        rng = np.random.default_rng([seed, len(earlier)])
        context = eesim.Context(rng, lambda name, value: None, self._world, self._choice.states)
        for part in (self.belief, self.policy, self._response):
            part.check(self._world)
            part.setup(context)
        self._open = [row for row, result in earlier if math.isnan(result)]
        self._told: list[tuple[int, float]] = []
        for row, result in earlier:
            if not math.isnan(result):
                self._learn(row, result)

    def __repr__(self) -> str:
        counts = (
            f"{len(self._names)} alternatives, {len(self._told)} results, {len(self._open)} open"
        )
        return f"<Experiment: {counts}; features: {', '.join(self.features)}>"

    def ask(self) -> Name | None:
        """The alternative to try next; None if the budget is spent, or none is worth its cost.

        It stays open until you `tell` or `cancel` it, so asking again gives one to try meanwhile.
        """
        if self._budget is not None and len(self._told) + len(self._open) >= self._budget:
            return None
        proposal = self.policy.ask(self.view())
        if proposal is None or proposal.declined:
            return None
        self._open.append(int(indices(proposal.query.states)[0]))
        return self._names[self._open[-1]]

    def tell(self, alternative: Name, result: bool | float) -> None:
        """Learn a result, asked for or not: True or False, or a number for a lookup table."""
        row = row_of(alternative, self._world.actions)
        number = isinstance(result, Real | np.bool_) and math.isfinite(result)
        if not number or (self._binary and result not in (0, 1)):
            wanted = "True or False" if self._binary else "a finite number"
            raise eesim.InputError(f"A result must be {wanted}, not {result!r}.")
        self._learn(row, float(result))
        if row in self._open:
            self._open.remove(row)

    def cancel(self, alternative: Name) -> None:
        """Forget an open measurement whose result will never come."""
        row = row_of(alternative, self._world.actions)
        if row not in self._open:
            raise eesim.InputError(f"{alternative!r} has no open measurement.")
        self._open.remove(row)

    def recommend(self) -> Name:
        """The alternative with the highest expected result."""
        return self._names[self._world.actions.index(Planner().act(self.view()))]

    def estimates(self) -> "pd.Series[float]":
        """Each alternative's chance of success, or expected value."""
        import pandas as pd

        index = pd.Index(self._names, name=ALTERNATIVE)
        return pd.Series(self.view().rewards.copy(), index, name="expected")

    def results(self) -> "pd.DataFrame":
        """All so far, with no result for those still open. Store it, and pass it as `past`."""
        import pandas as pd

        rows = [*self._told, *((row, math.nan) for row in self._open)]
        named = [(self._names[row], result) for row, result in rows]
        return pd.DataFrame(named, columns=[ALTERNATIVE, RESULT])

    def view(self) -> eesim.View:
        """What the policy is shown. Each measurement so far counts as a step."""
        return eesim.View(
            step=len(self._told) + len(self._open),
            world=self._world,
            past=self._past,
            belief=self.belief,
            lookahead=self._choice,
            open_queries=tuple(self._choice.menu().take(row) for row in self._open),
            cost=self._cost,
            response=self._response,
            kinds=_KINDS,
        )

    def _learn(self, row: int, result: float) -> None:
        query = self._choice.menu().take(row)
        answer = eesim.Answer(query, result, cuts=_KINDS[query.kind].cuts())
        self.belief.update(answer, float(self._response(query, self._past)))
        self._told.append((row, result))


def _check_arguments(
    belief: object, policy: object, cost: float, value: float, budget: int | None, noise_sd: object
) -> None:
    if not isinstance(belief, eesim.Belief) or not isinstance(policy, eesim.Policy):
        raise eesim.InputError("belief and policy must be instances, such as FullAdf() and Kg().")
    offered = {"lookahead", "alternatives", *belief.offers()}
    refusals = {
        "cost must be at least 0, value above 0, and budget at least 1.": not (
            0 <= cost < math.inf and 0 < value < math.inf and (budget is None or budget >= 1)
        ),
        "Results that are numbers need a noise_sd.": not belief.learns_categories
        and noise_sd is None,
        "OnlineKg needs a budget.": isinstance(policy, OnlineKg) and budget is None,
        "Only the KG policies weigh a cost.": cost > 0
        and isinstance(policy, Measuring)
        and not isinstance(policy, Kg),
    } | {
        f"The {eesim.label(policy)} needs '{need}', which this belief lacks.": need not in offered
        for need in policy.requires()
    }
    for message, applies in refusals.items():
        if applies:
            raise eesim.InputError(message)


def _validated(cls: type[Part], options: dict[str, Any]) -> Part:
    try:
        return cls(**options)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        name = str(error["loc"][0])
        if name not in cls.model_fields:
            hint = eesim.suggest(name, cls.model_fields)
            raise eesim.InputError(f"An Experiment has no option '{name}'. {hint}") from None
        raise eesim.InputError(f"{name}: {error['msg']}, not {error['input']!r}.") from None
