"""When asking pays, with people who are fitted to real votes."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

import eesim
from studies import pictures
from studies.lab import Lab, Runs
from studies.rules import NEVER, Rule, reward_at
from studies.text import code, mean, number, paragraph, ratio, table, with_interval

REPLICATIONS = 100
PRICES = (0.05, 0.01, 0.25, 1, 5)
BEST_RULES = {
    "on": (Rule(80, 0), Rule(20, 0, 8), Rule(20, 12), Rule(10, 12), NEVER),
    "off": (Rule(80, 0), Rule(20, 0, 8), Rule(20, 12), Rule(15, 12), Rule(5, 12)),
}
"""For each price, with overrides on and off. They won in `searches.rules`."""


@dataclass(frozen=True)
class Priced:
    """The regrets at one price of a question."""

    price: float
    rule: Rule
    asked: float
    ours: pd.Series
    rules: pd.Series
    never: pd.Series


def fitted(overrides: str = "on", **user: object) -> dict:
    user |= {} if overrides == "on" else {"override": False}
    return {"extends": "household-fitted", "user": user}


def recommended_at(lab: Lab, price: float, overrides: str = "on") -> Runs:
    scenario = fitted(overrides, cost={"per_query": price})
    return lab.run(f"asking-at-{price}-{overrides}", scenario, ["recommended"], REPLICATIONS)


def _rules(lab: Lab, overrides: str) -> Runs:
    agents = {rule.name: rule.agent() for rule in (*lab.some(BEST_RULES[overrides]), NEVER)}
    return lab.run(
        f"asking-rules-{overrides}", fitted(overrides), {"omni": {}} | agents, REPLICATIONS
    )


def by_price(lab: Lab, overrides: str) -> list[Priced]:
    rules = _rules(lab, overrides)
    omni = rules.of("omni")
    found = []
    for price, rule in zip(lab.some(PRICES), BEST_RULES[overrides], strict=False):
        ours = recommended_at(lab, price, overrides)
        regrets = (
            omni - ours.of("recommended"),
            omni - reward_at(rules, rule.name, price),
            rules.regret(NEVER.name),
        )
        found.append(Priced(price, rule, ours.asked("recommended"), *regrets))
    return sorted(found, key=lambda each: each.price)


def prices(lab: Lab) -> str:
    rows = [
        [
            *(overrides, each.price, number(each.asked), mean(each.ours)),
            *(each.rule.words, mean(each.rules), ratio(each.ours, each.rules)),
            mean(each.never - each.ours),
        ]
        for overrides in BEST_RULES
        for each in by_price(lab, overrides)
    ]
    headings = ["overrides", "price", "questions", "regret", "the best rule", "its regret", "ratio"]
    return table([*headings, "gain over never asking"], rows, _rules(lab, "on").method)


def picture(lab: Lab) -> str:
    found = by_price(lab, "on")
    axes = pictures.new_axes()
    lines = {
        "never asking": ([each.never for each in found], pictures.GREY, 1.08),
        "the best simple rule for that price": ([each.rules for each in found], pictures.ORANGE, 1),
        "the recommended agent": ([each.ours for each in found], pictures.BLUE, 0.92),
    }
    for label, (regrets, colour, shift) in lines.items():
        x = [shift * each.price for each in found]
        pictures.draw_means(axes, x, regrets, label=label, color=colour, marker="o")
    axes.set(xscale="log", ylim=(0, None), xlabel="the price of a question ($)")
    axes.set_xticks(sorted(PRICES), map(str, sorted(PRICES)))
    axes.set_ylabel("regret in 1000 hours, with the questions' cost ($)")
    axes.legend(frameon=False, loc="lower right")
    about = "Regret against the price of a question, with overrides on"
    return pictures.save(lab, axes.figure, "asking-by-price.png", about)


def bundled(lab: Lab) -> str:
    agents = ["daily_vote", "burst", "no_questions", "thermostat"]
    runs = lab.run("asking-bundled", fitted(), agents, REPLICATIONS)
    rules = _rules(lab, "on")
    rewards = {name: runs.of(name) for name in agents}
    rewards["overrides_only"] = rules.of(NEVER.name)
    asked = {name: runs.asked(name) for name in agents}
    rows = [
        [code(name), number(asked.get(name, 0), 0), mean(rules.of("omni") - reward)]
        for name, reward in sorted(rewards.items(), key=lambda item: -item[1].mean())
    ]
    return table(["agent", "questions", "regret"], rows, runs.method)


def dear(lab: Lab) -> str:
    scenario = {"extends": "household", "user": {"cost": {"fixed": 5}}}
    agents = ["omni", "recommended", "overrides_only"]
    sentences = []
    for hours in lab.some((168, 1000)):
        runs = lab.run(f"asking-dear-{hours}", scenario | {"hours": hours}, agents, REPLICATIONS)
        ours, theirs = map(runs.regret, agents[1:])
        sentences.append(
            f"In {hours} hours it asks {number(runs.asked('recommended'))} questions, and its "
            f"regret is {number(ours.mean())} against {number(theirs.mean())} for `overrides_only`."
        )
    return paragraph(*sentences, f"That last ratio is {ratio(ours, theirs)}.", runs.method)


def _gains(scenario: dict, out: Path, jobs: int | None) -> pd.DataFrame:
    measure = partial(eesim.testing.gains, scenario, "recommended", limits=[4], out=out, jobs=jobs)
    try:
        return measure()
    except eesim.InputError:  # the stored runs are stale
        shutil.rmtree(out)
        return measure()


def claims(lab: Lab) -> str:
    scenarios = {
        "`household-fitted`, at 0.1 a question": fitted("off", cost={"per_query": 0.1}),
        "`household`": {"extends": "household", "user": {"override": False}},
    }
    rows = []
    for name, scenario in lab.some(list(scenarios.items())):
        sized = lab.scenario(scenario, REPLICATIONS)
        out = lab.folder(f"asking-claims-{scenario['extends']}")
        gains = _gains(sized, out, lab.jobs)
        for which, each in gains.iterrows():
            realised = with_interval(each.realised, each.low, each.high)
            rows.append([name, which, number(each.asked), number(each.claimed), realised])
    headings = ["scenario", "which questions", "how many", "claimed", "realised"]
    return table(headings, rows, f"There are {sized['replications']} replications.")
