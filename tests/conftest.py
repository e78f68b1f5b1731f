import gc
import multiprocessing
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from eesim.cli.app import app
from eesim.gc_settings import collect_seldom
from eesim.registry import loading
from eesim.registry.registry import Registry
from eesim.studies import libraries, workers
from eesim.studies.code import ENGINE, Code

PROBES = Path(__file__).resolve().with_name("probes.py")
LONGEST = (
    "test_installed.py",
    "test_faults.py",
    "test_studies.py",
    "test_manual.py",
    "test_figures_command.py",
    "test_extremes.py",
    "test_conformance.py",
    "test_resuming.py",
    "test_live.py",
    "test_live_agent.py",
    "test_notebooks.py",
    "test_paper.py",
)
WORKERS_IMPORT = [
    "eesim.studies.workers",
    "eesim_plugins.kinds",
    "eesim_plugins.house.planning.induction",
    "eesim_plugins.house.planning.setpoints",
    "eesim_plugins.house.planning.spreading",
    "pandas",
    "scipy.stats",
]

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


@pytest.fixture(autouse=True, scope="session")
def entry_points_found_once():
    """They are sought afresh in a test that installs a package, since it changes `sys.path`."""
    find = loading.entry_points
    usual_path, found = list(sys.path), find(group="eesim")

    def entry_points(group):
        return found if (sys.path, group) == (usual_path, "eesim") else find(group=group)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "entry_points", entry_points)
        yield


@pytest.fixture(autouse=True, scope="session")
def own_code_read_once():
    """Every study reads eesim's hundreds of files, which no test edits."""
    first, begin = Code(Registry()), Code.__init__
    for piece in (*ENGINE, "eesim_plugins"):
        first.digest(piece)

    def begin_with_it(code, registry):
        begin(code, registry)
        code._sources |= first._sources

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Code, "__init__", begin_with_it)
        yield


@pytest.fixture
def quick_workers(monkeypatch):
    """Workers are forked from a clean process that has done their imports, which take seconds.

    It has run nothing and seen no test's plugin. A test of how workers start must not use this.
    """
    if sys.platform == "linux":
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(WORKERS_IMPORT)
        forking = SimpleNamespace(get_context=lambda method: context)
        monkeypatch.setattr(workers, "multiprocessing", forking)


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
