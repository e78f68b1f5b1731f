"""The words in which a run's queries are put."""

from eesim.concepts.blame import label
from eesim.concepts.description import WorldInfo
from eesim.concepts.kinds import QueryKinds
from eesim.concepts.queries import Query
from eesim.concepts.states import States
from eesim.concepts.wording import Names, Wording, names_from_features
from eesim.concepts.world import World
from eesim.errors import PluginError


class Words:
    """The world names the states, and the query's kind makes the sentence."""

    def __init__(self, world: World, info: WorldInfo, kinds: QueryKinds) -> None:
        self._world, self._info, self._kinds = world, info, kinds

    def of(self, query: Query, now: States) -> Wording:
        return self._kinds.wording(query, lambda states: self._names(states, now))

    def of_override(self, query: Query, now: States) -> Wording:
        """It is a comparison even where a plugin has given that name another meaning."""
        names = self._names(query.states, now)
        question = names.asking("would you prefer {} or {}".format(*names.each))
        return Wording(question, names.each[::-1])

    def _names(self, states: States, now: States) -> Names:
        names = self._world.name_states(states, now) or names_from_features(states, self._info)
        if not isinstance(names, Names) or (len(names.each),) != states.shape:
            raise PluginError(f"The {label(self._world)} must give Names, one for each state.")
        return names
