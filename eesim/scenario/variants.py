"""Named variants, crossed with the points of a sweep."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from eesim.errors import InputError, suggest
from eesim.scenario.keys import Key, Source, agent_tables, by_key, join, nest
from eesim.scenario.merging import STUDY_KEYS, Layer

MOST_VARIANTS = 10_000


@dataclass(frozen=True)
class _Swept:
    """One value of one swept key."""

    key: Key
    spelled: str
    layer: Layer


@dataclass(frozen=True)
class _Axis:
    """One swept key."""

    key: Key
    values: list[Any]
    source: Source


def expand_variants(
    layers: Sequence[Layer], only: Sequence[str] | None
) -> Iterator[tuple[str, list[Layer]]]:
    """The name of each variant at each point of the sweep, and the layers that make it."""
    named = _named(layers) or {"default": []}
    chosen = []
    for wanted in only or ():
        # In a stored scenario, each point of the sweep has become a variant of its own.
        found = [name for name in named if wanted in (name, name.partition(",")[0])]
        if not found:
            raise InputError(
                f"--variants: There is no variant '{wanted}'. {suggest(wanted, named)}"
            )
        chosen += found
    axes = _axes(layers)
    count = len(set(chosen or named)) * math.prod(len(axis.values) for axis in axes)
    if count > MOST_VARIANTS:
        told = f"{count:,}" if count < 10**15 else "more than 1e15"
        raise InputError(
            f"The variants and the sweep come to {told} variants, and the limit is "
            f"{MOST_VARIANTS:,}. Sweep fewer values, or draw them from a distribution."
        )
    points = [_points(axis) for axis in axes]
    for name in dict.fromkeys(chosen or named):
        for point in itertools.product(*points):
            # Outer keys go first, so that a swept kind does not wipe a swept option inside it.
            ordered = sorted(point, key=lambda at: len(at.key) - (at.key[-1] in ("kind", "preset")))
            label = ",".join([name, *(f"{join(at.key)}={at.spelled}" for at in point)])
            yield label, [*named[name], *(at.layer for at in ordered)]


def _named(layers: Sequence[Layer]) -> dict[str, list[Layer]]:
    named: dict[str, list[Layer]] = {}
    for layer in layers:
        tables = by_key(layer.given.get("variants", []), ("variants",), layer.source, names=True)
        for name, given in tables.items():
            if given[-1] is False:
                _drop(named, name, ("variants", name), layer.source)
            else:
                source = replace(layer.source, label=f"{layer.source.label}, variant {name}")
                named.setdefault(name, []).append(_override(given, source, "variant"))
    return named


def _axes(layers: Sequence[Layer]) -> list[_Axis]:
    axes: dict[str, _Axis] = {}
    for layer in layers:
        source = replace(layer.source, label=f"{layer.source.label}, sweep")
        for key, values in _swept(layer.given.get("sweep", []), (), source):
            if values is False:
                _drop(axes, join(key), key, source)
                continue
            if isinstance(values, list | tuple):
                values = [v.tolist() if isinstance(v, np.ndarray) else v for v in values]
            if not isinstance(values, list) or not values:
                raise source.error(key, "It must be a list with at least one value.")
            axes[join(key)] = _Axis(key, values, source)
    return list(axes.values())


def _points(axis: _Axis) -> list[_Swept]:
    if any(value in axis.values[:position] for position, value in enumerate(axis.values)):
        raise axis.source.error(axis.key, "It lists a value twice.")
    return [
        _Swept(axis.key, _spell(value), _override([nest(axis.key, value)], axis.source, "sweep"))
        for value in axis.values
    ]


def _swept(given: Sequence[Any], key: Key, source: Source) -> Iterator[tuple[Key, Any]]:
    if key and not all(isinstance(value, Mapping) for value in given):
        yield key, source.one(key, given)
        return
    tables = agent_tables(given, source) if key == ("agents",) else by_key(given, key, source)
    for name, inner in tables.items():
        yield from _swept(inner, (*key, name), source)


def _override(tables: Sequence[Any], source: Source, role: Literal["variant", "sweep"]) -> Layer:
    given = by_key(tables, (), source)
    for name in STUDY_KEYS:
        if name in given:
            raise source.error((name,), "It belongs to the whole study, and cannot vary.")
    return Layer(given, source, role)


def _drop(entries: dict[str, Any], name: str, key: Key, source: Source) -> None:
    if name not in entries:
        raise source.error(key, f"There is no such entry to remove. {suggest(name, entries)}")
    del entries[name]


def _spell(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + " ".join(f"{name}={_spell(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + " ".join(map(_spell, value)) + "]"
    return str(value).lower() if isinstance(value, bool) else str(value)
