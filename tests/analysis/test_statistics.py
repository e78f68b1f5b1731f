import csv
import io
import json
import math
import statistics

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy import stats

import eesim
from eesim.analysis.intervals import holm, paired, sign_test
from eesim.analysis.numbers import formatter
from samples import PLAIN, PROBES, scripted, study, trials

NAN = math.nan
# Student's (1908) extra hours of sleep under two drugs, and the paired test as textbooks give it.
DRUG_1 = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
DRUG_2 = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]


def test_students_own_example_has_his_mean_and_a_wider_interval():
    results = scripted({"one": DRUG_1, "two": DRUG_2})
    (row,) = results.compare("two", "one").itertuples()
    assert row.difference == pytest.approx(1.58)
    assert row.difference_low < 0.7001142 < 2.4598858 < row.difference_high
    assert (row.wins, row.ties, row.losses, row.win_rate) == (9, 1, 0, 0.95)
    best = results.summary().iloc[0]
    assert (best.agent, best["rank"]) == ("two", 1)
    assert best.total_reward_se == pytest.approx(statistics.stdev(DRUG_2) / 10**0.5)


def test_a_clear_lead_wins_with_its_interval_and_test():
    # Thirty evenly spread values have no long tail, so the imagined ones repeat the extremes.
    lead = np.linspace(-1, 3, 30)
    results = scripted({"a": np.zeros(30), "b": lead})
    below, above = (stats.ttest_1samp([*lead, extreme], 0) for extreme in (-1, 3))
    low, high = below.confidence_interval().low, above.confidence_interval().high
    (row,) = results.compare("b", "a").itertuples()
    assert (row.difference_low, row.difference_high) == pytest.approx((low, high))
    assert row.p_value == row.p_holm == pytest.approx(below.pvalue)
    assert results.findings().winner[0] == "b"
    assert f"by 1.00 (95% interval {low:.2f} to {high:.2f}; " in results.findings().sentence[0]


def test_holms_correction_by_hand():
    # Sorted: 4 x .005, 3 x .01, 2 x .03, and .04, which may not fall under the one before.
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert list(holm(np.array([0.6, 0.7]))) == [1, 1]


def test_a_baseline_makes_one_family_in_each_variant_and_variants_are_never_pooled():
    rng = np.random.default_rng(0)
    totals = {(v, a): rng.normal(3 * i, 1, 10) for v in "xy" for i, a in enumerate("abc")}
    table = scripted(totals).compare(baseline="a").set_index(["variant", "agent"])
    for variant in "xy":
        raw = {
            agent: float(paired(totals[variant, agent], totals[variant, "a"]).difference.p_value)
            for agent in "bc"
        }
        small, large = sorted(raw, key=raw.get)
        assert table.p_value[variant].to_dict() == pytest.approx(raw)
        assert table.p_holm[variant, small] == pytest.approx(2 * raw[small])
        assert table.p_holm[variant, large] == pytest.approx(max(raw[large], 2 * raw[small]))


def test_a_baseline_variant_pairs_each_agent_with_itself(cli):
    totals = {("x", "a"): DRUG_1, ("y", "a"): DRUG_2, ("x", "b"): DRUG_2, ("y", "b"): DRUG_2}
    folder = scripted(totals).folder
    rows = json.loads(cli("summary", folder, "--baseline-variant", "x", "--format", "json").stdout)
    found = {(row["variant"], row["agent"]): row["difference"] for row in rows}
    assert found == {
        ("x", "a"): None,
        ("x", "b"): None,
        ("y", "a"): pytest.approx(1.58),
        ("y", "b"): 0,
    }
    assert "a in y - x" in cli("summary", folder, "--baseline-variant", "x").stdout
    both = eesim.load(folder).compare(baseline="a", baseline_variant="x")
    assert list(both.difference) == pytest.approx([1.58] * 3)


def test_the_lead_of_a_winner_picked_from_many_is_corrected_over_all_pairs():
    spread = np.linspace(-1, 1, 30)
    totals = {name: 0.001 * place * spread for place, name in enumerate("abcd")}
    results = scripted(totals | {"e": spread + 0.33})
    pairs = results.compare().query("agent == 'e'")
    assert len(results.compare()) == 10
    assert pairs.p_value.max() < 0.05 < pairs.p_holm.min()
    assert results.findings().winner.isna().all()


def test_identical_agents_differ_by_exactly_nothing(cli):
    overrides = {
        "replications": 3,
        "world.indoor_c": {"uniform": [10, 25]},
        "agents.twin": "gp_evoi",
    }
    results = study(["gp_evoi", "twin"], overrides)
    pair = results.compare("twin", "gp_evoi")
    (row,) = pair.itertuples()
    assert (row.difference, row.ties, row.win_rate) == (0, 3, 0.5)
    assert list(results.summary()["rank"]) == [1, 1]
    assert results.findings().winner.isna().all()
    assert "There is no winner" in cli("summary", results.folder).stdout


def test_rounding_makes_no_winner():
    results = scripted(
        {"a": [0.3 * n for n in range(1, 9)], "b": [0.1 * 3 * n for n in range(1, 9)]}
    )
    assert results.compare("a", "b").ties[0] == 8


@pytest.mark.parametrize("lead", [[1, 2, 3, 4, 5, 6, 7], [0] * 7 + [1, 2, 3]], ids=["few", "zeros"])
def test_runs_that_cannot_support_an_interval_get_none_and_no_test_or_winner(cli, lead):
    people = 0.1 * np.arange(len(lead))
    results = scripted({"a": people + lead, "b": people})
    (row,) = results.compare("a", "b").itertuples()
    assert row.difference == pytest.approx(np.mean(lead))
    assert np.isnan([row.difference_low, row.difference_high, row.p_value, row.p_holm]).all()
    assert results.findings().winner.isna().all()
    assert "More replications are needed" in cli("summary", results.folder).stderr


def test_a_constant_lead_is_not_called_chance_and_needs_no_more_replications(cli):
    people = 0.1 * np.arange(8)
    results = scripted({"a": people + 0.3, "b": people, "c": [-1] * 8, "d": people})
    (row,) = results.compare("a", "b").itertuples()
    assert row.constant
    assert np.isnan([row.difference_low, row.difference_high, row.p_value]).all()
    assert not results.compare("a", "c").constant[0]
    assert results.findings().winner.isna().all()
    printed = cli("summary", results.folder)
    words = " ".join((printed.stdout + printed.stderr).split())
    assert "leads b by 0.3000 every time, and is ahead in 8 of 8" in words
    assert f"shows that a is more often ahead (corrected p {6 * 2 / 2**8:.3f})" in words
    assert "chance" not in words
    assert "more replications" not in words.lower()


def test_a_lead_that_is_nearly_constant_gets_a_sign_test_and_needs_more_replications():
    results = scripted({"a": [1] * 7 + [-1, 0], "b": [0] * 9})
    (finding,) = results.findings().itertuples()
    assert f"cannot tell which is more often ahead (corrected p {18 / 256:.3f})" in finding.sentence
    assert "More replications are needed" in finding.caveats


@pytest.mark.parametrize(("wins", "losses"), [(40, 0), (3, 9), (5, 5), (1, 0)])
def test_the_sign_test_is_scipys_binomial_test(wins, losses):
    assert sign_test(wins, losses) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


def test_a_regret_says_how_many_runs_the_reference_left_it(cli):
    totals = {"a": [1, 2, 3, 90], "frail": [2, 4, 6, NAN]}
    cells = {(variant, agent): each for variant in "xy" for agent, each in totals.items()}
    results = scripted(cells, {"reference": "frail"})
    row = results.summary().set_index(["variant", "agent"]).loc["x", "a"]
    assert (row.total_reward, row.total_reward_compared) == (24, 4)
    assert (row.regret, row.regret_compared) == (2, 3)
    printed = cli("summary", results.folder)
    assert "2 (3 runs)" in printed.stdout
    assert "regret of a rests on 3 of the replications" in printed.stderr

    def note(figure):
        return " ".join(figure.texts[-1].get_text().split())

    assert "Means of 3 replications" in note(results.figures.sweep("variant", "regret"))
    assert "regret of a rests on 3 of" in note(results.figures.asking("x", "regret"))


def test_an_agents_figures_do_not_depend_on_one_that_fails(cli):
    rng = np.random.default_rng(0)
    people = rng.normal(0, 3, 12)
    totals = {name: people + rng.normal(lead, 0.1, 12) for name, lead in {"a": 5, "b": 0}.items()}
    totals |= {"flaky": np.where(people > -1, people + 50, NAN), "broken": [NAN] * 12}
    everyone = scripted(totals, {"reference": "a"})
    alone = eesim.load(everyone.folder, agents=["a", "b"])
    summary = everyone.summary().set_index("agent")
    others = alone.summary().set_index("agent").drop(columns="worst_run")
    pd.testing.assert_frame_equal(summary.loc[["a", "b"], others.columns], others, check_exact=True)
    assert summary.total_reward.dropna().to_dict() == pytest.approx(
        {name: np.nanmean(totals[name]) for name in ("a", "b", "flaky")}
    )
    kept = (people > -1).sum()
    assert list(summary.compared) == [12, 12, kept, 0]
    assert summary.regret["flaky"] == pytest.approx(np.nanmean(totals["a"] - totals["flaky"]))
    pairs = everyone.compare(baseline="b").set_index("agent")
    assert pairs.compared.to_dict() == {"a": 12, "flaky": kept}
    assert pairs.p_value["a"] == alone.compare("a", "b").p_value[0]
    assert everyone.findings().winner[0] == "a"
    printed = cli("summary", everyone.folder)
    assert "leaves aside flaky, as no agent with failed runs can win" in " ".join(
        printed.stdout.split()
    )
    assert "broken completed no run" in printed.stderr


def test_if_every_contender_has_failures_none_wins():
    spread = np.linspace(0, 1, 12)
    results = scripted({"a": [*(100 + spread), NAN], "b": [*(-spread), NAN]})
    assert results.compare("a", "b").p_value[0] < 0.05
    assert results.findings().winner.isna().all()
    assert "every contender has failed runs" in results.findings().sentence[0]


def test_agents_of_an_unfinished_study_are_ranked_on_the_people_that_both_met():
    results = scripted({"a": [1, 2, 100], "b": [2, 3, 0]})
    part = results.folder / "runs" / "part-000001.parquet"
    pq.write_table(pq.read_table(part).slice(0, 5), part)
    summary = eesim.load(results.folder).summary().set_index("agent")
    assert summary["rank"].to_dict() == {"b": 1, "a": 2}
    assert summary.total_reward.to_dict() == pytest.approx({"a": 103 / 3, "b": 2.5})


def test_agents_with_no_replication_in_common_are_not_compared(cli):
    results = scripted({"a": [1, NAN], "b": [NAN, 2]})
    assert list(results.summary().total_reward) == [2, 1]
    assert results.compare("a", "b").compared[0] == 0
    assert "cannot be compared" in cli("summary", results.folder, "--baseline", "a").stdout


def test_one_replication_has_no_interval_and_no_winner(cli):
    results = scripted({"a": [1.0], "b": [2.0]})
    printed = cli("summary", results.folder)
    assert "no interval" in printed.stderr
    assert "may be luck" in printed.stdout
    assert " to " not in printed.stdout
    best = json.loads(cli("summary", results.folder, "--baseline", "a", "--format", "json").stdout)[
        0
    ]
    assert [best[k] for k in ("difference", "total_reward_low", "p_holm")] == [1, None, None]


def test_regret_is_paired_with_the_reference(cli):
    results = scripted({"a": [1, 5, 2], "b": [2, 9, 2]}, {"reference": "b"})
    summary = results.summary().set_index("agent")
    assert summary.regret.to_dict() == pytest.approx({"a": 5 / 3, "b": 0})
    assert summary.regret_se["a"] == pytest.approx(statistics.stdev([1, 4, 0]) / 3**0.5)
    assert summary.worst_run["a"].startswith("a-1-")
    assert results.compare("a", "b", measure="regret").losses[0] == 2
    assert "no regret" in cli("summary", results.folder, "--agents", "a").stderr


def test_an_agent_that_knows_the_truth_is_the_reference_and_no_contender():
    overrides = {"replications": 8, "world.indoor_c": {"uniform": [15, 18]}}
    results = study(["omni", "idle", "asker"], overrides)
    assert results.summary().set_index("agent").regret["omni"] == 0
    assert results.summary().agent[0] == "omni"
    assert results.findings().winner[0] != "omni"
    assert "leaves aside omni" in results.findings().sentence[0]


def test_a_reference_that_was_not_run_is_told_and_a_mistyped_one_refused(cli):
    results = study(["idle"], {"agents.best": "omni", "reference": "best"})
    assert "regret" not in results.summary()
    assert "the reference agent, best, is not among" in results.findings().caveats[0]
    assert cli("check", results.folder / "scenario.toml").exit_code == 0
    assert "Did you mean 'idle'" in cli("check", PLAIN, "--set", "reference=idel").stderr


@pytest.mark.parametrize(
    ("objective", "headline"), [("offline", "opportunity_cost"), ("online", "cumulative_regret")]
)
def test_alternatives_rank_on_their_own_headline_where_less_is_better(objective, headline):
    results = trials(
        ["random", "omni"], {"replications": 5, "steps": 2, "world.objective": objective}
    )
    assert list(results.summary().agent) == ["omni", "random"]
    (row,) = results.compare("omni", "random").itertuples()
    assert (row.measure, row.losses) == (headline, 0)
    assert row.difference < 0 < row.wins


def test_a_headline_with_no_direction_is_refused(cli, write):
    plugin = PROBES.read_text().replace(
        "step_columns=columns", "headline='x', run_columns=(eesim.Column('x', 'float', ''),)"
    )
    sets = ("--set", "world=corridor", "--set", "user.utility=near_three")
    result = cli("check", PLAIN, "--plugin", write("p.py", plugin), *sets)
    assert result.exit_code == 2
    assert "better='higher'" in result.stderr


def test_the_summary_has_the_worlds_measures():
    overrides = {"replications": 3, "world.indoor_c": {"uniform": [10, 25]}}
    results = study(["omni"], overrides)
    energy = results.steps().groupby("run_id").energy_kwh.sum()
    assert results.summary().energy_kwh[0] == pytest.approx(energy.mean())
    assert results.summary().action_cost[0] == pytest.approx(0.11 * energy.mean())


def test_names_stay_text_in_a_spreadsheet(cli):
    names = ["=1+1", "@x", "[red]<b>$x_1", "a,b"]
    folder = scripted({("-v", name): [-i] for i, name in enumerate(names)}).folder
    printed = cli("summary", folder, "--format", "csv", "--baseline", "=1+1").stdout
    rows = list(csv.DictReader(io.StringIO(printed)))
    assert [row["agent"] for row in rows] == ["'=1+1", "'@x", *names[2:]]
    assert [rows[1][k] for k in ("variant", "baseline", "difference")] == ["'-v", "'=1+1", "-1.0"]
    assert names[2] in cli("summary", folder).stdout


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--baseline", "idel", "Did you mean 'idle'"),
        ("--baseline-variant", "defualt", "Did you mean 'default'"),
        ("--measure", "energy", "Did you mean 'energy_kwh'"),
        ("--measure", "regret", "needs a reference"),
        ("--agents", "nobody", "Choose from: idle"),
    ],
)
def test_a_mistyped_name_is_bad_input(cli, option, value, message):
    result = cli("summary", study().folder, option, value)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("key", "values", "caveats"),
    [
        ("objective.kind", ["sum", "fair"], ["different objectives"]),
        ("world.start", ["2018-01-01", "2018-07-01"], ["start at different times"]),
        ("world.cop", [2, 3], []),
    ],
)
def test_variants_that_are_not_alike_get_a_caveat(cli, key, values, caveats):
    folder = study(["idle"], {"sweep": {key: values}, "hours": 1}).folder
    told = cli("summary", folder).stderr
    assert [
        each for each in ("different objectives", "start at different times") if each in told
    ] == caveats


@pytest.mark.parametrize(
    ("values", "margins", "written"),
    [
        ([1198.62, 443.94], [300, 170], ["1199", "444"]),
        ([0.00512, 0.0223], [0.0021, 0.014], ["0.0051", "0.0223"]),
        ([30, 0], [0, 0], ["30", "0"]),
        ([500.2, 0.004], [20], ["500", "0.004"]),
        ([3e-12, NAN], [], ["3e-12", "-"]),
    ],
)
def test_numbers_keep_the_digits_that_matter(values, margins, written):
    assert list(map(formatter(values, margins), values)) == written
