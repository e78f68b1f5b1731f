"""The columns of `runs` that record each drawn, swept or overridden key."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any

from eesim.concepts.description import FIRST_OCCUPANT, Column, ColumnType
from eesim.scenario.draws import Draw
from eesim.scenario.keys import Key, join
from eesim.scenario.scenario import Variant
from eesim.scenario.settings import Settings
from eesim.scenario.values import convert

ABOUT_THE_STUDY = ("replications", "reference", "record", "run_limit_minutes")
"""Top-level keys that change no run's course."""


def setting_columns(variants: Sequence[Variant], more: Sequence[Key]) -> dict[Key, Column]:
    """A column for each key that any variant draws or overrides, wide enough for all its values."""
    keys = {key for variant in variants for key in _drawn_for_all(variant.settings)}
    keys |= {key for variant in variants for key in variant.overridden}
    keys = {key for key in keys if key[0] not in ABOUT_THE_STUDY}
    stated = [_stated(variant.settings) for variant in variants]
    keys |= {key for key in more if any(key in each for each in stated)}
    return {
        key: Column("_".join(key), _type([each[key] for each in stated if key in each]), join(key))
        for key in sorted(keys)
    }


def personal_columns(variants: Sequence[Variant]) -> dict[Key, Column]:
    """For `occupants`: a column for each key, within a person's table, that is drawn for anyone."""
    stated: dict[Key, list[Any]] = defaultdict(list)
    for variant in variants:
        tables = _personal_tables(variant.settings).values()
        for key, value in _stated(variant.settings).items():
            depth = 2 if key[0] == "occupants" else 1
            if key[:depth] in tables:
                stated[key[depth:]].append(value)
    return {
        key: Column("_".join(key), _type(values), join(key))
        for key, values in sorted(stated.items())
        if any(isinstance(value, Draw) for value in values)
    }


def personal_values(
    columns: dict[Key, Column], settings: Settings, replication: int
) -> dict[str, dict[str, Any]]:
    """By name, each person's values in one run."""
    return {
        name: setting_values({table + k: c for k, c in columns.items()}, settings, replication)
        for name, table in _personal_tables(settings).items()
    }


def setting_values(
    columns: dict[Key, Column], settings: Settings, replication: int
) -> dict[str, Any]:
    """One run's values. A key that does not exist in its variant is left out."""
    draws = {draw.key: draw for draw in settings.draws()}
    seed = settings.get(("seed",))
    row = {}
    for key in columns:
        if key not in draws and key not in settings.leaves:
            continue
        stated = draws.get(key, settings.get(key))
        value = convert(stated, lambda draw: draw.draw(seed, replication), lambda f: f.spelled)
        if columns[key].type == "time" and not isinstance(value, datetime):
            value = datetime.combine(value, time())
        elif columns[key].type == "text" and not isinstance(value, str):
            value = value.isoformat() if isinstance(value, date) else json.dumps(value, default=str)
        row[columns[key].name] = value
    return row


def _personal_tables(settings: Settings) -> dict[str, Key]:
    names = settings.names(("occupants",))
    return {name: ("occupants", name) for name in names} or {FIRST_OCCUPANT: ("user",)}


def _drawn_for_all(settings: Settings) -> list[Key]:
    """In a shared room, each person has their own draws of `[user]` and of the schedule."""
    keys = [draw.key for draw in settings.draws()]
    if not settings.names(("occupants",)):
        return keys
    return [key for key in keys if key[0] == "world" and key[1] != "schedule"]


def _stated(settings: Settings) -> dict[Key, Any]:
    leaves = {key: leaf.value for key, leaf in settings.leaves.items()}
    return leaves | {draw.key: draw for draw in settings.draws()}


def _type(values: Sequence[Any]) -> ColumnType:
    types: set[type] = set()
    for value in values:
        if isinstance(value, Draw):
            drawn = value.distribution
            types |= set(map(type, drawn.parameters)) if drawn.form == "choice" else {float}
        elif type(value) is int and abs(value) >= 2**63:
            types.add(str)
        else:
            types.add(type(value))
    if types == {bool}:
        return "bool"
    if types == {int}:
        return "int"
    if types and types <= {int, float}:
        return "float"
    return "time" if types and types <= {date, datetime} else "text"
