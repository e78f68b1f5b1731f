"""The temperatures and the humidity in a file of votes."""

import re

import numpy as np

from eesim_plugins.files.records.columns import words
from eesim_plugins.house.votes.cells import GAP_ADVICE, Cells

INDOORS_C = (0, 55)
"""Both are excluded, so a dead sensor's 0 is refused."""
OUTDOORS_C = (-70, 60)
_SURELY_CELSIUS = 40

_DEGREES = re.compile(r"(?i)(?<=\d)\s*(?:°|º|\\xb0|deg)?\s*([CF]?)(?<!\d)$")
_PERCENT = re.compile(r"\s*%$")
_UNIT_WORD = re.compile(r"(?:deg|º|xb0|temp)?([cf])|(c)elsius|(f)ahrenheit")


def read_indoors(cells: Cells, given: str | None, notes: list[str]) -> tuple[np.ndarray, str]:
    """In Celsius for each row, and the unit that the file has."""
    values = cells.numbers(_DEGREES)
    stated = _stated_unit(cells)
    if stated and given not in (None, stated):
        raise cells.error(f"Its unit is {stated}, but --unit says {given}. Correct one of them.")
    unit = stated or given
    if unit is None:
        median = np.nanmedian(values[cells.codes])
        if _SURELY_CELSIUS < median <= INDOORS_C[1]:
            raise cells.error(
                f"It gives no unit, and its median is {median:g}. Give --unit C or F."
            )
        unit = "C" if median <= _SURELY_CELSIUS else "F"
        notes.append(
            f"'{cells.title}' gives no unit. With a median of {median:g}, it is in {unit}."
        )
    return _to_celsius(cells, values, unit, INDOORS_C, "indoor"), unit


def read_outdoors(cells: Cells, indoor_unit: str, notes: list[str]) -> np.ndarray:
    unit = _stated_unit(cells)
    if unit is None:
        unit = indoor_unit
        notes.append(f"'{cells.title}' gives no unit. It is taken to be in {unit}, as indoors.")
    return _to_celsius(cells, cells.numbers(_DEGREES), unit, OUTDOORS_C, "outdoor")


def read_humidity(cells: Cells, notes: list[str]) -> np.ndarray:
    percent = cells.numbers(_PERCENT)
    known = percent[np.isfinite(percent)]
    if len(known) and 0 < np.median(known) <= 1:
        percent = percent * 100
        notes.append(f"'{cells.title}' is read as a fraction, so 0.5 is 50%.")
    cells.refuse(
        (percent <= 1) | (percent > 100),
        f"is not a relative humidity like the rest. {GAP_ADVICE} Or give --humidity-column none.",
    )
    return np.asarray(percent[cells.codes])


def _stated_unit(cells: Cells) -> str | None:
    """By the header, or after the numbers."""
    matches = [_UNIT_WORD.fullmatch(word) for word in words(cells.title)]
    matches += [_DEGREES.search(text) for text in cells.texts if text]
    units = {"".join(match.groups("")).upper() for match in matches if match} - {""}
    if len(units) > 1:
        raise cells.error("It mixes C and F. Keep to one.")
    return next(iter(units), None)


def _to_celsius(
    cells: Cells, values: np.ndarray, unit: str, limits: tuple[int, int], place: str
) -> np.ndarray:
    celsius = values if unit == "C" else (values - 32) / 1.8
    wrong = (celsius <= limits[0]) | (celsius >= limits[1])
    advice = GAP_ADVICE
    if wrong.sum() > 2:
        advice = f"Check --{place}-column, and the unit that its header or --unit gives."
    cells.refuse(wrong, f"in {unit} is no {place} temperature. {advice}")
    return np.asarray(celsius[cells.codes])
