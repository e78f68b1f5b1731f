"""The text of an IDF: objects whose fields end in commas, and the last in a semicolon."""

import re
from dataclasses import dataclass

import eesim


@dataclass(frozen=True)
class IdfObject:
    fields: tuple[str, ...]
    """The first is its class."""
    line: int
    source: str
    """Without comments, from the end of the object before it."""

    @property
    def kind(self) -> str:
        return self.fields[0].lower()

    def field(self, position: int) -> str:
        """Fields at the end may be left out."""
        return self.fields[position] if position < len(self.fields) else ""

    def error(self, problem: str) -> eesim.InputError:
        return eesim.InputError(f"Line {self.line}, {self.fields[0]}: {problem}")


def parse(text: str) -> list[IdfObject]:
    if text.lstrip().startswith("{"):
        raise eesim.InputError("It is epJSON. Make an IDF of it with ConvertInputFormat.")
    if "\0" in text:
        raise eesim.InputError("It is not UTF-8 text.")
    if re.search(r"^\s*##", text, re.MULTILINE):
        raise eesim.InputError("It has macros, such as ##include. Expand them with EP-Macro.")
    *sources, rest = re.sub(r"!.*", "", text).split(";")
    objects = []
    line = 1
    for source in sources:
        fields = tuple(field.strip() for field in source.split(","))
        found = IdfObject(fields, line + _blank_lines_before(source), f"{source};")
        if broken := [field for field in fields if "\n" in field]:
            first = broken[0].splitlines()[0].strip()
            raise eesim.InputError(
                f"Line {found.line} or soon after: a comma or a semicolon must follow '{first}'."
            )
        objects.append(found)
        line += source.count("\n")
    if rest.strip():
        line += _blank_lines_before(rest)
        raise eesim.InputError(f"Line {line}: no semicolon ends this. Is it a whole IDF?")
    return objects


def entry(*fields: object) -> str:
    """One object, as a line of an IDF."""
    return (
        ",".join(f"{each:.8g}" if isinstance(each, float) else str(each) for each in fields) + ";\n"
    )


def _blank_lines_before(source: str) -> int:
    return source.count("\n", 0, len(source) - len(source.lstrip()))
