"""The commands that lead from a study to a paper."""

import signal
import sys
from contextlib import redirect_stdout
from pathlib import Path
from shlex import quote
from typing import Annotated

from typer import Argument, Context, Exit, Option

from eesim.cli import arguments as arg
from eesim.cli.commands import tell
from eesim.cli.opening import open_results
from eesim.traces.layout import COLUMN_WIDTH_IN


def figures(
    folder: arg.Folder,
    width: Annotated[float, Option(metavar="INCHES", help="The column's width.")] = COLUMN_WIDTH_IN,
    labels: arg.Labels = None,
    order: arg.Order = None,
    measures: arg.MoreMeasures = None,
    agents: arg.Agents = None,
    variants: arg.Variants = None,
    plugins: arg.MeasurePlugins = None,
) -> None:
    """Write the figures to DIR/paper/ as PDF, at a column's width, with their captions."""
    from eesim.report.paper import write_paper_figures

    results = open_results(folder, agents, variants, plugins, measures)
    drawn = results.paper_figures(
        width_in=width,
        labels=arg.parse_labels(labels, results.manifest.variants),
        order=arg.parse_names(order) or (),
    )
    for path in write_paper_figures(results.analysis, drawn):
        print(folder / path.relative_to(results.folder))


def tune(
    context: Context,
    scenario: arg.Scenario,
    agent: Annotated[str, Argument(help="One of its agents, or a preset.")],
    over: Annotated[
        list[str],
        Option(
            metavar="KEY=LOW:HIGH",
            help="An option of the agent, and its range. Add :log or :linear, or give KEY=A,B,C.",
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The tuned scenario to write.")],
    trials: Annotated[int, Option(metavar="N", help="How many sets of values to try.")] = 40,
    measure: Annotated[
        str | None, Option(metavar="NAME", help="What to improve.", show_default="the headline")
    ] = None,
    variant: Annotated[
        str | None, Option(metavar="NAME", help="The one to tune in, if there are several.")
    ] = None,
    work: Annotated[
        Path | None,
        Option(metavar="DIR", help="For the trials' runs.", show_default="output/NAME-tuning"),
    ] = None,
    jobs: arg.Jobs = None,
    sets: arg.Sets = None,
    plugins: arg.Plugins = None,
    data: arg.Data = None,
) -> None:
    """Search for an agent's best options, check them on fresh runs, and write a scenario."""
    from eesim.calls import Call
    from eesim.tuning.tuning import Tuning

    call = Call(scenario, dict(map(arg.parse_override, sets or ())), plugins or (), data)
    ranges = arg.parse_ranges([*over, *context.args])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # keep what has finished
    with redirect_stdout(sys.stderr):
        tuned = Tuning(call, agent, ranges, trials, out, measure, variant, work, jobs).run()
    print(tuned)
    tell(f"Next: eesim run {quote(str(out))}")
    if tuned.errors:
        raise Exit(1)
