"""The temperatures and the sun in a log."""

import numpy as np

from eesim_plugins.house.votes.cells import GAP_ADVICE, Cells
from eesim_plugins.house.votes.measurements import read_indoors, read_outdoors

_SUN_W_PER_M2 = (-30, 1600)
"""A pyranometer reads a little below zero at night."""
_LEAST_PEAK_W_PER_M2 = 20


def read_temperatures(
    indoors: Cells, outdoors: Cells | None, unit: str | None, notes: list[str]
) -> tuple[np.ndarray, np.ndarray | None]:
    """In Celsius. Outdoors is None if it has no readings."""
    indoor_c, unit = read_indoors(indoors, unit, notes)
    if outdoors is None or not outdoors.given().any():
        return indoor_c, None
    return indoor_c, read_outdoors(outdoors, unit, notes)


def read_sun(cells: Cells | None) -> np.ndarray | None:
    if cells is None or not cells.given().any():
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
