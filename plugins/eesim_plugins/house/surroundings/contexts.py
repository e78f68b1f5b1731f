"""Where on the calendar a run takes place."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PlainValidator

import eesim
from eesim_plugins.house.surroundings.coverage import Coverage


@dataclass(frozen=True)
class InMonths:
    months: tuple[int, ...] = tuple(range(1, 13))


@dataclass(frozen=True)
class SameAs:
    context: int


def _parse_start(value: Any) -> InMonths | SameAs | datetime:
    match value:
        case "random":
            return InMonths()
        case {"months": [*months], **rest} if months and not rest:
            if all(type(month) is int and 1 <= month <= 12 for month in months):
                return InMonths(tuple(months))
        case {"same_as": int(context), **rest} if not rest:
            return SameAs(context)
        case str():
            with suppress(ValueError):
                return _parse_start(datetime.fromisoformat(value))
        case datetime() if value.tzinfo is not None:
            raise ValueError("It is on the house's own clock. Leave out the offset.")
        case datetime():
            return value
        case date():
            return datetime.combine(value, time())
    raise ValueError(
        'It must be "random", a date and time such as 2018-07-01T06:00:00, or months from 1 to 12 '
        f"such as {{ months = [12, 1, 2] }}; not {value!r}."
    )


Start = Annotated[str | datetime | InMonths | SameAs, PlainValidator(_parse_start)]


class CalendarContext(eesim.Options):
    """A stretch of the calendar that the run lives through."""

    start: Start = Field(default="random", validate_default=True)
    """As the world's `start`; or `{ same_as = 0 }` for the first context's."""
    hours: float = Field(gt=0, le=1_000_000_000)
    """How long it lasts."""


@dataclass(frozen=True)
class Stretch:
    """A context, placed on the steady clock and in the run."""

    start: np.datetime64
    from_h: float
    to_h: float
    context: int = 0

    @property
    def end(self) -> np.datetime64:
        end: np.datetime64 = self.clock(self.to_h)
        return end

    def clock(self, time_h: Any) -> Any:
        """The steady time at some hours since the run's start, were this context to go on."""
        return self.start + duration(time_h - self.from_h)

    def clock_ms(self, time_h: float) -> int:
        """`clock` for one time, in milliseconds since 1970."""
        return self._start_ms + round((time_h - self.from_h) * 3_600_000)

    @cached_property
    def _start_ms(self) -> int:
        return int(self.start.astype("datetime64[ms]").astype(np.int64))


def duration(hours: Any) -> Any:
    return np.rint(hours * 3_600_000).astype("timedelta64[ms]")


def place(
    contexts: Sequence[tuple[Any, float]], coverage: Coverage, rng: np.random.Generator
) -> list[Stretch]:
    """Choose a start for each (start, hours)."""
    stretches: list[Stretch] = []
    needed = [hours for _, hours in contexts]
    for position, (start, _) in reversed(list(enumerate(contexts))):
        if isinstance(start, SameAs) and 0 <= start.context < position:
            needed[start.context] = max(needed[start.context], needed[position])
    for (start, hours), longest in zip(contexts, needed, strict=True):
        if isinstance(start, InMonths):
            begin = _draw_start(start, longest, coverage, rng)
        elif isinstance(start, SameAs):
            if not 0 <= start.context < len(stretches):
                raise eesim.InputError("same_as must name an earlier context, counting from 0.")
            begin = stretches[start.context].start
        else:
            begin = coverage.clock.steady(np.array([start], "datetime64[ms]"))[0]
        coverage.require(begin, hours)
        from_h = stretches[-1].to_h if stretches else 0.0
        stretches.append(Stretch(begin, from_h, from_h + hours, len(stretches)))
    return stretches


def in_turns(whole: Sequence[Stretch], turn_h: float) -> Iterator[Stretch]:
    """The same hours of the calendar, lived a turn of each context at a time."""
    now_h = 0.0
    for turn in range(math.ceil(max(each.to_h - each.from_h for each in whole) / turn_h)):
        whole = [each for each in whole if each.from_h + turn * turn_h < each.to_h]
        for each in whole:
            from_h = each.from_h + turn * turn_h
            if (hours := min(turn_h, each.to_h - from_h)) > 1e-9:
                yield Stretch(each.clock(from_h), now_h, now_h + hours, each.context)
                now_h += hours


def _draw_start(
    start: InMonths, hours: float, coverage: Coverage, rng: np.random.Generator
) -> np.datetime64:
    candidates = coverage.starts()
    fits = coverage.fits(candidates, hours)
    within = ""
    if start != InMonths():
        months = coverage.clock.local(candidates).astype("datetime64[M]").astype(int) % 12 + 1
        fits &= np.isin(months, start.months)
        within = f" from a start in the months {list(start.months)}"
    if not fits.any():
        raise coverage.no_room(f"{hours:g} h{within}")
    # The first that fits from a shuffle of all, so that a longer run mostly keeps its start.
    order = rng.permutation(len(candidates))
    first: np.datetime64 = candidates[order[fits[order].argmax()]]
    return first
