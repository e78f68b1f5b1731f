"""The kinds of query: what each asks, and the form of its answer."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from eesim.concepts.belief import Belief
from eesim.concepts.component import Component
from eesim.concepts.plugin_checks import checked, label
from eesim.concepts.queries import Query
from eesim.concepts.states import States
from eesim.concepts.wording import Namer, Wording
from eesim.errors import PluginError, suggest


class QueryKind(Component):
    """The form of the queries that carry this kind's name, and of their answers."""

    family: ClassVar[str] = "query kind"

    def cuts(self) -> tuple[float, ...]:
        """Where the noisy sum is cut into categories, in increasing order. None gives a number."""
        return ()

    def relative_cost(self) -> float:
        """Multiplies what the user's cost model charges."""
        return 1.0

    def sum_about(self, states: States) -> tuple[States, ArrayLike] | None:
        """If a query of this kind is about one state: the terms and weights for each of these."""
        return None

    def is_about_the_present(self) -> bool:
        """Whether it can be asked only of the present state, and is answered of the state then."""
        return False

    def fault_in(self, query: Query) -> str | None:
        """Why one query cannot be put as this kind, if it cannot."""
        return None

    def put_in_words(self, query: Query, name: Namer) -> Wording:
        """One query, as the person would read it. By default it spells out the sum."""
        names = name(query.states)
        cuts = self.cuts()
        terms = zip(query.weights.tolist(), names.each, strict=True)
        total = " plus ".join(f"{weight:g} times the worth of {each}" for weight, each in terms)
        if not len(cuts):
            return Wording(names.asking(f"what is {total}, in {names.unit}"))
        replies = f"{cuts[0]:g} or less", *map(_above, cuts, [*cuts[1:], None])
        return Wording(
            names.asking(f"in {names.unit}, is {total}: {', or '.join(replies)}"), replies
        )


def _above(low: float, high: float | None) -> str:
    return f"over {low:g}" if high is None else f"{low:g} to {high:g}"


class QueryKinds:
    """The kinds that a run knows, by name. It checks what each gives."""

    def __init__(self, kinds: Mapping[str, QueryKind], belief: Belief | None) -> None:
        self.by_name = kinds
        self._belief = belief

    def cuts(self, name: str) -> tuple[float, ...]:
        """It refuses a kind whose answers the belief would misread."""
        kind = self._kind(name)
        given = kind.cuts()
        if (type(given) is not tuple or given) and np.ndim(given) != 1:
            raise PluginError(f"The {label(kind)} must give its cuts as a tuple, not {given!r}.")
        if not (cuts := tuple(given)):
            return ()
        if (np.diff(checked(kind, cuts, (len(cuts),), "its cuts")) <= 0).any():
            raise PluginError(f"The {label(kind)} gave cuts that do not increase: {cuts}.")
        if self._belief is not None and not self._belief.learns_categories:
            raise PluginError(
                f"A '{name}' query is answered with a category, "
                f"and the {label(self._belief)} learns only from numbers."
            )
        return cuts

    def relative_cost(self, name: str) -> float:
        kind = self._kind(name)
        return float(checked(kind, kind.relative_cost(), (), "a relative cost", negative=False))

    def about(self, name: str, states: States) -> Query | None:
        if not isinstance(states, States):
            raise PluginError(f"A query is about States, as view.state is, not {states!r:.60}.")
        kind = self._kind(name)
        if (found := kind.sum_about(states)) is None:
            return None
        terms, weights = found
        weights = np.asarray(weights)
        if terms.shape != (*states.shape, *weights.shape[-1:]) or not weights.ndim:
            raise PluginError(
                f"The {label(kind)} must give states with one more axis, as States.stack does, "
                "and a weight for each entry on it."
            )
        return Query(name, terms, weights)

    def is_about_the_present(self, name: str) -> bool:
        return self._kind(name).is_about_the_present()

    def as_of(self, query: Query, now: States) -> Query:
        """What an answer that is given in the state `now` is an answer to."""
        if not self.is_about_the_present(query.kind):
            return query
        present = self.about(query.kind, now)
        if present is None:
            name = label(self._kind(query.kind))
            raise PluginError(f"The {name} is about the present, so it needs `sum_about`.")
        return present

    def wording(self, query: Query, name: Namer) -> Wording:
        kind = self._kind(query.kind)
        wording = kind.put_in_words(query, name)
        count = len(kind.cuts())
        if not isinstance(wording, Wording) or len(wording.replies) != count + bool(count):
            raise PluginError(
                f"The {label(kind)} must give a Wording with {count + bool(count)} replies."
            )
        return wording

    def _kind(self, name: str) -> QueryKind:
        if name not in self.by_name:
            raise PluginError(f"There is no query kind '{name}'. {suggest(name, self.by_name)}")
        return self.by_name[name]
