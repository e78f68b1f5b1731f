"""The components that take part in a run. These tables are also the scenario's."""

from dataclasses import replace

from pydantic import Field

from eesim.agent.budget import QueryBudget
from eesim.concepts.agent import Controller, Policy
from eesim.concepts.belief import Belief
from eesim.concepts.component import Options, named
from eesim.concepts.description import Column, Timing, WorldInfo
from eesim.concepts.events import Observer
from eesim.concepts.kinds import QueryKind
from eesim.concepts.population import Population
from eesim.concepts.thermal import Dynamics, Planner
from eesim.concepts.user import Cost, Delay, Override, Response, Utility
from eesim.concepts.world import World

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


class UserOptions(Options):
    """The simulated person."""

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
    queries: dict[str, QueryKind] = {}
    """Options for kinds of query, by the kind's name."""
    allowed_queries: list[str] | None = Field(default=None, min_length=1)
    """The only kinds of query that they can be asked. Unset: any that the world allows."""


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
        info = self.world.describe(self.timing)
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
