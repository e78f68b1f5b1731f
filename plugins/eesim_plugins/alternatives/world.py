"""The alternatives as a world."""

from collections.abc import Iterator, Mapping
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.alternatives.choice import Choice, ChoiceModel
from eesim_plugins.alternatives.columns import TableFile
from eesim_plugins.alternatives.rows import INDEX, INTERCEPT, Generator, Rows, indices

QUERY_KINDS = {"binary": "trial", "real": "value"}


def _columns(binary: bool) -> tuple[eesim.Column, ...]:
    unit = "probability" if binary else "measured units"
    return (
        eesim.Column("recommended", "int", "The alternative's row, from 0."),
        eesim.Column(
            "opportunity_cost",
            "float",
            "The best true mean, less the recommendation's.",
            unit,
            "lower",
            limits=(0.0, 1.0) if binary else None,
        ),
        eesim.Column(
            "cumulative_regret",
            "float",
            "The best true mean less each measured one's, so far.",
            "successes" if binary else unit,
            "lower",
        ),
        eesim.Column(
            "class_distribution_error",
            "float",
            "The mean over the alternatives of |belief - truth|.",
            unit,
            "lower",
        ),
    )


class Alternatives(eesim.World):
    """Measure one alternative at a time, and recommend the best.

    A measurement is a query, and each step's action is the recommendation so far.
    """

    needs: ClassVar[tuple[str, ...]] = ("measurements",)
    user_defaults: ClassVar[Mapping[str, object]] = {
        "utility": "true_mean",
        "cost": {"kind": "constant", "per_query": 0.0},
        "response": "measurement",
    }

    generator: Generator | None = None
    """Draw the alternatives. It is used, with its defaults, if there is no table."""
    table: TableFile | None = None
    """Read the alternatives from a file."""
    intercept: bool = True
    """Put a feature that is always 1 before the others."""
    outcomes: Literal["binary", "real"] = "binary"
    """A measurement gives success or failure; or the true value plus Gaussian noise."""
    objective: Literal["offline", "online"] = "offline"
    """What earns: the last recommendation, or each alternative that is measured."""
    value: float = Field(default=1.0, gt=0)
    """Money per unit of true mean."""

    def describe(self, timing: eesim.Timing) -> eesim.WorldInfo:
        rows = self._rows(None)
        binary = self.outcomes == "binary"
        columns = _columns(binary)
        axes = [name for name in rows.features if name != INTERCEPT]
        return eesim.WorldInfo(
            timing,
            rows.described(),
            rows.names,
            headline="cumulative_regret" if self.objective == "online" else "opportunity_cost",
            query_kinds=(QUERY_KINDS[self.outcomes],),
            step_columns=columns,
            run_columns=columns,
            display=eesim.Display(
                labels={"n_queries": "measurements", "n_answers": "results"},
                utility="chance of success" if binary else "value (measured units)",
                counts_steps=True,
                timeline=(("opportunity_cost",), ("class_distribution_error",), ("action",)),
                naming=(INDEX,),
                plane=(axes[0], axes[1]) if len(axes) == 2 else None,
            ),
        )

    def offers(self) -> tuple[str, ...]:
        drawn = self.table is None or self.table.true_mean is None
        offered = ("lookahead", "alternatives", f"{self.outcomes} outcomes")
        return (*offered, "alternatives with no true_mean column") if drawn else offered

    def setup(self, context: eesim.Context) -> None:
        self._drawn = self._rows(context.rng)
        online = self.objective == "online"
        self._choice = Choice(self._drawn.states(), QUERY_KINDS[self.outcomes], self.value, online)
        self._row_of = {name: row for row, name in enumerate(self._drawn.names)}
        self._last_step = context.world.timing.steps - 1
        self._recommended = 0
        self._state = self._choice.states.take(0)
        self._regret = 0.0
        self._measures: dict[str, object] = {}

    def notes(self) -> Iterator[str]:
        rows = self._drawn
        features = ", ".join(
            rows.features
            if len(rows.features) < 9
            else [*rows.features[:4], "...", *rows.features[-2:]]
        )
        yield "; ".join(
            [
                *rows.notes,
                f"{len(rows.names)} alternatives with {len(rows.features)} features: {features}",
            ]
        )
        if rows.true_means is not None:
            yield "truth: the table's true_mean column"
        elif rows.labels is not None:
            yield "truth: weights round a fit to the labels"
        elif self.table:
            yield "truth: made-up weights, as no column is a label or true_mean"
        else:
            yield "truth: made-up weights"

    def all_states(self) -> eesim.States:
        return self._drawn.states_with_secrets()

    def state(self) -> eesim.States:
        """The alternative last recommended; at first, the first."""
        return self._state

    def agent_model(self, dynamics: object, planner: object) -> ChoiceModel:
        return ChoiceModel(self._choice)

    def assess(
        self, believed: eesim.Valuation | None, utility: eesim.Valuation
    ) -> Mapping[str, object]:
        states = self._choice.states
        error = (
            None if believed is None else float(np.abs(believed(states) - utility(states)).mean())
        )
        self._measures = {"class_distribution_error": error}
        return self._measures

    def act(self, action: str) -> None:
        if self._row_of[action] != self._recommended:
            self._recommended = self._row_of[action]
            self._state = self._choice.states.take(self._recommended)

    def settle(self, step: eesim.Step, utility: eesim.Valuation) -> eesim.Outcome:
        means = utility(self._choice.states)
        measured = means[[indices(query.states)[0] for query in step.queries]]
        self._regret += float((means.max() - measured).sum())
        if self._choice.online:
            earned = measured.sum()
            if not step.queries:  # or an agent that never measured would have the least regret
                self._regret += max(float(means.max()), 0.0)
        else:
            earned = means[self._recommended] * (step.index == self._last_step)
        columns = {
            "recommended": self._recommended,
            "opportunity_cost": float(means.max() - means[self._recommended]),
            "cumulative_regret": self._regret,
        }
        self._measures = self._measures | columns
        return eesim.Outcome(self.value * float(earned), 0.0, columns)

    def totals(self) -> Mapping[str, object]:
        return self._measures

    def _rows(self, rng: np.random.Generator | None) -> Rows:
        if self.table is not None and self.generator is not None:
            raise eesim.InputError("Give a generator or a table, not both. `false` removes one.")
        rows = self.table.read() if self.table else (self.generator or Generator()).draw(rng)
        means = rows.true_means
        if self.outcomes == "binary" and means is not None and ((means < 0) | (means > 1)).any():
            raise eesim.InputError(
                f"The true means run from {means.min():g} to {means.max():g}, so they are not "
                'chances of success. For real-valued measurements, set outcomes = "real".'
            )
        if self.outcomes == "real" and rows.labels is not None:
            raise eesim.InputError('A label gives chances of success. Set outcomes = "binary".')
        return rows.with_intercept() if self.intercept else rows
