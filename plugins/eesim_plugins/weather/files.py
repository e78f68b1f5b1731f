"""Weather from a file."""

from functools import lru_cache
from pathlib import Path

import eesim


class File(eesim.Weather):
    """The dry-bulb temperature in an EnergyPlus weather (EPW) file."""

    path: Path
    """The file."""
    typical: bool | None = None
    """It is a typical year, which repeats. Unset: true if its months come from different years."""

    @classmethod
    def prepare(cls) -> None:
        import eesim_plugins.weather.epw  # noqa: F401

    def series(self) -> eesim.Series:
        return _parse(self.path.read_bytes(), self.path, self.typical)


@lru_cache(maxsize=8)
def _parse(content: bytes, path: Path, typical: bool | None) -> eesim.Series:
    from eesim_plugins.weather.epw import parse_epw

    try:
        # Only the ASCII in an EPW file matters, and its header may be in any encoding.
        return parse_epw(content.decode("utf-8-sig", errors="replace"), typical)
    except eesim.InputError as error:
        raise eesim.InputError(f"{path}: {error}") from None
