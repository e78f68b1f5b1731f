"""The figure of a fit's forecasts in the days that it did not see."""

import io

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter, DayLocator
from matplotlib.figure import Figure

from eesim_plugins.house.house_fit.fit import HouseFit

_FITTED = "#CC6677"
_HEAT = "#332288"
_GREY = "#888888"
_MOST_DAYS = 8


def forecasts_png(fit: HouseFit) -> bytes:
    figure = Figure((7.5, 7.5), dpi=160, layout="constrained")
    indoors, inputs, errors = figure.subplots(3, height_ratios=(3, 2, 2))
    inputs.sharex(indoors)
    day = round(24 / fit.history.step_h)
    last = min(len(fit.history.indoor_c) - 1, fit.check.first + _MOST_DAYS * day)
    shown = np.arange(fit.check.first, last)
    _indoors(indoors, fit, shown, day)
    _inputs(inputs, fit, shown)
    _errors(errors, fit)
    for axes in (indoors, errors):
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 0.97), ncols=2, frameon=False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()


def _indoors(axes: Axes, fit: HouseFit, shown: np.ndarray, day: int) -> None:
    history = fit.history
    times = _times(fit)
    axes.plot(times[shown], history.indoor_c[shown], "k", linewidth=1, label="logged")
    origins = fit.check.origins(1)
    label: str | None = "forecast from each dot, open loop"
    while len(origins := origins[origins < shown[-1]]):
        origin = origins[0]
        known = history.complete[origin : min(origin + day, shown[-1])]
        ahead = np.arange(np.cumprod(known).sum() + 1)
        forecast_c = fit.check.forecasts.indoor_c(np.full(len(ahead), origin), ahead)
        axes.plot(
            times[origin + ahead],
            forecast_c,
            "-o",
            color=_FITTED,
            linewidth=1,
            markevery=[0],
            label=label,
        )
        label = None
        origins = origins[origins >= origin + ahead[-1]]
    axes.set_title("Days that the fit did not see", pad=22)
    axes.set(ylabel="indoors (°C)")
    axes.tick_params(labelbottom=False)


def _inputs(axes: Axes, fit: HouseFit, shown: np.ndarray) -> None:
    times = _times(fit)[shown]
    heat_kw = fit.check.estimate.house.stage_kw @ fit.history.output[:, shown]
    heat_kw = pd.Series(heat_kw).groupby(shown // round(1 / fit.steps.step_h)).transform("mean")
    axes.fill_between(times, heat_kw, step="post", color=_HEAT, alpha=0.5, linewidth=0)
    assumed = ", assumed" if fit.machines.assumed else ""
    axes.set_ylabel(f"hourly heat (kW{assumed})", color=_HEAT)
    outdoors = axes.twinx()
    outdoors.plot(times, fit.history.outdoor_c[shown], color=_GREY)
    outdoors.set_ylabel("outdoors (°C)", color=_GREY)
    if fit.dated:
        days = DateFormatter("%d %b")  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(days)
        axes.xaxis.set_major_locator(DayLocator())  # type: ignore[no-untyped-call]
    else:
        axes.set_xlabel("hours from the log's start")


def _errors(axes: Axes, fit: HouseFit) -> None:
    hours = np.arange(1, 25)
    fitted_k, no_change_k, _ = np.array([fit.check.miss(each) for each in hours.tolist()], float).T
    axes.plot(hours, no_change_k, color=_GREY, label="no change")
    axes.plot(hours, fitted_k, color=_FITTED, label="fitted")
    axes.set(xlabel="hours ahead", ylabel="RMSE, last quarter (K)", xticks=[1, 6, 12, 18, 24])
    axes.set_ylim(bottom=0)


def _times(fit: HouseFit) -> np.ndarray:
    return fit.steps.times if fit.dated else np.arange(len(fit.steps.times)) * fit.steps.step_h
