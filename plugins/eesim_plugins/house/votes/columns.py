"""Telling which columns of a file of votes hold what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from eesim_plugins.files.records.columns import has_only_words, list_columns
from eesim_plugins.files.records.stamps import STAMP, TIME_OF_DAY
from eesim_plugins.files.tables.table import MISSING, ColumnName, Table
from eesim_plugins.house.votes.options import VoteFile
from eesim_plugins.house.votes.scales import SENSATION_TITLE, WISH, letters

_GAPS = {mark.casefold() for mark in MISSING}
_UNITS = "c f deg degc degf degree degrees celsius fahrenheit º ºc ºf"
_TEMPERATURE = f"t temp tmp temperature air dry bulb mean avg average sensor sensing in {_UNITS}"
_DEGREES = r"temp|°|\b(t|[cf]|deg ?[cf]|celsius|fahrenheit)\b"
_OUTDOORS = r"outdoor|outside|extern|exterior|weather|\b(t|temp|rh)?(out|ext)\b|\boat\b"
_BARE = re.compile(r"(?i)(in|out)(doors?|side)|[tcf]")
"""Such a header may be over a yes or no, or a count."""


@dataclass(frozen=True)
class _Role:
    what: str
    flag: str
    usual: str
    """The header that is taken whatever others there are."""
    pattern: str
    """Found in every header that might mean it."""
    vocabulary: str
    """A header with any other word might mean something else."""
    unless: str = "^$"

    def might_be(self, title: str) -> bool:
        text = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", title).lower().replace("\\xb0", "°")
        return bool(re.search(self.pattern, text)) and not re.search(self.unless, text)


_PERSON = _Role(
    "person",
    "--person-column",
    "person",
    r"person|participant|subject|user|occupant|respondent|\b[pu]id\b",
    "person participant subject user userid personid subjectid occupant respondent pid uid id no "
    "number name code",
)
_VOTE = _Role(
    "vote",
    "--vote-column",
    "vote",
    r"vote|prefer|thermal|sensation|\b(tpv?|tsv?)\b",
    "q tc thermal cozie comfort vote votes preference pref sensation tp tpv ts tsv ashrae scale",
    unless=r"^(q )?thermal comfort$|^ts$",
)
_INDOOR = _Role(
    "indoor temperature",
    "--indoor-column",
    "indoor_c",
    rf"{_DEGREES}|^(indoors?|inside|ta|tin|tair|tdb|top)$",
    f"indoor indoors inside room zone operative ta tin tair tdb {_TEMPERATURE}",
    unless=rf"{_OUTDOORS}|wrist|skin|\bbody|core|dew|wet|globe|radiant|set ?point|prefer|attempt",
)
_OUTDOOR = _Role(
    "outdoor temperature",
    "--outdoor-column",
    "outdoor_c",
    rf"^(?=.*({_OUTDOORS}))(?=.*({_DEGREES}))|^(outdoors?|outside|tout|oat)$",
    f"outdoor outdoors outside external exterior out ext tout oat daily {_TEMPERATURE}",
)
_HUMIDITY = _Role(
    "humidity",
    "--humidity-column",
    "humidity_pct",
    r"humid|\brh\b",
    "relative rel humidity rh indoor inside room in air pct percent fraction sensor sensing",
    unless=rf"{_OUTDOORS}|prefer|sensation",
)
_TIME = _Role(
    "time",
    "--time-column",
    "time",
    r"time|date",
    "time date timestamp stamp of day local utc gmt unix vote survey d m y dd mm yy yyyy hh ss",
)


class Columns:
    """The index of each column. An optional one that is absent or empty is None."""

    def __init__(self, table: Table, options: VoteFile, notes: list[str]) -> None:
        self._table = table
        self._notes = notes
        self.person = self._required(_PERSON, options.person_column)
        self.vote = self._vote(options.vote_column)
        self.indoor = self._indoor(options.indoor_column)
        self.outdoor = self._optional(_OUTDOOR, options.outdoor_column)
        self.humidity = self._optional(_HUMIDITY, options.humidity_column)
        self.times = self._times(options.time_column)
        taken = [
            (_PERSON, self.person),
            (_VOTE, self.vote),
            (_INDOOR, self.indoor),
            (_OUTDOOR, self.outdoor),
            (_HUMIDITY, self.humidity),
            *((_TIME, column) for column in self.times),
        ]
        self._describe([(role, column) for role, column in taken if column is not None])

    def _describe(self, taken: Sequence[tuple[_Role, int]]) -> None:
        roles: dict[int, _Role] = {}
        for role, column in taken:
            if (other := roles.setdefault(column, role)) is not role:
                problem = f"It is taken twice. Check {other.flag} and {role.flag}."
                raise self._table.error(problem, column)
        titles = [(role, self._table.title(column)) for role, column in taken]
        unusual = [
            f"the {role.what} from '{title}'" for role, title in titles if title != role.usual
        ]
        if unusual:
            self._notes.append(f"The file gives {', '.join(unusual)}.")

    def _vote(self, name: ColumnName | None) -> int:
        if name is not None:
            return self._required(_VOTE, name)
        sure = self._sure(_VOTE) or [i for i in self._filled() if self._has_wishes(i)]
        wishes = [i for i in sure if not SENSATION_TITLE.search(self._table.title(i))]
        column = self._only(_VOTE, wishes or sure)
        sensations = [i for i in self._filled() if SENSATION_TITLE.search(self._table.title(i))]
        if wishes and sensations:
            self._notes.append(
                f"The votes are those in '{self._table.title(column)}', and not the sensations in "
                f"{list_columns(self._table, sensations)}."
            )
        return column

    def _has_wishes(self, column: int) -> bool:
        """Under a header such as a survey's question."""
        cells = {row[column] for row in self._table.rows}
        wishes = [WISH.fullmatch(letters(cell)) for cell in cells if cell.casefold() not in _GAPS]
        return all(wishes) and any(wish and wish["same"] is None for wish in wishes)

    def _indoor(self, name: ColumnName | None) -> int:
        if name is not None:
            return self._required(_INDOOR, name)
        possible = self._possible(_INDOOR)
        if not possible:
            titles = {title.casefold() for title in self._table.header or ()}
            cozie = titles & {"id_participant", "thermal_cozie", "thermal", "q_thermal"}
            raise self._table.error(
                "No column seems to have the indoor temperature. "
                + ("Cozie does not measure it, and a wrist's is no use. " if cozie else "")
                + "Add a column indoor_c with the room's at each vote, or give --indoor-column: "
                + f"{list_columns(self._table, self._filled())}."
            )
        sure = self._sure(_INDOOR)
        # A plain "temperature" beside "desk_temp" could be that of anywhere.
        placed = any(re.search("(?i)indoor|inside|room", self._table.title(i)) for i in sure)
        return self._only(_INDOOR, sure if placed or len(possible) == 1 else [])

    def _times(self, names: Sequence[ColumnName] | None) -> list[int]:
        if names:
            named = [self._optional(_TIME, name) for name in names]
            return [column for column in named if column is not None]
        titled = [i for i in self._possible(_TIME) if self._is_sure(_TIME, i)]
        clocks = [i for i in titled if TIME_OF_DAY.fullmatch(self._first(i))]
        dates = [i for i in titled if i not in clocks]
        dated = [i for i in self._filled() if STAMP.fullmatch(self._first(i))]
        # A frame's index is saved with no header, and Cozie's as "index".
        dates = dates or [i for i in dated if self._table.title(i).casefold() in ("", "index")]
        if not dates:
            self._pass_over(_TIME, dated or self._possible(_TIME))
            return []
        timed = [i for i in dates if re.search(r":(?!00)\d\d|[1-9]0?:", self._first(i))]
        if timed or not clocks:
            usual = [i for i in timed if self._table.title(i).casefold() == _TIME.usual]
            return [self._only(_TIME, usual or timed or dates)]
        return [self._only(_TIME, dates), self._only(_TIME, clocks)]

    def _required(self, role: _Role, name: ColumnName | None) -> int:
        if name is None:
            return self._only(role, self._sure(role))
        # A flag's value is text, even where it is a position.
        if name not in (self._table.header or ()) and re.fullmatch(r"-?\d{1,9}", str(name)):
            name = int(name)
        return self._table.find(name)

    def _optional(self, role: _Role, name: ColumnName | None) -> int | None:
        if str(name).casefold() == "none" and name is not None:
            return None
        if name is None and not self._sure(role):
            self._pass_over(role, self._possible(role))
            return None
        column = self._required(role, name)
        return column if self._first(column) else None

    def _pass_over(self, role: _Role, columns: Sequence[int]) -> None:
        if columns:
            self._notes.append(
                f"No column is sure to have the {role.what}, so it is not used. If one does, give "
                f"{role.flag}: {list_columns(self._table, columns)}."
            )

    def _only(self, role: _Role, sure: Sequence[int]) -> int:
        if len(sure) == 1:
            return sure[0]
        for column in range(self._table.width):
            title = self._table.title(column)
            if not self._first(column) and title.casefold() == role.usual and not sure:
                raise self._table.error(f"It is empty. Fill it, or give {role.flag}.", column)
        problem = "Several columns could" if sure else "No column is sure to"
        candidates = sure or list(dict.fromkeys(self._possible(role) + self._filled()))
        raise self._table.error(
            f"{problem} have the {role.what}. Give {role.flag} with one of: "
            f"{list_columns(self._table, candidates)}."
        )

    def _sure(self, role: _Role) -> list[int]:
        sure = [i for i in self._possible(role) if self._is_sure(role, i)]
        return [i for i in sure if self._table.title(i).casefold() == role.usual] or sure

    def _is_sure(self, role: _Role, column: int) -> bool:
        title = self._table.title(column)
        return has_only_words(title, role.vocabulary.split()) and not _BARE.fullmatch(title)

    def _possible(self, role: _Role) -> list[int]:
        named = [i for i in range(self._table.width) if role.might_be(self._table.title(i))]
        return [i for i in named if self._first(i)]

    def _filled(self) -> list[int]:
        return [i for i in range(self._table.width) if self._first(i)]

    def _first(self, column: int) -> str:
        """The first cell that is not a gap."""
        cells = filter(None, (row[column] for row in self._table.rows))
        return next((cell for cell in cells if cell.casefold() not in _GAPS), "")
