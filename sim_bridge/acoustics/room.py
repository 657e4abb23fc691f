"""A shoebox room whose image-source response has the reverberation time that was asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyroomacoustics

from audition_core.audio import SPEED_OF_SOUND_M_S
from audition_core.geometry import unit_vectors
from audition_core.typing import Array

_EARLY_IMAGES = 600
_HANDOVER_S = 0.01


@dataclass(frozen=True)
class Room:
    """Length, width and height, with a corner at the origin. A `t60_s` of 0 is anechoic."""

    size_m: tuple[float, float, float]
    t60_s: float

    @property
    def volume_m3(self) -> float:
        """The room's volume."""
        return float(np.prod(self.size_m))

    @cached_property
    def absorption(self) -> float:
        """The share of energy that each wall absorbs.

        Sabine's and Eyring's formulas assume a diffuse field and miss a shoebox's T60 by 15% and
        more, since sound along the long axes meets few walls. This fits T30 on the true decay.
        """
        if self.t60_s == 0:
            return 1.0
        rates = self._walls_per_second
        # With a loss of one neper of energy at each wall; time then scales with the loss.
        times_s = np.linspace(0, 12 / rates.min(), 600)
        remaining = np.mean(np.exp(-np.outer(times_s, rates)) / rates, axis=1)
        decay_db = 10 * np.log10(remaining / remaining[0])
        fitted = (decay_db < -5) & (decay_db > -35)
        unit_t60_s = -60 / np.polyfit(times_s[fitted], decay_db[fitted], 1)[0]
        return float(-np.expm1(-unit_t60_s / self.t60_s))

    @property
    def early_s(self) -> float:
        """The flight time up to which reflections are rendered one by one."""
        reach_m = (3 * _EARLY_IMAGES * self.volume_m3 / (4 * np.pi)) ** (1 / 3)
        diagonal_m = np.linalg.norm(self.size_m)
        return float(max(reach_m, diagonal_m + 2) / SPEED_OF_SOUND_M_S + _HANDOVER_S / 2)

    def early_share(self, flight_s: Array) -> Array:
        """The share of the energy at `flight_s` that images carry; the tail has the rest."""
        return np.clip((self.early_s - flight_s) / _HANDOVER_S, 0, 1)

    def energy_rate(self, flight_s: Array) -> Array:
        """Reflected energy per second at `flight_s`, where the direct sound at 1 m has 1."""
        survival = (1 - self.absorption) ** np.outer(flight_s, self._walls_per_second)
        return 4 * np.pi * SPEED_OF_SOUND_M_S / self.volume_m3 * survival.mean(axis=1)

    def images(self, source_m: Array) -> tuple[Array, Array]:
        """Positions (n, 3) and wall gains (n,) of the images that can be early anywhere inside."""
        if self.absorption == 1:
            return np.empty((0, 3)), np.empty(0)
        size = np.array(self.size_m)
        reach_m = self.early_s * SPEED_OF_SOUND_M_S
        model = pyroomacoustics.ShoeBox(
            size,
            materials=pyroomacoustics.Material(self.absorption),
            max_order=int(reach_m * np.linalg.norm(1 / size)) + 3,
        )
        model.add_source(source_m)
        model.add_microphone(size / 2)
        model.image_source_model()
        source = model.sources[0]
        positions = source.images.T
        gap_m = np.linalg.norm(positions - np.clip(positions, 0, size), axis=1)
        keep = (gap_m < reach_m) & (source.orders > 0)
        return positions[keep], source.damping[0, keep]

    @cached_property
    def _walls_per_second(self) -> Array:
        """How often a ray meets a wall, for directions that cover an octant evenly."""
        steps = (np.arange(20) + 0.5) / 20
        rays = unit_vectors(steps[:, None] * np.pi / 2, np.arcsin(steps)).reshape(-1, 3)
        return SPEED_OF_SOUND_M_S * rays @ (1 / np.array(self.size_m))
