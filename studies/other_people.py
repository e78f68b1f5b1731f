"""People who are not as the agent expects, and the invented ones of `household`."""

import tomllib

from studies import asking
from studies.lab import DISCOUNTED, ROOT, Lab, Runs
from studies.rules import Rule
from studies.text import code, mean, number, ratio, table

LEADING_RULES = (Rule(20, 0, 8), Rule(40, 0), Rule(40, 4), Rule(80, 0))
"""The four best in `searches.rules`, with overrides and at 0.05 a question."""
REPLICATIONS = 30
CONDITIONS = {
    "no_overrides": "nobody overrides",
    "slow": "a median delay of 6 h, and a third unanswered",
    "noisy": "three times the noise that it assumes",
}
KINDS = {
    "warmer": "5 K warmer",
    "lopsided": "lopsided",
    "cooler_at_night": "cooler at night",
    "drifting": "drifting, for 2160 h",
}
UNSEEN = (
    *("easygoing", "hot sleeper", "two wardrobes", "older", "active", "couple"),
    *("particular, with a very narrow curve", "refuge seeker", "monthly", "light sleeper"),
)


def variant(lab: Lab, name: str) -> Runs:
    agents = ["omni", "recommended", "gp_evoi" if name in KINDS else "overrides_only"]
    scenario = {"extends": "household-variants"}
    return lab.run(f"variant-{name}", scenario, agents, REPLICATIONS, variants=[name])


def wrong_prior(lab: Lab) -> str:
    agents = {"omni": {}, "recommended": {}} | {rule.name: rule.agent() for rule in LEADING_RULES}
    rows = []
    for name in lab.some(("smc", "cresh", "pakistan")):
        fit = lab.folder("fits") / f"{name}-people.toml"
        lab.command("fit", "people", lab.file(f"{name}.csv"), "--out", fit)
        people = tomllib.loads(fit.read_text(encoding="utf-8"))["user"]["utility"]
        runs = lab.run(f"people-{name}", asking.fitted(utility=people), agents, asking.REPLICATIONS)
        best = max(LEADING_RULES, key=lambda rule, runs=runs: runs.of(rule.name).mean())
        ours, theirs = runs.regret("recommended"), runs.regret(best.name)
        asked = number(runs.asked("recommended"), 0)
        rows.append([name, asked, mean(ours), best.words, mean(theirs), ratio(ours, theirs)])
    headings = ["people", "questions", "regret", "the best rule", "its regret", "ratio"]
    return table(headings, rows, runs.method)


def household(lab: Lab) -> str:
    agents = ["recommended", "overrides_only", "no_questions", "gp_evoi", "thermostat", "idle"]
    runs = lab.run("household", {"extends": "household"}, ["omni", *agents], 50)
    counts = ("n_queries", "query_cost", "n_overrides", "action_cost")
    rows = [
        [
            code(agent),
            mean(runs.regret(agent)),
            mean(runs.regret(agent, DISCOUNTED)),
            *(number(runs.of(agent, each).mean()) for each in counts),
        ]
        for agent in agents
    ]
    gain = runs.regret("overrides_only") - runs.regret("recommended")
    share = ratio(runs.regret("recommended"), runs.regret("gp_evoi"))
    return table(
        ["agent", "regret", "discounted", "questions", "their cost", "overrides", "bill"],
        rows,
        f"Asking gains {mean(gain)} over `overrides_only`.",
        f"`recommended` has {share} of `gp_evoi`'s regret.",
        runs.method,
    )


def conditions(lab: Lab) -> str:
    found = {CONDITIONS[name]: variant(lab, name) for name in lab.some(list(CONDITIONS))}
    return _against(found, "overrides_only")


def cold_climate(lab: Lab) -> str:
    weather = {"kind": "file", "path": str(lab.file("duluth_tmy3.epw"))}
    scenario = {"extends": "household", "world": {"weather": weather, "start": {"months": [12, 1]}}}
    runs = lab.run("duluth", scenario, ["omni", "recommended", "overrides_only"], REPLICATIONS)
    return _against({"Duluth, from December or January": runs}, "overrides_only")


def kinds(lab: Lab) -> str:
    return _against({KINDS[name]: variant(lab, name) for name in lab.some(list(KINDS))}, "gp_evoi")


def unseen(lab: Lab) -> str:
    scenario = {"extends": "household", "plugins": [str(ROOT / "studies/plugins/unseen_people.py")]}
    agents = ["omni", "recommended", "gp_evoi"]
    found = {}
    for who, name in enumerate(lab.some(UNSEEN)):
        utility = {"kind": "unseen", "who": who, "preferred_c": {"uniform": [20, 24]}}
        people = scenario | {"user": {"utility": utility}}
        found[name] = lab.run(f"unseen-{who}", people, agents, REPLICATIONS)
    return _against(found, "gp_evoi")


def _against(found: dict[str, Runs], rival: str) -> str:
    rows = []
    for name, runs in found.items():
        ours, theirs = runs.regret("recommended"), runs.regret(rival)
        asked = number(runs.asked("recommended"), 0)
        rows.append(
            [name, asked, mean(ours), mean(theirs), ratio(ours, theirs), mean(theirs - ours)]
        )
    headings = ["case", "questions", "regret", f"that of `{rival}`", "ratio", "gain"]
    return table(headings, rows, runs.method)
