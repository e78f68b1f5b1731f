"""Analysis of a plugin's world, whose columns may be anything."""

import math

import pytest

import eesim
from samples import PLAIN, scripted, study, trials

DIAL = """
import math, random
import eesim

class Dial(eesim.World):
    user_defaults = {"utility": "near_three"}
    column: str = "miss"
    total: str = "1"
    each: str = "1"

    def describe(self, timing):
        miss = (eesim.Column(self.column, "float", "", "mm", "lower"),)
        x = (eesim.Feature("x", 1),)
        return eesim.WorldInfo(
            timing, x, ("stay",), headline=self.column, step_columns=miss, run_columns=miss
        )

    def setup(self, context): self.rng = context.rng
    def state(self): return eesim.States(x=0)
    def act(self, action): pass
    def settle(self, step, utility): return eesim.Outcome(0, 0, {self.column: eval(self.each)})
    def totals(self): return {self.column: eval(self.total)}

@eesim.hookimpl
def eesim_worlds(): return {"dial": Dial}
"""


@pytest.fixture
def dial(write):
    plugins = {"plugins": [str(write("dial.py", DIAL))]}
    return lambda more=None, **world: study(
        overrides=plugins | {"world": {"kind": "dial", **world}} | (more or {})
    )


@pytest.mark.parametrize("total", ["None", "math.nan", "math.inf"])
def test_a_run_with_no_finite_headline_has_failed(dial, total):
    with pytest.warns(UserWarning, match="failed"):
        assert "world 'dial'" in dial(total=total).runs.error[0]


@pytest.mark.parametrize("name", ["rank", "swept", "total_reward_low"])
def test_a_column_that_the_summary_would_overwrite_is_refused(dial, name):
    with pytest.raises(eesim.InputError, match="Rename the world's"):
        dial(column=name)


def test_a_measure_that_some_runs_lack_has_its_count_and_no_mean(write):
    plugin = DIAL.replace("headline=self.column, ", "")
    overrides = {"plugins": [str(write("dial.py", plugin))], "replications": 8, "hours": 1}
    overrides["world"] = {"kind": "dial", "total": "1 if self.rng.random() > 0.5 else None"}
    results = study(overrides=overrides)
    (row,) = results.summary().itertuples()
    assert 0 < row.miss_compared == results.runs.miss.count() < 8
    assert math.isnan(row.miss)
    assert "There is no mean miss for idle" in results.findings().caveats[0]


def test_an_infinity_hides_no_difference_in_a_replay(dial):
    replay = dial(each="random.SystemRandom().random() if step.index else math.inf").replay(
        "idle-0"
    )
    assert replay.difference.row == 1


@pytest.mark.parametrize("share", [0.2, 0.95])
def test_a_column_with_holes_stops_no_report_and_its_figure_says_so(dial, share):
    results = dial({"replications": 4}, each=f"1 if self.rng.random() > {share} else None")
    results.report()
    figure = results.folder / "figures" / "miss.svg"
    assert "are left out" in figure.read_text() if share < 0.5 else not figure.exists()


def test_unlike_measures_are_not_compared_or_drawn_together(cli):
    variants = {"binary": {}, "real": {"world.outcomes": "real"}, "short": {"steps": 2}}
    overrides = {"variants": variants, "replications": 2, "world.generator.count": 5}
    results = study(["omni"], overrides, "kg-demo")
    assert list(results.compare(baseline_variant="binary").variant) == ["short"]
    caveats = cli("summary", results.folder, "--baseline-variant", "binary").stderr
    assert "real has no opportunity cost (probability)" in caveats
    assert "2 h in short, and 30 h" in caveats
    ticks = results.figures.sweep("variant").axes[0].get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["binary", "short"]


def test_a_variant_with_few_replications_takes_none_from_the_others():
    nan = float("nan")
    totals = {"x": [1, 2, 3, 4], "y": [2, 4, 5, 9], "few": [5, 7, nan, nan]}
    results = scripted({(variant, "a"): values for variant, values in totals.items()})
    assert list(results.compare(baseline_variant="x").compared) == [4, 2]
    note = results.figures.sweep("variant").texts[-1].get_text().replace("\n", " ")
    assert "different replications" in note


def test_a_summary_of_some_agents_or_of_knowing_ones_says_so(cli):
    printed = cli("summary", trials(["omni", "kg"]).folder, "--agents", "omni")
    assert "only some" in printed.stderr
    assert "Every agent here has knowledge" in " ".join(printed.stdout.split())


def test_an_error_of_many_lines_is_told_by_its_first(dial):
    with pytest.warns(UserWarning, match="failed"):
        results = dial(total="getattr(self, 'first\\nsecond ' + str(id(self)))")
    assert "AttributeError: 'Dial' object has no attribute" in results.findings().caveats[0]
    assert results.replay("idle-0").matches


def test_any_agents_name_serves_as_a_short_id():
    results = eesim.run(PLAIN, jobs=1, overrides={"agents.größe-1.preset": "idle"})
    assert results.replay("größe-1-0").matches
