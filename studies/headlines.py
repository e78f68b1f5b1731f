"""The README's results. Each comes from the same runs as the manual's figure."""

from statistics import fmean

from studies import asking, logs, office, votes
from studies.lab import Lab
from studies.text import mean, number, paragraph, ratio


def results(lab: Lab) -> str:
    bullets = (_votes(lab), _house(lab))  # first, since they stop at once without their data
    bullets = (_asking(lab), _office(lab), *bullets)
    return "\n".join(paragraph("-", each, indent="  ") for each in bullets)


def _asking(lab: Lab) -> str:
    found = asking.by_price(lab, "on") + asking.by_price(lab, "off")
    usual = next(each for each in found if each.price == 0.05)
    gain = mean(usual.never - usual.ours)
    ratios = [each.ours.mean() / each.rules.mean() for each in found]
    return (
        f"**Against the best simple rule for each price**, from 1 cent to $5 a question, our "
        f"`recommended` agent has {number(min(ratios), 2)} to {number(max(ratios), 2)} of the "
        f"regret, with one set of defaults. At 5 cents, asking gains {gain} "
        "over never asking. See [when asking pays](docs/results/asking.md)."
    )


def _office(lab: Lab) -> str:
    found = office.at_price(lab, 0.05)
    poll, majority, _ = (ratio(found.ours, regret) for regret in found.rivals.values())
    return (
        f"**In an office of six**, it has {poll} of the regret of the best poll of everyone, and "
        f"{majority} of that of following the majority. See [the office](docs/results/office.md)."
    )


def _votes(lab: Lab) -> str:
    scores = votes.cross_validated(lab).values()
    ours, counts = (
        number(fmean(each[agent]["log_loss"]["mean"] for each in scores), 3)
        for agent in ("recommended", "(own counts)")
    )
    return (
        f"**Its belief predicts real votes** with a log loss of {ours} over four public sets, "
        f"where each person's own counts score {counts}. See [the votes](docs/results/votes.md)."
    )


def _house(lab: Lab) -> str:
    fit = logs.fit(lab, logs.ECOBEE)
    fitted_k, unchanged_k = (number(fit[key]["6"], 2) for key in ("rmse_k", "no_change_rmse_k"))
    return (
        f"**A house that is fitted to a real thermostat's log** is {fitted_k} K out six hours "
        f"ahead, where assuming no change is {unchanged_k} K out. "
        "See [the houses](docs/results/houses.md)."
    )
