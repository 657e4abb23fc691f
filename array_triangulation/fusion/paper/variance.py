"""Iterative outlier removal by in-cluster variance changes (Gabriel and others, section 2.2)."""

import warnings

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from array_triangulation.settings import FusionSettings
from audition_core.typing import Array

_CELL_M = 0.5  # Positions in one cell count as "the same coordinates".
_ROUNDING = 1 + 1e-5


def variance_scores(spectra_db: Array, positions_m: Array, settings: FusionSettings) -> Array:
    """μ (N,) from spectra (N, 3, bins) and positions (N, 2).

    k-means numbers its clusters anew in each iteration. "The same cluster" is read as the one that
    the best one-to-one matching of centroids pairs it with.
    """
    features = spectra_db.reshape(-1, spectra_db.shape[2])
    count = min(settings.clusters, len(features))
    earned = np.zeros(len(spectra_db))
    before: tuple[Array, Array] | None = None
    for iteration in range(settings.iterations):
        with warnings.catch_warnings():  # Fewer distinct spectra than clusters are no fault.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model = KMeans(count, init="random", n_init=1, random_state=iteration).fit(features)
        labels, centres = model.labels_, model.cluster_centers_
        squares = np.sum((features - centres[labels]) ** 2, axis=1)
        variances = np.bincount(labels, squares, count) / np.bincount(labels, None, count).clip(1)
        if before:
            matched = linear_sum_assignment(cdist(centres, before[0]))[1]
            settled = variances <= _ROUNDING * before[1][matched]
            triplets = labels.reshape(-1, 3)
            earned += (triplets == triplets[:, :1]).all(axis=1) & settled[triplets[:, 0]]
        before = centres, variances
    cells = np.unique(positions_m // _CELL_M, axis=0, return_inverse=True)[1].ravel()
    return (np.bincount(cells, earned) / np.bincount(cells))[cells] / settings.iterations
