"""A measure of one's own."""

import inspect
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from eesim.concepts.description import Column
from eesim.errors import InputError

_TABLES = ("steps", "queries", "occupants", "metrics")


@dataclass(frozen=True)
class Measure:
    """A function that gives one number for a run, from that run's rows.

    Args:
        function: It gets the run's `steps` as a pandas frame. A second argument gets its `queries`.
            An argument named `steps`, `queries`, `occupants` or `metrics` gets that table.
        unit: Such as "kWh".
        better: "higher" or "lower", if either is. It decides what counts as a win.
        label: What tables and figures call it, if not its name.

    Example:
        >>> peak = eesim.Measure(lambda steps: steps.indoor_c.max(), unit="°C", better="lower")
        >>> peak.tables()
        {'steps': 'steps'}
    """

    function: Callable[..., Any]
    _: KW_ONLY
    unit: str = ""
    better: Literal["higher", "lower"] | None = None
    label: str = ""

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"A measure must be a function, not {self.function!r:.60}.")
        if self.better not in ("higher", "lower", None):
            raise InputError(f'better must be "higher" or "lower", not {self.better!r:.60}.')
        if not (isinstance(self.unit, str) and isinstance(self.label, str)):
            raise InputError("A measure's unit and label must be text.")
        self.tables()

    def tables(self) -> dict[str, str]:
        """The table that each of the function's arguments gets."""
        wanted = [
            each.name
            for each in inspect.signature(self.function).parameters.values()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            if each.name in _TABLES or each.default is each.empty
        ]
        unnamed = iter(table for table in _TABLES[:2] if table not in wanted)
        tables = {name: name if name in _TABLES else next(unnamed, "") for name in wanted}
        if not tables or not all(tables.values()):
            raise InputError(
                "A measure's function takes a run's steps, and then its queries if it wants them. "
                f"Or name its arguments after tables: {', '.join(_TABLES)}."
            )
        return tables

    def column(self, name: str) -> Column:
        meaning = (inspect.getdoc(self.function) or "").partition("\n")[0]
        return Column(name, "float", meaning, self.unit, self.better, self.label or name)
