"""From a vote's words or number to what the person wanted."""

import re

import numpy as np

from eesim_plugins.files.tables.table import NUMBER
from eesim_plugins.house.people.probit import COOLER, SAME, WARMER
from eesim_plugins.house.votes.cells import GAP_ADVICE, Cells
from eesim_plugins.house.votes.options import VoteFile
from eesim_plugins.house.votes.votes import REPLIES

OTHER = -1
"""Cozie's answer "Something else"."""

SENSATION_TITLE = re.compile(r"(?i)sensation|(?<![a-z])tsv(?![a-z])")

WISH = re.compile(
    r"(i|id|iwould)?(prefer|want|like)?s?(it|tobe|tofeel)*(much|abit|alittle|slightly)?"
    r"((?P<warmer>warmer|hotter)|(?P<cooler>cooler|colder)"
    r"|(?P<same>nochanges?|(stay)?(the)?same|unchanged|asitis|nc|neither(warmernorcooler)?))"
)
_SENSATION = re.compile(
    r"(?P<central>slightly|comfortably|abit|alittle)?(very|much)?(?P<too>too)?"
    r"((?P<warm>warm|hot)|cool|cold)"
)
_NEUTRAL = re.compile(r"neutral|comfortable|comfy|ok|okay|fine|justright|neitherwarmnorcool")

# The numbers are those of the watch's buttons, which moved between versions.
_COZIE = {
    "cozie": {9: WARMER, 10: SAME, 11: COOLER},
    "cozie-later": {9: SAME, 10: WARMER, 11: COOLER, 12: OTHER},
}
_COZIE_CHOICES = (
    "Cozie for Fitbit has used two codes. Give --scale cozie if 9 is warmer and 10 no change, or "
    "--scale cozie-later if 9 is no change and 10 warmer."
)
_CHOICES = (
    "Give --scale preference if a higher number wants it warmer, --scale reverse-preference if it "
    "wants it cooler, or --scale sensation if it feels warmer."
)
_SEVEN_POINTS = (
    "The votes are sensations. Slightly cool, neutral and slightly warm count as no change, as in "
    "ISO 7730 and ASHRAE 55. Warm and hot want it cooler, and cool and cold want it warmer."
)


def letters(text: str) -> str:
    """`No change`, `NoChange` and `0 - no_change` are alike."""
    return re.sub(r"[\W\d_]", "", text.lower())


def read_replies(cells: Cells, options: VoteFile, notes: list[str]) -> np.ndarray:
    """For each row, a position in `REPLIES`, or `OTHER`. No cell is a gap."""
    numeric = np.array([bool(NUMBER.fullmatch(text or "")) for text in cells.texts])
    read = _from_numbers if numeric[cells.codes].mean() > 0.5 else _from_words
    return np.asarray(read(cells, options, notes)[cells.codes])


def _from_words(cells: Cells, options: VoteFile, notes: list[str]) -> np.ndarray:
    meanings = [_meaning(letters(text or "")) for text in cells.texts]
    cells.refuse(
        [reply is None for reply, _ in meanings],
        "is not a vote. Write cooler, no change or warmer, or a sensation from cold to hot. "
        + GAP_ADVICE,
    )
    kinds = [kind for _, kind in meanings]
    first = next(filter(None, kinds), None)
    if first:
        cells.refuse(
            [kind not in (None, first) for kind in kinds],
            f"is not a {first}, as {cells.texts[kinds.index(first)]!r} is. Keep to one kind: "
            '"warm" is a sensation, and "warmer" the opposite wish.',
        )
    said = options.scale
    if said is None and SENSATION_TITLE.search(cells.title):
        said = "sensation"
    elif said is None and re.search("(?i)prefer|tpv", cells.title):
        said = "preference"
    if first and said not in (None, first):
        source = "--scale" if options.scale else "the header"
        cells.refuse(
            [kind == first for kind in kinds],
            f"is a {first}, but {source} says {said}. If the words mean what they say, give "
            f"--scale {first}. Otherwise write them as cooler, no change and warmer.",
        )
    if first == "sensation":
        notes.append(_SEVEN_POINTS)
    return np.array([reply for reply, _ in meanings])


def _meaning(word: str) -> tuple[int | None, str | None]:
    """The reply, and the kind of scale. "Neutral" and "too warm" fit either kind."""
    if wish := WISH.fullmatch(word):
        return WARMER if wish["warmer"] else COOLER if wish["cooler"] else SAME, "preference"
    if felt := _SENSATION.fullmatch(word):
        reply = COOLER if felt["warm"] else WARMER
        if felt["too"]:
            return reply, None
        return SAME if felt["central"] else reply, "sensation"
    return SAME if _NEUTRAL.fullmatch(word) else None, None


def _from_numbers(cells: Cells, options: VoteFile, notes: list[str]) -> np.ndarray:
    values = cells.numbers()
    scale = options.scale or _settled_scale(cells, values)
    if codes := _COZIE.get(scale):
        cells.refuse(
            ~np.isin(values, list(codes)), f"is not a vote with --scale {scale}. {GAP_ADVICE}"
        )
        replies = np.array([codes[value] for value in values])
    else:
        replies = _from_ordered(cells, values, scale, options.neutral, notes)
    ranges = {name: values[replies == reply] for reply, name in enumerate(REPLIES)}
    readings = [f"{_range(each)} as {name}" for name, each in ranges.items() if len(each)]
    notes.append(f"The votes are read so: {', '.join(readings)}.")
    return replies


def _settled_scale(cells: Cells, values: np.ndarray) -> str:
    """Preferences are coded both ways in the field, and so are sensations from 1 to 7."""
    if cells.title.casefold() == "thermal_cozie":
        return "cozie"
    if SENSATION_TITLE.search(cells.title) and _is_signed(values) and np.abs(values).max() > 1:
        return "sensation"
    choices = _COZIE_CHOICES if 9 <= np.median(values[cells.codes]) <= 12 else _CHOICES
    raise cells.error(
        f"Its votes are numbers, {_range(values)}, which could mean several things. {choices}"
    )


def _from_ordered(
    cells: Cells, values: np.ndarray, scale: str, neutral: float | None, notes: list[str]
) -> np.ndarray:
    if neutral is None:
        cells.refuse((values < -3) | (values > 7), f"is outside the usual scales. {GAP_ADVICE}")
        neutral = _middle(cells, values)
    steps = values - neutral
    cells.refuse(
        np.abs(steps) > 3,
        f"is over 3 from the scale's middle, {neutral:g}. See --neutral. {GAP_ADVICE}",
    )
    seven_points = scale == "sensation" and not np.isin(steps, (-1, 0, 1)).all()
    if seven_points:
        notes.append(_SEVEN_POINTS)
    # A continuous vote belongs to the nearest category.
    wants_change = np.abs(steps) > (1.5 if seven_points else 0.5)
    wants_warmer = steps > 0 if scale == "preference" else steps < 0
    return np.where(wants_change, np.where(wants_warmer, WARMER, COOLER), SAME)


def _middle(cells: Cells, values: np.ndarray) -> float:
    if _is_signed(values):
        return 0
    if set(values) == {1, 2, 3}:
        return 2
    if values.min() >= 1 and values.max() > 5 and (values.round() == 4).any():
        return 4
    raise cells.error(
        f"Its votes, {_range(values)}, do not show where the scale's middle is. Give that number "
        "to --neutral. If the numbers are not in order from one end to the other, write words."
    )


def _is_signed(values: np.ndarray) -> bool:
    return bool(values.min() < 0 and (values.round() == 0).any())


def _range(values: np.ndarray) -> str:
    return f"{values.min():g} to {values.max():g}" if np.ptp(values) else f"{values[0]:g}"
