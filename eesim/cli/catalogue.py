"""What `eesim list` and `eesim describe` print."""

import inspect
import re
import textwrap
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import tomli_w
from pydantic.fields import FieldInfo

from eesim.concepts.component import Component, Options
from eesim.concepts.measure import Measure
from eesim.errors import InputError, suggest
from eesim.registry.registry import BUNDLED, Entry, Registry
from eesim.scenario.annotations import core, item_type, table_class
from eesim.scenario.files import bundled_scenarios
from eesim.simulation.options import AgentOptions, Assumptions, RunOptions

_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def scenario_headings() -> dict[str, str]:
    return {
        name: path.read_text(encoding="utf-8").splitlines()[0].removeprefix("# ")
        for name, path in bundled_scenarios().items()
    }


def print_list(registry: Registry) -> None:
    groups = {"scenario": scenario_headings()} | {
        family: {name: headline(entry) for name, entry in entries.items()}
        for family, entries in registry.families.items()
    }
    width = max(len(name) for group in groups.values() for name in group)
    for family, group in groups.items():
        if group:
            print(family, *(f"  {name:{width}}  {line}" for name, line in group.items()), sep="\n")
    print("\n`eesim describe NAME` shows the options of each; `eesim describe scenario`, the rest.")


def print_description(name: str, registry: Registry) -> None:
    """Everything of that name: `constant` is a weather, a cost and a response."""
    scenarios = bundled_scenarios()
    found = [
        (family, full, entry)
        for family, entries in registry.families.items()
        for full, entry in entries.items()
        if name in (full, full.removeprefix(BUNDLED), full.partition("/")[2])
    ]
    if name == "scenario":
        print(
            "scenario",
            *option_lines(RunOptions),
            "\n[agents.NAME]",
            *option_lines(AgentOptions),
            sep="\n",
        )
    elif name in scenarios:
        print(scenarios[name].read_text(encoding="utf-8"))
    elif not found:
        known = [
            "scenario",
            *scenarios,
            *(kind for kinds in registry.families.values() for kind in kinds),
        ]
        raise InputError(f"Nothing is called '{name}'. {suggest(name, known)}")
    for family, full, entry in found:
        print(f"{family} {full}, from {entry.plugin.name}")
        if family == "preset":
            print(textwrap.indent(tomli_w.dumps(entry.value), "  "))
        elif family == "measure":
            print(f"  {headline(entry)}")
        else:
            about = textwrap.indent(inspect.cleandoc(entry.value.__doc__ or ""), "  ")
            print(about, "", *(option_lines(entry.value) or ["  It has no options."]), "", sep="\n")


def headline(entry: Entry) -> str:
    if isinstance(entry.value, Measure):
        return entry.value.column("").meaning
    if isinstance(entry.value, type):
        return (entry.value.__doc__ or "").strip().partition("\n")[0]
    kinds = {part: v.get("kind") if isinstance(v, dict) else v for part, v in entry.value.items()}
    return ", ".join(f"{part} {kind}" for part, kind in kinds.items() if kind)


def option_lines(cls: type[Options], prefix: str = "", usual: object = None) -> list[str]:
    """`usual` is the table that an outer class gives as its default."""
    lines = []
    for name, field in cls.model_fields.items():
        default = getattr(usual, name, field.get_default(call_default_factory=True))
        lines.append(f"  {prefix}{name}{_signature(field, default)}")
        lines += textwrap.wrap(
            field.description or "", 96, initial_indent=" " * 6, subsequent_indent=" " * 6
        )
        inner = table_class(field.annotation) or table_class(item_type(field.annotation))
        if inner is not None and not issubclass(inner, Component | Assumptions):
            lines += option_lines(
                inner, f"{prefix}{name}.", default if isinstance(default, inner) else None
            )
    return lines


def _signature(field: FieldInfo, default: Any) -> str:
    inner = table_class(field.annotation)
    if inner is not None and not issubclass(inner, Component):
        return ""
    facts = [f"a kind of {inner.family}" if inner else _type_name(core(field.annotation))]
    facts += [
        f"{words} {getattr(rule, bound)}"
        for rule in field.metadata
        for bound, words in _BOUNDS.items()
        if hasattr(rule, bound)
    ]
    if field.is_required():
        return f"  ({', '.join([*facts, 'required'])})"
    if default is None:
        return f"  ({', '.join([*facts, 'optional'])})"
    return f" = {_spelled(default)}  ({', '.join(facts)})"


def _spelled(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    if isinstance(value, dict) and value:
        return f"{{ {', '.join(f'{key} = {_spelled(each)}' for key, each in value.items())} }}"
    return f'"{value}"' if isinstance(value, str) else repr(value)


def _type_name(annotation: Any) -> str:
    if annotation is NoneType:
        return "false"
    if isinstance(annotation, type):
        return annotation.__name__
    origin = get_origin(annotation)
    members = get_args(annotation)
    if origin is Annotated:
        return _type_name(members[0])
    if origin in (Union, UnionType):
        return " | ".join(map(_type_name, members))
    if origin in (list, tuple, dict):
        return f"{origin.__name__}[{', '.join(map(_type_name, members))}]"
    return re.sub(r"\b(\w+\.)+(?=[A-Za-z])", "", str(annotation)).replace("Ellipsis", "...")
