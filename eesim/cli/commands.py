"""What all commands share: their exit status, and the way in for those of plugins."""

import sys
from importlib.metadata import entry_points
from typing import Any

import typer
from typer.core import TyperGroup

from eesim.errors import InputError


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            tell(f"Error: {error}")
            raise typer.Exit(2) from None
        except KeyboardInterrupt:
            kept = " Any runs that had finished are kept, and the same command goes on."
            tell("Interrupted." + (kept if ctx.invoked_subcommand in ("run", "tune") else ""))
            raise typer.Exit(130) from None


def add_commands_of_plugins(app: typer.Typer) -> None:
    """These have entry points of their own, so that `--help` need not import every model."""
    for point in entry_points(group="eesim.commands"):
        try:
            point.load()(app)
        except Exception as error:
            tell(f"The commands of {point.value} are left out: {type(error).__name__}: {error}")


def tell(message: str) -> None:
    print(message, file=sys.stderr)
