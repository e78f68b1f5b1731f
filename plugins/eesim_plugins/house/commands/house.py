"""The command `fit house`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from shlex import quote
from typing import Annotated

import typer
from typer import Option

import eesim
from eesim_plugins.house.commands.output import (
    FITTED,
    Form,
    Format,
    print_result,
    require_writable,
)
from eesim_plugins.house.house_fit import arguments as known_arg
from eesim_plugins.house.logs import arguments as arg
from eesim_plugins.house.votes import vote_file_arguments as table_arg


def house(
    context: typer.Context,
    log: arg.LogPath,
    out: Annotated[Path, Option(metavar="FILE.toml", help="The scenario to write.")],
    extends: Annotated[
        str, Option(metavar="SCENARIO", help="The scenario whose house it replaces.")
    ] = FITTED,
    form: Form = Format.TABLE,
    capacity_kw: known_arg.Capacity = None,
    cooling_capacity_kw: known_arg.CoolingCapacity = None,
    backup_kw: known_arg.Backup = None,
    cop: known_arg.Cop = None,
    heat_pump: known_arg.HeatPump = None,
    weather: known_arg.Weather = None,
    weather_option: known_arg.WeatherOption = None,
    latitude: known_arg.Latitude = None,
    longitude: known_arg.Longitude = None,
    timezone: arg.Timezone = None,
    time_column: arg.TimeColumn = None,
    indoor_column: arg.IndoorColumn = None,
    outdoor_column: arg.OutdoorColumn = None,
    heat_column: arg.HeatColumn = None,
    cool_column: arg.CoolColumn = None,
    backup_column: arg.BackupColumn = None,
    sun_column: arg.SunColumn = None,
    unit: table_arg.Unit = None,
    heat_unit: arg.HeatUnit = None,
    heat_timing: arg.HeatTiming = None,
    time_unit: arg.TimeUnit = None,
    time_origin: arg.TimeOrigin = None,
    time_format: arg.TimeFormat = None,
    day_first: table_arg.DayFirst = None,
    decimal: table_arg.Decimal = None,
    missing: table_arg.Missing = None,
    where: arg.Where = None,
) -> None:
    """Fit a building to its log. Write a scenario of that building, and a figure beside it."""
    from eesim_plugins.house.extending import Base
    from eesim_plugins.house.house_fit import summary
    from eesim_plugins.house.house_fit.figure import forecasts_png
    from eesim_plugins.house.house_fit.fit import fit_house
    from eesim_plugins.house.house_fit.options import Known
    from eesim_plugins.house.house_fit.scenario_text import scenario_text
    from eesim_plugins.house.house_fit.weather_file import given_weather
    from eesim_plugins.house.journals import is_journal, nameplate_and_place
    from eesim_plugins.house.logs.options import LogFile
    from eesim_plugins.house.logs.reading import read_log

    with redirect_stdout(sys.stderr):
        flags = {**context.params, "weather": weather}
        if is_journal(log):
            flags |= {k: v for k, v in nameplate_and_place(log).items() if flags[k] is None}
        known = Known.from_command(flags)
        options = LogFile.from_command(context.params)
        base = Base(extends, out)
        require_writable(out, [log, *base.files, *filter(None, [weather])])
        given = given_weather(known)
        logged = read_log(log, options)
        try:
            fit = fit_house(logged, known, given)
        except eesim.InputError as error:
            raise eesim.InputError(f"{log}: {error}") from None
        text = scenario_text(fit, log.name, base, out)
    figure = out.with_name(f"{out.stem}.forecasts.png")
    eesim.write_file(out, text.encode())
    eesim.write_file(figure, forecasts_png(fit), back_up=False)
    print_result(summary.as_data(fit), form, summary.as_text)
    print(f"The figure is {figure}. Next: eesim run {quote(str(out))}", file=sys.stderr)
