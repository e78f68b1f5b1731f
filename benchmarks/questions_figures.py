"""Make the tables and the figure of docs/questions.md from `questions_study.py`'s folder."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from household_figures import DISCOUNTED, TOTAL, Studies, mean, ratio, row
from questions_study import BASELINES, KINDS, PAYBACKS_H, PERIODS_H

from eesim.analysis.intervals import estimate

WEEKS = 1000 / 168
FIGURE = Path(__file__).parents[1] / "docs" / "images" / "kinds-of-question.png"
STYLES = {
    "comparisons": ("comparisons", "#0072b2", "o"),
    "approvals": ("approvals", "#009e73", "s"),
    "votes": ("votes", "#d55e00", "^"),
    "recommended": ("numbers", "#444444", "D"),
}


def regret(studies: Studies, study: str, agent: str, measure: str = TOTAL) -> pd.Series:
    return studies.values("kinds", "omni", measure) - studies.values(study, agent, measure)


def weekly(studies: Studies, study: str, agent: str) -> float:
    return studies.values(study, agent, "n_queries").mean() / WEEKS


def kinds(studies: Studies) -> None:
    unasked, silent = (regret(studies, "kinds", a) for a in ("no_questions", "overrides_only"))
    for agent in (*KINDS, "approvals_now", "any_category", "overrides_only", "no_questions"):
        ours, cost = regret(studies, "kinds", agent), studies.values("kinds", agent, "query_cost")
        alone = ""
        if agent in KINDS:
            both = (studies.values("no_overrides", a) for a in (agent, "overrides_only"))
            alone = mean(next(both) - next(both))
        asking = f"{weekly(studies, 'kinds', agent):.1f}", f"{cost.mean():.1f}"
        share = ratio(ours, unasked) if agent != "no_questions" else ""
        gain = mean(silent - ours) if cost.any() else ""
        row(f"`{agent}`", *asking, mean(ours), share, gain, alone)
    for agent in KINDS:
        print(f"{agent}: discounted regret {mean(regret(studies, 'kinds', agent, DISCOUNTED))}")
    for agent in list(KINDS)[:3]:
        lead = regret(studies, "kinds", "recommended") - regret(studies, "kinds", agent)
        print(f"{agent} over numbers: {mean(lead)}")


def baselines(studies: Studies) -> None:
    for policy, agent in BASELINES.items():
        regrets = {h: regret(studies, "baselines", f"{policy}_{h}") for h in (*PERIODS_H, "burst")}
        best = min(PERIODS_H, key=lambda h: regrets[h].mean())
        ours, now = (regret(studies, "kinds", each) for each in (agent, f"{agent}_now"))
        leads = (regrets[best] - ours, regrets[best] - now, regrets["burst"] - ours)
        row(f"`{policy}`", *(f"{each.mean():.1f}" for each in regrets.values()), *map(mean, leads))


def figure(studies: Studies) -> None:
    _, axes = plt.subplots(figsize=(6.4, 4.2), layout="constrained")
    unasked = regret(studies, "kinds", "overrides_only").mean()
    for agent, (label, colour, marker) in STYLES.items():
        runs = [("kinds", agent), *(("paybacks", f"{agent}_{h}") for h in PAYBACKS_H)]
        points = [(weekly(studies, *run), regret(studies, *run)) for run in runs]
        default = points[0][0], points[0][1].mean()
        rates, regrets = zip(*sorted(points, key=lambda point: point[0]), strict=True)
        found = [estimate(each.to_numpy()) for each in regrets]
        margins = [
            [each.mean - each.low for each in found],
            [each.high - each.mean for each in found],
        ]
        means = [each.mean() for each in regrets]
        style = {"color": colour, "marker": marker}
        axes.errorbar(rates, means, margins, label=label, mfc="white", elinewidth=0.6, **style)
        axes.plot(*default, zorder=3, **style)
        print(agent, [f"{r:.1f}: {m:.1f}" for r, m in zip(rates, means, strict=True)])
    axes.axhline(unasked, color="#888888", linestyle=":", label="no questions, only overrides")
    axes.set(xlabel="questions a week", xlim=(0, None), ylim=(0, None))
    axes.set_ylabel("regret in 1000 hours, with the questions' cost ($)")
    axes.legend(frameon=False, loc="lower right", ncols=2)
    axes.spines[["top", "right"]].set_visible(False)
    plt.savefig(FIGURE, dpi=150)


if __name__ == "__main__":
    for part in (kinds, baselines, figure):
        print(f"\n{part.__name__}")
        part(Studies(Path(sys.argv[1])))
