"""The search, with Optuna's tree-structured Parzen estimator.

Optuna keeps nothing. Its sampler is seeded, so a search that is started again proposes the same
trials, and finds their runs stored.
"""

import math
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from eesim.errors import InputError
from eesim.scenario.keys import join
from eesim.tuning.space import Space
from eesim.tuning.trials import Trials, Values

if TYPE_CHECKING:
    import optuna

_AT_RANDOM = 8
"""Trials before the sampler has enough to model."""


@dataclass(frozen=True)
class Trial:
    values: Values
    """Empty for the default."""
    mean: float
    """NaN if it could not be scored."""
    error: str | None = None


def require_optuna() -> None:
    try:
        import optuna  # noqa: F401
    except ImportError:
        raise InputError(
            "Tuning needs Optuna, which is in the extra `tune`. In eesim's folder: "
            'pip install ".[tune]"'
        ) from None


@dataclass(frozen=True)
class Search:
    trials: Trials
    space: Space
    seed: int
    replications: int
    progress: bool

    def run(self, count: int, defaults: Values) -> tuple[list[Trial], Trial]:
        """The default and then `count` trials; and the best of them all."""
        import optuna

        scores = self.trials.run(self.trials.study({}, self.seed, self.replications), {})
        if scores.error:
            raise InputError(f"The default cannot be scored. {scores.error}")
        column = scores.measure
        if column.better is None:
            raise InputError(f"{column.name} cannot be tuned: it is not better higher or lower.")
        sign = 1 if column.better == "higher" else -1
        best = Trial({}, float(scores.values.mean()))
        done = [best]
        self._tell(f"The default: {column.words} {best.mean:.6g}")
        distributions = {join(key): each.distribution() for key, each in self.space.items()}
        with self._study() as study:
            usual = {join(key): each.drawn(defaults[key]) for key, each in self.space.items()}
            if None not in usual.values():
                known = {"params": usual, "distributions": distributions}
                study.add_trial(optuna.trial.create_trial(value=sign * best.mean, **known))  # type: ignore[arg-type]
            for number in range(1, count + 1):
                asked = study.ask(distributions)
                values = {k: each.value(asked.params[join(k)]) for k, each in self.space.items()}
                trial = next((each for each in done if each.values == values), None)
                trial = trial or self._try(values)
                # A trial that is marked as failed would teach the sampler nothing.
                study.tell(asked, -math.inf if trial.error else sign * trial.mean)
                done.append(trial)
                best = trial if sign * trial.mean > sign * best.mean else best
                outcome = trial.error or f"{trial.mean:.6g}, and the best is {best.mean:.6g}"
                self._tell(f"Trial {number} of {count}, {spelled(values)}: {outcome}")
        if all(each.error for each in done[1:]):
            raise InputError(f"No trial could be run. The first: {done[1].error}")
        return done, best

    def _try(self, values: Values) -> Trial:
        try:
            study = self.trials.study(values, self.seed, self.replications)
        except InputError as error:
            return Trial(values, math.nan, str(error).removeprefix("--set: "))
        scores = self.trials.run(study, values)
        return Trial(
            values, math.nan if scores.error else float(scores.values.mean()), scores.error
        )

    @contextmanager
    def _study(self) -> Iterator["optuna.Study"]:
        import optuna

        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
                sampler = optuna.samplers.TPESampler(
                    n_startup_trials=_AT_RANDOM, seed=self.seed % 2**32, multivariate=True
                )
            yield optuna.create_study(sampler=sampler, direction="maximize")
        finally:
            optuna.logging.set_verbosity(verbosity)

    def _tell(self, line: str) -> None:
        if self.progress:
            print(line, file=sys.stderr)


def spelled(values: Values) -> str:
    return " ".join(f"{join(key[2:])}={value}" for key, value in values.items())
