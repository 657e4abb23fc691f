"""What a set of microphones can tell of a direction, which is what its evidence stands for."""

from enum import IntFlag
from typing import NamedTuple

import numpy as np

from audition_core.geometry import compose
from audition_core.microphones import Microphones
from audition_core.typing import Array

APERTURE_COLUMNS = [("aperture", "u1"), ("axis", "f4", (2,)), ("centre_m", "f4", (3,))]
_MOST_TILT = np.radians(30)  # Of a plane whose mirror images have about the true azimuth.
_UPRIGHT = 0.1


class Tells(IntFlag):
    """With none of these, only the cone round an axis, as for two ears."""

    AZIMUTH = 1
    ELEVATION = 2
    LEVEL = 4  # The elevation's cosine only: above and below sound the same.
    SECOND_HAND = 8  # Another program's bearings, which say nothing of the sound's diffuseness.


_ALL = [Tells(code % 16) for code in range(256)]


class Aperture(NamedTuple):
    """The default is two ears. A cone's axis is the head's y, turned left and then raised."""

    tells: Tells = Tells(0)
    turn: float = 0.0
    tilt: float = 0.0
    centre_m: tuple[float, ...] = (0.0, 0.0, 0.0)

    @classmethod
    def of(cls, microphones: Microphones) -> "Aperture":
        """That of an open array."""
        axes, centre_m = microphones.axes, tuple(microphones.centre_m.tolist())
        if len(axes) == 3:
            return cls(Tells.AZIMUTH | Tells.ELEVATION, centre_m=centre_m)
        tells, axis = Tells(0), axes[0]
        if len(axes) == 2:
            normal = np.cross(*axes)
            if microphones.level:
                return cls(Tells.AZIMUTH | Tells.ELEVATION | Tells.LEVEL, centre_m=centre_m)
            if abs(normal[2]) > np.cos(_MOST_TILT):
                return cls(Tells.AZIMUTH, centre_m=centre_m)
            axis = np.cross(normal, [0, 0, 1])
            tells = Tells.ELEVATION if abs(normal[2]) < _UPRIGHT else tells
        x, y, z = axis * np.copysign(1, axis[1]) / np.linalg.norm(axis)
        return cls(tells, float(np.arctan2(-x, y)), float(np.arcsin(z)), centre_m)

    @classmethod
    def in_row(cls, row: Array) -> "Aperture":
        """From the `APERTURE_COLUMNS` of one row."""
        turn, tilt = row["axis"].tolist()
        return cls(_ALL[row["aperture"]], turn, tilt, tuple(row["centre_m"].tolist()))

    def write(self, rows: Array) -> None:
        """Fill in the `APERTURE_COLUMNS`."""
        rows["aperture"], rows["axis"], rows["centre_m"] = self.tells, self[1:3], self.centre_m

    @property
    def basis(self) -> Array:
        """Rows (3, 3) in the head's frame: across the axis and level, along it, and above it."""
        across = np.array([np.cos(self.turn), np.sin(self.turn), 0])
        along = np.cos(self.tilt) * np.array([-across[1], across[0], np.tan(self.tilt)])
        return np.array([across, along, np.cross(across, along)])

    def centred(self, poses: Array) -> Array:
        """The poses (n, 3) of the microphones' middle, for those of the head."""
        x, y, _ = self.centre_m
        return compose(poses, np.array([x, y, 0])) if x or y else poses

    def resolved(self, elevation: Array) -> Array:
        """The function of the elevation that the phases follow, so that its errors are even."""
        return np.cos(elevation) if self.tells & Tells.LEVEL else np.sin(elevation)
