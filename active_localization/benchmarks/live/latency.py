"""Pairs each block of audio with the first belief that has heard it."""

import numpy as np

from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME_S


def belief_delays_s(ends_s: Array, stamps_s: Array, arrivals_s: Array) -> Array:
    """From each block's end to that belief's arrival, for the blocks that have one.

    A block's last frame is not asked for: the filters need 16 ms of the next block for it.
    """
    answers = np.searchsorted(stamps_s, ends_s - 1.5 * FRAME_S)
    answered = answers < len(stamps_s)
    return arrivals_s[answers[answered]] - ends_s[answered]
