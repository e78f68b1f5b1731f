"""How many degrees an indoor temperature lies outside those that a person accepts."""

import numpy as np

import eesim
from eesim_plugins.house.description import at_indoor
from eesim_plugins.house.people.voters import Voter

_BAND_TRIED_C = np.arange(-100.0, 101.0, 2.0)
"""Warmth is straight between these for a `band`, and nearly so for `pmv`."""


def outside_band_k(voter: Voter, states: eesim.States) -> np.ndarray:
    """For states along one axis."""
    warmth, band, _ = voter.probit(states)
    rows = np.flatnonzero(np.abs(warmth) > band / 2)
    outside_k = np.zeros(states.shape)
    if len(rows):
        tried, band, _ = voter.probit(at_indoor(states.take((rows, None)), _BAND_TRIED_C))
        margins = band / 2 - np.sign(warmth[rows, None]) * tried
        outside_k[rows] = _to_edge_k(states["indoor_c"][rows], _BAND_TRIED_C, margins, 0.0)
    return outside_k


def outside_level_k(
    indoor_c: np.ndarray,
    comfort: np.ndarray,
    tried_c: np.ndarray,
    tried: np.ndarray,
    least: np.ndarray,
) -> np.ndarray:
    """To a utility of `least`. Each state's is `comfort`, and a row of `tried` at `tried_c`."""
    rows = np.flatnonzero(comfort < least)
    outside_k = np.zeros(len(indoor_c))
    outside_k[rows] = _to_edge_k(indoor_c[rows], tried_c, tried[rows], least[rows])
    return outside_k


def _to_edge_k(
    indoor_c: np.ndarray, tried_c: np.ndarray, values: np.ndarray, least: np.ndarray | float
) -> np.ndarray:
    """To where each row of `values` passes `least`, or to the grid's end if that is accepted."""
    least = np.broadcast_to(least, indoor_c.shape)
    accepted = values >= least[:, None]
    edges = np.flatnonzero(accepted[:, 1:] != accepted[:, :-1])
    rows, below = np.divmod(edges, len(tried_c) - 1)
    lower = values[rows, below]
    along = (least[rows] - lower) / (values[rows, below + 1] - lower)
    edges_c = tried_c[below] + along * (tried_c[below + 1] - tried_c[below])
    ends = accepted[:, [0, -1]] | ~accepted.any(axis=1, keepdims=True)
    distances_k = np.where(ends, np.abs(indoor_c[:, None] - tried_c[[0, -1]]), np.inf).min(axis=1)
    np.minimum.at(distances_k, rows, np.abs(indoor_c[rows] - edges_c))
    return np.asarray(distances_k)
