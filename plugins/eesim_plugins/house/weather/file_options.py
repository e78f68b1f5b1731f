"""The options of a weather file."""

from typing import Literal

from eesim_plugins.files.records.options import RecordFile
from eesim_plugins.files.tables.table import ColumnName


class WeatherFile(RecordFile):
    unit: Literal["C", "F", "K"] | None = None
    """Of the temperatures."""
    sun_column: ColumnName | None = None
    """All the sun on the level, in W/m2. This and the next five may be "none"."""
    direct_column: ColumnName | None = None
    """The direct sun on a surface that faces it, in W/m2."""
    diffuse_column: ColumnName | None = None
    """The light from the rest of the sky on the level, in W/m2."""
    cloud_column: ColumnName | None = None
    """The cloud cover, in percent unless its header says tenths or oktas."""
    dew_point_column: ColumnName | None = None
    """The dew point, in the temperatures' unit unless its header says another."""
    humidity_column: ColumnName | None = None
    """The relative humidity outdoors."""
    sun_stamps: Literal["start", "middle", "end"] | None = None
    """Where a sun reading's time lies in its period. Unset: as its source has it, else "start"."""
