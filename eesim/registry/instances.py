"""An instance as the table of options from which each run makes its own."""

from contextlib import suppress
from functools import cached_property
from types import NoneType
from typing import Any, get_args

from eesim.concepts.component import Options
from eesim.concepts.plugin_checks import KIND
from eesim.errors import InputError


def options_of(instance: Options) -> dict[str, Any]:
    """All of them, so that none is left to the scenario. It refuses what they would lose."""
    cls, table = type(instance), {}
    usual = {
        k: field.get_default(call_default_factory=True) for k, field in cls.model_fields.items()
    }
    if not _can_be_rebuilt(instance, usual):
        raise _refusal(cls, "has attributes that its options do not give it")
    for name, field in cls.model_fields.items():
        value, members = getattr(instance, name), get_args(field.annotation)
        if value is None and NoneType in members and bool not in members:
            table[name] = False
        elif value == usual[name] and not _plain(value):
            continue
        elif value is None:
            raise _refusal(cls, f"has {name}=None, which a scenario cannot say")
        elif (
            isinstance(value, dict) and isinstance(usual[name], dict) and usual[name].keys() - value
        ):
            raise _refusal(cls, f"lacks entries of the default {name}, which would come back")
        else:
            table[name] = value
    return table


def _refusal(cls: type, problem: str) -> InputError:
    return InputError(
        f"Each run makes its own {cls.__name__} from the options, and the one passed {problem}. "
        "Pass the class and a table of options. Set all else in `setup`, which may read a variable."
    )


def _can_be_rebuilt(instance: Options, usual: dict[str, Any]) -> bool:
    with suppress(Exception):
        stated = {k: getattr(instance, k) for k in usual if getattr(instance, k) != usual[k]}
        again = type(instance)(**stated)
        same = all(getattr(again, name) == getattr(instance, name) for name in usual)
        return same and _extras(again) == _extras(instance)
    return False


def _extras(instance: Options) -> dict[str, bytes]:
    import cloudpickle

    cls = type(instance)
    held = (instance.__pydantic_private__ or {}) | vars(instance)
    return {
        name: cloudpickle.dumps(value)
        for name, value in held.items()
        if name not in (*cls.model_fields, KIND)
        and not isinstance(getattr(cls, name, None), cached_property)
    }


def _plain(value: object) -> bool:
    """A scenario can hold it."""
    if isinstance(value, list | tuple | dict):
        return all(map(_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bool | int | str | Options) or (
        isinstance(value, float) and abs(value) < float("inf")
    )
