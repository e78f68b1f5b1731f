"""A digest of all the code behind a study. A figure with another stamp is stale."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from studies.lab import ROOT

_PRODUCT = ("eesim", "plugins/eesim_plugins", "scenarios")
_IMPORT = re.compile(r"^from studies(?:\.(\w+) import| import ([\w, ]+))", re.M)
_NAMED_FILE = re.compile(r'"((?:studies/plugins|benchmarks)/\w+\.py)"')


def stamp(study: str) -> str:
    return _digest([*_product_files(), *sorted(files_of(study))])


def files_of(study: str) -> set[Path]:
    """Its module, those of `studies` that it imports, and the plugins and benchmarks they name."""
    found = set()
    waiting = {ROOT / f"studies/{study}.py"}
    while waiting:
        found.add(path := waiting.pop())
        source = path.read_text(encoding="utf-8")
        names = {name for match in _IMPORT.findall(source) for name in "".join(match).split(", ")}
        waiting |= {ROOT / f"studies/{name}.py" for name in names} - found
        found |= {ROOT / name for name in _NAMED_FILE.findall(source)}
    if any(path.parent.name == "benchmarks" for path in found):  # they import each other
        found |= set(ROOT.glob("benchmarks/*.py"))
    return found


def _product_files() -> list[Path]:
    paths = (path for folder in _PRODUCT for path in (ROOT / folder).rglob("[!.]*"))
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)


def _digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(map(_contents, paths))).hexdigest()[:8]


def _contents(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")
