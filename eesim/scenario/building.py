"""Making a run's components from its settings."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from eesim.concepts.component import Component, Options
from eesim.concepts.plugin_checks import KIND
from eesim.errors import InputError, plugin_errors_as_input, suggest
from eesim.registry.registry import BUNDLED, Registry
from eesim.scenario.annotations import can_be_unset, entry_type, table_class
from eesim.scenario.draws import Draw
from eesim.scenario.keys import Key
from eesim.scenario.settings import Settings
from eesim.scenario.values import atoms
from eesim.simulation.options import COPIES, AgentOptions, RunOptions


class Builder:
    """Validates one replication's settings, and gives fresh components on every call."""

    def __init__(self, settings: Settings, registry: Registry, replication: int) -> None:
        self._settings = settings
        self._registry = registry
        self._replication = replication
        seed = settings.get(("seed",))
        if type(seed) is not int or seed < 0:  # the draws need it before pydantic sees it
            raise self._error(("seed",), f"It must be a whole number from 0, not {seed!r}.")
        for draw in settings.draws():
            if draw.leader is not None:
                leader = settings.get(draw.leader)
                with settings.source(draw.key).locating(draw.key):
                    draw.distribution.check_leader(
                        settings.names(draw.key[:-1]),
                        leader.distribution if isinstance(leader, Draw) else None,
                    )

    def run_options(self) -> RunOptions:
        keys = [(name,) for name in self._settings.names(()) if name != "agents"]
        tree = self._settings.tree(self._replication, keys)
        if "hours" not in tree and "steps" not in tree:
            raise self._error(
                ("hours",), "The run has no length. Add one, such as hours = 1000 or steps = 30."
            )
        kinds = tree["user"].setdefault("queries", {})
        for name, entry in self._registry.families["query kind"].items():
            if name in kinds or name.startswith(BUNDLED):
                continue
            if not any(field.is_required() for field in entry.value.model_fields.values()):
                kinds[name] = {"kind": name}
        run_options: RunOptions = self._table(RunOptions, tree, ())
        return run_options

    def agent(self, name: str) -> AgentOptions:
        agent = self._agent(name, None)
        if occupants := self._settings.names(("occupants",)):
            setattr(agent, COPIES, {each: self._agent(name, each) for each in occupants})
        return agent

    def _agent(self, name: str, occupant: str | None) -> AgentOptions:
        key = ("agents", name)
        table = self._settings.tree(self._replication, [key])["agents"][name]
        for model in ("cost", "response") if occupant else ():
            assumed = self._assumed((*key, "assumes", model), ("occupants", str(occupant), model))
            table["assumes"][model] = assumed or table["assumes"][model]
        agent: AgentOptions = self._table(AgentOptions, table, key)
        return agent

    def _assumed(self, key: Key, own: Key) -> dict[str, Any] | None:
        """One person's model, with what the agent states. None if it states another kind."""
        settings = self._settings
        stated = {k: leaf for k, leaf in settings.under(key).items() if not leaf.inherited}
        kind = settings.get((*own, "kind"))
        if (*key, "kind") in stated and settings.get((*key, "kind")) != kind:
            return None
        options = self._registry.find(own[-1], kind).value.model_fields
        leaves = {k[len(own) :]: leaf for k, leaf in settings.under(own).items()}
        leaves |= {k[len(key) :]: leaf for k, leaf in stated.items() if k[len(key)] in options}
        return settings.values(self._replication, leaves)

    def _build(self, annotation: Any, node: Any, key: Key) -> Any:
        if not isinstance(node, dict):
            return None if node is False and can_be_unset(annotation) else node
        cls = table_class(annotation)
        if cls is None:
            entries = entry_type(annotation)
            if entries is None:
                return node
            return {name: self._build(entries, inner, (*key, name)) for name, inner in node.items()}
        if not issubclass(cls, Component):
            return self._table(cls, node, key)
        kind = node.pop("kind")
        entry = self._registry.find(cls.family, kind)
        component = self._table(entry.value, node, key)
        setattr(component, KIND, kind)
        return component

    def _table(self, cls: type[Options], node: dict[str, Any], key: Key) -> Any:
        fields = cls.__pydantic_fields__
        options = {
            name: self._build(fields[name].annotation, inner, (*key, name))
            for name, inner in node.items()
        }
        try:
            with plugin_errors_as_input(f"class {cls.__name__}"):
                return cls(**options)
        except InputError as error:
            if not isinstance(error.__cause__, ValidationError):
                raise self._error(key, str(error)) from None
            first = error.__cause__.errors()[0]
            raise self._explain(cls, (*key, *map(str, first["loc"])), key, first) from None

    def _explain(
        self, cls: type[Options], key: Key, table: Key, error: Mapping[str, Any]
    ) -> InputError:
        if error["type"] == "missing":
            return self._error(key, "It is required. Add it.")
        option = key[: len(table) + 1]
        if error["type"] == "extra_forbidden":
            inner = _inner_keys(cls.model_fields[option[-1]].annotation)
            return self._error(key, f"There is no such key. {suggest(key[-1], inner)}")
        if error["type"] == "value_error":
            problem = str(error["ctx"]["error"])
        else:
            wanted = error["msg"].replace("Input", "It", 1).partition(" after validation")[0]
            problem = f"{wanted}, not {error['input']!r}."
        if any(isinstance(atom, Draw) for atom in atoms(self._settings.get(option))):
            problem += f" That was drawn in replication {self._replication}."
        return self._error(key, problem)

    def _error(self, key: Key, problem: str) -> InputError:
        return self._settings.source(key).error(key, problem)


def _inner_keys(annotation: Any) -> list[str]:
    """The keys of the tables inside a list or a union."""
    if cls := table_class(annotation):
        return list(cls.model_fields)
    return [name for inner in getattr(annotation, "__args__", ()) for name in _inner_keys(inner)]
