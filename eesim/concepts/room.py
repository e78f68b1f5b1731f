"""Several people in one room: who is there, and how their utilities add up."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from eesim.concepts.component import Component
from eesim.concepts.feeds import Schedule
from eesim.concepts.plugin_checks import checked
from eesim.concepts.states import States

Doing = tuple[float, float]
"""One person's `home` and `awake`, as 1 or 0."""


class Objective(Component):
    """What a shared room is run for. The reward and every planner use the same one."""

    family: ClassVar[str] = "objective"

    @abstractmethod
    def __call__(self, utilities: np.ndarray, presence: np.ndarray) -> np.ndarray:
        """Money per hour. It must change nothing, and give 0 for an empty room.

        Both arrays have the people along their first axis, as `world.occupants` lists them, and
        they broadcast together. `presence` is 1 or 0 in the reward, and a chance in a plan.
        """


@dataclass(frozen=True)
class Stay:
    """When one person uses the room."""

    name: str
    schedule: Schedule | None
    joins_h: float
    leaves_h: float


@dataclass(frozen=True, eq=False)
class RoomUtility:
    """What a world scores by, in place of one person's utility."""

    people: Sequence[Callable[[States], np.ndarray]]
    objective: Objective

    def __call__(self, states: States) -> np.ndarray:
        """With everyone there."""
        utilities = [person(states) for person in self.people]
        return self.combined(utilities, np.ones(len(utilities)), states.shape)

    def each(self, states: States, awake: np.ndarray) -> list[np.ndarray]:
        """Everyone's utilities. `awake` has a row for each, which broadcasts to the states."""
        pairs = zip(self.people, awake, strict=True)
        return [person(as_lived(states, own)) for person, own in pairs]

    def combined(
        self, utilities: Sequence[np.ndarray], presence: np.ndarray, shape: tuple[int, ...]
    ) -> np.ndarray:
        """The objective, with this shape. `presence` has a row for each person."""
        stacked = np.array(np.broadcast_arrays(*map(_without_repeats, utilities)))
        given = self.objective(_with_axes(stacked, len(shape)), _with_axes(presence, len(shape)))
        return checked(self.objective, given, shape, "a value")


def as_lived(states: States, awake: np.ndarray | float) -> States:
    """A room's states, for someone who is in it. They are awake if that is the likelier."""
    return states.replace(home=1.0, awake=np.where(np.asarray(awake) >= 0.5, 1.0, 0.0))


def _without_repeats(array: np.ndarray) -> np.ndarray:
    """Undo any broadcasting, so that the work is done once."""
    return array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]


def _with_axes(by_person: np.ndarray, count: int) -> np.ndarray:
    """With so many after the first."""
    people, *rest = by_person.shape
    return by_person.reshape(people, *[1] * (count - len(rest)), *rest)
