"""Curves against the same sums taken from the whole table with pandas."""

import numpy as np
import pyarrow.parquet as pq
import pytest

import eesim
from eesim.analysis.intervals import estimate
from samples import forget_checksums, study, trials

PEOPLE = {"replications": 3, "user.utility.height": {"uniform": [1, 3]}}


def wide(results, column, **filters):
    """Steps down, and (agent, replication) across."""
    return results.steps(**filters).pivot(index="step", columns=["agent", "replication"])[column]


def test_shares_are_of_the_references_peak_in_each_replication():
    overrides = PEOPLE | {"replications": 8, "hours": 12, "policy_value_every_steps": 4}
    results = study(["omni", "asker"], overrides)
    reward, value = wide(results, "reward"), wide(results, "policy_value").dropna()
    wanted = {"reward_accrued": reward.cumsum(), "reward_per_hour": reward, "policy_value": value}
    for name, table in wanted.items():
        shares = table["asker"] / table["omni"].max()
        curve = results.curve(name).query("agent == 'asker'")
        assert list(curve["mean"]) == pytest.approx(list(shares.mean(axis=1)))
        assert list(curve.high) == pytest.approx(list(estimate(shares.to_numpy().T).high))
        assert list(curve.time_h) == list(table.index + (name != "policy_value"))
        assert set(curve.unit) == {"share of omni's peak"}


def test_a_long_run_is_thinned_exactly_however_its_rows_are_split_among_files():
    overrides = PEOPLE | {"hours": 206.4, "step_minutes": 30, "policy_value_every_steps": 3}
    overrides["world"] = {"start": "random", "contexts": [{"hours": 50}, {"hours": 200}]}
    results = study(["idle"], overrides | {"agents.idle.policy": "warmer"})
    part = results.folder / "steps" / "part-000001.parquet"
    rows = pq.read_table(part)
    for first in range(0, len(rows), 100):  # one file starts just where the context changes
        pq.write_table(rows.slice(first, 100), part.with_name(f"part-{1 + first:06}.parquet"))
    forget_checksums(results.folder)
    results = eesim.load(results.folder)

    for name, column in {"reward_accrued": "reward", "query_cost": "query_cost"}.items():
        curve = results.curve(name)
        sums = wide(results, column).cumsum().mean(axis=1)
        assert list(curve.steps) == [*range(5, 413, 5), 413]
        assert list(curve["mean"]) == pytest.approx(list(sums[curve.steps - 1]))
    last = wide(results, "reward").iloc[410:].sum().mean()
    assert results.curve("reward_per_hour")["mean"].iloc[-1] == pytest.approx(last / 1.4)
    values, curve = wide(results, "policy_value").mean(axis=1), results.curve("policy_value")
    assert list(curve["mean"]) == pytest.approx(list(values[::6]))
    (marks,) = [
        c for c in results.figures.curve("query_cost").axes[0].collections if not c.get_alpha()
    ]
    assert [segment[0, 0] for segment in marks.get_segments()] == [50]


def test_a_worlds_own_curve_ends_at_the_summarys_figure_in_each_variant():
    results = trials(["kg", "random"], {"replications": 8, "sweep.seed": [5, 8]})
    for variant, summary in results.summary().groupby("variant"):
        ends = results.curve("cumulative_regret", variant).groupby("agent").last()
        expected = summary.set_index("agent")
        assert ends["mean"].to_dict() == pytest.approx(expected.cumulative_regret.to_dict())
        assert ends.low.to_dict() == pytest.approx(expected.cumulative_regret_low.to_dict())
    with pytest.raises(eesim.InputError, match="Name a variant"):
        results.curve("opportunity_cost")


def test_a_nearly_indifferent_person_is_left_out_of_the_shares_openly():
    people = {"replications": 8, "user.utility.height": {"choice": [1e-6, 2, 2.5]}}
    results = study(["omni", "asker"], people)
    caring = results.runs.query("agent == 'omni' and user_utility_height > 1").replication
    assert 4 < len(caring) < 8
    accrued = wide(results, "reward", replication=list(caring)).cumsum()
    last = results.curve("reward_accrued").iloc[-1]
    assert last.compared == len(caring)
    assert last["mean"] == pytest.approx((accrued["asker"].iloc[-1] / accrued["omni"].max()).mean())
    note = results.figures.curve("reward_accrued").texts[-1].get_text().replace("\n", " ")
    assert f"Left out: {8 - len(caring)} replication" in note
    assert set(results.summary().compared) == {8}


@pytest.mark.parametrize("height", [0, 1e-6])
def test_if_nobody_cares_the_curves_are_in_money(height):
    results = study(["omni", "asker"], {"replications": 2, "user.utility.height": height})
    curve = results.curve("reward_accrued")
    assert set(curve.unit) == {"money"}
    assert np.isfinite(curve["mean"]).all()
    assert curve["mean"].iloc[-1] == pytest.approx(results.runs.total_reward.iloc[-1])
    assert "Not normalised" in results.figures.curve("reward_accrued").texts[-1].get_text()


def test_each_agents_curve_takes_all_the_runs_that_it_completed():
    flaky = {"agents.flaky.controller": {"kind": "faulty", "how": "raise", "chance": 0.5}}
    with pytest.warns(UserWarning, match="failed"):
        results = study(["idle", "flaky"], PEOPLE | flaky | {"replications": 6})
    done = results.runs.query("status == 'ok'").groupby("agent").total_reward
    ends = results.curve("reward_accrued").groupby("agent").last()
    assert ends["mean"].to_dict() == pytest.approx(done.mean().to_dict())
    assert ends.compared["flaky"] < ends.compared["idle"] == 6


def test_a_sweep_is_laid_out_by_its_key_also_when_the_study_is_repeated():
    sweep = {"world.cop": [2, 4], "world.price.per_kwh": [0.1, 0.3]}
    first = study(["omni"], {"sweep": sweep, "hours": 3})
    again = eesim.run(first.folder / "scenario.toml", out="again", jobs=1, progress=False)
    for results in (first, again):
        swept = results.sweep("world.price.per_kwh").query("held == 'world.cop=4'")
        runs = first.runs.query("world_cop == 4")
        assert list(swept.swept) == [0.1, 0.3]
        assert list(swept.total_reward) == list(runs.total_reward)
