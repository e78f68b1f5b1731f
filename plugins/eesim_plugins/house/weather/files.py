"""Weather from a file."""

from functools import lru_cache
from typing import Literal

import eesim
from eesim_plugins.files.records.options import RecordFile
from eesim_plugins.files.tables.reading import decode_text

_FOR_EPW = {"path", "typical", "timezone", "unit"}


class File(RecordFile, eesim.Weather):
    """The outdoor temperature in an EPW, CSV or Parquet file."""

    unit: Literal["C", "F", "K"] | None = None
    """Of the temperatures."""

    @classmethod
    def prepare(cls) -> None:
        import eesim_plugins.house.weather.epw  # noqa: F401

    def setup(self, context: eesim.Context) -> None:
        self._house = context.world.timezone

    def series(self) -> eesim.Series:
        house = getattr(self, "_house", None)
        return _parse(self.path.read_bytes(), self.model_dump_json(), house)


@lru_cache(maxsize=8)
def _parse(content: bytes, options_json: str, house: str | float | None) -> eesim.Series:
    from eesim_plugins.house.weather.epw import parse_epw
    from eesim_plugins.house.weather.temperatures import read_temperatures

    options = File.model_validate_json(options_json)
    if options.path.suffix.lower() != ".epw" and b"DATA PERIODS" not in content[:20_000].upper():
        return read_temperatures(content, options, options.unit, house)
    unused = sorted(options.model_dump(exclude_defaults=True).keys() - _FOR_EPW)
    if options.unit not in (None, "C"):
        unused.append("unit")
    if unused:
        raise eesim.InputError(f"{options.path}: The EPW format leaves no room for {unused[0]}.")
    return parse_epw(decode_text(content, str(options.path)), options)
