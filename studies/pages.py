"""The places in the pages where figures stand.

Each is between the lines `<!-- figure STUDY.FUNCTION STAMP -->` and `<!-- end -->`. A new one
needs no stamp.
"""

import re
from dataclasses import dataclass
from pathlib import Path

_BLOCK = re.compile(r"^<!-- figure (\w+)\.(\w+) ?(\w*) -->\n(.*?)^<!-- end -->$", re.M | re.S)


@dataclass(frozen=True)
class Figure:
    page: Path
    study: str
    function: str
    stamp: str
    text: str

    @property
    def name(self) -> str:
        return f"{self.study}.{self.function}"


def figures_in(root: Path) -> list[Figure]:
    return [
        Figure(page, *block.groups())
        for page in (*sorted(root.glob("docs/results/*.md")), root / "README.md")
        for block in _BLOCK.finditer(page.read_text(encoding="utf-8"))
    ]


def write(figure: Figure, text: str, stamp: str) -> None:
    """The page is read again, since it may have been edited while the study ran."""

    def replaced(block: re.Match[str]) -> str:
        if block.groups()[:2] != (figure.study, figure.function):
            return block[0]
        return f"<!-- figure {figure.name} {stamp} -->\n\n{text.strip()}\n\n<!-- end -->"

    partial = figure.page.with_name(f".{figure.page.name}.partial")
    page = _BLOCK.sub(replaced, figure.page.read_text(encoding="utf-8"))
    partial.write_text(page, encoding="utf-8")
    partial.replace(figure.page)
