"""Weather from a file."""

from functools import lru_cache

import eesim
from eesim_plugins.files.tables.reading import decode_text
from eesim_plugins.house.weather.file_options import WeatherFile

_FOR_EPW = {"path", "typical", "timezone", "unit", "sun_stamps"}


class File(WeatherFile, eesim.Weather):
    """The weather in an EPW, CSV or Parquet file."""

    @classmethod
    def prepare(cls) -> None:
        import eesim_plugins.house.weather.epw  # noqa: F401

    def setup(self, context: eesim.Context) -> None:
        self._house = context.world.timezone

    def series(self) -> eesim.Series:
        return _parse(*self._source())

    def sky(self) -> eesim.Sky:
        return _parse_sky(*self._source())

    def _source(self) -> tuple[bytes, str, str | float | None]:
        return self.path.read_bytes(), self.model_dump_json(), getattr(self, "_house", None)


@lru_cache(maxsize=8)
def _parse(content: bytes, options_json: str, house: str | float | None) -> eesim.Series:
    from eesim_plugins.house.weather.epw import parse_epw
    from eesim_plugins.house.weather.temperatures import read_temperatures

    options = File.model_validate_json(options_json)
    if not _is_epw(content, options):
        return read_temperatures(content, options, house)
    unused = sorted(options.model_dump(exclude_defaults=True).keys() - _FOR_EPW)
    if options.unit not in (None, "C"):
        unused.append("unit")
    if unused:
        raise eesim.InputError(f"{options.path}: The EPW format leaves no room for {unused[0]}.")
    return parse_epw(decode_text(content, str(options.path)), options)


@lru_cache(maxsize=8)
def _parse_sky(content: bytes, options_json: str, house: str | float | None) -> eesim.Sky:
    from eesim_plugins.house.weather.epw import parse_epw_sky
    from eesim_plugins.house.weather.sky_columns import read_sky

    options = File.model_validate_json(options_json)
    temperatures = _parse(content, options_json, house)
    if not _is_epw(content, options):
        return read_sky(content, options, house, temperatures)
    return parse_epw_sky(decode_text(content, str(options.path)), options, temperatures)


def _is_epw(content: bytes, options: File) -> bool:
    return options.path.suffix.lower() == ".epw" or b"DATA PERIODS" in content[:20_000].upper()
