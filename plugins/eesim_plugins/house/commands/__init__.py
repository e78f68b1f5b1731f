"""The house's commands. Each imports what it needs on use, so that `--help` is quick."""

import typer


def register(app: typer.Typer) -> None:
    from eesim_plugins.house.commands.house import house
    from eesim_plugins.house.commands.live import live
    from eesim_plugins.house.commands.sample_data import sample_data
    from eesim_plugins.house.commands.votes import people, score

    fit = typer.Typer(help="Fit a scenario to real data.", no_args_is_help=True)
    fit.command()(people)
    fit.command()(house)
    app.add_typer(fit, name="fit")
    app.command()(score)
    app.command("sample-data")(sample_data)
    app.command()(live)
