"""Seeed's ReSpeakers, lying level with the microphones' side of the board up.

docs/how-to/microphones.md says where each figure is from, and which way is ahead.
"""

import numpy as np

from audition_core.geometry import unit_vectors
from audition_core.microphones import Microphones


def _ring(radius_m: float, azimuths_deg: range, first_channel: int) -> Microphones:
    channels = range(first_channel, first_channel + len(azimuths_deg))
    return Microphones(radius_m * unit_vectors(np.radians(azimuths_deg)), channels, from_zero=True)


BUILT_IN = {
    "respeaker_usb": _ring(0.0323, range(45, 405, 90), 1),
    "respeaker_xvf3800": _ring(0.033 * 2**0.5, range(-45, 315, 90), 2),
    "respeaker_4mic_hat": _ring(0.0405, range(180, -180, -90), 0),
    "respeaker_6mic_hat": _ring(0.0463, range(120, 480, 60), 0),
}
DEVICE_CHANNELS = {
    array.channels: count for array, count in zip(BUILT_IN.values(), (6, 6, 4, 8), strict=True)
}
"""How many channels each one records, by those of its microphones. A calibrated one keeps those."""
