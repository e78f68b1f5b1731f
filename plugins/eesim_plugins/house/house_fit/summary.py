"""What `eesim fit house` prints."""

import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from eesim_plugins.house.commands.output import as_table
from eesim_plugins.house.house_fit.equipment import equipment_of, scale_notes
from eesim_plugins.house.house_fit.fit import CHECKED_H, HouseFit
from eesim_plugins.house.house_fit.forecasts import House
from eesim_plugins.house.house_fit.sufficiency import effect_k_per_kw

QUANTITIES: dict[str, tuple[Callable[[House], float], str]] = {
    "ua_kw_per_k": (lambda house: house.network.ua_kw_per_k, "heat lost per degree"),
    "c_kwh_per_k": (lambda house: float(house.network.c_kwh_per_k.sum()), "heat stored per degree"),
    "gains_kw": (lambda house: float(house.network.gains_kw.sum()), "steady heat from within"),
    "rise_1_h_k_per_kw": (partial(effect_k_per_kw, hours=1), "what a kW does in an hour"),
    "rise_6_h_k_per_kw": (partial(effect_k_per_kw, hours=6), "and in six"),
}
_UNSEEN_K = 10.0


def notes_on(fit: HouseFit) -> list[str]:
    return [*scale_notes(fit), *_limits(fit), *fit.notes]


def as_data(fit: HouseFit) -> dict[str, Any]:
    misses = {str(hours): fit.check.miss(hours) for hours in CHECKED_H}
    estimates = {}
    for name, (quantity, _) in QUANTITIES.items():
        value = quantity(fit.estimate.house)
        estimates[name] = {
            "value": value,
            "se": value * fit.estimate.log_se(quantity),
            "without_last_quarter": quantity(fit.check.estimate.house),
        }
    return {
        "days": fit.history.days,
        "step_minutes": fit.steps.minutes,
        "masses": fit.estimate.model.masses,
        "heat_timing": fit.timing,
        "rmse_k": {hours: miss.fitted_k for hours, miss in misses.items()},
        "no_change_rmse_k": {hours: miss.no_change_k for hours, miss in misses.items()},
        "forecasts": {hours: miss.forecasts for hours, miss in misses.items()},
        "estimates": estimates,
        "equipment": {name: each._asdict() for name, each in equipment_of(fit).items()},
        "notes": notes_on(fit),
    }


def as_text(data: dict[str, Any]) -> str:
    errors = [
        (f"{hours} h ahead", f"{data['rmse_k'][hours]:.2f}", f"{no_change_k:.2f}")
        for hours, no_change_k in data["no_change_rmse_k"].items()
        if no_change_k is not None
    ]
    estimates = [
        (
            name,
            f"{each['value']:.3g}",
            f"{each['se']:.2g}",
            f"{each['without_last_quarter']:.3g}",
            QUANTITIES[name][1],
        )
        for name, each in data["estimates"].items()
    ]
    equipment = [
        (name, _shown(each["value"]), each["source"]) for name, each in data["equipment"].items()
    ]
    masses = ("one mass", "two masses")[data["masses"] - 1]
    return "\n\n".join(
        [
            f"A building of air and {masses}, fitted to {data['days']:.1f} days.",
            "Open-loop RMSE in the last quarter, for a fit that did not see it:\n"
            + as_table(errors, ["", "fitted (K)", "no change (K)"]),
            as_table(estimates, ["", "estimate", "se", "first 3/4", "meaning"]),
            as_table(equipment, ["", "value", "source"]),
            "\n".join(_bullet(note) for note in data["notes"]),
        ]
    )


def _limits(fit: HouseFit) -> Iterator[str]:
    low_c = np.nanmin(fit.history.outdoor_c)
    high_c = np.nanmax(fit.history.outdoor_c)
    seen = f"The log's weather ran from {low_c:.0f} to {high_c:.0f} C"
    if fit.weather is None:
        yield f"{seen}. The scenario keeps the weather of the one that it extends. See --weather."
        return
    scenario_c = fit.weather.series.values
    if max(low_c - np.nanmin(scenario_c), np.nanmax(scenario_c) - high_c) > _UNSEEN_K:
        yield f"{seen}, and the scenario's goes far beyond that. See world.start."


def _bullet(note: str) -> str:
    return textwrap.fill(note, 100, initial_indent="- ", subsequent_indent="  ")


def _shown(value: float) -> str:
    return str(value).lower() if isinstance(value, bool) else f"{value:.3g}"
