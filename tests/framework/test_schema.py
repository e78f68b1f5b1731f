import json
import re
import tomllib

import pytest
from jsonschema import Draft7Validator

import eesim
from eesim.registry.registry import Registry
from eesim.scenario.json_schema import scenario_schema
from samples import EXAMPLES, PLAIN, TESTS

ROOT = TESTS.parent
SCHEMA = scenario_schema(Registry([EXAMPLES / "mine.py"]))


def accepts(text):
    return Draft7Validator(SCHEMA).is_valid(
        json.loads(json.dumps(tomllib.loads(text), default=str))
    )


def test_it_is_a_schema_and_the_command_prints_it_with_a_plugins_kinds(cli):
    Draft7Validator.check_schema(SCHEMA)
    assert json.loads(cli("schema", "--plugin", EXAMPLES / "mine.py").stdout) == SCHEMA
    assert "not_at_night" not in cli("schema").stdout


def test_it_accepts_every_scenario_that_we_publish_or_store():
    files = [
        *ROOT.glob("scenarios/*.toml"),
        *EXAMPLES.glob("*.toml"),
        ROOT / "eesim/cli/new_scenario.toml",
    ]
    files.append(
        eesim.run(
            "household", agents=["omni"], jobs=1, overrides={"hours": 1, "replications": 1}
        ).folder
        / "scenario.toml"
    )
    texts = [path.read_text() for path in files]
    for page in (*ROOT.glob("docs/guides/*.md"), *ROOT.glob("docs/background/*.md")):
        if page.stem not in ("worlds", "live"):
            texts += re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)
    assert [text for text in texts if not accepts(text)] == []


@pytest.mark.parametrize(
    "slip",
    [
        "replicatons = 3",
        "replications = 0",
        'world = { kind = "house", ua_kw = 1 }',
        'world = { kind = "house", cop = -3 }',
        "world = { capacity_kw = { unifrom = [1, 2] } }",
        'user = { utility = "bel" }',
        'user = { utility = { kind = "tent", peak_c = "warm" } }',
        'user = { utility = { kind = "bell", slope_per_k = 1 } }',
        "agents.omni.belief = { kind = 'gp', lengthscale = { uniform = [1, 2] } }",
        "agents.omni.preset = 'omnni'",
        "variants.slow = { user = { dealy = 'fixed' } }",
    ],
)
def test_it_refuses_slips_that_eesim_refuses(slip, write, cli):
    assert not accepts(slip)
    scenario = write("s.toml", f"extends = {str(PLAIN)!r}\n{slip}")
    assert (
        cli("check", scenario, "--agents", "omni", "--plugin", EXAMPLES / "mine.py").exit_code == 2
    )
