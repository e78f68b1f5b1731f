"""Examples for the reference. They come from the tutorials and the guides, which are tested."""

import re
from functools import cache
from pathlib import Path

DOCS = Path(__file__).parents[1]
MOST = 2


@cache
def blocks(language: str) -> list[tuple[str, str]]:
    """Each block of code, after the link to its page."""
    found = []
    for page in (*sorted(DOCS.glob("guides/*.md")), *sorted(DOCS.glob("tutorials/*.md"))):
        text = page.read_text(encoding="utf-8")
        title = text.partition("\n")[0].removeprefix("# ")
        link = f"[{title}](../{page.relative_to(DOCS).as_posix()})"
        found += [(link, code) for code in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]
    return found


def commands() -> list[str]:
    """Every eesim command that the pages give, each on one line."""
    lines = (re.sub(r"\\\n\s*", "", code).splitlines() for _, code in blocks("sh"))
    return [line for block in lines for line in block if line.startswith("eesim ")]


def of_command(name: str) -> str:
    """The shortest use and the longest."""
    uses = sorted((line for line in commands() if f"{line} ".startswith(f"{name} ")), key=len)
    return "\n".join(["```sh", *dict.fromkeys([uses[0], uses[-1]]), "```\n"])


def of_name(module: str, name: str) -> str:
    """A sentence that links to the pages whose code uses it, or nothing."""
    use = re.compile(rf"{module}\.{name}\b|from {module} import .*\b{name}\b")
    links = list(dict.fromkeys(link for link, code in blocks("python") if use.search(code)))
    return f"For an example, see {' and '.join(links[:MOST])}.\n" if links else ""
