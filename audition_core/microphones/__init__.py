"""An array's geometry: what it can tell apart, and how a plane wave crosses it."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial.distance import pdist, squareform

from audition_core.audio import SPEED_OF_SOUND_M_S
from audition_core.audio.spectra import phasors
from audition_core.errors import InputError
from audition_core.geometry import unit_vectors
from audition_core.typing import Array

MAX_MICROPHONES = 64
_RADII_M = (0.004, 0.75)
_LEVEL = 0.1  # The sine of the tilt.
_THIN = 0.03  # Of the array's length: no extent at all.
_END_ON = 0.02
_RESOLVED = 0.7  # The mean misfit of a wrong direction, for an array as large as the wave.


class Microphones:
    """`positions_m` (M, 3) about their centre, and their `channels` as a table numbers them.

    Without those, they are in the order of the channels. They may be known to count `from_zero`.
    """

    def __init__(
        self,
        positions_m: Array,
        channels: Sequence[int] = (),
        speed_m_s: float = SPEED_OF_SOUND_M_S,
        *,
        from_zero: bool = False,
    ) -> None:
        if not 2 <= len(positions_m) <= MAX_MICROPHONES:
            raise InputError(
                f"an array has 2 to {MAX_MICROPHONES} microphones, not {len(positions_m)}"
            )
        self.channels, self.speed_m_s, self.from_zero = tuple(channels), speed_m_s, from_zero
        self.centre_m: Array = positions_m.mean(axis=0).round(9)
        self.positions_m = positions_m - positions_m.mean(axis=0)
        self.radius_m = float(np.linalg.norm(self.positions_m, axis=1).max())
        if not _RADII_M[0] <= self.radius_m <= _RADII_M[1]:
            raise InputError(
                f"the array's radius is {self.radius_m:.3g} m, not {_RADII_M[0]} to {_RADII_M[1]}; "
                "are the positions in metres?"
            )
        if pdist(self.positions_m).min() < 1e-4:
            raise InputError("two microphones are in the same place")
        _, extents, axes = np.linalg.svd(self.positions_m, full_matrices=False)
        self.axes: Array = axes[extents > _THIN * extents[0]]
        """The directions (1 to 3, 3) in which the array has any extent."""
        self.level = bool(np.abs(self.axes[:, 2]).max() < _LEVEL)
        """Whether it lies in a horizontal plane, and so cannot tell above from below."""
        self.seen = slice(2 if self.level else 3)
        """The coordinates of a direction that its phases follow."""
        if len(self.axes) == 1 and abs(self.axes[0, 2]) > 1 - _THIN:
            raise InputError("the microphones lie above each other, which gives no azimuth")
        inverse = self.axes.T @ np.linalg.pinv(self.positions_m @ self.axes.T)
        self.slope: Array = inverse * speed_m_s / (2 * np.pi)
        """How a direction (3,) moves with the microphones' phases (M,), at 1 Hz."""

    def __len__(self) -> int:
        return len(self.positions_m)

    def in_air(self, speed_m_s: float) -> "Microphones":
        """The same array, where sound has that speed."""
        return self.moved(self.positions_m, speed_m_s)

    def mirrored(self) -> "Microphones":
        """With left and right exchanged."""
        return self.moved(self.positions_m * [1, -1, 1])

    def moved(self, positions_m: Array, speed_m_s: float = 0.0) -> "Microphones":
        """On the same channels, at other `positions_m` about the same centre."""
        return Microphones(
            positions_m + self.centre_m,
            self.channels,
            speed_m_s or self.speed_m_s,
            from_zero=self.from_zero,
        )

    def only(self, live: Array) -> "Microphones":
        """Those for which `live` (M,) is true. Raises InputError if they are no array."""
        return Microphones((self.positions_m + self.centre_m)[live], speed_m_s=self.speed_m_s)

    @property
    def ambiguity(self) -> str:
        """What else it cannot tell apart, in words."""
        if len(self.axes) == 3 or (self.level and len(self.axes) == 2):
            return ""
        shape = "a line" if len(self.axes) == 1 else "an upright or tilted plane"
        return f"the microphones lie in {shape}, so each direction comes with its mirror image"

    def steering(self, frequencies_hz: Array, directions: Array) -> Array:
        """Unit vectors (F, D, M): the phases of plane waves from `directions` (D, 3)."""
        lead_s = (directions @ self.positions_m.T / self.speed_m_s).astype(np.float32)
        phase = (2 * np.pi * frequencies_hz).astype(np.float32)[:, None, None] * lead_s
        vectors = phasors(phase)
        vectors *= len(self) ** -0.5
        return vectors

    def azimuth_slope(self, directions: Array) -> Array:
        """The parts (n, M) of `slope` that turn `directions` (n, 3); steep at a line's end."""
        azimuths = np.arctan2(directions[:, 1], directions[:, 0])
        across = np.array([-np.sin(azimuths), np.cos(azimuths)]).T
        seen = np.sum((across @ self.axes.T[:2]) ** 2, axis=1, keepdims=True)
        return across @ self.slope[:2] / np.maximum(seen, _END_ON)

    def diffuse_coherence(self, frequencies_hz: Array) -> Array:
        """Of sound from all round, as (F, M, M)."""
        cycles = squareform(pdist(self.positions_m)) / self.speed_m_s
        return np.sinc(2 * frequencies_hz[:, None, None] * cycles)

    def resolution(self, frequencies_hz: Array) -> Array:
        """How unlike other directions sound (F,): 1, but less for waves longer than the array."""
        misfit = 1 - np.mean(self.diffuse_coherence(frequencies_hz) ** 2, axis=(1, 2))
        return np.minimum(misfit / _RESOLVED, 1).astype(np.float32)

    def grid(self, step: float) -> Array:
        """Directions (D, 3) about `step` radians apart, without those that sound the same."""
        if self.level and len(self.axes) == 1:  # Only a cone is known; take its level edges.
            elevations = np.zeros(1)
        elif self.level:  # The phases follow the cosine of the elevation.
            elevations = np.arccos(np.linspace(1, 0, round(0.9 / step) + 1))
        else:
            elevations = np.linspace(-np.pi / 2, np.pi / 2, 2 * round(1.2 / step) + 1)
        rings = (
            unit_vectors(np.linspace(0, 2 * np.pi, count, endpoint=False), elevation)
            for elevation in elevations
            for count in [max(round(2 * np.pi * np.cos(elevation) / step), 1)]
        )
        return np.vstack(list(rings))

    def on_sphere(self, moved: Array) -> Array:
        """The directions near `moved` (n, 3) that have the same phases."""
        seen = moved @ self.axes.T @ self.axes
        squares = (seen * seen).sum(axis=1, keepdims=True)
        if len(self.axes) == 3:
            return seen / np.sqrt(squares)
        upward = self.level and len(self.axes) == 2
        rest = self._normal if upward else moved - seen + 1e-9 * self._normal
        room = np.maximum(1 - squares, 0) / (rest * rest).sum(axis=-1, keepdims=True)
        return seen / np.sqrt(np.maximum(squares, 1)) + rest * np.sqrt(room)

    @cached_property
    def _normal(self) -> Array:
        """A way out of the line or plane: upwards from a level plane."""
        other = self.axes[1] if len(self.axes) == 2 else [0, not self.level, self.level]
        normal = np.cross(self.axes[0], other)
        return -normal if normal[2] < 0 else normal

    def apart(self, first: Array, second: Array) -> float:
        """How different two directions (3,) are to this array, in radians while that is small."""
        return math.dist(first.tolist()[self.seen], second.tolist()[self.seen])
