from pathlib import Path

import pandas as pd


def test_the_files_say_that_they_are_simulated_and_replace_nothing(cli):
    assert cli("sample-data", "--out", "data").exit_code == 0
    for path in Path("data").iterdir():
        assert path.read_text().startswith("# Simulated by eesim.")
    votes = pd.read_csv("data/simulated-votes.csv", comment="#")
    indoor_c = votes.groupby("vote").indoor_c.mean()
    assert indoor_c["warmer"] < indoor_c["the same"] < indoor_c["cooler"]

    Path("data/simulated-votes.csv").unlink()
    Path("data/simulated-log.csv").write_text("mine")
    assert cli("sample-data", "--out", "data").exit_code == 2
    assert [path.read_text() for path in Path("data").iterdir()] == ["mine"]
