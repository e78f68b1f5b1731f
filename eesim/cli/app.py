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
from typing import Annotated

import typer

import eesim
from eesim.cli import arguments as arg
from eesim.cli import journals, papers, scaffolds
from eesim.cli.commands import Commands, add_commands_of_plugins, tell
from eesim.cli.opening import open_registry, open_results, open_study
from eesim.errors import InputError
from eesim.gc_settings import collect_seldom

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
    LATEX = "latex"
    MARKDOWN = "markdown"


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
    until_within: arg.UntilWithin = None,
    baseline: arg.Baseline = None,
    measure: arg.Measure = None,
    max_replications: arg.MaxReplications = None,
) -> None:
    """Run a study, or what its folder lacks of it, and print its summary."""
    from eesim.cli.summaries import ComparisonOptions, print_summary
    from eesim.conducting import conduct, goal_of
    from eesim.studies.resuming import Redo
    from eesim.studies.runner import How

    how = How(out, jobs, scheduler, fail_fast, Redo(rerun, prune))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # keep what has finished
    with redirect_stdout(sys.stderr):  # whatever plugins print is not a result
        study = open_study(scenario, sets, agents, variants, plugins, data)
        goal = goal_of(study, until_within, baseline, measure, max_replications)
        results, shortfall = conduct(study, how, goal)
        results.analysis.find(measure)
    against = ComparisonOptions(goal.baseline if goal else baseline, None, measure)
    print_summary(results, OutputFormat.TABLE, against)
    if shortfall:
        tell(shortfall)
    folder = how.folder(study)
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
    until_within: arg.UntilWithin = None,
    baseline: arg.Baseline = None,
    measure: arg.Measure = None,
    max_replications: arg.MaxReplications = None,
) -> None:
    """Validate a scenario, read its files, try a few steps and say what would run."""
    from eesim.cli.checking import check_study
    from eesim.conducting import goal_of
    from eesim.studies.resuming import Redo
    from eesim.studies.runner import How

    how = How(out, jobs, scheduler, fail_fast, Redo(rerun, prune))
    study = open_study(scenario, sets, agents, variants, plugins, data)
    goal = goal_of(study, until_within, baseline, measure, max_replications)
    if not check_study(study, how):
        raise typer.Exit(1)
    if goal:
        print(f"Replications would then be added as needed, up to {goal.cap}.")


app.command(context_settings={"allow_extra_args": True})(papers.tune)


@app.command()
def summary(
    folder: arg.Folder,
    baseline: arg.Baseline = None,
    baseline_variant: arg.BaselineVariant = None,
    measures: arg.Measures = None,
    agents: arg.Agents = None,
    variants: arg.Variants = None,
    form: Annotated[
        OutputFormat,
        typer.Option("--format", metavar="table|csv|json|latex|markdown", help="How to print it."),
    ] = OutputFormat.TABLE,
    labels: arg.Labels = None,
    order: arg.Order = None,
    plugins: arg.MeasurePlugins = None,
) -> None:
    """Say who won, with means, intervals and paired differences for each variant."""
    from eesim.analysis.naming import Naming
    from eesim.cli.summaries import ComparisonOptions, print_for_paper, print_summary

    results = open_results(folder, agents, variants, plugins, measures)
    chosen = arg.parse_names(measures) or []
    naming = Naming(
        arg.parse_labels(labels, results.manifest.variants), arg.parse_names(order) or ()
    )
    against = ComparisonOptions(baseline, baseline_variant, next(iter(chosen), None))
    if form in (OutputFormat.LATEX, OutputFormat.MARKDOWN):
        print_for_paper(results, form, against, chosen, naming)
    elif labels or order or chosen[1:]:
        raise InputError("--label, --order and several measures need --format latex or markdown.")
    else:
        print_summary(results, form, against)


@app.command()
def report(
    folder: arg.Folder,
    agents: arg.Agents = None,
    variants: arg.Variants = None,
    measures: arg.MoreMeasures = None,
    plugins: arg.MeasurePlugins = None,
) -> None:
    """Write DIR/report.html, which opens offline, and its figures in DIR/figures/."""
    print(folder / open_results(folder, agents, variants, plugins, measures).report().name)


app.command()(papers.figures)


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
        replayed = open_results(folder).replay(run_id, beliefs_every_steps=None if save else 0)
    print(replayed.story(from_h, to_h), *filter(None, [replayed.error]), sep="\n")
    print(replayed.verdict, flush=True)
    if save and replayed.matches:
        tell(f"Its beliefs, events and figures are in {replayed.save(from_h, to_h)}")
    elif save:
        tell("Nothing is saved: the files would not be of the stored run.")
    if replayed.error or not replayed.matches:
        raise typer.Exit(1)


app.command()(journals.export)
app.command()(journals.erase)


@app.command("list")
def list_kinds(plugins: arg.Plugins = None) -> None:
    """List the bundled scenarios, and the presets and kinds that plugins provide."""
    from eesim.cli.catalogue import print_list

    print_list(open_registry(plugins))


@app.command()
def describe(
    kind: Annotated[str, typer.Argument(help="A name from `eesim list`, or `scenario`.")],
    plugins: arg.Plugins = None,
) -> None:
    """Show a kind's options, a preset's parts or a bundled scenario's text."""
    from eesim.cli.catalogue import print_description

    print_description(kind, open_registry(plugins))


@app.command()
def schema(plugins: arg.Plugins = None) -> None:
    """Print a JSON Schema of scenarios, with which an editor can complete and check them."""
    from eesim.scenario.json_schema import scenario_schema

    with redirect_stdout(sys.stderr):
        registry = open_registry(plugins)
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


add_commands_of_plugins(app)
