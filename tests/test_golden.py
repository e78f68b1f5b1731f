"""No change alters a result unnoticed. `golden.py` says how to store the traces again."""

import pandas as pd
import pytest

from eesim.registry.registry import Registry
from golden import CASES, STORED, traces
from samples import TESTS


@pytest.mark.parametrize("case", CASES)
def test_a_short_run_gives_its_stored_trace(case, tmp_path):
    if case == "household-energyplus":
        pytest.importorskip("pyenergyplus")
    # The engine's iterations magnify the last bits, which differ between processors.
    within = 1e-5 if case == "household-energyplus" else 1e-9
    for name, table in traces(case, tmp_path).items():
        stored = pd.read_parquet(STORED / f"{case}.{name}.parquet")
        table.to_parquet(tmp_path / "again.parquet", store_schema=False)
        again = pd.read_parquet(tmp_path / "again.parquet")
        # A table may gain columns.
        pd.testing.assert_frame_equal(again[stored.columns], stored, rtol=0, atol=within, obj=name)


def test_every_bundled_scenario_and_preset_has_a_stored_trace():
    scenarios = {path.stem for path in (TESTS.parent / "scenarios").glob("*.toml")}
    assert {scenario for scenario, _, _ in CASES.values()} == scenarios
    examples = {"house": ("household", "paper"), "alternatives": "kg", "tabular": "detour"}
    for world, prefixes in examples.items():
        cases = [case for case in CASES if case.startswith(prefixes)]
        runs = pd.concat(pd.read_parquet(STORED / f"{case}.runs.parquet") for case in cases)
        assert set(runs.status) == {"ok"}
        presets = set(Registry([]).presets(world)) - set(runs.agent)
        # The house's strategies are on offer in every world.
        assert all(world != "house" and name.startswith(("gp_", "rf_", "idle")) for name in presets)
