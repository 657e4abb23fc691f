"""Finds legs in a scan: narrow things that stand free before the background."""

import numpy as np

from audition_core.typing import Array

STRIDE_M = 0.5  # The farthest that one person's legs are apart.
_BREAK_M = 0.1  # Between the returns of two things.
_WIDTH_M = (0.07, 0.45)  # From a shin to a long coat. A chair's leg is thinner.
_BEFORE_M = 0.15  # The background. A wall that the beams graze steps by less.
_DEPTH = 0.38  # Of its width, from the mean of a round thing's returns to its middle.


def legs_in(lidar_m: Array, points_m: Array) -> Array:
    """Rows of x, y and radius, from a scan's returns (n, 2) in the order of its beams."""
    beams = points_m @ [1, 1j] - complex(*lidar_m)
    breaks = np.flatnonzero(np.abs(beams - np.roll(beams, 1)) > _BREAK_M)
    if not len(breaks):
        return np.empty((0, 3))
    beams, first = np.roll(beams, -breaks[0]), breaks - breaks[0]
    last, ranges_m = np.append(first[1:], len(beams)) - 1, np.abs(beams)
    turns = np.abs(np.angle(beams * np.roll(beams, 1).conj()))  # From the return before.
    step = float(np.median(turns))
    middles = np.add.reduceat(beams, first) / (last + 1 - first)
    widths_m = np.abs(beams[last] - beams[first]) + step * np.abs(middles)
    narrow = (widths_m < _WIDTH_M[1]) & (last > first)
    free = narrow & (widths_m > _WIDTH_M[0])
    after = (last + 1) % len(beams)
    opens, closes = (
        (ranges_m[beside] > ranges_m[end] + _BEFORE_M) | (turns[turn] > 2.5 * step)
        for end, beside, turn in ((first, first - 1, first), (last, after, after))
    )
    # One leg may hide an edge of the other.
    pair = opens & np.roll(narrow & closes, -1) & narrow
    pair &= np.abs(beams[after] - beams[last]) < STRIDE_M
    free &= (opens & closes) | pair | np.roll(pair, 1)
    middles = middles[free] * (1 + _DEPTH * widths_m[free] / np.abs(middles[free]))
    radii_m = widths_m[free] / 2
    return np.column_stack([middles.real + lidar_m[0], middles.imag + lidar_m[1], radii_m])
