"""A source's place, and how it radiates."""

from dataclasses import dataclass

import numpy as np
from scipy import interpolate

from audition_core.typing import Array

# Normal speech, in dB against straight ahead, each 30 degrees, from 125 Hz to 8 kHz. Monson, Hunter
# and Story, "Horizontal directivity of low- and high-frequency energy in speech and singing",
# JASA 132(1), 433-441, 2012.
_TALKER_DB = [
    [0, 0, 0, 0, 0, 0, 0],
    [-0.1, -0.2, 0.1, -0.7, -0.1, -0.7, -1.7],
    [-0.6, -0.8, -0.1, -1.5, -2.5, -3.9, -5.8],
    [-1.6, -2.3, -1.6, -1.6, -7.0, -6.3, -8.7],
    [-2.7, -3.9, -4.4, -4.6, -7.9, -12.7, -15.0],
    [-3.5, -4.9, -6.0, -7.9, -13.0, -16.7, -21.5],
    [-3.6, -5.1, -5.9, -6.3, -13.1, -18.9, -26.3],
]
_TALKER = 10 ** (interpolate.interp1d(range(0, 181, 30), _TALKER_DB, axis=0)(range(181)) / 20)


@dataclass(frozen=True)
class Source:
    """At `position_m` (3,). A talker is `facing` a yaw; without one, it radiates evenly."""

    position_m: Array
    facing: float | None = None

    def gains(self, azimuths: Array, level: Array | float = 1.0) -> Array:
        """Amplitudes (..., bands) towards `azimuths`, where `level` is the elevation's cosine.

        The pattern was measured in the horizontal plane, and is turned about the mouth's axis.
        """
        ahead = np.cos(azimuths - (self.facing or 0)) * level
        off_axis_deg = np.rint(np.degrees(np.arccos(ahead))).astype(int)
        return _TALKER[off_axis_deg * (self.facing is not None)]
