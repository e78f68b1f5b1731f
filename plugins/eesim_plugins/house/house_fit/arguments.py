"""The flags that say what the log does not. Each is named as its field of `Known`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option


def _equipment(*names: str, **settings: Any) -> Any:
    return Option(*names, rich_help_panel="The equipment", **settings)


def _place(metavar: str, what: str) -> Any:
    return Option(metavar=metavar, help=what, rich_help_panel="The place")


Capacity = Annotated[float | None, _equipment(metavar="KW", help="The most heat that it adds.")]
CoolingCapacity = Annotated[
    float | None, _equipment(metavar="KW", help="The most that it takes from the air.")
]
Backup = Annotated[float | None, _equipment(metavar="KW", help="That of a backup heater.")]
Cop = Annotated[
    float | None, _equipment(metavar="NUMBER", help="Heat moved per unit of electricity.")
]
HeatPump = Annotated[
    bool | None,
    _equipment("--heat-pump/--no-heat-pump", help="Whether its output follows the weather."),
]
Weather = Annotated[Path | None, _place("FILE", "Its weather, for the fit and for the scenario.")]
WeatherOption = Annotated[
    list[str] | None, _place("KEY=VALUE", "An option of that file, such as timezone=UTC.")
]
Latitude = Annotated[float | None, _place("DEGREES", "North of the equator.")]
Longitude = Annotated[float | None, _place("DEGREES", "East of Greenwich.")]
