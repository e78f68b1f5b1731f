"""The temperatures and the sun in a log."""

import numpy as np

from eesim_plugins.files.tables.table import Table
from eesim_plugins.house.logs.columns import Columns
from eesim_plugins.house.votes.cells import GAP_ADVICE, Cells
from eesim_plugins.house.votes.measurements import read_indoors, read_outdoors

_MOST_FAULTY = 0.01
_SUN_W_PER_M2 = (-30, 1600)
"""A pyranometer reads a little below zero at night."""
_LEAST_PEAK_W_PER_M2 = 20


class Thermometer(Cells):
    """A column of temperatures, in which a few impossible readings are the sensor's faults."""

    faulty: np.ndarray
    """For each row."""

    def refuse(self, wrong: np.ndarray | list[bool], problem: str) -> None:
        self.faulty = np.asarray(wrong)[self.codes]
        if self.faulty.mean() > _MOST_FAULTY:
            super().refuse(wrong, problem)

    def without_faults(self, celsius: np.ndarray, notes: list[str]) -> np.ndarray:
        if count := self.faulty.sum():
            notes.append(f"Impossible readings of '{self.title}' that are left out: {count:,}.")
        return np.where(self.faulty, np.nan, celsius)


def read_temperatures(
    table: Table, columns: Columns, unit: str | None, notes: list[str]
) -> tuple[np.ndarray, np.ndarray | None]:
    """Indoors and outdoors, in Celsius. The second is None if it has no readings."""
    indoors = Thermometer(table, columns.indoor)
    if indoors.given().sum() < 2:
        raise indoors.error("It has fewer than two readings.")
    indoor_c, unit = read_indoors(indoors, unit, notes)
    indoor_c = indoors.without_faults(indoor_c, notes)
    outdoors = None if columns.outdoor is None else Thermometer(table, columns.outdoor)
    if outdoors is None or not outdoors.given().any():
        return indoor_c, None
    return indoor_c, outdoors.without_faults(read_outdoors(outdoors, unit, notes), notes)


def read_sun(cells: Cells) -> np.ndarray | None:
    if not cells.given().any():
        return None
    values = cells.numbers()
    least, most = _SUN_W_PER_M2
    cells.refuse((values < least) | (values > most), f"is no sunlight in W/m2. {GAP_ADVICE}")
    if np.nanmax(values) < _LEAST_PEAK_W_PER_M2:
        raise cells.error(
            f"Its highest is {np.nanmax(values):g}, so it is not sunlight in W/m2. "
            "Convert it, or give --sun-column none."
        )
    return np.asarray(values.clip(0)[cells.codes])
