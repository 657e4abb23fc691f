"""Clusters of points round the peaks of their density."""

import numpy as np
from sklearn.neighbors import radius_neighbors_graph

from audition_core.typing import Array

_CELLS = 4  # Across the radius.


def modes(points: Array) -> Array:
    """A cluster's number for each of `points` (n, d), in units of the distance that parts two.

    This is quick shift (Vedaldi and Soatto, 2008) on a grid: each cell follows its densest
    neighbour. Unlike DBSCAN, it does not join two perches when a season's songs fill the gap.
    """
    if not len(points):
        return np.zeros(0, int)
    cells, cell_of, counts = np.unique(
        np.rint(_CELLS * points), axis=0, return_inverse=True, return_counts=True
    )
    near = radius_neighbors_graph(cells, _CELLS, mode="connectivity", include_self=True).tocoo()
    squares = np.sum((cells[near.row] - cells[near.col]) ** 2, axis=1) / _CELLS**2
    density = np.bincount(near.row, counts[near.col] * np.exp(-4 * squares))
    order = np.argsort(density, kind="stable")
    densest = np.zeros(len(cells), int)
    np.maximum.at(densest, near.row, np.argsort(order)[near.col])
    follows = order[densest]
    while (follows != follows[follows]).any():
        follows = follows[follows]
    return np.unique(follows, return_inverse=True)[1][cell_of.ravel()]


def resolution_m(events: Array, least_m: float) -> float:
    """How far apart two perches must be for the better placed of `events` to tell them apart."""
    return max(least_m, 2 * float(np.percentile(events["sigma_m"], 25))) if len(events) else least_m
