"""`locate` on a loop past talkers that pyroomacoustics renders, and not the project's simulator.

The room is an empty box, the talkers radiate evenly, and the microphones and poses are exact.
"""

import numpy as np
import pyroomacoustics
from scipy import signal
from scipy.spatial.distance import pdist

from active_localization.evaluation.case import UNCHANGED, Metrics, Values
from active_localization.evaluation.crowd.metrics import of_the_list
from active_localization.evaluation.homes.trial import LOOP_M_S
from active_localization.offline import reports
from audition_core.audio import RATE_HZ
from audition_core.audio_table import AudioBlock
from audition_core.geometry import to_world, unit_vectors
from audition_core.microphones.built_in import BUILT_IN
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array
from sim_bridge.acoustics.room import Room
from sim_bridge.acoustics.sounds import Playlist, another_voice, load_sounds

_HOP, _POSES = RATE_HZ // 10, 401
_SPACING_M = 0.18
_ORDER = 20
_NOISE = 0.03  # 30 dB below the sound.
_FROM_WALLS_M, _FROM_THE_LOOP_M, _APART_M = 0.6, 0.8, 2.0


def looped(seed: int, talkers: int, mics: str = "", values: Values = UNCHANGED) -> Metrics:
    """40 s round a circle of 1 m radius, with a bare pair 1 m high or with `mics` 0.3 m high."""
    rng = np.random.default_rng([seed, 9])
    size_m = rng.uniform([6.5, 5, 2.4], [9, 7, 2.9])
    room, centre_m = Room(tuple(size_m), rng.uniform(0.3, 0.75)), size_m[:2] / 2
    times_s = np.arange(_POSES) * _HOP / RATE_HZ
    angles = rng.uniform(0, 2 * np.pi) + LOOP_M_S * times_s
    poses = np.c_[centre_m + unit_vectors(angles)[:, :2], angles + np.pi / 2]
    local_m = BUILT_IN[mics].positions_m[:, :2] if mics else np.outer([1, -1], [0, _SPACING_M / 2])
    height_m, heights_m = (0.3, (1.45, 1.75)) if mics else (1.0, (1.1, 1.7))
    microphones_m = np.insert([to_world(pose, local_m) for pose in poses], 2, height_m, axis=2)
    places_m = np.c_[_places_m(size_m[:2], talkers, rng), rng.uniform(*heights_m, talkers)]

    audio = np.sum([_heard(room, place_m, microphones_m, rng) for place_m in places_m], axis=0)
    audio = 0.03 * (audio / audio.std() + _NOISE * rng.standard_normal(audio.shape))
    head = "" if mics else f"pair:{_SPACING_M}"
    settings = {"seed": seed, **values, "mics": mics, "head": head, "ear_height_m": height_m}
    history = list(reports([AudioBlock(0.0, 0, audio)], PoseTrack.of(times_s, poses), settings))
    return of_the_list([(report, places_m[:, :2]) for report in history[::-10][::-1]])


def _places_m(floor_m: Array, count: int, rng: np.random.Generator) -> Array:
    while True:
        places_m = rng.uniform(_FROM_WALLS_M, floor_m - _FROM_WALLS_M, (count, 2))
        outside = np.linalg.norm(places_m - floor_m / 2, axis=1) > 1 + _FROM_THE_LOOP_M
        if outside.all() and (pdist(places_m) > _APART_M).all():
            return places_m


def _heard(room: Room, place_m: Array, microphones_m: Array, rng: np.random.Generator) -> Array:
    """One talker (samples, M). Each pose of `microphones_m` (poses, M, 3) fades into the next."""
    material = pyroomacoustics.Material(room.absorption)
    model = pyroomacoustics.ShoeBox(room.size_m, fs=RATE_HZ, materials=material, max_order=_ORDER)
    model.add_source(place_m)
    model.add_microphone_array(microphones_m.reshape(-1, 3).T)
    model.compute_rir()
    samples, channels = (_POSES - 1) * _HOP, microphones_m.shape[1]
    playlist = Playlist(another_voice(load_sounds("speech"), rng), (0.5, 2.0), rng)
    dry = np.pad(playlist.read(samples), _HOP)
    wet, fade = np.zeros((len(dry) + RATE_HZ, channels)), signal.get_window("hann", 2 * _HOP)
    for index, (response,) in enumerate(model.rir):
        start = index // channels * _HOP
        part = signal.fftconvolve(dry[start : start + 2 * _HOP] * fade, response)
        wet[start : start + len(part), index % channels] += part
    return wet[_HOP : _HOP + samples]
