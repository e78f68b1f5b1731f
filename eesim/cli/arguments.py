"""The options that commands share, and how their text is read."""

import re
import tomllib
from collections.abc import Collection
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
UntilWithin = Annotated[
    float | None,
    Option(
        metavar="AMOUNT",
        help="Add replications until each paired difference from the baseline is known to this.",
    ),
]
MaxReplications = Annotated[
    int | None, Option(metavar="N", help="Where --until-within stops anyway.", show_default="1000")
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
Measures = Annotated[
    list[str] | None,
    Option(
        "--measure",
        metavar="NAME",
        help="What to compare. A table for a paper takes several, as A,B.",
        show_default="the headline",
    ),
]
MoreMeasures = Annotated[
    list[str] | None,
    Option("--measure", metavar="A,B", help="Add logged metrics, or installed plugins' measures."),
]
MeasurePlugins = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE.py", help="Add a plugin file's measures.")
]
Labels = Annotated[
    list[str] | None,
    Option("--label", metavar="NAME=TEXT", help="What a paper calls an agent, a measure or a key."),
]
Order = Annotated[
    list[str] | None, Option(metavar="A,B", help="The agents that a paper puts first.")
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


def parse_ranges(texts: list[str]) -> dict[str, tuple[Any, ...] | list[Any]]:
    """KEY=LOW:HIGH gives a tuple, and KEY=A,B or KEY=[A,B] a list."""
    ranges: dict[str, tuple[Any, ...] | list[Any]] = {}
    for text in texts:
        key, equals, given = (part.strip() for part in text.partition("="))
        if not (key and equals and given):
            raise InputError(f"--over {text}: Write it as KEY=LOW:HIGH, or as KEY=A,B,C.")
        if key in ranges:
            raise InputError(f"--over {key}: It is given twice. Keep one.")
        if given.startswith("["):
            ranges[key] = parse_override(text)[1]
        elif "," in given or given.count(":") == 0:
            ranges[key] = [parse_override(f"{key}={each}")[1] for each in given.split(",")]
        else:
            ranges[key] = tuple(map(_number_or_word, given.split(":")))
    return ranges


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.strip()


def parse_labels(texts: list[str] | None, variants: Collection[str]) -> dict[str, str]:
    """NAME=TEXT. A swept variant's name has signs of equality too."""
    labels = {}
    for text in texts or ():
        names = (name for name in variants if text.startswith(f"{name}="))
        name = max(names, key=len, default=text.partition("=")[0])
        if name == text:
            raise InputError(f"--label {text}: Write it as NAME=TEXT.")
        labels[name] = text[len(name) + 1 :]
    return labels


def parse_names(texts: list[str] | None) -> list[str] | None:
    """A comma before `key=value` is part of a swept variant's name."""
    if not texts:
        return None
    return [name.strip() for text in texts for name in re.split(r",(?![^,=]+=)", text)]
