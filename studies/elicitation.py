"""Perrault and Boutilier's experiments, beside their published figures."""

from itertools import pairwise

import pandas as pd

from studies import pictures
from studies.lab import DISCOUNTED, TOTAL, Lab, Runs
from studies.text import code, mean, mean_and_error, number, ratio, table

REPLICATIONS = 30
ORDER = ["omni", "gp_evoi", "gp_always_limit", "gp_always", "idle"]
# Their Figure 4: total and discounted reward.
PUBLISHED = {
    "omni": (1248.4, 124.6),
    "gp_evoi": (892.1, 64.6),
    "gp_always_limit": (861.0, 55.0),
    "rf_always_limit": (820.9, 55.7),
    "gp_always": (663.9, 48.0),
    "rf_always": (640.4, 50.4),
    "idle": (514.2, 57.3),
}
# By the hour: the mean and its standard deviation.
PUBLISHED_QUERIES = {
    "paper-1000": {100: "43.8 (9.7)", 500: "121.1 (25.8)", 1000: "179.6 (39.4)"},
    "paper-1500": {100: "46.4 (9.8)", 500: "132.9 (19)", 1000: "204 (23.9)", 1500: "254 (36.5)"},
}
PUBLISHED_COSTS = {"gp_evoi": (15.4, 40.2, 58.4), "gp_always": (35, 173, 348)}
PUBLISHED_LEVELS = {"omni": (44.6, 80), "idle": (18.8, 1.7)}
SWITCH = 500


def _study(lab: Lab, name: str, agents: list[str], folder: str = "") -> Runs:
    scenario = {"extends": name, "policy_value_every_steps": 10}
    if not lab.quick:
        scenario["world"] = {"weather": {"kind": "file", "path": str(lab.file("austin_tmy3.epw"))}}
    return lab.run(folder or name, scenario, agents, REPLICATIONS)


def _usual(lab: Lab, name: str) -> Runs:
    return _study(lab, name, [*ORDER, "recommended"])


def _asked(runs: Runs, agent: str, first: int, last: int, **filters: str) -> pd.DataFrame:
    """Each replication's count and cost of queries, from one step to just before another."""
    queries = runs.results.queries(agent=agent, **filters).query("status != 'declined'")
    within = queries[queries["step"].between(first, last - 1)]
    found = within.groupby("replication")["cost"].agg(count="size", cost="sum")
    return found.reindex(range(runs.replications), fill_value=0)


def _shares(runs: Runs, column: str) -> pd.DataFrame:
    """Percentages of omni's peak, by the report's rule: steps down, (agent, replication) across."""
    steps = runs.results.steps(["step", "agent", "replication", column])
    values = steps.pivot(index="step", columns=["agent", "replication"])[column].dropna()
    peak = values["omni"].max()
    peak = peak.where(peak > 0.05 * peak.abs().mean())
    return (100 * values.div(peak, level="replication")).dropna(axis=1)


def rewards(lab: Lab) -> str:
    usual = _usual(lab, "paper-1000")
    forests = _study(lab, "paper-1000", ["rf_always_limit", "rf_always"], "paper-1000-forests")
    rows = []
    for agent, published in PUBLISHED.items():
        runs = forests if agent.startswith("rf_") else usual
        row = [code(agent)]
        for measure, theirs, best in zip(
            (TOTAL, DISCOUNTED), published, PUBLISHED["omni"], strict=True
        ):
            ours = runs.of(agent, measure)
            share = ours.mean() / usual.of("omni", measure).mean()
            row += [f"{theirs} ({theirs / best:.2f})", f"{mean_and_error(ours)} ({share:.2f})"]
        rows.append(row)
    headings = ["agent", "paper: total", "ours: total", "paper: discounted", "ours: discounted"]
    off_grid_h = usual.of("omni", "hours_off_grid").mean()
    return table(
        headings, rows, usual.method, f"`omni` spends {off_grid_h:.0f} hours beyond its grid."
    )


def gains(lab: Lab) -> str:
    runs = _usual(lab, "paper-1000")
    rows = []
    for better, worse in pairwise(ORDER):
        total, discounted = (runs.of(better, m) - runs.of(worse, m) for m in (TOTAL, DISCOUNTED))
        rows.append(
            [f"{code(better)} over {code(worse)}", mean(total), (total > 0).sum(), mean(discounted)]
        )
    return table(["", "gain in total reward", "replications ahead", "discounted"], rows)


def _queries_by_hour(runs: Runs, name: str) -> list[list[str]]:
    counts = [_asked(runs, "gp_evoi", 0, hour)["count"] for hour in PUBLISHED_QUERIES[name]]
    return [
        ["`gp_evoi`'s queries (standard deviation): paper", *PUBLISHED_QUERIES[name].values()],
        ["ours", *(f"{each.mean():.1f} ({each.std():.1f})" for each in counts)],
    ]


def queries(lab: Lab) -> str:
    runs = _usual(lab, "paper-1000")
    hours = list(PUBLISHED_QUERIES["paper-1000"])
    rows = _queries_by_hour(runs, "paper-1000")
    for agent, published in PUBLISHED_COSTS.items():
        rows.append([f"the cost of {code(agent)}'s: paper", *published])
        rows.append(["ours", *(number(_asked(runs, agent, 0, h)["cost"].mean()) for h in hours)])
    return table(["by hour", *hours], rows)


def levels(lab: Lab) -> str:
    runs = _usual(lab, "paper-1000")
    rewards, values = (_shares(runs, column) for column in ("reward", "policy_value"))
    rows = []
    for agent in ORDER:
        reward, value = PUBLISHED_LEVELS.get(agent, ("", ""))
        ours = [mean_and_error(each[agent].mean()) for each in (rewards, values)]
        rows.append([code(agent), reward, ours[0], value, ours[1]])
    limited = values["gp_always_limit"]
    decline = limited.loc[: lab.size(200, 0)].iloc[-1] - limited.iloc[-1]
    return table(
        ["agent", "paper: reward", "ours", "paper: policy value", "ours"],
        rows,
        f"The policy values are over {limited.shape[1]} replications.",
        f"That of `gp_always_limit` falls by {mean_and_error(decline)} points from hour 200 to",
        "the end, against the paper's 10%.",
    )


def picture(lab: Lab) -> str:
    figure = _usual(lab, "paper-1500").results.figures.curve("policy_value")
    return pictures.save(lab, figure, "policy-value.png", "Policy value over 1500 hours")


def contexts(lab: Lab) -> str:
    runs = _usual(lab, "paper-1500")
    by_hour = table(
        ["by hour", *PUBLISHED_QUERIES["paper-1500"]], _queries_by_hour(runs, "paper-1500")
    )
    rows = []
    for name, step in {"to summer": SWITCH, "back to winter": 2 * SWITCH}.items():
        before, after = (_asked(runs, "gp_evoi", s, s + 50)["count"] for s in (step - 50, step))
        rows.append([name, number(before.mean()), number(after.mean()), mean(after - before)])
    headings = ["switch", "queries in the 50 steps before", "in the 50 after", "change"]
    return f"{by_hour}\n\n{table(headings, rows)}"


def drop(lab: Lab) -> str:
    values = _shares(_usual(lab, "paper-1500"), "policy_value")
    spans = (10, 50, 500)
    rows = []
    for agent in ORDER[:4]:
        own = values[agent]
        changes = [
            own.loc[SWITCH : SWITCH + span - 1].mean() - own.loc[SWITCH - span : SWITCH - 1].mean()
            for span in spans
        ]
        rows.append([code(agent), *map(mean_and_error, changes)])
    winter, summer = (values["omni"].loc[s : s + SWITCH - 1].mean().mean() for s in (0, SWITCH))
    return table(
        ["hours either side", *spans],
        rows,
        f"`omni` has {winter:.0f}% in winter and {summer:.0f}% in summer,",
        "against the paper's 76% and 74%.",
    )


def rotating(lab: Lab) -> str:
    agents = ["gp_evoi", "gp_always", "gp_always_limit"]
    runs = _study(lab, "paper-rotating", agents)
    rows = []
    for rival in agents[1:]:
        slow, fast = (
            runs.of("gp_evoi", world_turn_h=turn) - runs.of(rival, world_turn_h=turn)
            for turn in (500, 10)
        )
        rows.append([code(rival), mean(slow), mean(fast), mean(fast - slow)])
    costs = (
        runs.of("gp_always", "query_cost", world_turn_h=turn).sum()
        / runs.of("gp_always", "n_queries", world_turn_h=turn).sum()
        for turn in (500, 10)
    )
    asked = runs.results.queries(agent="gp_evoi", variant="default,world.turn_h=10")
    later = (asked.query("status != 'declined'")["step"] % 10 >= 5).mean()
    return table(
        ["over", "turns of 500 h", "turns of 10 h", "change"],
        rows,
        "A query costs `gp_always` {:.3f} in long turns, and {:.3f} in short ones.".format(*costs),
        f"`gp_evoi` asks {later:.0%} of its queries in the later half of a short turn.",
    )


def recommended(lab: Lab) -> str:
    rows = []
    for name in ("paper-1000", "paper-1500"):
        runs = _usual(lab, name)
        ours, theirs = runs.regret("recommended"), runs.regret("gp_evoi")
        discounted = ratio(*(runs.regret(each, DISCOUNTED) for each in ("recommended", "gp_evoi")))
        row = [code(name), number(runs.asked("recommended"), 0), mean(ours), mean(theirs)]
        rows.append([*row, ratio(ours, theirs), discounted])
    headings = ["scenario", "questions", "regret", "that of `gp_evoi`", "ratio", "discounted"]
    return table(headings, rows)
