"""What `eesim fit people` prints."""

import textwrap
from typing import Any

from eesim_plugins.house.commands.output import as_table
from eesim_plugins.house.fitting.fit import Fit
from eesim_plugins.house.fitting.resemblance import TRAITS, Compared, resemblance

_MEANINGS = {
    "neutral_c": "the mean neutral temperature",
    "neutral_sd_k": "its sd between people",
    "band_k": "the median band's width",
    "band_sigma": "the sd of its logarithm",
    "noise_k": "the median noise",
    "noise_sigma": "the sd of its logarithm",
    "band_noise_correlation": "of those two logarithms",
    "outdoor_slope": "of the neutral, in K per K",
    "mood_share": "of the noise's variance",
    "mood_h": "how long a mood lasts",
    "careless_chance": "that a vote is at random",
    "day_correlation": "of the noise in one day's votes",
}


def as_data(fit: Fit) -> dict[str, Any]:
    compared: dict[str, Compared] = resemblance(fit.panel, fit.parameters)
    return {
        "people": len(fit.people),
        "votes": len(fit.votes),
        "estimates": {name: each and each._asdict() for name, each in fit.estimates.items()},
        "resemblance": {name: each._asdict() for name, each in compared.items()},
        "notes": [*fit.votes.notes, *fit.notes, *_misfits(compared)],
    }


def as_text(data: dict[str, Any]) -> str:
    estimates = [
        (name, *_with_errors(each), _MEANINGS[name]) for name, each in data["estimates"].items()
    ]
    traits = [
        (
            TRAITS[name],
            f"{each['real']:.3f}",
            "{simulated:.3f} ({low:.3f} to {high:.3f})".format(**each),
        )
        for name, each in data["resemblance"].items()
    ]
    return "\n\n".join(
        [
            f"A population fitted to {data['votes']:,} votes from {data['people']:,} people.",
            as_table(estimates, ["", "estimate", "se", "95% interval", "meaning"]),
            as_table(traits, ["", "real", "simulated from the fit (95% of copies)"]),
            *(textwrap.fill(note, 100) for note in data["notes"]),
        ]
    )


def _misfits(compared: dict[str, Compared]) -> list[str]:
    return [
        f"The simulated people are unlike the real ones in {TRAITS[name]}."
        for name, each in compared.items()
        if not each.low <= each.real <= each.high
    ]


def _with_errors(fitted: dict[str, float] | None) -> tuple[str, str, str]:
    if fitted is None:
        return "not shown", "", ""
    return (
        f"{fitted['value']:.3g}",
        f"{fitted['se']:.2g}",
        "{low:.3g} to {high:.3g}".format(**fitted),
    )
