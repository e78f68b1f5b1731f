"""eesim as a stranger meets it: a clone and the README, or a wheel and the tutorials."""

import importlib
import os
import re
import shlex
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from home_assistant.fake import FakeHub
from samples import TESTS

ROOT = TESTS.parent

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="it needs make and bash")


def environment(folder):
    """A virtual environment that borrows this one's libraries, and so downloads nothing."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    libraries = sysconfig.get_path("purelib", vars={"base": folder})
    with open(f"{libraries}/borrowed.pth", "w") as file:  # noqa: PTH123
        print(*site.getsitepackages(), sep="\n", file=file)
    for tool in ("pip", "pytest"):
        (folder / "bin" / tool).write_text(
            f'#!/bin/sh\nexec "{folder}/bin/python" -m {tool} "$@"\n'
        )
        (folder / "bin" / tool).chmod(0o755)
    return folder


@pytest.fixture(scope="module")
def kernels():
    """The modules that numba compiles, each with its cache filled.

    A copy of one that is given the cache need not compile it again in each of its processes.
    """
    sources = (ROOT / "plugins/eesim_plugins").rglob("*.py")
    found = [
        path.relative_to(ROOT / "plugins") for path in sources if b"@kernel" in path.read_bytes()
    ]
    for path in found:
        importlib.import_module(".".join(path.with_suffix("").parts))
    return found


def lend_cache(kernel, libraries):
    original = ROOT / "plugins" / kernel
    copy = libraries / kernel
    assert copy.read_bytes() == original.read_bytes()
    shutil.copystat(original, copy)  # older numbas know a source by its time stamp
    (copy.parent / "__pycache__").mkdir(exist_ok=True)
    for cached in original.parent.glob(f"__pycache__/{kernel.stem}.*.nb[ci]"):
        shutil.copy(cached, copy.parent / "__pycache__")


def shell(commands, folder, programs=None, **more):
    # To pip, 0 here means that it builds with what is installed.
    offline = {
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",
        "PYTHONPATH": "",
        "MAKEFLAGS": "",
    }
    path = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"} if programs else {}
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", commands],
        cwd=folder,
        env=os.environ | offline | path | more,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{commands}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def shrink(scenario, **sizes):
    """The commands are what is tried here. At full size, their runs take most of the time."""
    text = scenario.read_text(encoding="utf-8")
    for key, size in sizes.items():
        text, count = re.subn(rf"(?m)^{key} = \d+", f"{key} = {size}", text)
        assert count == 1
    scenario.write_text(text, encoding="utf-8")


def blocks(page):
    return re.findall(r"```(\w*)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def save(code, folder):
    """A block that starts with a file's name is saved as that, with fewer and shorter runs."""
    if named := re.match(r"# (\S+\.(py|toml))\n", code):
        code = re.sub(r"(?m)^hours = \d+", "hours = 24", code)
        code = re.sub(r"(?m)^replications = \d+", "replications = 2", code)
        (folder / named[1]).write_text(code, encoding="utf-8")
    return bool(named)


@pytest.mark.usefixtures("kernels")
def test_the_readmes_commands_run_in_a_copy_of_the_checkout(tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "output"))
    environment(clone / ".venv")
    shrink(clone / "scenarios/quickstart.toml", replications=2, hours=24)
    shrink(clone / "scenarios/household.toml", replications=2)
    commands = "".join(code for _, code in blocks("README.md") if not save(code, clone))
    commands = commands.replace("eesim run ", "eesim run --jobs 1 ")
    # Any file but this one.
    only = f"{os.environ.get('PYTEST_ADDOPTS', '')} tests/models/general/test_forest.py"
    printed = shell(commands, clone, PYTEST_ADDOPTS=only, PYTEST_XDIST_AUTO_NUM_WORKERS="1")
    assert " passed in " in printed
    assert (clone / "output/mine/study.json").is_file()
    assert "gp_evoi" in (clone / "output/demo/report.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def installed(tmp_path_factory, kernels):
    """The programs of an environment with a wheel, built from an sdist."""
    folder = tmp_path_factory.mktemp("wheel")
    programs = environment(folder / "env") / "bin"
    shell(f'python -m hatchling build --target sdist --directory "{folder}"', ROOT, programs)
    shell("pip wheel --no-deps --no-cache-dir eesim-*.tar.gz", folder, programs)
    shell("pip install --no-deps --ignore-installed --no-compile eesim-*.whl", folder, programs)
    libraries = Path(sysconfig.get_path("purelib", vars={"base": programs.parent}))
    for kernel in kernels:
        lend_cache(kernel, libraries)
    shrink(libraries / "eesim/cli/example/example.toml", hours=24)
    return programs


def test_the_wheel_runs_a_bundled_scenario_and_ships_its_types(installed, tmp_path):
    where = shell("python -c 'import eesim; print(eesim.__file__)'", tmp_path, installed)
    assert where.startswith(str(installed.parent))
    shorter = "--set hours=24 --set replications=2 --jobs 1"
    assert "gp_evoi" in shell(f"eesim run quickstart {shorter}", tmp_path, installed)
    with zipfile.ZipFile(next(installed.parents[1].glob("*.whl"))) as wheel:
        assert {"eesim/py.typed", "eesim_plugins/py.typed"} <= set(wheel.namelist())


def watch_a_home(command, folder, programs):
    """Until its first proposal, with a fake in place of the reader's Home Assistant."""
    with closing(FakeHub(False)) as hub:
        hub.start()
        (folder / "token.txt").write_text(hub.token)
        home = folder / "home.toml"
        home.write_text(re.sub(r"(?m)^url = .*", f'url = "{hub.url}"', home.read_text()))
        words = [programs / "eesim", *command.split()[1:]]
        with subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
            told = next((line for line in process.stderr if "It would" in line), "")
            process.send_signal(signal.SIGTERM)
            process.stderr.read()
        assert (process.returncode, hub.calls) == (0, [])
    return told


def run_here(commands, cli):
    """In this process, since each new one takes seconds to start."""
    for line in commands.replace("\\\n", "").splitlines():
        line, _, target = line.partition(" > ")
        program, *words = shlex.split(line)
        assert program == "eesim"
        done = cli(*words, *(["--jobs", 1] if words[0] == "run" else []))
        assert done.exit_code == 0, f"{line}\n{done.stderr}"
        if target:
            Path(target).write_text(done.stdout, encoding="utf-8")


def test_the_tutorials_run(installed, tmp_path, cli, monkeypatch):
    """The package, the scripts and the pilot use the wheel."""
    monkeypatch.chdir(tmp_path)
    printed = ""
    for page in ("scenario", "plugin", "analysis", "paper", "pilot"):
        script = ""
        for language, code in blocks(f"docs/tutorials/{page}.md"):
            if save(code, tmp_path):
                continue
            if language == "python":
                script += code
            elif code.startswith("eesim live"):
                printed += watch_a_home(code, tmp_path, installed)
            elif "pip install" in code:
                printed += shell(code, tmp_path, installed)
            else:
                run_here(code, cli)
        if script:
            (tmp_path / "script.py").write_text(script, encoding="utf-8")
            shell("python script.py", tmp_path, installed)
    assert "5 passed" in printed
    assert "It would heat to" in printed
    assert "Each evening" in (tmp_path / "table.tex").read_text(encoding="utf-8")
    for made in ("output/study/report.html", "differences.pdf", "output/pilot/report.html"):
        assert (tmp_path / made).is_file()

    # The sample's people like 22 C, with a band of 5 K, and its house loses 0.24 kW/K.
    people = tomllib.loads((tmp_path / "people.toml").read_text())["user"]["utility"]
    assert people["preferred_c"]["normal"][0] == pytest.approx(22, abs=1)
    assert people["band_k"]["lognormal"][0] == pytest.approx(5, abs=1)
    loss = re.search(r"It loses (\S+) kW/K", (tmp_path / "house.toml").read_text())[1]
    assert float(loss) == pytest.approx(0.24, rel=0.15)
