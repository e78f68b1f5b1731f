"""The beliefs and policies for alternatives, driving real experiments."""

import copy
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import eesim
from eesim_plugins.beliefs.classifiers.beliefs import FullAdf
from eesim_plugins.controllers import Planner
from eesim_plugins.policies.knowledge_gradient import GuardedKg
from eesim_plugins.tables.reading import Format, frame_table, parse_table
from eesim_plugins.tables.table import Table
from eesim_plugins.users.costs import ConstantCost
from eesim_plugins.users.measurements import Measurement
from eesim_plugins.users.query_kinds import Trial
from eesim_plugins.worlds.alternatives.alternatives import QUERY_KINDS
from eesim_plugins.worlds.alternatives.choice import Choice
from eesim_plugins.worlds.alternatives.columns import Columns, signs, to_rows

if TYPE_CHECKING:
    import pandas as pd

Name = int | str


class Experiment:
    """Says which alternative to try next, learns from each result, and recommends one.

    `table` has an alternative in each row, and `past` the columns `alternative` and `result`. Each
    is a file, or anything that pandas can make a frame of. Other keywords are a table's options in
    the `alternatives` world. An alternative goes by its `name`, or else by its row from 0.

    `cost` is money per measurement, and `value` money per unit of the recommendation's mean.
    `budget` is how many measurements there will be in all, which only `OnlineKg` uses. With a
    lookup table as the belief, results are numbers whose noise is `noise_sd`.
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
        budget: int = 30,
        noise_sd: float | list[float] | None = None,
        intercept: bool = True,
        seed: int = 0,
        **options: Any,
    ) -> None:
        columns = Columns(**options)
        rows = to_rows(_read(table, "table", columns), columns)
        rows = rows.with_intercept() if intercept else rows
        self.belief = copy.deepcopy(belief) if belief else FullAdf()
        self.policy = copy.deepcopy(policy) if policy else GuardedKg()
        self._cost, self._response = ConstantCost(per_query=cost), Measurement(noise_sd=noise_sd)
        self._binary = self.belief.learns_categories
        if not self._binary and noise_sd is None:
            raise eesim.InputError("Results that are numbers need a noise_sd.")
        if not value > 0 or budget < 1:
            raise eesim.InputError("value must be above 0, and budget at least 1.")
        kind = QUERY_KINDS["binary" if self._binary else "real"]
        self._choice = Choice(rows.states(), kind, value, online=False)
        self._world = eesim.WorldInfo(
            eesim.Timing(budget, 1), rows.described(), rows.names, query_kinds=(kind,)
        )
        self._memory, self._first = (
            eesim.Memory(self._world.feature_names),
            self._choice.states.take(0),
        )
        self._named = columns.name is not None
        self._told: list[tuple[int, float]] = []
        self._open: list[int] = []

        earlier = [] if past is None else self._parse_past(past, columns.name)
        # Keyed by the results so far, so that starting again each day does not repeat one draw.
        rng = np.random.default_rng([seed, len(earlier)])
        offered = {
            "lookahead",
            "alternatives",
            "binary outcomes",
            "real outcomes",
            *self.belief.offers(),
        }
        for part in (self.belief, self.policy, self._response):
            if unmet := set(part.requires()) - offered:
                raise eesim.InputError(
                    f"The {eesim.label(part)} needs '{min(unmet)}', which this belief lacks."
                )
            part.check(self._world)
            part.setup(
                eesim.Context(rng, lambda name, value: None, self._world, self._choice.states)
            )
        for row, result in earlier:
            if math.isnan(result):
                self._open.append(row)
            else:
                self._learn(row, result)

    def ask(self) -> Name | None:
        """The alternative to try next, or None if no measurement is worth its cost.

        It stays open until you `tell` its result, so asking again gives another to try meanwhile.
        """
        proposal = self.policy.ask(self.view())
        if proposal is None or proposal.declined:
            return None
        self._open.append(int(proposal.query.states["alternative"][0]))
        return self._name(self._open[-1])

    def tell(self, alternative: Name, result: bool | float) -> None:
        """Learn a result, asked for or not: True or False, or a number for a lookup table."""
        row = self._row(alternative)
        if isinstance(result, str) or not (
            result in (0, 1) if self._binary else math.isfinite(result)
        ):
            wanted = "True or False" if self._binary else "a finite number"
            raise eesim.InputError(f"A result must be {wanted}, not {result!r}.")
        self._learn(row, float(result))
        if row in self._open:
            self._open.remove(row)

    def recommend(self) -> Name:
        """The alternative with the highest expected result."""
        return self._name(self._row(Planner().act(self.view())))

    def estimates(self) -> "pd.Series[float]":
        """Each alternative's chance of success, or expected value."""
        import pandas as pd

        names = [self._name(row) for row in range(len(self._world.actions))]
        return pd.Series(
            self.view().rewards.copy(), pd.Index(names, name="alternative"), name="expected"
        )

    def results(self) -> "pd.DataFrame":
        """All so far, with no result for those still open. Store it, and pass it as `past`."""
        import pandas as pd

        rows = [*self._told, *((row, math.nan) for row in self._open)]
        return pd.DataFrame(
            [(self._name(row), result) for row, result in rows], columns=["alternative", "result"]
        )

    def view(self) -> eesim.View:
        """What the policy is shown."""
        asked = len(self._told) + len(self._open)
        return eesim.View(
            step=min(asked, self._world.timing.steps - 1),
            world=self._world,
            past=self._memory.recall(self._first, asked),
            belief=self.belief,
            lookahead=self._choice,
            open_queries=tuple(self._choice.menu().take(row) for row in self._open),
            cost=self._cost,
            response=self._response,
            cuts=self._cuts,
        )

    def _learn(self, row: int, result: float) -> None:
        query, past = self._choice.menu().take(row), self._memory.recall(self._first, 0)
        answer = eesim.Answer(query, result, cuts=self._cuts(query.kind))
        self.belief.update(answer, float(self._response(query, past)))
        self._told.append((row, result))

    def _cuts(self, kind: str) -> tuple[float, ...]:
        return Trial().cuts() if self._binary else ()

    def _name(self, row: int) -> Name:
        return self._world.actions[row] if self._named else row

    def _row(self, alternative: Name) -> int:
        names = self._world.actions
        if str(alternative) not in names:
            hint = (
                eesim.suggest(str(alternative), names)
                if self._named
                else f"They count from 0 to {len(names) - 1}."
            )
            raise eesim.InputError(f"There is no alternative {alternative!r}. {hint}")
        return names.index(str(alternative))

    def _parse_past(self, past: Any, name: Name | None) -> list[tuple[int, float]]:
        table = _read(past, "past", Format(header=True))
        titles = [title.casefold() for title in table.header or ()]
        which = table.find(
            name if isinstance(name, str) and name.casefold() in titles else "alternative"
        )
        column = table.find("result")
        results = (signs(table, column) + 1) / 2 if self._binary else table.numbers(column)
        parsed = []
        for line, (cells, result) in enumerate(zip(table.rows, results, strict=True)):
            try:
                parsed.append((self._row(cells[which]), float(result)))
            except eesim.InputError as error:
                raise table.error(str(error), which, line) from None
        return parsed


def _read(source: Any, role: str, form: Format) -> Table:
    if not isinstance(source, str | os.PathLike):
        return frame_table(source, role, form)
    try:
        return parse_table(Path(source).read_bytes(), os.fspath(source), form)
    except OSError as error:
        raise eesim.InputError(f"{source} cannot be read: {error.strerror}.") from None
