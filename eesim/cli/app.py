"""The commands. Each imports what it needs, so that `--help` is quick."""

import io
import json
import math
import signal
import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated

import typer

import eesim
from eesim.cli import arguments as arg
from eesim.cli import scaffolds
from eesim.cli.commands import Commands, add_commands_of_plugins, tell
from eesim.gc_settings import collect_seldom

if TYPE_CHECKING:
    from eesim.registry.registry import Registry
    from eesim.results import Results
    from eesim.studies.plan import Study

app = typer.Typer(
    cls=Commands,
    help="Simulate agents that learn what a person wants by asking, when asking costs something.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
new = typer.Typer(help="Write a scenario or a plugin to start from.", no_args_is_help=True)
app.add_typer(new, name="new")


class OutputFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"eesim {eesim.__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # its encoding may lack a name's letters


@app.command()
def run(
    scenario: arg.Scenario,
    out: arg.Out = None,
    jobs: arg.Jobs = None,
    sets: arg.Sets = None,
    agents: arg.Agents = None,
    variants: arg.Variants = None,
    plugins: arg.Plugins = None,
    data: arg.Data = None,
    fail_fast: arg.FailFast = False,
    rerun: arg.Rerun = None,
    prune: arg.Prune = False,
    scheduler: arg.Scheduler = None,
) -> None:
    """Run a study, or what its folder lacks of it, and print its summary."""
    from eesim.cli.summaries import ComparisonOptions, print_summary
    from eesim.studies.resuming import Redo
    from eesim.studies.runner import How, run_study

    how = How(out, jobs, scheduler, fail_fast, Redo(rerun, prune))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # keep what has finished
    with redirect_stdout(sys.stderr):  # whatever plugins print is not a result
        study = _study(scenario, sets, agents, variants, plugins, data)
        folder = run_study(study, how)
    results = _results(folder)
    print_summary(results, OutputFormat.TABLE, ComparisonOptions())
    tell(f"The results are in {folder}. For figures: eesim report {quote(str(folder))}")
    if (results.runs["status"] == "failed").any():
        raise typer.Exit(1)


@app.command()
def check(
    scenario: arg.Scenario,
    out: arg.Out = None,
    jobs: arg.Jobs = None,
    sets: arg.Sets = None,
    agents: arg.Agents = None,
    variants: arg.Variants = None,
    plugins: arg.Plugins = None,
    data: arg.Data = None,
    fail_fast: arg.FailFast = False,
    rerun: arg.Rerun = None,
    prune: arg.Prune = False,
    scheduler: arg.Scheduler = None,
) -> None:
    """Validate a scenario, read its files, try a few steps and say what would run."""
    from eesim.cli.checking import check_study
    from eesim.studies.resuming import Redo
    from eesim.studies.runner import How

    how = How(out, jobs, scheduler, fail_fast, Redo(rerun, prune))
    if not check_study(_study(scenario, sets, agents, variants, plugins, data), how):
        raise typer.Exit(1)


@app.command()
def summary(
    folder: arg.Folder,
    baseline: arg.Baseline = None,
    baseline_variant: arg.BaselineVariant = None,
    measure: arg.Measure = None,
    agents: arg.Agents = None,
    variants: arg.Variants = None,
    form: Annotated[
        OutputFormat, typer.Option("--format", metavar="table|csv|json", help="How to print it.")
    ] = OutputFormat.TABLE,
) -> None:
    """Say who won, with means, intervals and paired differences for each variant."""
    from eesim.cli.summaries import ComparisonOptions, print_summary

    results = _results(folder, agents, variants)
    print_summary(results, form, ComparisonOptions(baseline, baseline_variant, measure))


@app.command()
def report(folder: arg.Folder, agents: arg.Agents = None, variants: arg.Variants = None) -> None:
    """Write DIR/report.html, which opens offline, and its figures in DIR/figures/."""
    print(folder / _results(folder, agents, variants).report().name)


@app.command()
def replay(
    folder: arg.Folder,
    run_id: arg.RunId,
    from_h: arg.FromHour = 0.0,
    to_h: arg.ToHour = math.inf,
    save: arg.Save = False,
) -> None:
    """Run one run again, tell it event by event, and check it against its trace.

    This runs the plugin files that the folder holds.
    """
    with redirect_stdout(sys.stderr):
        replayed = _results(folder).replay(run_id, beliefs_every_steps=None if save else 0)
    print(replayed.story(from_h, to_h), *filter(None, [replayed.error]), sep="\n")
    print(replayed.verdict, flush=True)
    if save and replayed.matches:
        tell(f"Its beliefs, events and figures are in {replayed.save(from_h, to_h)}")
    elif save:
        tell("Nothing is saved: the files would not be of the stored run.")
    if replayed.error or not replayed.matches:
        raise typer.Exit(1)


@app.command("list")
def list_kinds(plugins: arg.Plugins = None) -> None:
    """List the bundled scenarios, and the presets and kinds that plugins provide."""
    from eesim.cli.catalogue import print_list

    print_list(_registry(plugins))


@app.command()
def describe(
    kind: Annotated[str, typer.Argument(help="A name from `eesim list`, or `scenario`.")],
    plugins: arg.Plugins = None,
) -> None:
    """Show a kind's options, a preset's parts or a bundled scenario's text."""
    from eesim.cli.catalogue import print_description

    print_description(kind, _registry(plugins))


@app.command()
def schema(plugins: arg.Plugins = None) -> None:
    """Print a JSON Schema of scenarios, with which an editor can complete and check them."""
    from eesim.scenario.json_schema import scenario_schema

    with redirect_stdout(sys.stderr):
        registry = _registry(plugins)
    print(json.dumps(scenario_schema(registry), indent=1))


@new.command("scenario")
def new_scenario(name: Annotated[Path, typer.Argument(help="It is written to NAME.toml.")]) -> None:
    """Write a short scenario, with comments."""
    path = scaffolds.new_scenario(name)
    print(path)
    tell(f"Next: eesim run {quote(str(path))}")


@new.command("plugin")
def new_plugin(name: Annotated[Path, typer.Argument(help="The folder to make.")]) -> None:
    """Write an installable package with a belief, a policy, a cost, a scenario and tests."""
    scenario = quote(str(scaffolds.new_plugin(name)))
    folder = quote(f"{name}/")
    print(name)
    tell(f"Next: pip install -e {folder} pytest && pytest {folder} && eesim run {scenario}")


def _study(
    scenario: str,
    sets: list[str] | None,
    agents: list[str] | None,
    variants: list[str] | None,
    plugins: list[Path] | None,
    data: Path | None,
) -> "Study":
    from eesim.scenario.scenario import Request, resolve
    from eesim.studies.plan import Study

    overrides = [arg.parse_override(text) for text in sets or ()]
    names = arg.parse_names(agents), arg.parse_names(variants)
    return Study(resolve(Request(scenario, overrides, *names, plugins or (), data), tell))


def _results(
    folder: Path, agents: list[str] | None = None, variants: list[str] | None = None
) -> "Results":
    from eesim.results import Results

    return Results(folder, arg.parse_names(agents), arg.parse_names(variants))


def _registry(plugins: list[Path] | None) -> "Registry":
    from eesim.registry.registry import Registry

    registry = Registry(plugins or ())
    for message in registry.broken:
        tell(message)
    return registry


add_commands_of_plugins(app)
