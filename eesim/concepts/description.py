"""What every part of a run may know about the world it is in."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from eesim.errors import InputError, suggest

ColumnType = Literal["float", "int", "bool", "text", "time", "utc_time"]


@dataclass(frozen=True)
class Feature:
    """One named number in a state."""

    name: str
    scale: float | None = None
    """The difference that counts as a distance of 1. None leaves it out of distances."""
    period: float | None = None
    """The value wraps round after this much, as the hour does after 24."""
    unit: str = ""
    label: str = ""
    """What figures and sentences call it, if not its name."""
    low: float | None = None
    """No state has less. None if there is no such bound."""
    high: float | None = None
    """No state has more. None if there is no such bound."""


@dataclass(frozen=True)
class Column:
    """One column of a trace table."""

    name: str
    type: ColumnType
    meaning: str
    unit: str = ""
    better: Literal["higher", "lower"] | None = None
    """Which way is good. A column of `steps` that says so is drawn over time."""
    label: str = ""
    """What figures and sentences call it, if not its name with spaces."""
    limits: tuple[float, float] | None = None
    """No value is lower or higher. Intervals then allow for a rare one at either limit."""
    never_negative: bool = False
    """The interval of its mean then stops at 0."""

    @property
    def words(self) -> str:
        return self.label or self.name.replace("_", " ")


@dataclass(frozen=True)
class Display:
    """How figures, the report and replay show a world. It is stored with the results."""

    labels: Mapping[str, str] = field(default_factory=dict)
    """The world's words for standard columns, as "bill" is the house's for `action_cost`."""
    utility: str = "utility (money per hour)"
    """What a belief estimates, with its unit."""
    counts_steps: bool = False
    """Hours mean little here, so curves go by steps."""
    context: str | None = None
    """A column of `steps` whose changes are marked in figures."""
    timeline: tuple[tuple[str, ...], ...] | None = None
    """The columns of `steps` in each panel of a run's timeline. `("action",)` is a panel too.

    None gives one to each float, the reward and the action.
    """
    naming: tuple[str, ...] | None = None
    """The features that tell a reader which state is meant. None gives them all."""
    probe_axis: str | None = None
    """The feature along which the world's `probe` runs."""
    plane: tuple[str, str] | None = None
    """Two features that place every state on a map."""


FIRST_OCCUPANT = "user"
"""The name of a lone person, and of the first whom `user.count` draws."""


@dataclass(frozen=True)
class Timing:
    """A run's length and pace. The last step is shorter if `step_h` does not divide `hours`."""

    hours: float
    step_h: float

    @cached_property
    def steps(self) -> int:
        return self.steps_in(self.hours)

    def steps_in(self, hours: float) -> int:
        """How many steps it takes to cover `hours`."""
        return max(1, math.ceil(round(hours / self.step_h, 7)))

    def start_h(self, step: int) -> float:
        """When a step starts. For the step after the last, when the run ends."""
        return self.hours if step >= self.steps else step * self.step_h


@dataclass(frozen=True)
class WorldInfo:
    """A world's description of itself. It holds nothing about the user or the future."""

    timing: Timing
    features: tuple[Feature, ...]
    actions: tuple[str, ...]
    """In order of preference between equally good actions. `idle` takes the first."""
    discount_per_h: float = 1.0
    headline: str = "total_reward"
    """The column of `runs` that agents are ranked on. It must say which way is `better`."""
    query_kinds: tuple[str, ...] | None = None
    """The only kinds of query that can be asked here. None allows any."""
    step_columns: tuple[Column, ...] = ()
    run_columns: tuple[Column, ...] = ()
    display: Display = field(default_factory=Display)
    timezone: str | float | None = None
    """The local clock's, if the scenario gives it."""
    only_listed_queries: bool = False
    """Only the queries on the lookahead's menu can be asked."""
    lookahead_shape: tuple[int, ...] = ()
    """About the shape of the states at each step ahead, if the lookahead has a grid for each."""
    present_only_kinds: tuple[str, ...] = ()
    """The kinds of query that can be asked only about the present state."""
    setpoints: Literal["never", "allowed", "preferred", "only"] = "never"
    """Whether an action may be `Setpoints`. With "only", a named action is turned into them."""
    occupants: tuple[str, ...] = (FIRST_OCCUPANT,)
    """Everyone's name."""
    occupant: str = FIRST_OCCUPANT
    """Whom the part that is given this serves, if it serves one person."""
    shared_room: bool = False
    """The scenario has `user.count`, `occupants` or an `objective`."""
    overrides_teach: bool = True
    """The agent can tell that an override is this person's."""

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @property
    def prefers_setpoints(self) -> bool:
        """The bundled controllers then act by setpoints."""
        return self.setpoints in ("preferred", "only")

    def scales(self, changed: Mapping[str, float]) -> dict[str, float]:
        """The scale of each feature that counts towards a distance, after some are changed."""
        for name in changed:
            if name not in self.feature_names:
                hint = suggest(name, self.feature_names)
                raise InputError(f"The world has no feature '{name}' to scale. {hint}")
        scales = {f.name: changed.get(f.name, f.scale) for f in self.features}
        return {name: scale for name, scale in scales.items() if scale is not None}
