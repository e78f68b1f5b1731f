"""The parts of an agent that decide: what to ask, and what to do."""

from abc import abstractmethod
from typing import ClassVar

from pydantic import Field

from eesim.concepts.component import Component
from eesim.concepts.queries import Proposal
from eesim.concepts.setpoints import Action
from eesim.concepts.view import View
from eesim.concepts.world import Plan


class Decider(Component):
    """A part that is shown the agent's view."""

    def check_start(self, view: View) -> None:
        """Raise `InputError` to refuse a scenario, given the first view of a run never played."""


class Policy(Decider):
    """Chooses what to ask, and whether to."""

    family: ClassVar[str] = "policy"
    serves_the_room: ClassVar[bool] = False
    """One copy sees all of `view.occupants`, and names whom to ask. Otherwise each has a copy."""

    max_per_step: int = Field(default=1, ge=0, le=10_000)
    """The most queries that it may ask in one step."""

    @abstractmethod
    def ask(self, view: View) -> Proposal | None:
        """The next query. None, or a declined proposal, ends the asking for this step."""

    def kinds_asked(self) -> tuple[str, ...]:
        """The kinds of query that it may propose, so that they are checked before any run."""
        return ()


class Controller(Decider):
    """Chooses the action."""

    family: ClassVar[str] = "controller"

    @abstractmethod
    def act(self, view: View) -> Action:
        """One of `view.world.actions`. In the house it may be `Setpoints`."""

    def plan(self, view: View) -> Plan | None:
        """What it would do throughout the lookahead. Without this, `policy_value` stays null."""
        return None
