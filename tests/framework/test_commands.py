import importlib.metadata
import os
from pathlib import Path

import pytest

from eesim.cli.arguments import parse_override
from eesim.registry.registry import Registry
from samples import PLAIN, PROBES


def test_run_prints_the_summary_to_stdout_and_all_else_to_stderr(cli):
    result = cli(
        "run", PLAIN, "--jobs", 1, "--plugin", PROBES, "--set", "agents.idle.controller=threads"
    )
    assert result.exit_code == 0
    assert result.stdout == cli("summary", "output/plain").stdout
    assert "chatter" not in result.stdout
    assert "1/1 runs" in result.stderr


def test_failures_are_counted_and_explained(cli):
    flaky = "agents.flaky.controller={kind='faulty', how='raise', chance=0.5}"
    result = cli(
        "run", PLAIN, "--jobs", 1, "--plugin", PROBES, "--set", flaky, "--set", "replications=6"
    )
    assert result.exit_code == 1
    assert "failed" in result.stdout
    assert "trouble in paradise" in result.stderr
    assert "did not all complete the same replications" in result.stderr


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a=3", 3),
        ("a = 2.5", 2.5),
        ("a=austin", "austin"),
        ("a=../x y=z.epw", "../x y=z.epw"),
        ("a={b=[1]}", {"b": [1]}),
    ],
)
def test_set_takes_toml_or_a_bare_word(text, value):
    assert parse_override(text) == ("a", value)


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("quickstart", 40),
        ("paper-1000", 240),
        ("paper-1500", 240),
        ("household", 210),
        ("household-binary", 210),
        ("household-fitted", 210),
        ("paper-rotating", 300),
    ],
)
def test_each_bundled_scenario_checks(cli, name, runs):
    result = cli("check", name)
    assert result.exit_code == 0
    assert f"{name}: {runs} runs" in result.stdout
    assert "outside the simulated window" in result.stdout
    assert not Path("output").exists()


def test_check_says_when_the_forecast_has_seen_the_window(cli):
    assert (
        "window included"
        in cli(
            "check", PLAIN, "--set", "world.weather={kind='austin', years=1}", "--set", "hours=5000"
        ).stdout
    )


def test_check_reports_an_agent_that_fails_its_first_steps(cli):
    result = cli(
        "check",
        PLAIN,
        "--plugin",
        PROBES,
        "--set",
        "agents.idle.controller={kind='faulty', how='raise'}",
    )
    assert result.exit_code == 1
    assert "trouble in paradise" in result.stderr


def test_everything_listed_can_be_described(cli):
    listed = cli("list").stdout
    for entries in Registry().families.values():
        for name in entries:
            assert f"  {name} " in listed
            assert f" {name}, from eesim_plugins" in cli("describe", name).stdout
    assert "minutes = 0.0  (float, at least 0)" in cli("describe", "fixed").stdout
    assert "user.delay" in cli("describe", "scenario").stdout
    assert "[agents.omni]" in cli("describe", "quickstart").stdout


@pytest.mark.parametrize(("name", "runs"), [("kg-demo", 90), ("kg-synthetic", 5400)])
def test_each_bundled_kg_scenario_checks(cli, name, runs):
    result = cli("check", name)
    assert result.exit_code == 0
    assert f"{name}: {runs} runs" in result.stdout


def test_new_names_a_package_after_its_folder(cli, tmp_path):
    assert cli("new", "plugin", "ideas/eesim-My-Idea").exit_code == 0
    folder = tmp_path / "ideas/eesim-My-Idea"
    project = (folder / "pyproject.toml").read_text()
    assert 'name = "eesim-my-idea"' in project
    assert 'my_idea = "eesim_my_idea"' in project
    assert '"my_idea_cost"' in (folder / "src/eesim_my_idea/__init__.py").read_text()
    assert not [f for f in folder.rglob("*.*") if "example" in f.name + f.read_text().lower()]


@pytest.mark.parametrize(
    "arguments",
    [
        ("scenario", "taken"),
        ("scenario", "taken.toml/x"),
        ("plugin", "taken.toml"),
        ("plugin", "2nd"),
        ("plugin", "pyproject"),
        ("scenario", "."),
        ("plugin", "."),
    ],
)
def test_new_overwrites_nothing_and_refuses_a_name_that_would_not_work(arguments, cli, write):
    taken = write("taken.toml", "mine")
    assert cli("new", *arguments).exit_code == 2
    assert (list(taken.parent.iterdir()), taken.read_text()) == ([taken], "mine")


def test_help_loads_no_numerical_library(python):
    code = "import sys, eesim.cli.app; print({'numpy', 'pydantic'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"


def test_a_letter_that_the_output_cannot_hold_is_printed_as_its_code(write, python):
    """As when Windows sends the output to a file, in a one-byte encoding."""
    write("t.csv", "crème,温度\n1,2\n3,5\n")
    write(
        "a.toml", 'steps = 1\nworld = { kind = "alternatives", table.path = "t.csv" }\n[agents.kg]'
    )
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = python("-m", "eesim", "check", "a.toml", env=environment, encoding="cp1252")
    assert done.returncode == 0, done.stderr
    assert r"crème, \u6e29\u5ea6" in done.stdout


def test_the_version_is_that_of_the_installed_package(cli):
    assert cli("--version").stdout == f"eesim {importlib.metadata.version('eesim')}\n"
