"""A room response for one pose, against pyroomacoustics with the same head."""

import math
from functools import partial

import numpy as np
import pyroomacoustics
from scipy import signal

from active_localization.benchmarks.table import Check, Line, figure
from active_localization.benchmarks.timing import timed
from active_localization.evaluation.suites.measured import reference_response
from audition_core.audio import RATE_HZ
from audition_core.heads.files import load_head
from audition_core.heads.head import TAPS
from audition_core.typing import Array
from sim_bridge.acoustics.renderer import Renderer
from sim_bridge.acoustics.room import Room

_SOURCE_M = np.array([1.3, 2.1, 1.3])
_START, _END = np.array([[6.0, 4.5, 3.0], [3.1, 3.2, 0.4]])
_EARLY = 900  # Samples that hold single reflections only.
# Images that all have one sign pile up at 0 Hz, which no loudspeaker or microphone passes.
_BAND = signal.butter(4, [200, 6000], "band", fs=RATE_HZ, output="sos")


def measure(t60_s: float = 0.5, poses: int = 2000) -> list[Line]:
    """Ours is the mean over a drive there and back. The peer renders the pose at the turn."""
    room, head = Room((8, 6, 3), t60_s), load_head()
    set_up_s, renderer = timed(
        lambda: Renderer(room, head, _SOURCE_M, 1.0, np.random.default_rng(0))
    )
    there, back = np.linspace(_START, _END, poses // 2), np.linspace(_END, _START, poses // 2)
    times_s = [timed(partial(renderer.response, pose))[0] for pose in there]
    # Up to where the walls have taken 60 dB. The peer's own rule asks for more, and is slower.
    order = math.ceil(-6 / math.log10(1 - room.absorption))
    threads = pyroomacoustics.constants.get("num_threads")
    pyroomacoustics.constants.set("num_threads", 1)
    try:
        peer_s, theirs = timed(lambda: reference_response(room, head, _SOURCE_M, _END, order))
    finally:
        pyroomacoustics.constants.set("num_threads", threads)
    times_s += [timed(partial(renderer.response, pose))[0] for pose in back]
    ours_s = float(np.mean(times_s))
    return [
        Line(
            "room",
            f"Room response for a pose, T60 {t60_s:g} s",
            peer_s / ours_s,
            "×",
            f"{figure(1e3 * ours_s, 'ms')} after {figure(set_up_s, 's', 2)} of set-up; "
            f"pyroomacoustics {figure(peer_s, 's')}",
            _compare(renderer.response(_END), theirs),
            at_least=2000,
        )
    ]


def _compare(ours: Array, theirs: Array) -> list[Check]:
    """Responses (2, samples), by the worse ear. The tail is noise, so only its decay can agree."""
    ours, theirs = signal.sosfilt(_BAND, ours), signal.sosfilt(_BAND, theirs)
    lag = signal.correlate(theirs[0, :_EARLY], ours[0, :_EARLY]).argmax() - (_EARLY - 1)
    pair = ours, np.roll(theirs, -lag, axis=1)
    direct = np.abs(ours).max(axis=0).argmax() + TAPS // 2
    unlike = max(1 - np.corrcoef(a[:_EARLY], b[:_EARLY])[0, 1] for a, b in zip(*pair, strict=True))
    t60_s = np.array(
        [[pyroomacoustics.experimental.measure_rt60(ear, RATE_HZ, 30) for ear in h] for h in pair]
    )
    ratios = [np.sum(h[:, :direct] ** 2, axis=1) / np.sum(h[:, direct:] ** 2, axis=1) for h in pair]
    return [
        Check("early correlation", unlike, 0.15),
        Check("T60", 100 * np.abs(t60_s[0] / t60_s[1] - 1).max(), 10, "%"),
        Check("DRR", np.abs(10 * np.log10(ratios[0] / ratios[1])).max(), 1.5, "dB"),
    ]
