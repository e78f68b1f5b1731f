"""Write the reference pages from the code. A test checks that they are current."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import get_type_hints

import make_columns
import make_examples
import make_python
import typer

from eesim.cli.app import app
from eesim.cli.catalogue import headline, option_lines, scenario_headings
from eesim.registry.registry import Registry
from eesim.simulation.options import AgentOptions, RunOptions

KEYS = {
    "world": "world",
    "objective": "objective",
    **{each: f"world.{each}" for each in ("building", "weather", "forecast", "price", "schedule")},
    **{each: f"user.{each}" for each in ("utility", "cost", "response", "delay", "override")},
    **{
        each: f"agents.mine.{each}"
        for each in ("belief", "policy", "controller", "dynamics", "planner")
    },
}
"""Where a scenario chooses each family's kind."""


def command_sections(prefix: str, group: typer.Typer) -> Iterator[str]:
    for command in group.registered_commands:
        rows = ""
        heading = f"{prefix} {command.name or command.callback.__name__}"
        example = make_examples.of_command(heading)
        for name, hint in get_type_hints(command.callback, include_extras=True).items():
            if name == "return" or hint is typer.Context:
                continue
            info = hint.__metadata__[0]
            if isinstance(info, typer.models.ArgumentInfo):
                spelled = info.metavar or name.upper()
                heading += f" {spelled}"
            else:
                flag = info.default if isinstance(info.default, str) else f"--{name}"
                spelled = f"{flag.replace('_', '-')} {info.metavar or ''}".strip().replace("|", "/")
            usual = f" By default: {info.show_default}." * isinstance(info.show_default, str)
            rows += f"| `{spelled}` | {info.help}{usual} |\n"
        about = inspect.getdoc(command.callback)
        yield f"## {heading}\n\n{about}\n\n{example}\n| argument | meaning |\n|---|---|\n{rows}"
    for inner in group.registered_groups:
        yield from command_sections(f"{prefix} {inner.name}", inner.typer_instance)


def commands() -> str:
    head = (
        "# Commands\n\nThe exit status is 0 when done, 1 if a run failed, 2 for bad input or a "
        "full disk, and 130 after\nCtrl-C or SIGTERM. Results go to stdout, and all else to "
        "stderr.\n"
    )
    return "\n".join([head, *command_sections("eesim", app)])


def block(lines: list[str]) -> str:
    return "\n".join(["```text", *(line[2:] for line in lines), "```\n"]) if lines else ""


def scenario() -> str:
    bundled = "".join(f"| `{name}` | {line} |\n" for name, line in scenario_headings().items())
    return (
        "# Scenario keys\n\nThe [guide](../guides/scenarios.md#overrides) has `extends`, "
        "`plugins`, `variants`, `sweep` and `data_source`.\n\n"
        f"## Top level\n\n{block(option_lines(RunOptions))}\n"
        f"## Under agents.NAME\n\n{block(option_lines(AgentOptions))}\n"
        f"## Bundled scenarios\n\n| name | |\n|---|---|\n{bundled}"
    )


def kinds() -> str:
    parts = [
        "# Kinds\n\nEach with its options and their defaults, as `eesim describe` shows them.\n"
    ]
    for family, entries in Registry().families.items():
        ours = {k: entry for k, entry in entries.items() if entry.module == "eesim_plugins.kinds"}
        parts += [f"## {family.capitalize()}\n"] * bool(ours)
        if family == "preset":
            rows = "".join(f"| `{name}` | {headline(entry)} |\n" for name, entry in ours.items())
            parts.append(f"| name | parts |\n|---|---|\n{rows}")
            continue
        if ours and family in KEYS:
            parts.append(
                f'Choose one with a line such as `{KEYS[family]}.kind = "{next(iter(ours))}"`.\n'
            )
        for name, entry in ours.items():
            about = inspect.cleandoc(entry.value.__doc__).replace("*", "\\*")
            parts += [f"### {name}\n\n{about}\n", block(option_lines(entry.value))]
    return "\n".join(filter(None, parts))


def pages() -> dict[str, str]:
    made = {"commands": commands(), "scenario": scenario(), "kinds": kinds()}
    made |= {"python": make_python.page(), "columns": make_columns.page()}
    return {f"{name}.md": f"<!-- Written by make.py. -->\n{text}" for name, text in made.items()}


if __name__ == "__main__":
    for file, text in pages().items():
        Path(__file__).with_name(file).write_text(text, encoding="utf-8")
