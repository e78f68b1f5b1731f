"""The knowledge gradient (Wang, Wang and Powell), for classifiers and lookup tables alike."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.alternatives.beliefs.scored import Scored
from eesim_plugins.alternatives.choice import choice_in
from eesim_plugins.alternatives.policies.measuring import Measuring, require_few_pairs, scored
from eesim_plugins.general.policies.evoi import expected_gain
from eesim_plugins.general.sizes import MOST_SAMPLES, require_at_most

_MOST_VALUES = 100_000_000
_LONGEST_RUN = 50


class Kg(Measuring):
    """Measures the alternative whose result is expected to improve the recommendation most.

    If measurements cost anything, it weighs each net of its cost, and declines when none pays.
    """

    needs: ClassVar[tuple[str, ...]] = ("alternatives", "belief", "preview")

    samples: int = Field(default=100, ge=1, le=MOST_SAMPLES)
    """Real outcomes to draw per alternative, for a belief that has no exact form."""

    def check(self, world: eesim.WorldInfo) -> None:
        super().check(world)
        if world.query_kinds == ("trial",):
            require_few_pairs(world)
        values = len(world.actions) * self.samples
        what = "Its samples times the alternatives come to {}"
        require_at_most(_MOST_VALUES, values, what, "Lower samples.")

    def gains(self, view: eesim.View) -> np.ndarray:
        """The knowledge gradient of each alternative, in money. It can be negative."""
        choice = choice_in(view)
        menu = choice.menu()
        if isinstance(view.belief, Scored):
            gradient = view.belief.knowledge_gradient(view.noise_sd(menu))
            return choice.action_values(
                eesim.checked(view.belief, gradient, menu.shape, "gradients")
            )
        queries = (menu.take(row) for row in range(menu.shape[0]))
        return np.array([expected_gain(q, view, choice, self.samples, self.rng) for q in queries])

    def scores(self, view: eesim.View) -> np.ndarray:
        return self._scores_from(self.gains(view), view)

    def ask(self, view: eesim.View) -> eesim.Proposal:
        menu = choice_in(view).menu()
        costs = view.cost(menu)
        gains = self._gains_to_pay_for(view) if costs.any() else self.gains(view)
        awaited = self.awaited(view)
        if self.repeat_open is None and not awaited.all():  # the open one will bring that gain
            gains = np.where(awaited, np.minimum(gains, 0), gains)
        net = self._scores_from(gains, view) - costs
        row = self.pick(net, view)
        if net[row] <= 0 and not costs[row]:
            row = self._when_nothing_gains(row, costs, view)
        return eesim.Proposal(menu.take(row), gains[row], declined=bool(net[row] <= 0 < costs[row]))

    def _measurements_left(self, view: eesim.View) -> int:
        this_step = int(np.count_nonzero(view.past.asked_h == view.time_h))
        return (view.world.timing.steps - view.step) * self.max_per_step - this_step

    def _scores_from(self, gains: np.ndarray, view: eesim.View) -> np.ndarray:
        return gains

    def _gains_to_pay_for(self, view: eesim.View) -> np.ndarray:
        return self.gains(view)

    def _when_nothing_gains(self, row: int, costs: np.ndarray, view: eesim.View) -> int:
        return row


class GuardedKg(Kg):
    """KG that takes a Thompson step when no gradient is positive. Start with this one.

    Under approximate updates every gradient can be negative, and plain KG then repeats the
    measurement that tells least. If trials cost anything, it goes on while a run of them would pay.
    """

    needs: ClassVar[tuple[str, ...]] = ("alternatives", "belief", "scores")

    runs: list[Annotated[int, Field(ge=2, le=_LONGEST_RUN)]] = Field(default=[3, 7], max_length=10)
    """A trial that costs anything is worth its share of the best run of one of these lengths."""

    def check_start(self, view: eesim.View) -> None:
        scored(view).check_draws()

    def _gains_to_pay_for(self, view: eesim.View) -> np.ndarray:
        """One noisy trial can be worth less than its cost where several are worth more."""
        gains = self.gains(view)
        for count in self.runs:
            if count <= self._measurements_left(view):
                gradient = scored(view).gradient_of_run(count)
                if gradient is not None:
                    gains = np.maximum(gains, choice_in(view).action_values(gradient) / count)
        return gains

    def _when_nothing_gains(self, row: int, costs: np.ndarray, view: eesim.View) -> int:
        drawn = scored(view).draw_scores(self.rng)
        return self.pick(np.where(costs > 0, drawn.min() - np.abs(drawn).max() - 1, drawn), view)


class OnlineKg(Kg):
    """Measures by the expected result now, plus the gradient for each measurement that is left."""

    def _scores_from(self, gains: np.ndarray, view: eesim.View) -> np.ndarray:
        return np.asarray(view.action_values + self._measurements_left(view) * gains)
