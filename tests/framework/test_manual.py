import importlib
import re
import runpy
import shlex
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
import typer

import eesim
from eesim.cli.app import app
from eesim_plugins.house.home.settings import read_home
from samples import EXAMPLES, study, trials

DOCS = EXAMPLES.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / "guides" / page).read_text(), re.DOTALL)


def test_the_python_examples_run(write, python):
    write("recipes.csv", blocks("experiments.md", "csv")[0])
    pages = ("scenarios.md", "analysis.md", "traces.md", "plugins.md", "checking.md")
    pages += ("stepping.md", "experiments.md", "alternatives.md")
    pages += ("tabular.md", "notebooks.md", "gym.md", "agents.md", "house-parts.md")
    pages += ("buildings.md", "rooms.md", "measures.md", "papers.md", "break-even.md")
    pages += ("tuning.md", "journals.md")
    script = "\n".join(code for page in pages for code in blocks(page, "python"))
    # Workers take seconds to start, and other tests start them from a script.
    here = "import eesim, functools\neesim.run = functools.partial(eesim.run, jobs=1)\n"
    done = python(write("manual.py", here + script.replace("jobs=2", "jobs=1")))
    assert done.returncode == 0, done.stderr


def test_the_recipes_give_what_they_say():
    overrides = {"hours": 24, "replications": 2, "user.delay.no_answer_chance": 0.5}
    results = eesim.run("quickstart", out="output/try", jobs=1, overrides=overrides)
    found, runs = {}, results.runs.set_index("run_id")
    exec("\n".join(blocks("traces.md", "python")), found)
    gain = results.compare("omni", "idle").difference[0]
    assert found["gains"].loc["default", "omni"] == pytest.approx(gain)
    assert found["by_hour"]["energy_kwh"].sum() == pytest.approx(runs.energy_kwh.sum() / 2)
    answered = results.queries(status="answered").groupby("run_id").cost.sum()
    wasted = runs.query_cost.sub(answered, fill_value=0)
    assert dict(found["wasted"].to_numpy()) == pytest.approx(wasted.to_dict())


def test_the_example_cost_does_what_it_says(write):
    plugin = write("tiring.py", blocks("plugins.md", "python")[0])
    overrides = {"plugins": [str(plugin)], "user.cost": "tiring", "hours": 3}
    assert list(study(["asker"], overrides).queries().cost) == [0.02, 0.04, 0.06]


def test_the_examples_of_the_hooks_conform(write):
    names = runpy.run_path(str(write("hooks.py", "\n".join(blocks("hooks.md", "python")))))
    parts = {name: each for name, each in names.items() if name[0].isupper() and callable(each)}
    assert len(parts) == 8
    humid = write("humid.toml", 'extends = "quickstart"\nhours = 6\nworld.building = "rc"')
    eesim.testing.check(parts.pop("Muggy"), humid)
    for part in parts.values():
        eesim.testing.check(part)


def test_the_example_of_demand_response_shifts_only_the_planners_load(write):
    small = "hours = 24\nreplications = 1\nuser.override = false\nuser.utility.preferred_c = 23"
    write("peak.toml", blocks("demand-response.md", "toml")[0].replace("hours = 168", small))
    found = {}
    exec(blocks("demand-response.md", "py")[0].replace("agents=", "jobs=1, agents="), found)
    shifts = found["results"].compare(baseline_variant="flat", measure="peak_hours_kwh")
    shift_kwh = shifts.set_index("agent").difference
    assert shift_kwh["recommended"] < shift_kwh["thermostat"] == 0


def test_the_manuals_commands_have_only_options_that_exist(monkeypatch):
    monkeypatch.syspath_prepend(DOCS / "reference")
    for line in importlib.import_module("make_examples").commands():
        _, *words = shlex.split(line, comments=True)
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        options = {name for each in command.params for name in each.opts}
        assert {word for word in words if word.startswith("--")} <= options, line


def test_the_example_measure_runs(write):
    plugin = write("measures.py", blocks("measures.md", "py")[0])
    runs = study(["thermostat"], {"plugins": [str(plugin)], "hours": 17}).runs
    assert runs.evening_kwh[0] == 0 < runs.energy_kwh[0]


def test_the_example_of_a_home_is_read(write):
    home = read_home(write("home.toml", blocks("live.md", "toml")[0]))
    assert (home.control, home.ask, Path(home.journal).name) == (False, False, "home.db")
    eesim.read_scenario(home.scenario, agents=[home.agent], overrides=home.set)


def test_the_example_of_a_kind_of_question_runs(write):
    plugin = write("stars.py", blocks("questions.md", "python")[0])
    scenario = write("mine.toml", "".join(blocks("questions.md", "toml")))
    for name in ("any_kind", "daily_vote"):
        eesim.start(scenario, name, overrides={"replications": 1})
    agent = {"belief": "gp", "policy": {"kind": "best_query", "kinds": ["stars"]}}
    overrides = {"plugins": [str(plugin)], "agents.idle": agent, "hours": 3}
    first = study(overrides=overrides).queries().iloc[0]
    assert first.wording == "Right now, how many stars would you give 20 °C?"


def test_the_example_world_runs(write):
    plugin = write("lamp.py", blocks("worlds.md", "python")[0])
    scenario = write("lamp.toml", blocks("worlds.md", "toml")[0])
    overrides = {"user.utility.per_hour": 1, "steps": 3, "replications": 1}
    steps = eesim.run(scenario, jobs=1, overrides=overrides).steps(agent="asks")
    assert list(steps.reward) == pytest.approx([-0.06, 0.99, 0.99])
    for name in ("Lamp", "AskOnce"):
        eesim.testing.check(runpy.run_path(str(plugin))[name], "lamp.toml")


def test_the_scenario_examples_check(write, cli):
    agent, prior, overrides = blocks("scenarios.md", "toml")
    voters = write("p.toml", f'extends = "household-fitted"\n{prior}')
    assert cli("check", voters, "--agents", "recommended").exit_code == 0
    result = cli("check", write("a.toml", overrides + agent))
    assert result.exit_code == 0
    assert "slow,world.price.per_kwh=0.3\n" in result.stdout
    assert cli("check", EXAMPLES / "mine.toml").exit_code == 0
    for page in ("tabular.md", "budgets.md", "buildings.md", "learned-dynamics.md", "rooms.md"):
        assert cli("check", write("c.toml", blocks(page, "toml")[0])).exit_code == 0
    assert cli("check", write("c.toml", blocks("rooms.md", "toml")[1])).exit_code == 0
    changed = write("b.toml", blocks("../background/recommended.md", "toml")[0])
    assert cli("check", changed, "--agents", "recommended").exit_code == 0


def test_the_example_of_weather_and_price_files_checks(write, cli):
    times = pd.date_range("2023-07-01", periods=400, freq="h")
    write("austin.csv", pd.DataFrame({"time": times, "temp": 30}).to_csv(index=False))
    write("prices.csv", pd.DataFrame({"Date": times, "Price": 40, "Zone": "LZ_AEN"}).to_csv())
    assert cli("check", write("a.toml", blocks("files.md", "toml")[0])).exit_code == 0


def test_the_example_of_a_table_checks(write, cli):
    write("trials.csv", "id,heat,outcome\n1,160,good\n2,180,bad\n3,200,good\n")
    assert cli("check", write("a.toml", blocks("alternatives.md", "toml")[0])).exit_code == 0


def test_the_reference_is_current(monkeypatch):
    monkeypatch.syspath_prepend(DOCS / "reference")
    for name, text in runpy.run_path(str(DOCS / "reference/make.py"))["pages"]().items():
        stored = (DOCS / "reference" / name).read_text(encoding="utf-8")
        assert stored == text, "Run: python docs/reference/make.py"


def test_the_citation_has_this_version():
    assert f"\nversion: {eesim.__version__}\n" in (DOCS.parent / "CITATION.cff").read_text()


def test_the_page_of_columns_has_every_column():
    page = (DOCS / "reference/columns.md").read_text(encoding="utf-8")
    record = {"record": {"events": True, "beliefs_every_steps": 5}}
    for results in (study(["omni"], record), trials(["kg"], record)):
        tables = [path for path in results.folder.iterdir() if any(path.glob("*.parquet"))]
        assert len(tables) == 7
        for table in tables:
            section = page.partition("## ")[0] + page.split(f"## {table.name}\n")[1].split("## ")[0]
            for field in pq.read_table(table).schema:
                setting = field.name.startswith(("record_", "world_", "steps"))
                assert setting or f"| `{field.name}` | {field.type} |" in section
