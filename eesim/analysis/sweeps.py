"""The summary, laid out along a swept key."""

import re
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from eesim.analysis.paired_runs import PairedRuns
from eesim.analysis.summary import summarise
from eesim.errors import InputError, suggest

NAMED = "variant"
"""The key under which the named variants count as one more axis."""
_BEFORE_KEY = r",(?=[^,=]+=)"


def point_of(variant: str) -> dict[str, str]:
    """What a variant's name says. A repeated study has only the names, and no `[sweep]`."""
    name, *swept = re.split(_BEFORE_KEY, variant)
    return {NAMED: name} | dict(each.split("=", 1) for each in swept)


def variant_title(variant: str) -> str:
    """A variant's name for a title, where lines break at spaces."""
    return re.sub(_BEFORE_KEY, ", ", variant.removeprefix("default,"))


def swept_keys(variants: Iterable[str]) -> list[str]:
    """The keys that take more than one value."""
    points = pd.DataFrame(map(point_of, variants))
    return [str(key) for key in points if points[key].nunique() > 1]


def points_along(variants: Collection[str], key: str) -> pd.DataFrame:
    """By variant: its value of the key as `swept`, and its others as `held`."""
    keys = swept_keys(variants)
    if key not in keys:
        raise InputError(f"The study does not sweep '{key}'. {suggest(key, keys)}")
    points = {name: point for name in variants if key in (point := point_of(name))}
    held = {
        name: ", ".join(f"{k}={point[k]}" for k in keys if k != key and k in point)
        for name, point in points.items()
    }
    values = pd.Series({name: point[key] for name, point in points.items()})
    numbers = pd.to_numeric(values, errors="coerce")
    numeric = key not in (NAMED, "seed") and numbers.count() == len(values)
    numeric = numeric and numbers.nunique() == values.nunique()
    return pd.DataFrame({"swept": numbers if numeric else values, "held": pd.Series(held)})


def along(by_variant: Mapping[str, PairedRuns], key: str) -> pd.DataFrame:
    """The summary, with the columns of `points_along`."""
    points = points_along(by_variant, key)
    return summarise(by_variant[name] for name in points.index).join(points, "variant")
