"""The fits to four public sets of votes, and how well beliefs predict them."""

import pandas as pd

from studies.lab import Lab
from studies.text import number, table, with_interval

SETS = ("smc", "dorn", "cresh", "pakistan")
PROTOCOL = ("--first", 50, "--least-votes", 45)
ESTIMATES = {
    "neutral_c": ("mean neutral, °C", 1),
    "neutral_sd_k": ("its spread between people, K", 1),
    "band_k": ("band, K", 1),
    "noise_k": ("noise, K", 1),
    "mood_share": ("the mood's share", 2),
    "mood_h": ("`mood_h`", 1),
    "outdoor_slope": ("slope on the outdoor temperature", 2),
}
RESEMBLANCES = ('share of "no change"', "its spread between people", "a vote repeats the last")
FOLDS = "`recommended`, with a prior fitted to the set's other people, in five folds"
OWN_COUNTS = "the person's own counts"
UNFITTED = {
    "recommended": "`recommended`, with `household-fitted`'s prior",
    "(own counts)": OWN_COUNTS,
    "no_questions": "`no_questions`, which learns nothing",
    "pmv": "`pmv`",
}


def _fits(lab: Lab) -> dict[str, dict]:
    out = lab.folder("fits") / "votes.toml"
    return {
        n: lab.command("fit", "people", lab.file(f"{n}.csv"), "--out", out) for n in lab.some(SETS)
    }


def fits(lab: Lab) -> str:
    found = _fits(lab)
    rows = [[key, *(f"{fit[key]:,}" for fit in found.values())] for key in ("people", "votes")]
    for key, (name, digits) in ESTIMATES.items():
        estimates = (fit["estimates"][key] for fit in found.values())
        cells = [
            f"{number(e['value'], digits)} ± {number(e['se'], digits)}" if e else ""
            for e in estimates
        ]
        rows.append([name, *cells])
    return table(["", *found], rows)


def resemblance(lab: Lab) -> str:
    def cell(each: dict) -> str:
        simulated = with_interval(each["simulated"], each["low"], each["high"], 2)
        text = f"{each['real']:.2f}; {simulated}"
        return text if each["low"] <= each["real"] <= each["high"] else f"**{text}**"

    found = _fits(lab)
    columns = [map(cell, fit["resemblance"].values()) for fit in found.values()]
    return table(["", *found], zip(RESEMBLANCES, *columns, strict=True))


def cross_validated(lab: Lab) -> dict[str, dict]:
    """The scores of `recommended` and of own counts, for each set."""
    return {
        name: lab.command("score", lab.file(f"{name}.csv"), *PROTOCOL, "--folds", 5)["scores"]
        for name in lab.some(SETS)
    }


def predictions(lab: Lab) -> str:
    folded = {name: scores["recommended"] for name, scores in cross_validated(lab).items()}
    losses = pd.DataFrame(
        {FOLDS: {name: each["log_loss"]["mean"] for name, each in folded.items()}}
    )
    for name in folded:
        agents = "--agents", "recommended,no_questions,pmv"
        scores = lab.command("score", lab.file(f"{name}.csv"), *PROTOCOL, *agents)["scores"]
        for agent, words in UNFITTED.items():
            losses.loc[name, words] = scores[agent]["log_loss"]["mean"]
    rows = [[w, *(number(v, 3) for v in (*each, each.mean()))] for w, each in losses.items()]
    more = {
        "its log loss less that of own counts": "less_own_counts",
        "its accuracy": "accuracy",
        "the chance that it gives to its likeliest reply, less its accuracy": "overconfidence",
    }
    further = [
        [
            words,
            *(
                with_interval(*(s[key][end] for end in ("mean", "low", "high")), 3)
                for s in folded.values()
            ),
        ]
        for words, key in more.items()
    ]
    return "\n\n".join(
        [table(["belief", *folded, "mean"], rows), table(["the first row", *folded], further)]
    )
