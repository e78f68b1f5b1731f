"""Real votes, with what was measured when each was cast."""

from dataclasses import dataclass, fields, replace

import numpy as np

REPLIES = ("cooler", "no change", "warmer")

HOURS_APART = 3.0
"""Votes with no times are taken to be this far apart."""


@dataclass(frozen=True, eq=False)
class Votes:
    """Each array has an entry for every vote, in the file's order."""

    person: np.ndarray
    """Their ids, as text."""
    vote: np.ndarray
    """What they wanted, as a position in `REPLIES`."""
    indoor_c: np.ndarray
    outdoor_c: np.ndarray
    """NaN where it is not known."""
    humidity_pct: np.ndarray
    """NaN where it is not known."""
    time: np.ndarray | None = None
    """The local clock, as datetime64[ms]. A date with no time of day is at noon."""
    time_utc: np.ndarray | None = None
    """The same instants in UTC, if the file gives offsets."""
    notes: tuple[str, ...] = ()
    """How the file was read, and what was left out, in whole sentences."""

    def __len__(self) -> int:
        return len(self.vote)

    def take(self, rows: np.ndarray) -> "Votes":
        columns = {each.name: getattr(self, each.name) for each in fields(self)}
        arrays = {name: each for name, each in columns.items() if isinstance(each, np.ndarray)}
        return replace(self, **{name: each[rows] for name, each in arrays.items()})

    def rows_by_person(self) -> list[np.ndarray]:
        """For each person in the order of their ids, their rows in the order that they voted."""
        _, who, counts = np.unique(self.person, return_inverse=True, return_counts=True)
        order = np.lexsort((self._instants(), who))
        return np.split(order, counts.cumsum()[:-1])

    def hours_since_first(self, rows: np.ndarray) -> np.ndarray:
        """For one person's rows, in order."""
        if self.time is None:
            return HOURS_APART * np.arange(len(rows))
        instants = self._instants()[rows]
        return np.asarray((instants - instants[0]) / np.timedelta64(1, "h"))

    def _instants(self) -> np.ndarray:
        if self.time_utc is not None:
            return self.time_utc
        return np.arange(len(self)) if self.time is None else self.time
