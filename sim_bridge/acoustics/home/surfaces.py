"""What walls, floor, ceiling and air take from a sound, in octave bands."""

from dataclasses import dataclass

import numpy as np

from audition_core.audio import SPEED_OF_SOUND_M_S
from audition_core.typing import Array
from sim_bridge.world.plan import Plan

BANDS_HZ = 125.0 * 2 ** np.arange(7)
AIR_LOSS_PER_M = np.array([0.4, 1.3, 2.7, 4.7, 9.9, 30, 105]) / 4343  # At 20 °C and 50%.
# Absorption coefficients from pyroomacoustics' table of materials.
_PLASTERBOARD = np.array([0.15, 0.1, 0.06, 0.04, 0.04, 0.05, 0.05])
_CURTAINS = np.array([0.3, 0.45, 0.65, 0.56, 0.59, 0.71, 0.71])
_WOOD = np.array([0.18, 0.12, 0.1, 0.09, 0.08, 0.07, 0.07])
_CARPET = np.array([0.03, 0.09, 0.25, 0.31, 0.33, 0.44, 0.44])
_UPHOLSTERY = np.array([0.44, 0.6, 0.77, 0.89, 0.82, 0.7, 0.7])
_CURTAINED = (0.0, 0.3)  # The share of a room's walls.
_UPHOLSTERED = 0.15  # The share of the floor.
# Assumed, and on the low side: less scattering leaves stronger echoes.
_SCATTERING = np.array([0.05, 0.05, 0.08, 0.1, 0.15, 0.2, 0.25])
_SHORTEST_T60_S = 1e-3


@dataclass(frozen=True)
class Surfaces:
    """The energy that a reflection loses, in nepers: `walls` (faces, bands), the rest (bands,).

    `scattering` is what the mirror reflection loses besides, to the late field.
    """

    walls: Array
    floor: Array
    ceiling: Array
    scattering: Array

    @classmethod
    def of(cls, plan: Plan, t60_s: float, rng: np.random.Generator) -> "Surfaces":
        """Drawn room by room, and scaled to a mean `t60_s` at 500 and 1000 Hz by Eyring's law."""
        curtained = rng.uniform(*_CURTAINED, len(plan.rooms))
        share = curtained[plan.room_of(plan.walls.ends_m.mean(axis=1)), None]
        walls = _nepers(_PLASTERBOARD + share * (_CURTAINS - _PLASTERBOARD))
        covering = _WOOD + rng.random() * (_CARPET - _WOOD)
        floor = _nepers(covering + _UPHOLSTERED * (_UPHOLSTERY - covering))
        ceiling = _nepers(_PLASTERBOARD)
        area_m2 = plan.air.area
        absorbing_m2 = plan.height_m * plan.walls.lengths_m @ walls + area_m2 * (floor + ceiling)
        loss_per_m = absorbing_m2[2:4].mean() / (4 * area_m2 * plan.height_m)
        scale = np.log(1e6) / (SPEED_OF_SOUND_M_S * max(t60_s, _SHORTEST_T60_S) * loss_per_m)
        return cls(scale * walls, scale * floor, scale * ceiling, _nepers(_SCATTERING))

    def vertical(self, layers: Array) -> Array:
        """What floor and ceiling absorb (..., bands) on the way to the image `layers` (...) up."""
        count = np.abs(layers)
        floors = np.where(layers < 0, count + 1, count) // 2
        return floors[..., None] * self.floor + (count - floors)[..., None] * self.ceiling


def _nepers(share: Array) -> Array:
    return -np.log1p(-share)
