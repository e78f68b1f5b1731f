"""Prices from a file."""

from functools import lru_cache
from typing import Literal

import eesim
from eesim_plugins.files.records.options import RecordFile


class PriceFile(RecordFile, eesim.RecordedPrice):
    """A series of prices in a CSV or Parquet file. Each holds until the next."""

    unit: Literal["kWh", "MWh", "cents/kWh"] | None = None
    """What the prices are for: money per kWh or per MWh, or hundredths of it per kWh."""
    stamps: Literal["start", "end"] | None = None
    """Which end of its period a price's time is. Unset: the start, or as a header says."""

    @classmethod
    def prepare(cls) -> None:
        import eesim_plugins.house.prices.tables  # noqa: F401

    def setup(self, context: eesim.Context) -> None:
        self._house = context.world.timezone

    def series(self) -> eesim.Series:
        options_json = self.model_dump_json(exclude={"known_ahead_h"})
        return _parse(self.path.read_bytes(), options_json, getattr(self, "_house", None))


@lru_cache(maxsize=8)
def _parse(content: bytes, options_json: str, house: str | float | None) -> eesim.Series:
    from eesim_plugins.house.prices.tables import read_prices

    options = PriceFile.model_validate_json(options_json)
    return read_prices(content, options, options.unit, options.stamps, house)
