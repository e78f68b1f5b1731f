"""Putting states and queries into words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eesim.concepts.description import Feature, WorldInfo
from eesim.concepts.states import States


@dataclass(frozen=True)
class Names:
    """A few states, as a question would speak of them."""

    each: tuple[str, ...]
    """What sets each apart: "21 °C"."""
    situation: str = ""
    """What they share, to open a sentence with: "right now"."""
    unit: str = "money per hour"
    """Of what they are worth."""

    def asking(self, question: str) -> str:
        """A whole sentence, from a question with no capital and no question mark."""
        sentence = f"{self.situation}, {question}?" if self.situation else f"{question}?"
        return sentence[0].upper() + sentence[1:]


@dataclass(frozen=True)
class Wording:
    """A query as the person would read it."""

    question: str
    replies: tuple[str, ...] = ()
    """One for each category, from 0. None if the answer is a number."""


Namer = Callable[[States], Names]
"""Names states that lie along one axis."""


def names_from_features(states: States, world: WorldInfo) -> Names:
    """For a world with no words of its own."""
    naming = world.display.naming or world.feature_names
    differing = [f for f in world.features if len(set(states[f.name].tolist())) > 1]
    telling = [f for f in world.features if f.name in naming]
    apart = [f for f in differing if f in telling] or differing or telling
    shared = [f for f in telling if f not in apart]

    def state(index: int, features: Sequence[Feature]) -> str:
        return " and ".join(
            quantity(f.label or f.name, float(states[f.name][index]), f.unit) for f in features
        )

    each = tuple(state(index, apart) for index in range(states.shape[0]))
    return Names(each, f"with {state(0, shared)}" if shared else "")


def quantity(words: str, value: object, unit: str = "") -> str:
    if isinstance(value, bool):
        return words if value else f"not {words}"
    if isinstance(value, float):
        value = f"{value:z.0f}" if value.is_integer() else f"{value:z.4g}"
    return f"{words} {value} {unit}".rstrip()
