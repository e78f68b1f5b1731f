"""The kinds of query that a run knows."""

from collections.abc import Mapping

import numpy as np

from eesim.concepts.belief import Belief
from eesim.concepts.blame import checked, label
from eesim.concepts.user import QueryKind
from eesim.errors import PluginError, suggest


class QueryKinds:
    """Gives each kind's cuts, and refuses a kind whose answers the belief would misread."""

    def __init__(self, kinds: Mapping[str, QueryKind], belief: Belief | None) -> None:
        self._kinds, self._belief = kinds, belief

    def cuts(self, name: str) -> tuple[float, ...]:
        if name not in self._kinds:
            raise PluginError(f"There is no query kind '{name}'. {suggest(name, self._kinds)}")
        kind = self._kinds[name]
        cuts = tuple(kind.cuts())
        if not cuts:
            return ()
        if (np.diff(checked(kind, cuts, (len(cuts),), "its cuts")) <= 0).any():
            raise PluginError(f"The {label(kind)} gave cuts that do not increase: {cuts}.")
        if self._belief is not None and not self._belief.learns_categories:
            raise PluginError(
                f"A '{name}' query is answered with a category, "
                f"and the {label(self._belief)} learns only from numbers."
            )
        return cuts
