import json
import math
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import eesim
from samples import scripted, study

ODD = ["a_b 50% & #1", "[x]{y}$z^~\\w", '*<p>|`q`--"r"']


def test_a_table_has_the_chosen_measures_in_the_chosen_words(cli):
    steps = np.linspace(-1, 1, 30)
    results = scripted({"low": 1234.5678 + 30 * steps, "high": 1300 + 50 * steps})
    options = "--measure", "total_reward,n_queries", "--baseline", "low", "--order", "low"
    options += "--label", "total_reward=Reward ($)", "--label", "high=Ours"
    lines = cli("summary", results.folder, "--format", "markdown", *options).stdout.splitlines()
    assert lines[0] == r"| agent | Reward (\$) | queries | difference |"
    assert re.fullmatch(r"\| low \| 1235 \(122\d to 124\d\) \| 0 \| - \|", lines[2])
    assert re.fullmatch(r"\| Ours \| 1300 .* \| 65.4 \(6\d.\d to 7\d.\d\) \|", lines[3])
    assert lines[-1].startswith("Means over 30 replications. The difference is in Reward")
    for wrong in (
        ("--label", "hihg=x"),
        ("--order", "x"),
        ("--label", "high=low"),
        ("--label", "x"),
    ):
        assert cli("summary", results.folder, "--format", "latex", *wrong).exit_code == 2


def test_a_table_tells_of_failed_runs():
    results = scripted({"a": [1, math.nan, 3], "b": [1, 2, 4], "c": [math.nan] * 3})
    table = results.table(baseline="b")
    assert "| -0.5000 (2 runs) |" in table
    assert "completed 0 to 3 replications" in results.methods()
    assert "| a | 2 (2 runs) |" in table.replace(".000", "")
    assert "Runs that failed, 4 in all, are left out. c completed no run." in table


def test_names_stay_text_in_a_table():
    results = scripted({name: [-1 - place] for place, name in enumerate(ODD)})
    assert r"a\_b 50\% \& \#1 & $-$1" in results.table("latex")
    rows = results.table("markdown").splitlines()[2:5]
    names = [re.split(r"(?<!\\)\|", row)[1].strip() for row in rows]
    assert [re.sub(r"\\(.)", r"\1", name) for name in names] == ODD


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_with_no_package(write):
    results = scripted({(v, name): range(9) for v in ("x_1 & 2%", "#y") for name in ODD})
    results.add_measure("warm_%#&", lambda steps: steps.indoor_c.max(), unit="°C CO₂ m⁻² ε Ω ≤")
    table = results.table("latex", baseline=ODD[0])
    write("a.tex", "\\documentclass{article}\\begin{document}\n" + table + "\\end{document}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], input=b"", capture_output=True)
    assert done.returncode == 0, done.stdout


def test_figures_come_as_pdf_at_a_columns_width(cli):
    results = study(["idle", "thermostat"], {"hours": 3})
    paper = results.paper_figures(labels={"idle": "Off", "comfort": "Joy"}, order=["thermostat"])
    figure = paper.trade_off()
    assert [each.get_text() for each in figure.legends[0].get_texts()] == ["thermostat", "Off"]
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("bill (money)", "Joy")
    runs = results.runs.set_index("agent")
    point = figure.entries["thermostat"].get_xydata()[0]
    assert point.tolist() == runs.loc["thermostat", ["action_cost", "comfort"]].tolist()

    paths = cli("figures", results.folder, "--width", 3.5).stdout.splitlines()
    captions = json.loads((results.folder / "paper/captions.json").read_text())
    assert [Path(path).stem for path in paths] == list(captions)
    assert captions["trade_off"].startswith("Comfort against bill. One replication")
    for path in paths:
        assert b"/MediaBox [ 0 0 252 " in Path(path).read_bytes()
        assert b"/Type3" not in Path(path).read_bytes()
    assert cli("figures", results.folder, "--width", 0).exit_code == 2
    eesim.run(results.folder / "scenario.toml", out=results.folder, jobs=1, rerun="all")
    assert not list((results.folder / "paper").iterdir())


def test_the_methods_are_those_of_the_study():
    overrides = {"seed": 11, "hours": 2, "step_minutes": 30, "sweep.world.cop": [2, 3]}
    results = study(["omni", "asker"], overrides | {"replications": 2})
    for words in (
        "A run lasted 2 hours, in steps of 30 minutes.",
        "We swept world.cop over 2 and 3.",
        "completed 2 replications, from the seed 11.",
        "asker (belief tally from probes.py, policy warmer from probes.py",
        "We gave omni knowledge",
        "too few replications for intervals",
    ):
        assert words in results.methods()
    assert "omni" not in eesim.load(results.folder, agents=["asker"]).methods()
