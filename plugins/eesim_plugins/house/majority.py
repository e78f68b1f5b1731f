"""A thermostat that follows the votes."""

from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.daytime import Span, within
from eesim_plugins.house.thermostat import on_the_dial, towards


class Majority(eesim.Controller):
    """Moves its setpoints a step whenever more of the new votes ask for one way than the other."""

    needs: ClassVar[tuple[str, ...]] = ("house",)

    start_c: float = Field(default=24.0, ge=5, le=40)
    """The middle of the two setpoints, before any vote."""
    gap_k: float = Field(default=2.0, ge=0)
    """From the heating setpoint to the cooling one."""
    step_k: float = Field(default=0.5, ge=0)
    """How far the votes of one step move both."""
    on_hours: Span = (7, 9)
    """It runs in these hours from Monday to Friday, and whenever anyone is there."""

    def setup(self, context: eesim.Context) -> None:
        self._middle_c = self.start_c
        self._counted: dict[str, set[int]] = {}

    def act(self, view: eesim.View) -> str | eesim.Setpoints:
        lead = sum(self._new_wishes(name, own) for name, own in view.occupants.items())
        self._middle_c = float(np.clip(self._middle_c + self.step_k * np.sign(lead), 5, 40))
        weekday, hour = view.state.row(("weekday", "hour"))
        running = view.past.present or (weekday < 5 and within(hour, self.on_hours))
        half_k = self.gap_k / 2 if running else np.inf
        dial = on_the_dial(self._middle_c - half_k, self._middle_c + half_k)
        return towards(view, (dial.heat_to_c, dial.cool_to_c))

    def _new_wishes(self, name: str, view: eesim.View) -> float:
        """One for each vote for warmer since the last step, less one for each for cooler."""
        first = len(view.past.asked_h) - len(view.asked)
        wishes = {
            number: each.answer - 1
            for number, each in enumerate(view.asked, first)
            if each.query.kind == "vote" and each.answer is not None
        }
        new = wishes.keys() - self._counted.get(name, set())
        self._counted[name] = set(wishes)
        return sum(wishes[number] for number in new)
