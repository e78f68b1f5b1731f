"""The commands `fit people` and `score`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated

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
from eesim_plugins.house.votes import vote_file_arguments as arg

if TYPE_CHECKING:
    from eesim_plugins.house.votes.votes import Votes


def people(
    context: typer.Context,
    votes: arg.VotesPath,
    out: Annotated[Path, Option(metavar="FILE.toml", help="The scenario to write.")],
    extends: Annotated[
        str, Option(metavar="SCENARIO", help="The scenario whose people it replaces.")
    ] = FITTED,
    form: Form = Format.TABLE,
    person_column: arg.PersonColumn = None,
    vote_column: arg.VoteColumn = None,
    indoor_column: arg.IndoorColumn = None,
    outdoor_column: arg.OutdoorColumn = None,
    humidity_column: arg.HumidityColumn = None,
    time_column: arg.TimeColumn = None,
    unit: arg.Unit = None,
    scale: arg.Scale = None,
    neutral: arg.Neutral = None,
    timezone: arg.Timezone = None,
    day_first: arg.DayFirst = None,
    decimal: arg.Decimal = None,
    missing: arg.Missing = None,
) -> None:
    """Fit a population to real votes. Write a scenario of such people, and a figure beside it."""
    from eesim_plugins.house.extending import Base
    from eesim_plugins.house.fitting import summary
    from eesim_plugins.house.fitting.figure import shares_png
    from eesim_plugins.house.fitting.fit import fit_people
    from eesim_plugins.house.fitting.scenario_text import scenario_text

    with redirect_stdout(sys.stderr):
        base = Base(extends, out)
        require_writable(out, [votes, *base.files])
        real = _read(votes, context)
        try:
            fit = fit_people(real)
        except eesim.InputError as error:
            raise eesim.InputError(f"{votes}: {error}") from None
        text = scenario_text(fit, votes.name, base)
    figure = out.with_name(f"{out.stem}.shares.png")
    eesim.write_file(out, text.encode())
    eesim.write_file(figure, shares_png(fit), back_up=False)
    print_result(summary.as_data(fit), form, summary.as_text)
    print(f"The figure is {figure}. Next: eesim run {quote(str(out))}", file=sys.stderr)


def score(
    context: typer.Context,
    votes: arg.VotesPath,
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write each prediction here.")
    ] = None,
    scenario: Annotated[
        str, Option("--scenario", metavar="SCENARIO", help="Where the agents are from.")
    ] = FITTED,
    agents: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Its agents, or presets.", show_default="recommended"),
    ] = None,
    variant: Annotated[
        str | None, Option(metavar="NAME", help="Needed if the scenario has several.")
    ] = None,
    plugins: Annotated[
        list[Path] | None, Option("--plugin", metavar="FILE.py", help="Load a plugin file.")
    ] = None,
    folds: Annotated[
        int | None,
        Option(metavar="N", min=2, help="Fit the prior too, each time without 1 in N people."),
    ] = None,
    first: Annotated[
        int | None, Option(metavar="N", min=1, help="Score only each person's first N votes.")
    ] = None,
    least_votes: Annotated[
        int, Option(metavar="N", min=1, help="Score only the people who cast this many.")
    ] = 1,
    form: Form = Format.TABLE,
    person_column: arg.PersonColumn = None,
    vote_column: arg.VoteColumn = None,
    indoor_column: arg.IndoorColumn = None,
    outdoor_column: arg.OutdoorColumn = None,
    humidity_column: arg.HumidityColumn = None,
    time_column: arg.TimeColumn = None,
    unit: arg.Unit = None,
    scale: arg.Scale = None,
    neutral: arg.Neutral = None,
    timezone: arg.Timezone = None,
    day_first: arg.DayFirst = None,
    decimal: arg.Decimal = None,
    missing: arg.Missing = None,
) -> None:
    """Say how well agents' beliefs predict real votes, each before it is seen."""
    from eesim_plugins.house import score_votes
    from eesim_plugins.house.votes.summary import as_text

    names = [name.strip() for text in agents or ["recommended"] for name in text.split(",")]
    entrants = score_votes.Entrants(scenario, names, variant, plugins or ())
    with redirect_stdout(sys.stderr):
        if out is not None:
            require_writable(out, [votes, *entrants.read().files, *entrants.plugins])
        real = _read(votes, context)
        rows = score_votes.chosen(real, least_votes, first)
        scored = real.take(rows)
        try:
            if folds is None:
                predicted = entrants.predict(scored)
            else:
                predicted = score_votes.cross_validated(entrants, real, rows, folds)
        except eesim.PluginError as error:
            print(f"Error: {error}")
            raise typer.Exit(1) from None
    if out is not None:
        eesim.write_file(out, eesim.csv_text(score_votes.as_rows(scored, predicted)).encode())
    print_result(score_votes.as_data(scored, predicted), form, as_text)


def _read(path: Path, context: typer.Context) -> "Votes":
    from eesim_plugins.house.votes.options import VoteFile
    from eesim_plugins.house.votes.reading import read_votes

    return read_votes(path, VoteFile.from_command(context.params))
