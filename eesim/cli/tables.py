"""Tables and sentences, laid out for a terminal."""

import textwrap

from eesim.analysis.tables import Table

_WIDTH = 100


def table_blocks(table: Table) -> list[str]:
    """The table, in as many parts as it takes to fit the width. Each repeats the first column."""
    names, *columns = (_aligned(heading, cells) for heading, cells in table.columns.items())
    names = [name.strip().ljust(len(name)) for name in names]
    parts = [names]
    for column in columns:
        if parts[-1] is not names and len(parts[-1][0]) + 2 + len(column[0]) > _WIDTH:
            parts.append(names)
        parts[-1] = [f"{line}  {cell}" for line, cell in zip(parts[-1], column, strict=True)]
    first, *rest = ("\n".join(line.rstrip() for line in lines) for lines in parts)
    return [f"{wrapped(table.caption)}\n{first}", *rest]


def wrapped(sentence: str) -> str:
    return textwrap.fill(sentence, _WIDTH, break_on_hyphens=False)


def _aligned(heading: str, cells: list[str]) -> list[str]:
    """To the right, with the means under each other whether or not an interval follows."""
    halves = [cell.partition(" (") for cell in cells]
    width = max(len(bracket + rest) for _, bracket, rest in halves)
    lines = [heading, *(mean + (bracket + rest).ljust(width) for mean, bracket, rest in halves)]
    return [line.rjust(max(map(len, lines))) for line in lines]
