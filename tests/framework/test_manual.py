import re

import eesim
from samples import EXAMPLES, PLAIN, study

DOCS = EXAMPLES.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_python_examples_run(write, python):
    write("recipes.csv", blocks("alternatives.md", "csv")[0])
    pages = ("scenarios.md", "traces.md", "plugins.md", "alternatives.md")
    script = write(
        "manual.py", "\n".join(code for page in pages for code in blocks(page, "python"))
    )
    done = python(script)
    assert done.returncode == 0, done.stderr


def test_the_example_cost_does_what_it_says(write):
    plugin = write("tiring.py", blocks("plugins.md", "python")[0])
    overrides = {"plugins": [str(plugin)], "user.cost": "tiring", "hours": 3}
    assert list(study(["asker"], overrides).queries().cost) == [0.02, 0.04, 0.06]


def test_the_example_world_runs(write):
    wish = "\n@eesim.hookimpl\ndef eesim_utilities(): return {'light': Light}\n"
    light = (
        "\nclass Light(eesim.Utility):\n def __call__(self, states): return states['brightness']\n"
    )
    plugin = write("lamp.py", blocks("plugins.md", "python")[1] + light + wish)
    overrides = {"plugins": [str(plugin)], "world": "lamp", "user.utility": "light", "steps": 3}
    steps = study(
        overrides=overrides | {"agents.idle.controller": {"kind": "cycle", "actions": ["on"]}}
    ).steps()
    assert list(steps.reward) == [-0.01, 0.99, 0.99]


def test_the_scenario_examples_check(write, cli):
    agent, overrides = blocks("scenarios.md", "toml")
    result = cli("check", write("a.toml", overrides + agent))
    assert result.exit_code == 0
    assert "slow,world.price.per_kwh=0.3\n" in result.stdout
    assert cli("check", EXAMPLES / "mine.toml").exit_code == 0


def test_the_example_of_a_table_checks(write, cli):
    write("trials.csv", "id,heat,outcome\n1,160,good\n2,180,bad\n3,200,good\n")
    assert cli("check", write("a.toml", blocks("alternatives.md", "toml")[0])).exit_code == 0


def test_every_column_is_documented():
    results, page = eesim.run(PLAIN, jobs=1), (DOCS / "traces.md").read_text()
    columns = {*results.runs, *results.steps(), *results.queries(), *results.metrics()}
    named = {re.sub(r"^([ab])_.*", r"\1_<feature>", column) for column in columns}
    assert [column for column in named if f"`{column}`" not in page] == []
