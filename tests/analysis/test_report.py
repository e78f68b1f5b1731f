import math
import re
import shlex
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

import eesim
from samples import PLAIN, scripted, study


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.scripts = 0
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.scripts += tag == "script"
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data if self.lasttag not in ("style", "script") else ""


def test_the_report_stands_alone_and_needs_no_plugin(cli, monkeypatch):
    overrides = {"world": "corridor", "user.utility": "near_three", "replications": 2}
    results = study(["omni", "idle"], overrides)
    shutil.copytree(results.folder, "moved", ignore=shutil.ignore_patterns("inputs"))
    printed = cli("report", "moved")
    assert (printed.exit_code, printed.stdout) == (0, f"{Path('moved/report.html')}\n")
    page = Page("moved/report.html")
    assert page.addresses
    assert all(address.startswith("data:image/svg+xml") for address in page.addresses)
    for form in ("png", "svg"):
        assert len(list(Path("moved/figures").glob(f"*.{form}"))) == len(page.addresses)
    parts = [results.findings().sentence[0], "Means over", "timeline.png", "Failed runs", "[world]"]
    places = [page.text.index(part) for part in [*parts, "eesim run"]]
    assert places == sorted(places)

    monkeypatch.chdir(results.folder)
    assert cli(*shlex.split(re.search("eesim (run .*)", page.text)[1]), "--jobs", 1).exit_code == 0
    assert eesim.load("repeat").steps().equals(results.steps())


def test_names_and_errors_stay_text():
    names = ["<script>alert(1)</script>", "$x_1", '"><img src=x>']
    totals = {(variant, name): [1, 2] for variant in ("<b>&amp;", "../up") for name in names}
    totals["../up", names[0]] = [math.nan, 2]
    results = scripted(totals, {"policy_value_every_steps": 1})
    page = Page(results.report())
    assert "b" not in page.tags
    assert page.scripts == 3  # the viewer's data, plotly and the viewer
    assert "x" not in page.addresses
    assert all(name in page.text for name in [*names, "<b>&amp;"])
    assert len(list(results.folder.glob("figures/*.png"))) == len(page.addresses)


def test_failed_runs_are_told_with_their_tracebacks():
    agents = {
        name: {"controller": {"kind": "faulty", "how": "raise", "chance": chance}}
        for name, chance in {"flaky": 0.5, "broken": 1}.items()
    }
    with pytest.warns(UserWarning, match="failed"):
        results = study(
            ["idle", *agents], {"agents": agents, "replications": 6, "reference": "broken"}
        )
    text = Page(results.report()).text
    lost = (results.runs.query("agent == 'flaky'").status == "failed").sum()
    assert f"flaky failed in {lost} of its runs" in text
    assert f"{6 + lost} failed" in text
    assert "in misbehave" in text
    assert "the reference agent, broken, is not among" in text
    assert not re.search(r"\bnan\b", text, re.IGNORECASE)


def test_a_study_in_which_everything_failed_says_so():
    with pytest.warns(UserWarning, match="failed"):
        results = study(
            overrides={"user.utility": {"kind": "faulty", "how": "nan"}, "sweep.seed": [1, 2]}
        )
    page = Page(results.report())
    assert "No run was completed" in page.text
    assert not page.addresses


def test_one_replication_of_one_step_shows_no_interval():
    text = Page(study(["omni", "idle", "asker"], {"hours": 1}).report()).text
    assert "there is no interval" in text
    assert "95% interval)" not in text
    assert "In brackets" not in text
    assert " wins," not in text


def test_the_lead_counts_the_variants_findings():
    steady = [5 + 0.01 * n for n in range(8)]
    noisy = [9, -9, 4, 30, 1, -2, 12, 3]
    totals = {("x", "a"): steady, ("y", "a"): steady, ("x", "b"): [0] * 8, ("y", "b"): noisy}
    text = Page(scripted(totals).report()).text
    assert "a wins in 1 and there is no clear winner in 1" in text


def test_stale_figures_go_and_the_users_own_stay(cli):
    results = eesim.run(PLAIN, jobs=1, agents=["idle", "omni"], out="out")
    results.report()
    results.replay("idle-0").save()
    mine = Path("out/figures/mine.png")
    mine.write_text("mine")
    cli("report", "out", "--agents", "idle")
    assert not Path("out/figures/differences.svg").exists()
    assert "only some" in Page("out/report.html").text
    eesim.run(PLAIN, jobs=1, out="out", rerun="all")
    assert [*Path("out").glob("figures/*"), *Path("out").glob("rep*")] == [mine]
