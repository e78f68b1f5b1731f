"""The components that take part in a run. These tables are also the scenario's."""

import math
from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from eesim.agent.budget import QueryBudget
from eesim.concepts.agent import Controller, Policy
from eesim.concepts.belief import Belief
from eesim.concepts.component import Options, named
from eesim.concepts.description import Column, Timing, WorldInfo
from eesim.concepts.events import Observer
from eesim.concepts.feeds import Schedule
from eesim.concepts.kinds import QueryKind
from eesim.concepts.population import Population
from eesim.concepts.room import Objective, Stay
from eesim.concepts.thermal import Dynamics, Planner
from eesim.concepts.user import Cost, Delay, Override, Response, Utility
from eesim.concepts.world import World

COPIES = "__eesim_copies__"
"""The attribute of an agent's options that holds a fresh copy of them for each occupant."""

_OVERRIDE_STEP_COLUMNS = (
    Column("override_cost", "float", "Paid in the step in which an override begins.", "money"),
    Column("overridden", "bool", "The user's setting ruled this step."),
)
_OVERRIDE_RUN_COLUMNS = (
    Column(
        "n_overrides",
        "int",
        "Times that the user took control.",
        "",
        "lower",
        "overrides",
        never_negative=True,
    ),
    Column("override_cost", "float", "What that cost them.", "money", "lower", never_negative=True),
)
_ROOM_RUN_COLUMNS = (
    Column(
        "worst_comfort_per_h",
        "float",
        "The lowest of the occupants' mean utilities while they were there.",
        "money/h",
        "higher",
        "worst-off person",
    ),
    Column(
        "most_asked_share",
        "float",
        "The share of the queries that went to the person who was asked most. Null with none.",
        label="share of the most asked",
        limits=(0.0, 1.0),
    ),
)


class PersonOptions(Options):
    """What a simulated person is made of."""

    utility: Utility
    """What they want. The world may have defaults for this and the next two."""
    cost: Cost = named("constant")
    """What being asked costs them."""
    response: Response = named("constant")
    """How noisy their answers are."""
    delay: Delay = named("fixed")
    """How long they take to answer."""
    override: Override | None = None
    """When they take control from the agent. Unset, they never do."""
    known_when_overriding: bool = True
    """The agent can tell that an override is theirs. If not, it learns nothing from one."""


class UserOptions(PersonOptions):
    """The simulated person. In a shared room, everyone starts as a copy of them."""

    count: int | None = Field(default=None, ge=0)
    """So many people share the room: user, user_2, user_3 and so on. Each has their own draws."""
    queries: dict[str, QueryKind] = {}
    """Options for kinds of query, by the kind's name."""
    allowed_queries: list[str] | None = Field(default=None, min_length=1)
    """The only kinds of query that they can be asked. Unset: any that the world allows."""


class OccupantOptions(PersonOptions):
    """One of the people who share a room. They start as `[user]` is, with their own draws."""

    schedule: Schedule | None = None
    """When they are there and awake. It starts as `world.schedule`. Unset: always."""
    joins_h: float = Field(default=0.0, ge=0)
    """They are never there before this hour of the run."""
    leaves_h: float | None = Field(default=None, gt=0)
    """Nor from this one on."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.leaves_h is not None and self.leaves_h <= self.joins_h:
            raise ValueError("leaves_h must be after joins_h.")
        return self


class Assumptions(Options):
    """The agent's copies of the user's models. They start as the user's own."""

    cost: Cost
    response: Response


class AgentOptions(Options):
    """One way of asking, learning and acting."""

    preset: str | bool = False
    """The preset that it starts from: by default the one of its own name. `false` for none."""
    belief: Belief | None = None
    """What it learns."""
    policy: Policy | None = None
    """What it asks. Without one it never asks."""
    controller: Controller = named("planner")
    """What it does."""
    dynamics: Dynamics | None = None
    """In the house, its model of the building. Unset: `known`, if it can be; else `learned`."""
    planner: Planner | None = None
    """In the house, how it values its actions. Unset: `induction`."""
    query_budget: QueryBudget = QueryBudget()
    """A query that would exceed it is declined."""
    assumes: Assumptions
    """The `cost` and `response` that it plans with, where they differ from the user's."""

    def for_occupant(self, name: str) -> "AgentOptions":
        """In a shared room, the parts that serve one person."""
        copies: dict[str, AgentOptions] = vars(self)[COPIES]
        return copies[name]


class RecordOptions(Options):
    """The tables that are written only on request. `eesim replay` makes them for any one run."""

    beliefs_every_steps: int = Field(default=0, ge=0)
    """How often the belief is recorded beside the truth, and at the last step too; 0 for never."""
    events: bool = False
    """Record every event."""
    replications: int | None = Field(default=None, ge=1)
    """Record only in this many replications, from the first."""


class RunOptions(Options):
    """All that the agents of one replication have in common."""

    seed: int = Field(default=0, ge=0)
    """Every random number follows from this, the replication and a name."""
    replications: int = Field(default=1, ge=1)
    """How many times the world and the user are drawn."""
    hours: float | None = Field(default=None, ge=0.001)
    """The length of a run. Give this or `steps`."""
    steps: int | None = Field(default=None, ge=1)
    """The length of a run. Give this or `hours`."""
    step_minutes: float = Field(default=60.0, ge=0.001)
    """The time from one action to the next."""
    policy_value_every_steps: int = Field(default=10, ge=0)
    """How often `policy_value` is recorded; 0 for never."""
    run_limit_minutes: float | None = Field(default=60.0, gt=0, le=1e6)
    """A run that takes more wall time than this fails, and the rest go on. `false` for no limit."""
    record: RecordOptions = RecordOptions()
    """More to put in the traces."""
    reference: str | None = None
    """The agent that regret is measured against. Unset: the first that knows the true utility."""
    world: World = named("house")
    """Where the agent acts."""
    user: UserOptions = Field(default={})  # type: ignore[assignment]
    """Whom it acts for."""
    occupants: dict[str, OccupantOptions] = {}
    """People who share the room, by name, besides any whom `user.count` draws."""
    objective: Objective | None = None
    """What a shared room is run for. Unset: `sum`."""
    prior: Population | None = None
    """Whom the agents expect. Each belief's `population` starts as a copy of it."""
    observers: dict[str, Observer] = {}
    """Plugins that watch each run, by name."""

    @property
    def timing(self) -> Timing:
        step_h = self.step_minutes / 60
        return Timing(self.hours or (self.steps or 0) * step_h, step_h)

    def describe_world(self) -> WorldInfo:
        """With what the user can be asked, and with the columns that overrides fill."""
        if self.occupants:
            stays = [
                Stay(name, each.schedule, each.joins_h, each.leaves_h or math.inf)
                for name, each in self.occupants.items()
            ]
            self.world.admit_occupants(stays)
        info = self.world.describe(self.timing)
        if not self.user.known_when_overriding:
            info = replace(info, overrides_teach=False)
        if names := tuple(self.occupants):
            columns = (*info.run_columns, *_ROOM_RUN_COLUMNS)
            info = replace(
                info, occupants=names, occupant=names[0], shared_room=True, run_columns=columns
            )
        kinds = self.user.queries
        if present := tuple(name for name in kinds if kinds[name].is_about_the_present()):
            info = replace(info, present_only_kinds=present)
        if allowed := self.user.allowed_queries:
            info = replace(info, query_kinds=tuple(allowed))
        if "overrides" not in self.world.offers():
            return info
        return replace(
            info,
            step_columns=(*info.step_columns, *_OVERRIDE_STEP_COLUMNS),
            run_columns=(*info.run_columns, *_OVERRIDE_RUN_COLUMNS),
        )
