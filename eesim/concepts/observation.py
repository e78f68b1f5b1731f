"""What an agent is shown of its world, and its own model of that world."""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from eesim.concepts.queries import Query
from eesim.concepts.setpoints import Action, Setpoints
from eesim.concepts.states import States
from eesim.concepts.wording import Names
from eesim.errors import InputError

if TYPE_CHECKING:
    from eesim.concepts.thermal import Dynamics
    from eesim.concepts.world import Lookahead


class Observation(NamedTuple):
    """The world at one instant, as plain data. The first one of a step begins that step."""

    step: int
    time_h: float
    state: States
    present: bool = True
    """The user is there to experience the state."""
    attentive: bool = True
    """They could answer now."""
    overridden: bool = False
    """Their setting rules, and not the agent's."""
    spent: float = 0.0
    """What the actions of the earlier steps have cost."""
    last_action: str | None = None
    """The one that was in force in the step before."""
    people: tuple[tuple[float, float], ...] = ()
    """In a shared room, each person's `home` and `awake`. The state's are for anyone."""
    readings: Any = None
    """What the world's `sensor_readings` gave."""


class WorldModel:
    """What an agent knows of its world. The agent owns it, so it must not refer to the world."""

    on_demand: ClassVar[bool] = True
    """A lookahead follows from its observation alone, so it can be made late or never."""
    dynamics: "Dynamics | None" = None
    """What they get as `view.dynamics`."""

    def shared(self) -> object:
        """What policies and controllers get as `view.model`."""
        return None

    def begin_step(self, observation: Observation) -> None:
        """Learn from the first observation of a step."""

    def lookahead(self, observation: Observation) -> "Lookahead | None":
        """What the agent foresees."""
        return None

    def foreseen_people(self, observation: Observation, states: States) -> np.ndarray:
        """In a shared room, (2, people, ...): the chances of `home`, and of `awake` if at home.

        After those two axes it has as many as the states, and broadcasts to them.
        """
        raise InputError("This world has room for only one person.")

    def setpoints(self, action: str, observation: Observation) -> Setpoints:
        """What a named action comes to, in a world that is always driven by setpoints."""
        raise InputError("This world takes no setpoints.")

    def name_states(self, states: States, now: States) -> Names | None:
        """As `World.name_states`."""
        return None

    def objection_to(self, query: Query, now: States) -> str | None:
        """As `World.objection_to`."""
        return None

    def read(
        self, readings: dict[str, Any], acted: tuple[Action, float] | None
    ) -> Observation | None:
        """From the keywords given to `LiveAgent.observe`, and the last action with its hour.

        None if they are from before the last ones.
        """
        raise InputError("An agent of this world cannot be used outside a simulation.")

    def usable(self, readings: dict[str, Any]) -> dict[str, Any]:
        """Those of a journal's readings that `read` can take, although the scenario has changed."""
        return readings

    def columns_of(self, observation: Observation) -> dict[str, Any]:
        """For a journal: any columns of `steps` that the readings lack, as JSON can hold them."""
        return {}

    def wanted(self, now: States, features: dict[str, Any]) -> States:
        """The state that a person prefers, from the keywords given to `LiveAgent.override`."""
        raise InputError("Nobody can take control of this world.")
