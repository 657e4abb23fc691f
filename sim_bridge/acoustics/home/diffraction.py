"""How sound bends round an upright corner, and over or under a level edge."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from audition_core.audio import SPEED_OF_SOUND_M_S
from audition_core.typing import Array
from sim_bridge.acoustics.home.surfaces import BANDS_HZ
from sim_bridge.world.faces import Faces, angles_of, cross, headings

_LEAST_BEND = np.radians(15)  # A blunter corner is taken for a flat wall.
_CLEAR_M = 1e-3
_ROOTS_OF_K = np.sqrt(2 * np.pi * BANDS_HZ / SPEED_OF_SOUND_M_S)
_STEPS = 2048
_DETOURS = np.arange(_STEPS) / (_STEPS - np.arange(_STEPS))  # Roots of metres, from 0 to all.
_FRESNEL = (special.erfcx(np.sqrt(1j) * np.outer(_DETOURS, _ROOTS_OF_K)) / 2).astype(np.complex64)


def _edge_wave(root_detour: Array) -> Array:
    """Fresnel's wave (..., bands) from a knife edge, against free sound that has gone as far.

    `root_detour` is the square root of the metres that the edge adds. With none, it is a half.
    """
    return _FRESNEL.take((root_detour / (1 + root_detour) * (_STEPS - 1) + 0.5).astype(int), axis=0)


def over_a_screen(detour_m: Array) -> Array:
    """Maekawa's measured gains (n, bands). A detour is negative for a path that clears the edge."""
    fresnel_number = np.outer(detour_m, 2 * BANDS_HZ / SPEED_OF_SOUND_M_S)
    return np.maximum(3 + 20 * fresnel_number, 1) ** -0.5


@dataclass(frozen=True)
class Corners:
    """Those that jut into the air, which spans `spans` (n,) anticlockwise from `firsts` (n,).

    `positions_m` (n, 2) are just clear of them, and `faces` (n, 2) meet there.
    """

    positions_m: Array
    firsts: Array
    spans: Array
    faces: Array

    @classmethod
    def of(cls, walls: Faces) -> "Corners":
        """The faces make closed rings."""
        gaps_m = np.linalg.norm(walls.ends_m[:, None, 0] - walls.ends_m[None, :, 1], axis=-1)
        after, before = np.arange(len(walls)), gaps_m.argmin(axis=1)
        out, back = walls.along, walls.along[before]
        bend = -np.arctan2(cross(back, out), np.sum(back * out, axis=1))
        juts = bend > _LEAST_BEND
        firsts, spans = angles_of(out[juts]), np.pi + bend[juts]
        positions_m = walls.ends_m[juts, 0] + _CLEAR_M * headings(firsts + spans / 2)
        return cls(positions_m, firsts, spans, np.column_stack([after, before])[juts])

    def gains(
        self, which: Array, coming: Array, going: Array, reach_m: Array, mirror: Array
    ) -> tuple[Array, Array]:
        """Kouyoumjian and Pathak's uniform theory, against free sound that has gone as far.

        `coming` and `going` (n,) point from the corner to the two ends, `reach_m` is the product of
        their distances over their sum, and `mirror` (n, bands) the amplitude that a face reflects.
        With the gains comes the bend: the sine of half the angle to the nearest shadow boundary.
        """
        spans = self.spans[which]
        half = spans / 2
        ends = (np.stack([coming, going]) - self.firsts[which] - half + np.pi) % (2 * np.pi) - np.pi
        come, go = np.clip(ends, -half, half) + half
        # The angles to the boundaries of the two shadows, and of the two faces' reflections.
        angles = np.pi + np.stack([go - come, come - go, go + come, -go - come])
        angles = (angles + spans) % (2 * spans) - spans + 1e-9
        sines = np.abs(np.sin(angles / 2))
        wedge = np.pi / spans
        weights = (-wedge * sines / np.tan(angles * wedge / 2)).astype(np.float32)
        terms = weights[..., None] * _edge_wave(np.sqrt(2 * reach_m) * sines)
        return terms[0] + terms[1] + mirror * (terms[2] + terms[3]), sines.min(axis=0)


def second_corner(bends: Array, legs_m: Array) -> Array:
    """What corrects (n, bands) the product of two corners' gains, as at the end of a thick wall.

    The product is right if the second of the `bends` (2, n) is the sharper. After Pierce (1974),
    the sharper sees the whole of the three `legs_m` (3, n), and the other only its own two.
    """
    before_m, between_m, after_m = legs_m
    outer_m = legs_m[::2]
    whole = bends * np.sqrt(2 * outer_m * (1 - outer_m / (before_m + between_m + after_m)))
    own = bends * np.sqrt(2 * outer_m * between_m / (outer_m + between_m))
    ratios = _edge_wave(whole) / _edge_wave(own)
    return np.where((whole[0] > whole[1])[:, None], ratios[0] / ratios[1], 1)
