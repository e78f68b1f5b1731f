"""A results folder with a part that is changed, cut short or gone."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import eesim
from samples import PLAIN, PROBES, assert_same_results, forget_checksums, redone

TABLES = ["runs", "steps", "queries", "metrics", "beliefs", "events"]


def run(out="out", replications=2):
    overrides = {"replications": replications, "hours": 4, "world.indoor_c": {"uniform": [10, 25]}}
    overrides["record"] = {"events": True, "beliefs_every_steps": 2}
    options = {"agents": ["asker"], "plugins": [PROBES], "jobs": 1, "progress": False}
    return eesim.run(PLAIN, out=out, overrides=overrides, **options)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Each of its two runs has a part of its own in each table."""
    folder = tmp_path_factory.mktemp("original") / "out"
    run(folder, 1)
    return run(folder)


@pytest.fixture
def folder(original):
    return Path(shutil.copytree(original.folder, "out"))


def read(table):
    results = eesim.load("out")
    return results.runs if table == "runs" else getattr(results, table)()


def flip(path, bit):
    content = bytearray(path.read_bytes())
    content[bit // 8] ^= 1 << bit % 8
    path.write_bytes(content)


DAMAGE = {
    "flipped": lambda part: flip(part, 800),
    "cut": lambda part: part.write_bytes(part.read_bytes()[:99]),
    "deleted": Path.unlink,
}


def test_any_flipped_bit_is_found_also_by_results_that_have_read_the_table_before(folder):
    part = folder / "steps" / "part-000002.parquet"
    results = eesim.load(folder)
    assert len(results.steps()) == 8
    for bit in np.random.default_rng(0).integers(8 * part.stat().st_size, size=40):
        flip(part, bit)
        with pytest.raises(eesim.InputError, match=r"steps/part-000002\.parquet is damaged"):
            results.steps()
        flip(part, bit)
    assert len(results.steps()) == 8


@pytest.mark.parametrize(("table", "how"), list(zip(TABLES, [*DAMAGE] * 2, strict=True)))
def test_a_damaged_part_is_named_and_only_its_runs_are_done_again(original, folder, table, how):
    DAMAGE[how](folder / table / "part-000002.parquet")
    with pytest.raises(eesim.InputError, match=f"{table}/part-000002.parquet is"):
        read(table)
    (folder / ".eesim" / "spool-left").mkdir()
    mended = run()
    assert redone(original.runs, mended) == ["asker-1"]
    assert_same_results(mended, original)


@pytest.mark.parametrize("table", ["runs", "steps", "metrics"])
@pytest.mark.parametrize("command", ["summary", "report"])
def test_the_commands_name_a_missing_part(cli, folder, table, command):
    (folder / table / "part-000001.parquet").unlink()
    printed = cli(command, folder)
    assert printed.exit_code == 2
    assert f"{table}/part-000001.parquet is missing" in printed.stderr


def test_the_other_tables_still_read(original, folder):
    flip(folder / "steps" / "part-000001.parquet", 800)
    assert read("queries").equals(original.queries())


def test_a_damaged_checksum_or_an_empty_part_costs_no_more_than_its_own_runs(original, folder):
    (folder / "checksums" / "queries" / "part-000001.json").write_text("{")
    (folder / "steps" / "part-000000.parquet").unlink()
    with pytest.raises(eesim.InputError, match="its checksum"):
        read("queries")
    assert redone(original.runs, run()) == ["asker-0"]
    assert_same_results(eesim.load(folder), original)


def test_a_folder_with_no_checksums_has_its_rows_counted(cli, original, folder):
    forget_checksums(folder)
    assert read("steps").equals(original.steps())
    (folder / "steps" / "part-000002.parquet").unlink()
    assert "steps is damaged: a part is missing" in cli("summary", folder).stderr
    assert redone(original.runs, run()) == ["asker-1"]
    flip(folder / "steps" / "part-000001.parquet", 800)
    with pytest.raises(eesim.InputError, match="differs from its checksum"):
        read("steps")


def test_a_copy_of_a_part_doubles_no_rows(original, folder):
    part = folder / "steps" / "part-000001.parquet"
    shutil.copy(part, part.with_name("part-000001 (conflicted copy).parquet"))
    assert read("steps").equals(original.steps())
    shutil.copy(part, part.with_name("part-000009.parquet"))
    with pytest.raises(eesim.InputError, match="is there twice"):
        read("steps")


@pytest.mark.parametrize("checksums", [True, False])
def test_a_folder_with_only_runs_gives_the_same_summary(cli, original, folder, checksums):
    for table in TABLES[1:]:
        shutil.rmtree(folder / table)
        shutil.rmtree(folder / "checksums" / table)
    if not checksums:
        forget_checksums(folder)
    printed = cli("summary", folder)
    assert (printed.exit_code, printed.stdout) == (0, cli("summary", original.folder).stdout)
    assert "lacks steps, queries and metrics" in printed.stderr
    assert "lacks steps" in eesim.load(folder).report().read_text()
    with pytest.raises(eesim.InputError, match="table steps, which has been left out"):
        eesim.load(folder).figures.timeline("asker-0")


def test_a_table_that_is_gone_but_for_its_checksums_is_damage(cli, folder):
    shutil.rmtree(folder / "steps")
    printed = cli("summary", folder)
    assert printed.exit_code == 2
    assert "redoes only the runs that are affected" in printed.stderr


def test_the_advice_for_another_versions_folder_can_be_followed(cli, folder):
    forget_checksums(folder)
    manifest = json.loads((folder / "study.json").read_text())
    manifest["packages"]["eesim"] = "0.2.0"
    (folder / "study.json").write_text(json.dumps(manifest))
    (folder / "steps" / "part-000002.parquet").unlink()
    advice = cli("summary", folder).stderr
    assert "redoes only" not in advice
    assert "eesim 0.2.0 made these runs" in advice
    assert f"move {folder.absolute() / 'steps'} away" in advice
    (folder / "steps").rename("elsewhere")
    assert cli("summary", folder).exit_code == 0
