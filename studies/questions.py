"""The kinds of question, in `household-binary`."""

import pandas as pd

from studies import pictures
from studies.lab import Lab, Runs
from studies.text import code, mean, number, table

BINARY = {"extends": "household-binary"}
REPLICATIONS = 30
WEEKS = 1000 / 168
KINDS = {
    "comparisons": "comparison",
    "approvals": "approval",
    "votes": "vote",
    "recommended": "difference",
}
LINES = {
    "comparisons": ("comparisons", pictures.BLUE, "o"),
    "approvals": ("approvals", pictures.GREEN, "s"),
    "votes": ("votes", pictures.ORANGE, "^"),
    "recommended": ("numbers", pictures.GREY, "D"),
}
PAYBACKS_H = (50, 250)
"""Shorter than the default, so that `best_query` asks less."""
BASELINES = {"thompson_pair": "comparisons", "uncertain_pair": "comparisons", "timed_vote": "votes"}
"""Each with the agent that asks the same kind by EVOI."""
PERIODS_H = (12, 24, 48, 96)
BURST = {"every_h": 4, "limit": 20}


def _evoi(kinds: list[str], **options: object) -> dict:
    return {"preset": "recommended", "policy": {"kinds": kinds, **options}}


def _timed(policy: str, **options: object) -> dict:
    return {"preset": "overrides_only", "policy": {"kind": policy, **options}}


def _kinds(lab: Lab) -> Runs:
    agents = {name: {} for name in ("omni", "overrides_only", *KINDS)}
    agents["any_category"] = _evoi(["comparison", "approval", "vote"])
    agents |= {f"{name}_now": _evoi([KINDS[name]], ages_h=[]) for name in list(KINDS)[:3]}
    return lab.run("questions-kinds", BINARY, agents, REPLICATIONS)


def _regret(lab: Lab, runs: Runs, agent: str) -> pd.Series:
    return _kinds(lab).of("omni") - runs.of(agent)


def kinds(lab: Lab) -> str:
    runs = _kinds(lab)
    scenario = BINARY | {"user": {"override": False}}
    alone = lab.run("questions-no-overrides", scenario, ["overrides_only", *KINDS], REPLICATIONS)
    names = {name: code(name) for name in list(KINDS)[:3]} | {
        "any_category": "any of those three",
        "approvals_now": "approvals, only about the present",
        "recommended": "numbers: `recommended`",
    }
    rows = [
        [
            name,
            number(runs.asked(agent) / WEEKS),
            number(runs.of(agent, "query_cost").mean()),
            mean(runs.regret(agent)),
            mean(runs.of(agent) - runs.of("recommended")) if agent != "recommended" else "",
            mean(runs.of(agent) - runs.of("overrides_only")),
            mean(alone.of(agent) - alone.of("overrides_only")) if agent in KINDS else "",
        ]
        for agent, name in names.items()
    ]
    headings = ["agent", "questions a week", "their cost", "regret", "gain over numbers"]
    headings += ["gain over never asking", "the same, if nobody overrides"]
    return table(headings, rows, runs.method)


def picture(lab: Lab) -> str:
    paybacks_h = lab.some(PAYBACKS_H)
    agents = {f"{a}_{h}": _evoi([k], payback_h=h) for a, k in KINDS.items() for h in paybacks_h}
    shorter = lab.run("questions-paybacks", BINARY, agents, REPLICATIONS)
    axes = pictures.new_axes()
    for agent, (label, colour, marker) in LINES.items():
        points = [*((shorter, f"{agent}_{h}") for h in paybacks_h), (_kinds(lab), agent)]
        rates = [runs.asked(name) / WEEKS for runs, name in points]
        regrets = [_regret(lab, *point) for point in points]
        pictures.draw_means(axes, rates, regrets, label=label, color=colour, marker=marker)
    unasked = _kinds(lab).regret("overrides_only").mean()
    axes.axhline(unasked, color=pictures.GREY, linestyle=":", label="never asking")
    axes.set(xlabel="questions a week", xlim=(0, None), ylim=(0, None))
    axes.set_ylabel("regret in 1000 hours, with the questions' cost ($)")
    axes.legend(frameon=False, loc="lower right", ncols=3)
    about = "Regret against questions a week, for each kind"
    return pictures.save(lab, axes.figure, "kinds-of-question.png", about)


def by_the_clock(lab: Lab) -> str:
    periods_h = lab.some(PERIODS_H)
    agents = {f"{p}_{h}": _timed(p, every_h=h) for p in BASELINES for h in periods_h}
    agents |= {f"{policy}_burst": _timed(policy, **BURST) for policy in BASELINES}
    runs = lab.run("questions-baselines", BINARY, agents, REPLICATIONS)
    rows = []
    for policy, agent in BASELINES.items():
        regrets = [_regret(lab, runs, f"{policy}_{h}") for h in periods_h]
        best = min(regrets, key=pd.Series.mean)
        ours = _kinds(lab).regret(agent)
        now = _kinds(lab).regret(f"{agent}_now")
        leads = best - ours, best - now, _regret(lab, runs, f"{policy}_burst") - ours
        rows.append([code(policy), *(number(each.mean()) for each in regrets), *map(mean, leads)])
    headings = ["baseline", *(f"{h} h" for h in periods_h), "EVOI's lead"]
    headings += ["the same, asking only about the present", "its lead over a burst"]
    return table(headings, rows, runs.method)
