"""Asking, telling and recommending, with no simulation."""

import copy
import math
import os
import threading
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from pydantic import ValidationError

import eesim
from eesim_plugins.alternatives.beliefs.classifiers import FullAdf
from eesim_plugins.alternatives.choice import Choice
from eesim_plugins.alternatives.columns import Columns
from eesim_plugins.alternatives.experiments import history
from eesim_plugins.alternatives.experiments.alternatives import (
    ALTERNATIVE,
    read_alternatives,
    row_of,
)
from eesim_plugins.alternatives.experiments.driver import AgentParts, Driver
from eesim_plugins.alternatives.experiments.merging import changes_from
from eesim_plugins.alternatives.experiments.past import Past, read_past
from eesim_plugins.alternatives.experiments.trials import Trials, labels_of
from eesim_plugins.alternatives.measurements import Measurement
from eesim_plugins.alternatives.policies.knowledge_gradient import GuardedKg, Kg, OnlineKg
from eesim_plugins.alternatives.policies.measuring import Measuring
from eesim_plugins.alternatives.rows import Rows
from eesim_plugins.alternatives.world import QUERY_KINDS
from eesim_plugins.general.people.costs import ConstantCost

if TYPE_CHECKING:
    import pandas as pd

Name = int | str
Part = TypeVar("Part", bound=eesim.Options)

_ENDLESS = 1_000_000
"""The trials that a policy is told to expect, if there is no budget."""


@dataclass(frozen=True)
class _State:
    """All that follows from the records so far."""

    trials: Trials
    driver: Driver


class Experiment:
    """Says which alternative to try next, learns from each result, and recommends one.

    Args:
        table: An alternative in each row: a file, or anything that pandas can make a frame of.
            An alternative goes by its `name`, or a frame's index, or else its row from 0.
        past: Earlier results, as a file or a frame with the columns `alternative` and `result`.
        journal: A file to which each `ask`, `tell` and `cancel` is committed before it returns.
            If it exists, the experiment carries on from it, and takes from `past` only what is new.
        belief: What it learns. By default, `FullAdf()`. With a lookup table, results are numbers.
        policy: What chooses the trials. By default, `GuardedKg()`.
        cost: Money per measurement.
        value: Money per unit of the recommendation's mean.
        budget: How many measurements there may be in all.
        noise_sd: The noise in results that are numbers: one for all alternatives, or one for each.
        intercept: Put a feature that is always 1 before the others.
        seed: For the policy's random choices.
        **options: What the table's columns are, such as `name`, `drop` and `categories`.

    The examples below follow on from this one.

    >>> from eesim_plugins import Experiment
    >>> recipes = {"recipe": ["soft", "chewy", "crisp"], "minutes": [8, 11, 14]}
    >>> lab = Experiment(recipes, name="recipe")
    """

    def __init__(
        self,
        table: Any,
        *,
        past: Any = None,
        journal: str | os.PathLike[str] | None = None,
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
        belief, policy = copy.deepcopy((belief or FullAdf(), policy or GuardedKg()))
        _check_arguments(belief, policy, cost, value, budget, noise_sd)
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise eesim.InputError(f"seed must be a whole number from 0, not {seed!r}.")
        if not isinstance(journal, str | os.PathLike | None):
            raise eesim.InputError(f"journal must be the name of a file, not {journal!r}.")
        self._budget = budget
        self._binary = belief.learns_categories
        response = _validated(Measurement, {"noise_sd": noise_sd})

        columns = _validated(Columns, options)
        alternatives = read_alternatives(table, columns)
        self.features = alternatives.rows.features
        rows = alternatives.rows.with_intercept() if intercept else alternatives.rows
        self._names = rows.names
        self._labels = labels_of(rows.names)
        kind = QUERY_KINDS["binary" if self._binary else "real"]
        choice = Choice(rows.states(), kind, value, isinstance(policy, OnlineKg))
        timing = eesim.Timing(budget or _ENDLESS, 1)
        world = eesim.WorldInfo(timing, rows.described(), rows.names, query_kinds=(kind,))
        for part in (belief, policy, response):
            part.check(world)
        self._parts = AgentParts(
            belief, policy, ConstantCost(per_query=cost), response, world, choice
        )

        earlier = None
        if past is not None:
            earlier = read_past(past, rows.names, alternatives.title, self._binary, columns)
        self._lock = threading.RLock()
        self._records: list[eesim.JournalRecord] = []  # only if there is no journal
        self._state: _State | None = None
        self._journal = None if journal is None else eesim.Journal(journal, history.KIND)
        try:
            self._begin(alternatives.unscaled, earlier, int(seed))
        except BaseException:
            self.close()
            raise

    def __repr__(self) -> str:
        with self._lock:
            trials = self._current().trials
            counts = f"{len(trials.results())} results, {len(trials.awaited())} open"
        features = ", ".join(self.features)
        return f"<Experiment: {len(self._names)} alternatives, {counts}; features: {features}>"

    def __enter__(self) -> "Experiment":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    @property
    def belief(self) -> eesim.Belief:
        """What it believes now.

        >>> lab.belief.link
        'logistic'
        """
        with self._lock:
            belief = self._agent().belief
        assert belief is not None
        return belief

    @property
    def policy(self) -> eesim.Policy:
        """What chooses the trials.

        >>> type(lab.policy).__name__
        'GuardedKg'
        """
        with self._lock:
            return self._current().driver.policy

    def ask(self) -> Name | None:
        """The alternative to try next; None if the budget is spent, or none is worth its cost.

        It stays open until you `tell` or `cancel` it, so asking again gives one to try meanwhile.

        >>> first = lab.ask()
        >>> second = lab.ask()
        >>> first == second
        False
        """
        with self._lock:
            state = self._current()
            trials = state.trials
            driver = state.driver
            spent = len(trials.results()) + len(trials.awaited())
            if self._budget is not None and spent >= self._budget:
                return None
            self._before_change()
            before = driver.policy_state()
            name = driver.suggest(trials)
            changed = driver.policy_state() != before
            self._commit(history.ask(len(trials.rows), name, driver.random_state, changed), state)
        return None if name is None else self._labels[name]

    def tell(self, alternative: Name, result: bool | float) -> None:
        """Learn a result, whether or not it was asked for.

        Args:
            alternative: Its name. Its oldest open measurement, if it has one, is closed.
            result: True or False, or a number for a lookup table.

        >>> lab.tell(first, first == "crisp")
        """
        name = self._names[row_of(alternative, self._names)]
        number = isinstance(result, Real | np.bool_) and math.isfinite(result)
        if not number or (self._binary and result not in (0, 1)):
            wanted = "True or False" if self._binary else "a finite number"
            raise eesim.InputError(f"A result must be {wanted}, not {result!r}.")
        with self._lock:
            state = self._current()
            position = state.trials.first_open(name)
            if position is None:
                position = len(state.trials.rows)
            self._commit(history.tell(position, name, float(result)), state)

    def cancel(self, alternative: Name) -> None:
        """Close an open measurement whose result will never come.

        A row that came from `past` stays in `results()`, marked "cancelled". Another is forgotten.

        Args:
            alternative: Its name. If it has several open measurements, the oldest is closed.

        >>> lab.cancel(second)
        """
        name = self._names[row_of(alternative, self._names)]
        with self._lock:
            state = self._current()
            position = state.trials.first_open(name)
            if position is None:
                raise eesim.InputError(f"{alternative!r} has no open measurement.")
            self._commit(history.cancel(position, name), state)

    def awaited(self) -> list[Name]:
        """The alternatives whose measurements are open, oldest first.

        >>> third = lab.ask()
        >>> lab.awaited() == [third]
        True
        """
        with self._lock:
            return [self._labels[name] for name in self._current().trials.awaited()]

    def recommend(self) -> Name:
        """The alternative with the highest expected result.

        >>> lab.tell("crisp", True)
        >>> lab.tell("soft", False)
        >>> lab.recommend()
        'crisp'
        """
        with self._lock:
            return self._labels[str(self._agent().act())]

    def estimates(self) -> "pd.Series[float]":
        """Each alternative's chance of success, or expected value.

        >>> lab.estimates().sort_values().index.tolist()
        ['soft', 'chewy', 'crisp']
        """
        import pandas as pd

        index = pd.Index(list(self._labels.values()), name=ALTERNATIVE)
        with self._lock:
            return pd.Series(self.view().rewards.copy(), index, name="expected")

    def results(self) -> "pd.DataFrame":
        """Every row and column of `past`, then the trials since. Store it, and pass it as `past`.

        An open trial has no result, and one that is marked as missing has its mark.

        >>> lab.results().columns.tolist()
        ['alternative', 'result']
        >>> resumed = Experiment(recipes, name="recipe", past=lab.results())
        """
        with self._lock:
            return self._current().trials.frame(self._labels)

    @staticmethod
    def results_in(journal: str | os.PathLike[str]) -> "pd.DataFrame":
        """The `results()` of a journal, with no need for its table of alternatives.

        Args:
            journal: The file that an experiment was given as its `journal`.

        >>> with Experiment(recipes, name="recipe", journal="lab.db") as kept:
        ...     kept.tell("chewy", True)
        >>> Experiment.results_in("lab.db").values.tolist()
        [['chewy', 1.0]]
        """
        records = eesim.Journal.records_in(journal, history.KIND)
        names = list(records[0].data["alternatives"]) if records else []
        return history.trials_of(records).frame(labels_of(names))

    def view(self) -> eesim.View:
        """What the policy is shown. Each measurement so far counts as a step.

        >>> gradients = lab.policy.gains(lab.view())
        >>> gradients.shape
        (3,)
        """
        with self._lock:
            return self._agent().view

    def close(self) -> None:
        """Let another process open the journal. Nothing is lost if this is never called.

        >>> kept = Experiment(recipes, name="recipe", journal="lab.db")
        >>> kept.close()
        """
        with self._lock:
            if self._journal is not None:
                self._journal.close()

    def _begin(self, table: Rows, past: Past | None, seed: int) -> None:
        """Nothing is written unless all of it is sound."""
        stored = self._stored()
        new = []
        if stored:
            self._refuse_other_experiment(stored, table)
        else:
            # Keyed by the results so far, so that starting again each day does not repeat one draw.
            count = sum(not trial.mark for trial in past.trials) if past else 0
            new.append(history.start(table, [seed, count]))
        state = self._replay([*stored, *new])
        if past is not None:
            changes = changes_from(past, state.trials)
            layout = past.layout.keeping(state.trials.layout)
            if changes or layout != state.trials.layout:
                new.append(history.past(layout, changes))
                history.apply(new[-1], state.trials)
        if new:
            self._store(new)
        self._state = state

    def _refuse_other_experiment(self, stored: list[eesim.JournalRecord], table: Rows) -> None:
        assert self._journal is not None
        name = self._journal.name
        if difference := history.difference(stored[0], table):
            raise eesim.InputError(
                f"{name}: It was made for other alternatives: {difference}. To carry its results "
                f"over, name a new journal, and give past=Experiment.results_in({name!r})."
            )
        results = history.trials_of(stored).results()
        if self._binary and any(result not in (0, 1) for _, result in results):
            raise eesim.InputError(
                f"{name}: Its results are numbers, and this belief learns only success or "
                "failure. Give the belief and the noise_sd that it was made with."
            )

    def _agent(self) -> eesim.Agent:
        state = self._current()
        return state.driver.agent(state.trials)

    def _current(self) -> _State:
        if self._state is None:
            self._state = self._replay(self._stored())
        return self._state

    def _replay(self, records: list[eesim.JournalRecord]) -> _State:
        state = _State(Trials(), Driver(self._parts, records[0].data["seed"]))
        for record in records:
            if record.type == "ask":
                # Asking again is slow, but a policy that remembers has no other way to catch up.
                if record.data["policy_changed"]:
                    state.driver.suggest(state.trials)
                state.driver.random_state = record.data["random_state"]
            history.apply(record, state.trials)
        return state

    def _before_change(self) -> None:
        """Drop the state. If the change fails at any point, it is rebuilt from what was stored."""
        if self._journal is not None:
            self._journal.require_open()
        self._state = None

    def _commit(self, record: eesim.JournalRecord, state: _State) -> None:
        self._before_change()
        self._store([record])
        history.apply(record, state.trials)
        self._state = state

    def _stored(self) -> list[eesim.JournalRecord]:
        return self._records if self._journal is None else self._journal.read()

    def _store(self, records: list[eesim.JournalRecord]) -> None:
        if self._journal is None:
            self._records += records
        else:
            self._journal.append(records)


def _check_arguments(
    belief: object, policy: object, cost: float, value: float, budget: int | None, noise_sd: object
) -> None:
    if not isinstance(belief, eesim.Belief) or not isinstance(policy, eesim.Policy):
        raise eesim.InputError("belief and policy must be instances, such as FullAdf() and Kg().")
    if not (0 <= cost < math.inf and 0 < value < math.inf and (budget is None or budget >= 1)):
        raise eesim.InputError("cost must be at least 0, value above 0, and budget at least 1.")
    if not belief.learns_categories and noise_sd is None:
        raise eesim.InputError("Results that are numbers need a noise_sd.")
    if isinstance(policy, OnlineKg) and budget is None:
        raise eesim.InputError("OnlineKg needs a budget.")
    if cost > 0 and isinstance(policy, Measuring) and not isinstance(policy, Kg):
        raise eesim.InputError("Only the KG policies weigh a cost.")
    offered = {"lookahead", "alternatives", *belief.offers()}
    for need in policy.requires():
        if need not in offered:
            raise eesim.InputError(
                f"The {eesim.label(policy)} needs '{need}', which this belief lacks."
            )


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
