"""Reading an option's type, which decides how overrides merge into it."""

from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from eesim.concepts.component import Options


def core(annotation: Any) -> Any:
    """A type without its constraints and without `| None`."""
    if isinstance(annotation, type):
        return annotation
    origin = get_origin(annotation)
    if origin is Annotated:
        return core(get_args(annotation)[0])
    if origin in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        if len(members) == 1:
            return core(members[0])
    return annotation


def table_class(annotation: Any) -> type[Options] | None:
    """The class, if the option is a table with fixed keys or a component."""
    bare = core(annotation)
    return bare if isinstance(bare, type) and Options in bare.__mro__ else None


def entry_type(annotation: Any) -> Any | None:
    """The entries' type, if the option is a table whose keys the user chooses."""
    bare = core(annotation)
    return get_args(bare)[1] if get_origin(bare) is dict and get_args(bare) else None


def item_type(annotation: Any) -> Any:
    """The items' type, if the option is a list of one type."""
    bare = core(annotation)
    items = {id(item): item for item in get_args(bare) if item is not Ellipsis}
    return (
        next(iter(items.values())) if get_origin(bare) in (list, tuple) and len(items) == 1 else Any
    )


def can_be_unset(annotation: Any) -> bool:
    """Whether `false` means None for the option, which TOML has no other way to say."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else ()
    return NoneType in members and bool not in members
