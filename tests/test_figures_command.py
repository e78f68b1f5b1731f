"""The command that measures the manual's figures, and the pages that hold them."""

import re
import runpy
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from samples import TESTS
from studies import lab, pages, stamps, text

ROOT = TESTS.parent


def command(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["studies", "--jobs", "1", *map(str, words)])
    with pytest.raises(SystemExit) as stopped:
        runpy.run_module("studies", run_name="__main__")
    return stopped.value.code


# With two replications, some quotients are 0 / 0.
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_quick_mode_makes_every_figure_that_needs_no_data(monkeypatch, tmp_path, capsys):
    before = pages.figures_in(ROOT)
    assert command(monkeypatch, "--quick", "--work", tmp_path) == 0
    assert pages.figures_in(ROOT) == before
    left = set(re.findall(r"(\S+) is left as it was", capsys.readouterr().out))
    made = {each.name: each for each in pages.figures_in(tmp_path / "quick")}
    for figure in before:
        assert (made[figure.name].text == figure.text) == (figure.name in left) or not changes(
            figure
        )
    assert len(left) < len(before) / 2
    assert "| 3 | 5.3 |" in made["tabular.detour"].text  # the closed form


def changes(figure):
    """A picture's line, and the machine, are the same at any size."""
    return figure.function not in ("picture", "machine")


@pytest.fixture
def project(monkeypatch, tmp_path):
    """A checkout with one page, whose figure is `speed.machine`."""
    shutil.copytree(ROOT / "studies", tmp_path / "studies")
    for name in ("docs/results/page.md", "README.md", "eesim/engine.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("")
    shutil.copytree(ROOT / "benchmarks", tmp_path / "benchmarks")
    (tmp_path / "docs/results/page.md").write_text(
        "A\n<!-- figure speed.machine -->\n<!-- end -->\nB"
    )
    for module in (lab, stamps):
        monkeypatch.setattr(module, "ROOT", tmp_path)
    return tmp_path


def test_only_a_stale_figure_is_measured_again(project, monkeypatch):
    page = project / "docs/results/page.md"
    assert command(monkeypatch, "--check") == 1
    assert command(monkeypatch) == 0
    assert re.fullmatch(r"A\n.*cores.*\nB", page.read_text(), re.DOTALL)

    page.write_text(page.read_text().replace("cores", "kept"))
    (project / "studies/office.py").write_text("# Another study's.")
    assert command(monkeypatch, "--check") == command(monkeypatch) == 0
    assert "kept" in page.read_text()

    behind = (
        "eesim/engine.py",
        "studies/text.py",
        "studies/known_houses.py",
        "benchmarks/plain_kg.py",
    )
    for name in behind:
        (project / name).write_text((project / name).read_text() + "# An edit.")
        assert command(monkeypatch, "--check") == 1
        assert command(monkeypatch) == 0
    assert "kept" not in page.read_text()


def test_a_figure_whose_data_is_missing_stays_stale_and_says_what_it_needs(
    project, monkeypatch, capsys
):
    block = "<!-- figure votes.fits 0 -->\nEarlier.\n<!-- end -->"
    (project / "README.md").write_text(block)
    assert command(monkeypatch, "votes") == 1
    assert "smc.csv" in capsys.readouterr().out
    assert (project / "README.md").read_text() == block


def test_a_ratios_interval_is_close_to_fiellers_on_many_normal_pairs():
    rng = np.random.default_rng(0)
    bottom = rng.normal(10, 20, 2000)
    top = 0.5 * bottom + rng.normal(0, 20, 2000)
    spread = np.cov(top, bottom) / 2000 * stats.t.ppf(0.975, 1999) ** 2
    a, b = top.mean(), bottom.mean()
    ends = np.roots([b * b - spread[1, 1], 2 * (spread[0, 1] - a * b), a * a - spread[0, 0]])
    found = re.findall(r"[\d.]+", text.ratio(pd.Series(top), pd.Series(bottom)))
    assert list(map(float, found)) == pytest.approx([a / b, *sorted(ends)], abs=0.015)


def test_each_figure_stands_once_and_has_been_measured():
    figures = pages.figures_in(ROOT)
    assert len({each.name for each in figures}) == len(figures)
    assert [each.name for each in figures if not each.text.strip()] == []


def test_the_readmes_figures_are_the_manuals():
    *manual, readme = pages.figures_in(ROOT)
    published = " ".join(" ".join(each.text.split()) for each in manual)
    quoted = re.findall(r"-?\d+\.\d+(?: \(\S+ to \S+\))?", " ".join(readme.text.split()))
    assert quoted
    assert [each for each in quoted if each not in published] == []
