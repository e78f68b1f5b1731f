"""What the user may know of a building, and its log does not say."""

from pathlib import Path

from pydantic import Field

from eesim_plugins.house.commands.flags import Flags


class Known(Flags):
    """Each is a flag. `arguments` says what each means."""

    capacity_kw: float | None = Field(default=None, ge=0.001, le=1e6)
    cooling_capacity_kw: float | None = Field(default=None, ge=0, le=1e6)
    backup_kw: float | None = Field(default=None, ge=0, le=1e6)
    cop: float | None = Field(default=None, gt=0, le=100)
    heat_pump: bool | None = None
    weather: Path | None = None
    weather_option: list[str] = []
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)
    timezone: str | None = None
