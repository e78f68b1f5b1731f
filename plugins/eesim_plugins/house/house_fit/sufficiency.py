"""Refusing a log that cannot tell the equipment's effect. Its fit would look good, and mislead."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

import eesim
from eesim_plugins.house.house_fit.estimation import Estimate, estimate
from eesim_plugins.house.house_fit.forecasts import Forecasts, House
from eesim_plugins.house.house_fit.history import History

EFFECT_H = 6.0
LEAST_DAYS = 3

_LEAST_VARIATION = 0.1
"""The sd of the output, over its root mean square."""
_LEAST_OWN_VARIATION = 0.1
"""The share of that sd which the weather must leave unexplained."""
_LEAST_RUNNING_H = 2.0
_LEAST_EVIDENCE = 8.0
"""The logarithm of how much likelier the log must be with the effect than without."""
_LEAST_BETTER = 0.03
"""In a long log, a slight gain is evidence enough, but may come from anything that is left out."""
_MOST_SE = 0.3
_SLOW_H = 3.0
"""Means over this long hide a thermostat's cycles."""
_MOST_UNEXPLAINED = 1.0
_CANNOT = "so the log cannot tell the equipment's effect."
_MEND = "Use a log in which the setpoint changes, as with a setback at night."


def require_days(history: History) -> None:
    if history.days < LEAST_DAYS:
        raise eesim.InputError(
            f"It has {24 * history.days:.0f} h in which the temperatures and the equipment's use "
            f"are all known. A fit needs {LEAST_DAYS} days."
        )


def require_stretches(history: History) -> None:
    if len(history.origins(round(EFFECT_H / history.step_h))) * history.step_h < 24:
        raise eesim.InputError(
            f"Its gaps leave too few unbroken stretches of {EFFECT_H:g} h. If an empty cell means "
            "that the equipment was off, write 0 there."
        )


def require_variation(history: History, where: str = "") -> None:
    known = history.complete
    output = history.output[:, known].sum(axis=0)
    running_h = np.abs(output).sum() * history.step_h
    if running_h < _LEAST_RUNNING_H:
        raise eesim.InputError(
            f"The equipment gave only {running_h:.1f} h of full output{where}, {_CANNOT} "
            "Use a log from a season in which it heats or cools."
        )
    if output.std() < _LEAST_VARIATION * np.sqrt(np.mean(output**2)):
        raise eesim.InputError(
            f"The equipment's output hardly varies{where}, {_CANNOT} Steady heat looks just like "
            f"that from people and appliances. {_MEND}"
        )
    weather = history.inputs[: -len(history.stages), known].T
    own = output - weather @ np.linalg.lstsq(weather, output)[0]
    if own.std() < _LEAST_OWN_VARIATION * output.std():
        raise eesim.InputError(
            f"The weather explains {1 - own.var() / output.var():.1%} of the variance in the "
            f"equipment's output{where}, {_CANNOT} {_MEND}"
        )


def unexplained(fitted: Estimate) -> float:
    """The slow part of its errors, over the slow part of the indoor temperature's changes.

    Where it is large, most of the heat's changes were a thermostat's answer to something unlogged.
    """
    history = fitted.errors.history
    steps = round(EFFECT_H / history.step_h)
    origins = history.origins(steps)
    guesses_c = [
        Forecasts(fitted.house, history).indoor_c(origins, steps),
        history.indoor_c[origins],
    ]
    errors_k = np.array(guesses_c) - history.indoor_c[origins + steps]
    slow_k = uniform_filter1d(errors_k, round(_SLOW_H / history.step_h)).std(axis=1)
    return float(slow_k[0] / max(slow_k[1], 1e-9))


def require_effect(fitted: Estimate) -> None:
    idle = replace(fitted.model, effective=False)
    starts: list[dict[str, float]] = [{}, fitted.named]
    without = min((estimate(idle, fitted.errors, each) for each in starts), key=lambda e: e.cost)
    better = -np.expm1(fitted.log_error - without.log_error)
    if without.cost - fitted.cost < _LEAST_EVIDENCE or better < _LEAST_BETTER:
        raise eesim.InputError(
            f"A building on which the equipment has no effect fits about as well, {_CANNOT} "
            f"Check that heating is positive and cooling negative, or in --cool-column. {_MEND}"
        )
    if unexplained(fitted) >= _MOST_UNEXPLAINED:
        raise eesim.InputError(
            f"Over {EFFECT_H:g} h, the indoor temperature changes by less than the fit's own "
            f"error, {_CANNOT} A thermostat that holds one temperature hides it. {_MEND}"
        )
    if (se := fitted.log_se(effect_k_per_kw)) > _MOST_SE:
        raise eesim.InputError(
            f"What {EFFECT_H:g} h of the equipment's output does is known only to within a factor "
            f"of {np.exp(2 * se):.1f}, {_CANNOT} {_MEND} A longer log may do."
        )


def effect_k_per_kw(house: House, hours: float = EFFECT_H) -> float:
    """How much warmer a steady kW makes the air."""
    return float(house.network.response(hours)[1][0, 0])
