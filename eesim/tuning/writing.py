"""The tuned scenario, as a file."""

import os
from pathlib import Path

from eesim.errors import InputError
from eesim.saving import write_file
from eesim.scenario.scenario import Scenario
from eesim.scenario.writing import to_toml


def require_writable(out: Path, scenario: Scenario) -> None:
    if out.is_dir():
        raise InputError(f"--out {out}: That is a folder. Name a file.")
    inputs = [*scenario.files, *_files_named(scenario)]
    if out.exists() and any(each.exists() and out.samefile(each) for each in inputs):
        raise InputError(f"--out {out}: That would replace one of the inputs.")


def write_scenario(out: Path, scenario: Scenario, comments: list[str]) -> None:
    folder = out.resolve().parent
    passed = {
        file.path: folder / f"{out.stem} {file.path.name}"
        for file in scenario.registry.files
        if not file.path.exists()
    }
    paths = {
        path: Path(os.path.relpath(passed.get(path, path), folder)).as_posix()
        for path in _files_named(scenario)
    }
    printable = ("".join(c if c.isprintable() else " " for c in line) for line in comments)
    head = "".join(f"# {line}".rstrip() + "\n" for line in printable)
    for file in scenario.registry.files:
        if file.path in passed:  # a class that was given from Python has no file yet
            write_file(passed[file.path], file.code)
    write_file(out, f"{head}\n{to_toml(scenario, paths)}".encode())


def _files_named(scenario: Scenario) -> list[Path]:
    data = (file.path for each in scenario.variants for _, file in each.settings.files())
    return [*(file.path for file in scenario.registry.files), *data]
