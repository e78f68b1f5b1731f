"""A world: where the agent acts, and what it can foresee there."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import ArrayLike

from eesim.concepts.component import Component
from eesim.concepts.description import Timing, WorldInfo
from eesim.concepts.observation import Observation, WorldModel
from eesim.concepts.queries import Query
from eesim.concepts.room import Doing, Stay
from eesim.concepts.setpoints import Action
from eesim.concepts.states import States
from eesim.concepts.thermal import Dynamics, Planner
from eesim.concepts.timeline import Process, Timeline
from eesim.concepts.wording import Names
from eesim.errors import InputError

Valuation = Callable[[States], np.ndarray]


@dataclass(frozen=True)
class Plan:
    """An action for now, and one for each state of a lookahead, as indices into the actions."""

    first: int
    later: np.ndarray
    """Broadcasts to the shape of the lookahead's states."""


@dataclass(frozen=True)
class Sketch:
    """A quick model of what is at stake ahead, for valuing many reward tables."""

    states: States
    best_values: Callable[[np.ndarray], np.ndarray]
    """For tables (*states.shape, batch), what acting well under each would earn: (batch,)."""


@dataclass(slots=True)
class Outlook:
    """Numbers that an agent knows besides the state, such as the prices that it foresees."""

    values: ArrayLike
    """A number, or an array of the same shape at every step."""
    low: float = -math.inf
    """No value is ever lower, in any replication."""
    high: float = math.inf
    """No value is ever higher."""


class Lookahead(ABC):
    """The agent's model of what may follow the present state.

    Rewards are utilities per hour at `states`. Values are discounted money, net of action costs.
    """

    @property
    @abstractmethod
    def states(self) -> States:
        """The states whose rewards matter."""

    @abstractmethod
    def over(self, hours: float) -> "Lookahead":
        """The same lookahead with another horizon."""

    @abstractmethod
    def action_values(self, rewards: np.ndarray) -> np.ndarray:
        """The value of each action now, followed by the best ones.

        One table of rewards, with the shape of `states`, gives shape (actions,). A batch, with
        one more axis at the end, gives (actions, batch).
        """

    def blended_values(self, tables: np.ndarray, blend: np.ndarray) -> np.ndarray:
        """`action_values(tables @ blend)`. A lookahead may find it without building the batch."""
        return self.action_values(tables @ blend)

    def sketch(self, hours: float) -> Sketch:
        """The next hours, as roughly as choosing a query allows. By default, in full."""
        whole = self.over(hours)
        return Sketch(whole.states, lambda tables: whole.action_values(tables).max(axis=0))

    def outlook(self) -> Mapping[str, Outlook]:
        """What its plans rest on besides the state, by name, for a learner that does not plan."""
        return {}

    def keep_plan(self, rewards: np.ndarray) -> Any:
        """Optional: a plan under one table of rewards, which this and later lookaheads `follow`."""
        return None

    def follow(self, kept: Any) -> Action | None:
        """What a kept plan does now. None if it no longer holds, which a new one always does."""
        return None

    def menu(self) -> Query | None:
        """Every query that could be asked now, as a batch, if there is such a list."""
        return None

    def menu_items(self) -> list[Query] | None:
        """The same, one by one. Write this in its place if they differ in kind or in length."""
        menu = self.menu()
        return None if menu is None else [menu.take(index) for index in range(menu.shape[0])]

    @abstractmethod
    def best_plan(self, rewards: np.ndarray) -> Plan:
        """The plan that is optimal under one table of rewards."""

    @abstractmethod
    def value_of(self, plan: Plan, rewards: np.ndarray) -> float:
        """What a plan earns under one table of rewards."""

    @abstractmethod
    def sample_next(self, action: int, rng: np.random.Generator) -> States:
        """Draw the one of `states` that an action taken now leads to."""


def best_action(values: np.ndarray) -> int:
    """The index of the highest value; the earliest among those that differ only by rounding.

    >>> eesim.best_action([0.3, 0.1 + 0.2, 0.2])
    0
    """
    return int(tied_best(values).argmax())


def tied_best(values: np.ndarray) -> np.ndarray:
    """Which values are the highest, but for rounding.

    >>> eesim.tied_best([0.3, 0.1 + 0.2, 0.2]).tolist()
    [True, True, False]
    """
    values = np.asarray(values)
    top = values.item(values.argmax())
    return np.asarray(values >= top - 1e-12 * abs(top))


@dataclass(slots=True)
class Step:
    """A step that has just ended."""

    index: int
    hours: float
    state: States
    """At its start."""
    queries: tuple[Query, ...]
    """Those asked in it."""
    action: str
    """The one in force, which during an override is not the agent's."""


@dataclass(frozen=True)
class Whereabouts:
    """What the user can do at one instant."""

    present: bool = True
    """They experience the state."""
    attentive: bool = True
    """They can answer, and override."""
    until_h: float = math.inf
    """Neither changes before this time."""


@dataclass(slots=True)
class Outcome:
    """What a step came to, as money for the whole step."""

    utility: float
    action_cost: float
    columns: Mapping[str, object] = field(default_factory=dict)
    """A value for each of the world's `step_columns`."""


@dataclass(frozen=True)
class Scores:
    """What a stretch of steps came to, besides their outcomes. Each list has an entry per step."""

    utility: list[float]
    """Money, which is added to each outcome's."""
    make_columns: Callable[[], Mapping[str, list[Any]]]
    """Gives more of the world's `step_columns`. It is called only if someone reads them."""

    def columns(self) -> Mapping[str, list[Any]]:
        kept = vars(self)
        if "_columns" not in kept:
            kept["_columns"] = self.make_columns()
        return cast(Mapping[str, list[Any]], kept["_columns"])


class World(Component):
    """The states, the actions and how one leads to the other."""

    family: ClassVar[str] = "world"
    user_defaults: ClassVar[Mapping[str, object]] = {}
    """What a scenario's `[user]` table starts from in this world."""

    @abstractmethod
    def describe(self, timing: Timing) -> WorldInfo:
        """Called before `setup`. Its features and columns must not depend on drawn options."""

    def all_states(self) -> States | None:
        """Every state, along one axis, if there is such a list. Called after `setup`.

        It may have features that `describe` does not name. Only the user's utility sees those.
        """
        return None

    def shared_model(self) -> object:
        """What every part may know of this world, as `context.model`. Called after `setup`."""
        return None

    def queries_offered(self) -> Iterable[tuple[str, Query]]:
        """All that its menu can hold, with names, to be checked before any run. After `setup`."""
        return ()

    def objection_to(self, query: Query) -> str | None:
        """Why a query cannot be asked now, if it cannot."""
        return None

    def processes(self, timeline: Timeline) -> Iterable[Process]:
        """The processes that move the world on, in `Phase.FEED` and `Phase.WORLD`."""
        return ()

    @abstractmethod
    def state(self) -> States:
        """The state at this instant, which may lie within a step."""

    def user_whereabouts(self) -> Whereabouts:
        """Where the user is now. By default always there, and always able to answer."""
        return Whereabouts()

    def admit_occupants(self, stays: Sequence[Stay]) -> None:
        """Optional: become a room that these people share. Called before `describe` and `setup`.

        The state must then have `home` and `awake`, for anyone. Its `utility` is a `RoomUtility`.
        """
        raise InputError("This world has room for only one person.")

    def occupants_doing(self) -> tuple[Doing, ...]:
        """In a shared room, where each is now. It holds for as long as `user_whereabouts` does."""
        return ()

    def totals_by_occupant(self) -> Mapping[str, Mapping[str, float]]:
        """At the run's end, any of each person's `comfort`, `hours_present` and `discomfort_kh`."""
        return {}

    def probe(self) -> States:
        """The states, along one axis, at which the belief is recorded beside the truth."""
        return self.all_states() or States.stack([self.state()])

    def name_states(self, states: States, now: States) -> Names | None:
        """Words for the states of a query, along one axis. By default their features are listed."""
        return None

    def lookahead(self) -> Lookahead | None:
        """What the agent foresees at the start of this step. Only agents that plan need it."""
        return None

    def agent_model(self, dynamics: Dynamics | None, planner: Planner | None) -> WorldModel:
        """The agent's own model, given those two of its options. Called once, after `setup`.

        By default it asks this world's `lookahead`, `name_states`, `objection_to` and
        `shared_model`. A world that writes any of those is then held by the agent.
        """
        asked = ("lookahead", "name_states", "objection_to", "shared_model")
        writes_any = any(_writes(self, method) for method in asked)
        return _AskingTheWorld(self) if writes_any else WorldModel()

    def sensor_readings(self) -> object:
        """Plain data that the agent's model needs now besides the state, such as the price."""
        return None

    def offers(self) -> tuple[str, ...]:
        methods = {"lookahead": "lookahead", "overrides": "action_towards"}
        return tuple(offer for offer, method in methods.items() if _writes(self, method))

    @abstractmethod
    def act(self, action: Any) -> None:
        """Put an action in force for the step that starts now: a name, or perhaps `Setpoints`."""

    def action_towards(self, wanted: States) -> Action:
        """The action that best brings about the state that an overriding user wants. Optional."""
        raise NotImplementedError("This world cannot be overridden.")

    def assess(self, believed: Valuation | None, utility: Valuation) -> Mapping[str, object]:
        """Any `step_columns` that judge the agent's belief, if it has one, as it acts."""
        return {}

    @abstractmethod
    def settle(self, step: Step, utility: Valuation) -> Outcome:
        """Say what the step that ends now was worth to a user with this true utility."""

    def score_settled_steps(self, utility: Valuation) -> Scores | None:
        """What `settle` left undone, for all the steps since the last call. It is faster so."""
        return None

    def totals(self) -> Mapping[str, object]:
        """A value for each of the world's `run_columns`, at the run's end."""
        return {}

    def notes(self) -> Iterable[str]:
        """What `eesim check` should tell about this world, once it is set up."""
        return ()

    def try_out(self) -> Iterable[str]:
        """More `notes`, from a slow check such as starting an engine. Only a study calls it."""
        return ()


def _writes(world: World, method: str) -> bool:
    return getattr(type(world), method) is not getattr(World, method)


class _AskingTheWorld(WorldModel):
    on_demand: ClassVar[bool] = False  # the world answers for its present, and may draw to do so

    def __init__(self, world: World) -> None:
        self._world = world

    def shared(self) -> object:
        return self._world.shared_model()

    def lookahead(self, observation: Observation) -> Lookahead | None:
        return self._world.lookahead()

    def name_states(self, states: States, now: States) -> Names | None:
        return self._world.name_states(states, now)

    def objection_to(self, query: Query, now: States) -> str | None:
        return self._world.objection_to(query)
