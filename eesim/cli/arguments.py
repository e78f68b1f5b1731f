"""The options that commands share, and how their text is read."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from eesim.errors import InputError

Scenario = Annotated[str, Argument(help="A scenario file, or a bundled name such as quickstart.")]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="The results folder.", show_default="output/NAME")
]
Jobs = Annotated[
    int | None,
    Option(
        metavar="N", help="Worker processes. 1 stays in this process.", show_default="all cores"
    ),
]
Sets = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Override a dotted key with a TOML value, or a bare word.",
    ),
]
Agents = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="Take only these agents. A run may name any preset."),
]
Variants = Annotated[list[str] | None, Option(metavar="A,B", help="Take only these variants.")]
Plugins = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE.py", help="Load a plugin file.")
]
Data = Annotated[
    Path | None, Option(metavar="DIR", help="The folder that the scenario's data paths start from.")
]
FailFast = Annotated[bool, Option("--fail-fast", help="Stop at the first run that fails.")]
Rerun = Annotated[
    str | None, Option(metavar="changed|all|AGENT", help="Which stored runs to replace.")
]
Prune = Annotated[
    bool, Option("--prune", help="Delete the stored runs that the scenario no longer has.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the dask cluster with this scheduler.")
]

Folder = Annotated[Path, Argument(metavar="DIR", help="A results folder.")]
Baseline = Annotated[
    str | None, Option(metavar="AGENT", help="Compare the other agents with this one.")
]
BaselineVariant = Annotated[
    str | None, Option(metavar="VARIANT", help="Compare each agent with itself in this variant.")
]
Measure = Annotated[
    str | None, Option(metavar="NAME", help="What to compare.", show_default="the headline")
]
RunId = Annotated[str, Argument(help="From the report or `runs`; or AGENT-REPLICATION.")]
FromHour = Annotated[float, Option("--from", metavar="HOUR", help="Tell it from this hour.")]
ToHour = Annotated[
    float, Option("--to", metavar="HOUR", help="Tell it up to this hour.", show_default="the end")
]
Save = Annotated[
    bool, Option("--save", help="Write its beliefs, events and figures to DIR/replays/RUN_ID/.")
]


def parse_override(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is TOML, or else a bare word or path."""
    from eesim.scenario.sizes import check_extent, parse_toml

    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise InputError(f"--set {text}: Write it as KEY=VALUE, such as hours=100.")
    try:
        parsed = parse_toml(f"value = {value}")["value"]
    except InputError as error:
        raise InputError(f"--set: {key:.60}: {error}") from None
    except tomllib.TOMLDecodeError:
        if value[0] in "{[\"'":
            raise InputError(
                f"--set {text}: The value is not valid TOML. Put the whole argument in single "
                """quotes and its text in double quotes: --set 'world.weather={kind="austin"}'"""
            ) from None
        return key, value
    try:
        check_extent({key: parsed})
    except InputError as error:
        raise InputError(f"--set: {error}") from None
    return key, parsed


def parse_names(texts: list[str] | None) -> list[str] | None:
    """A comma before `key=value` is part of a swept variant's name."""
    if not texts:
        return None
    return [name.strip() for text in texts for name in re.split(r",(?![^,=]+=)", text)]
