"""Array audio rendered by pyroomacoustics: a check on the site's own renderer, and rooms."""

import numpy as np
import pyroomacoustics
from scipy import signal

from audition_core.audio import RATE_HZ as ROOM_RATE_HZ
from audition_core.typing import Array
from sim_bridge.site.layout import RATE_HZ
from sim_bridge.site.propagation import GROUND_REFLECTION

_CORNER_M = np.array([250.0, 250.0, 0.0])
_WALLS = ("east", "west", "north", "south", "ceiling")


def heard_outdoors(sound: Array, source_m: Array, microphones_m: Array) -> Array:
    """As `propagation.heard`, in a box whose floor alone reflects, with the air's absorption."""
    absorption = dict.fromkeys(_WALLS, 1.0) | {"floor": 1 - GROUND_REFLECTION**2}
    room = pyroomacoustics.ShoeBox(
        [*2 * _CORNER_M[:2], 20],
        RATE_HZ,
        materials=pyroomacoustics.make_materials(**absorption),
        max_order=1,
        air_absorption=True,
    )
    return _through(room, sound, source_m + _CORNER_M, microphones_m + _CORNER_M, RATE_HZ // 4)


def heard_indoors(
    sound: Array, source_m: Array, microphones_m: Array, size_m: Array, t60_s: float
) -> Array:
    """At 16 kHz, in a shoebox with a corner at the origin."""
    absorption, order = pyroomacoustics.inverse_sabine(t60_s, size_m)
    material = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(size_m, ROOM_RATE_HZ, materials=material, max_order=order)
    return _through(room, sound, source_m, microphones_m, round(t60_s * ROOM_RATE_HZ))


def _through(
    room: pyroomacoustics.Room, sound: Array, source_m: Array, microphones_m: Array, taps: int
) -> Array:
    room.add_source(source_m)
    room.add_microphone_array(microphones_m.T)
    room.compute_rir()
    responses = np.zeros((taps, len(microphones_m)), np.float32)
    for response, (own,) in zip(responses.T, room.rir, strict=True):
        response[: len(own)] = own[:taps]
    return signal.oaconvolve(sound[:, None], responses, axes=0)
