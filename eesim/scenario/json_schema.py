"""A JSON Schema of scenarios, for editors. It never refuses what `eesim check` accepts.

A table may leave its kind to a preset or to the file that it extends, so no key is required.
"""

import inspect
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BeforeValidator, PlainValidator, WrapValidator
from pydantic.fields import FieldInfo

from eesim.concepts.component import Component, Options
from eesim.concepts.distributions import FORMS
from eesim.registry.hooks import FAMILIES
from eesim.registry.registry import BUNDLED, Registry
from eesim.scenario.annotations import table_class
from eesim.scenario.files import bundled_scenarios
from eesim.simulation.options import AgentOptions, OccupantOptions, RunOptions

Json = dict[str, Any]

_FALSE = {"const": False}
_DOTTED: Json = {r"\.": {}}
_BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
_SCALARS = {float: "number", int: "integer", bool: "boolean", str: "string", Path: "string"}
_NEVER_DRAWN = ("belief", "policy", "controller", "observer")


def scenario_schema(registry: Registry) -> Json:
    definitions = {"distribution": _distribution()}
    for base in FAMILIES.values():
        definitions[_slug(base.family)] = _family(base.family, registry)
    presets = sorted(_spellings(registry, "preset"))
    agent = _table(AgentOptions, drawn=False)
    agent["properties"]["preset"] |= {"anyOf": [{"enum": [*presets, False]}]}
    agents = {
        "description": "By name. One that is named after a preset starts from it.",
        "type": "object",
        "patternProperties": _DOTTED,
        "additionalProperties": {"anyOf": [agent, {"enum": [*presets, False]}]},
    }
    definitions["settings"] = settings = _table(RunOptions, drawn=False)
    settings["properties"]["agents"] = agents
    study = {
        "extends": {
            "description": "A file or a bundled scenario to start from.",
            "type": "string",
            "examples": list(bundled_scenarios()),
        },
        "plugins": {"description": "Python files.", "type": "array", "items": {"type": "string"}},
        "variants": {
            "description": "Named sets of overrides. If there are any, only they run.",
            "type": "object",
            "additionalProperties": {"anyOf": [_reference("settings"), _FALSE]},
        },
        "sweep": {"description": "A list of values for each dotted key.", "type": "object"},
        "data_source": {"description": "Where the data files are published.", "type": "string"},
    }
    shared = {name: _reference(f"settings/properties/{name}") for name in settings["properties"]}
    return settings | {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "An eesim scenario",
        "description": "It names the kinds of the plugins that were loaded when it was made.",
        "properties": study | shared,
        "definitions": definitions,
    }


def _family(family: str, registry: Registry) -> Json:
    """A name alone, or a table. With no kind, a table may have the options of any."""
    kinds = {name: entry.value for name, entry in registry.families[family].items()}
    names: list[Json] = [{"const": name, "description": _about(cls)} for name, cls in kinds.items()]
    if prefixed := sorted(_spellings(registry, family) - kinds.keys()):
        names.append({"enum": prefixed, "description": "The bundled kind of that name."})
    kind: Json = {"anyOf": names} if names else {"not": {}}
    tables = {name: _table(cls, family not in _NEVER_DRAWN) for name, cls in kinds.items()}
    for table in tables.values():
        table["properties"]["kind"] = {}
    cases = [
        {"if": {"properties": {"kind": {"const": name}}, "required": ["kind"]}, "then": table}
        for name, table in tables.items()
    ]
    unnamed = {"if": {"required": ["kind"]}, "else": {"anyOf": [*tables.values()] or [{}]}}
    whole = {"type": "object", "properties": {"kind": kind}, "allOf": [*cases, unnamed]}
    return {"if": {"type": "string"}, "then": kind, "else": whole}


def _spellings(registry: Registry, family: str) -> set[str]:
    names = set()
    for name, entry in registry.families[family].items():
        short = name.removeprefix(BUNDLED).rpartition("/")[2] if family == "preset" else name
        names |= {short, BUNDLED + short.removeprefix(BUNDLED)} if entry.plugin.bundled else {short}
    return names


def _table(cls: type[Options], drawn: bool) -> Json:
    return {
        "type": "object",
        "properties": {name: _option(field, drawn) for name, field in cls.model_fields.items()},
        "patternProperties": _DOTTED,
        "additionalProperties": False,
    }


def _option(field: FieldInfo, drawn: bool) -> Json:
    schema = {"anyOf": [_value(field.annotation, drawn, field.metadata)]}
    notes: Json = {"description": field.description} if field.description else {}
    if type(field.default) in (bool, int, str) or (
        type(field.default) is float and abs(field.default) < float("inf")
    ):
        notes["default"] = field.default
    return schema | notes


def _value(annotation: Any, drawn: bool, rules: list[Any]) -> Json:
    """Anything will do for a type that is not known here, or that has its own way of reading."""
    origin = get_origin(annotation)
    members = get_args(annotation)
    if any(isinstance(rule, BeforeValidator | PlainValidator | WrapValidator) for rule in rules):
        return {}
    if origin is Annotated:
        more = [rule for each in members[1:] for rule in getattr(each, "metadata", [each])]
        return _value(members[0], drawn, [*rules, *more])
    if origin in (Union, UnionType):
        return {"anyOf": [_value(member, drawn, rules) for member in members]}
    if annotation is NoneType:
        return _FALSE
    if cls := table_class(annotation):
        return (
            _reference(cls.family)
            if issubclass(cls, Component)
            else _table(cls, drawn or cls is OccupantOptions)
        )
    if origin is Literal:
        return {"enum": list(members)}
    if origin is dict and members:
        entries = {"anyOf": [_value(members[1], drawn, []), _FALSE]}
        return {"type": "object", "patternProperties": _DOTTED, "additionalProperties": entries}
    if origin in (list, tuple):
        items = [_value(member, drawn, []) for member in members if member is not Ellipsis]
        return {"type": "array", "items": {"anyOf": items or [{}]}}
    if annotation not in _SCALARS:
        return {}
    scalar = {"type": _SCALARS[annotation]} | {
        key: bound
        for rule in rules
        for name, key in _BOUNDS.items()
        if isinstance(bound := getattr(rule, name, None), int | float)
    }
    numeric = drawn and annotation in (float, int)
    return {"anyOf": [scalar, _reference("distribution")]} if numeric else scalar


def _distribution() -> Json:
    numbers = {"type": "array", "items": {"type": "number"}, "minItems": 1}
    linking = {"follows": {"type": "string"}, "correlation": {"type": "number"}}
    return {
        "description": "Drawn once per replication.",
        "type": "object",
        "properties": {k: numbers | {"description": v.usage} for k, v in FORMS.items()} | linking,
        "additionalProperties": False,
        "oneOf": [{"required": [form]} for form in FORMS],
    }


def _about(cls: type) -> str:
    return inspect.cleandoc(cls.__doc__ or "")


def _slug(name: str) -> str:
    return name.replace(" ", "_")


def _reference(name: str) -> Json:
    return {"$ref": f"#/definitions/{_slug(name)}"}
