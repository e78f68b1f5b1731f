import gc
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from typer.testing import CliRunner

from eesim.cli.app import app
from eesim.gc_settings import collect_seldom
from eesim.registry import loading
from eesim.studies import libraries

PROBES = Path(__file__).resolve().with_name("probes.py")
LONGEST = (
    "test_installed.py",
    "test_faults.py",
    "test_studies.py",
    "test_manual.py",
    "test_extremes.py",
    "test_isolation.py",
    "test_notebooks.py",
    "test_paper.py",
)

collect_seldom()


def pytest_collection_modifyitems(items):
    """The longest files start first, so that the workers finish together."""
    places = {name: place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))


def pytest_collection_finish():
    """What has been imported stays to the end, so the collector need not look through it."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def probes_imported_once():
    """Importing them takes a third of a short study's time. Other plugins are imported afresh."""
    import_afresh = loading._import_file

    def import_file(file):
        module = sys.modules.get(file.module)
        if module and module.__file__ == str(file.path) == str(PROBES):
            return module
        return import_afresh(file)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "_import_file", import_file)
        yield


@pytest.fixture(autouse=True, scope="session")
def versions_read_once():
    """Those of the libraries that every study records, which no test installs or removes."""
    known = libraries.versions_of(libraries.RECORDED)
    read = libraries._version
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(libraries, "_version", lambda name: known.get(name) or read(name))
        yield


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
