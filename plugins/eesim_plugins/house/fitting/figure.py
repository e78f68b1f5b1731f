"""The figure of fitted against observed shares."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from eesim_plugins.house.fitting.fit import Fit
from eesim_plugins.house.fitting.resemblance import content_shares, simulated_copies
from eesim_plugins.house.people import probit
from eesim_plugins.house.votes.votes import REPLIES

_COLOURS = ("#332288", "#117733", "#CC6677")
_BINS = 12
_COPIES = 20


def shares_png(fit: Fit) -> bytes:
    figure = Figure((5.6, 7), dpi=160, layout="constrained")
    by_temperature, by_person = figure.subplots(2)
    _by_temperature(by_temperature, fit)
    _by_person(by_person, fit)
    for axes in (by_temperature, by_person):
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_ylim(0, 1.15)
        axes.legend(loc="upper left", ncols=3, frameon=False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()


def _by_temperature(axes: Axes, fit: Fit) -> None:
    """In bins that hold about equally many votes."""
    panel = fit.panel
    edges_c = np.quantile(panel.indoor_c, np.arange(1, _BINS) / _BINS)
    bins = np.unique(edges_c.searchsorted(panel.indoor_c), return_inverse=True)[1]

    def means(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(bins, values) / np.bincount(bins))

    careful = probit.vote_chances(*panel.probit(fit.people, fit.parameters.outdoor_slope))
    fitted = probit.with_carelessness(careful, fit.parameters.careless_chance)
    indoor_c = means(panel.indoor_c)
    for vote, (reply, colour) in enumerate(zip(REPLIES, _COLOURS, strict=True)):
        axes.plot(indoor_c, means(fitted[vote]), color=colour, label=reply)
        axes.plot(indoor_c, means(panel.votes == vote), "o", color=colour)
    axes.set_title("Observed shares (dots), and those fitted to these people")
    axes.set(xlabel="indoor temperature (°C)", ylabel="share of votes")


def _by_person(axes: Axes, fit: Fit) -> None:
    panel = fit.panel
    ranks = np.arange(1, len(panel.counts) + 1)
    for copy, votes in enumerate(simulated_copies(panel, fit.parameters, _COPIES)):
        label = None if copy else f"{_COPIES} groups drawn from the fit"
        axes.plot(ranks, np.sort(content_shares(panel, votes)), color="#cccccc", label=label)
    axes.plot(ranks, np.sort(content_shares(panel, panel.votes)), "k.", label="real people")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_title("How people differ")
    axes.set(xlabel="people, from the least content", ylabel='share of "no change"')
