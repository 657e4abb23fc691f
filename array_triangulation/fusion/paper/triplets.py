"""The paper's method (Gabriel and others, section 2): triplets, then a score from their spectra."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from array_triangulation.fusion.bearings import Window
from array_triangulation.fusion.fixes import Fix
from array_triangulation.fusion.triangulation import Rays
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from audition_core.typing import Array

Scorer = Callable[[Array, Array, FusionSettings], Array]
"""Scores (N,) from the triplets' spectra in dB (N, 3, bins) and their positions (N, 2)."""
_RANGE_DB = 60


class Triplets:
    """New triplets are scored together with the last `history` before them."""

    def __init__(
        self, poses: Poses, settings: FusionSettings, scorer: Scorer, history: int
    ) -> None:
        self._poses, self._settings, self._scorer = poses, settings, scorer
        self._past: deque[tuple[Fix, Array]] = deque(maxlen=history)

    def fixes(self, windows: Sequence[Window]) -> list[Fix]:
        """One for each valid triplet. The paper knows no steady sources."""
        new = [
            found for window in windows for found in triplets(window, self._poses, self._settings)
        ]
        if not new:
            return []
        scores = score([*self._past, *new], self._scorer, self._settings)[-len(new) :]
        self._past.extend(new)
        return [replace(fix, score=float(own)) for (fix, _), own in zip(new, scores, strict=True)]


def score(found: Sequence[tuple[Fix, Array]], scorer: Scorer, settings: FusionSettings) -> Array:
    """Of what `triplets` gave."""
    positions_m = np.array([fix.place.position_m[:2] for fix, _ in found])
    return scorer(np.array([spectra for _, spectra in found]), positions_m, settings)


def triplets(window: Window, poses: Poses, settings: FusionSettings) -> Iterator[tuple[Fix, Array]]:
    """The mean of three crossings that lie within θ1 of each other, and the three spectra."""
    rays, count = Rays(window.bearings, poses, settings), len(window.bearings)
    pairs, points_m = rays.crossings()
    table_m = np.full((count, count, 2), np.nan)
    table_m[pairs[:, 0], pairs[:, 1]] = points_m
    corners_m = np.broadcast_arrays(points_m[:, None], table_m[pairs[:, 0]], table_m[pairs[:, 1]])
    sides_m = np.linalg.norm(np.array(corners_m) - np.roll(corners_m, 1, axis=0), axis=3)
    codes = np.zeros((count, window.rows["spectrum"].shape[1]), np.float32)
    codes[window.owners] = window.rows["spectrum"]
    spectra_db = np.maximum((codes - 255) / 2, -_RANGE_DB)
    for pair, third in zip(*np.nonzero((sides_m <= settings.theta1_m).all(axis=0)), strict=True):
        members = np.r_[pairs[pair], third]
        if place := rays.fit(members):
            place.position_m[:2] = np.mean([corner[pair, third] for corner in corners_m], axis=0)
            bearings = window.bearings[members]
            yield (
                Fix.of(bearings, place, 0.0, False, bool(bearings["described"].all())),
                spectra_db[members],
            )
