import subprocess
import sys
from textwrap import dedent

import pytest
from typer.testing import CliRunner

from eesim.cli.app import app
from eesim.gc_settings import collect_seldom

LONGEST = ("test_installed.py", "test_faults.py", "test_manual.py", "test_studies.py")

collect_seldom()


def pytest_collection_modifyitems(items):
    """The longest files start first, so that the workers finish together."""
    items.sort(key=lambda item: item.path.name not in LONGEST)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def parts_by_size_alone(monkeypatch):
    """So that how a study is split among files does not depend on the machine's speed."""
    monkeypatch.setattr("eesim.traces.appending._SECONDS_PER_PART", (1e9, 1e9))


@pytest.fixture
def write(tmp_path):
    """Write a file in the working folder, and give its path."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
        return path

    return write


@pytest.fixture
def cli():
    """Run a command in this process. An exception that escapes it fails the test."""
    return lambda *args: CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def python():
    """Run Python in a process of its own."""
    return lambda *args, **options: subprocess.run(
        [sys.executable, *map(str, args)], capture_output=True, text=True, timeout=300, **options
    )
