"""What a moving head hears of one source: direct sound, early reflections and a late tail."""

import numpy as np
from scipy import fft

from audition_core.audio import RATE_HZ, SPEED_OF_SOUND_M_S
from audition_core.geometry import to_local
from audition_core.heads.head import TAPS, delay_filter
from audition_core.typing import Array
from sim_bridge.acoustics.early_reflections import EarlyReflections
from sim_bridge.acoustics.home.microphones import Microphones
from sim_bridge.acoustics.late_tail import PartitionedConvolution, late_tail
from sim_bridge.acoustics.room import Room

BLOCK = 1600
# Filters are faded from pose to pose. The direct sound needs the closer poses: fading between
# delays that differ by much of a sample would dull its high frequencies.
_DIRECT_HOP = 200
_DIRECT_FFT = 512
_REFLECTION_HOP = 800
POSES_PER_BLOCK = BLOCK // _DIRECT_HOP + 1
_NEAREST_M = 0.15  # The head was measured in the far field; the level stops rising here.


class Renderer:
    """Streams a source's signal to ears or microphones. The direct sound has unit gain at 1 m.

    Everything comes `CENTRE_TAP` samples (1.25 ms) later than its flight time.
    """

    def __init__(
        self,
        room: Room,
        head: Microphones,
        source_m: Array,
        ear_height_m: float,
        rng: np.random.Generator,
    ) -> None:
        self._head = head
        self._source_m = source_m
        self._height_m = source_m[2] - ear_height_m
        self._reverberant = room.t60_s > 0
        self._early = EarlyReflections(room, head, source_m, ear_height_m)
        self._tail = late_tail(room, head, rng)
        self._late = PartitionedConvolution(self._tail, BLOCK)
        self._size = fft.next_fast_len(self._early.length + _REFLECTION_HOP, real=True)
        self._dry = np.zeros(BLOCK + self._size + _DIRECT_FFT, np.float32)
        self._filter_pose = np.full(3, np.nan)
        self._filter: Array = np.empty(0)
        self._direct_poses: Array = np.empty(0)
        self._direct_held: tuple[Array, Array] = (np.empty(0), np.empty(0))

    def render(self, dry: Array, poses: Array) -> Array:
        """Ear signals (BLOCK, channels) for the next `dry` (BLOCK,) samples.

        `poses` (POSES_PER_BLOCK, 3) are evenly spaced from the block's start to the next one's.
        """
        self._dry = np.concatenate([self._dry[BLOCK:], dry])
        ears = self._direct(poses)
        if self._reverberant:
            ears += self._reflections(poses[:: _REFLECTION_HOP // _DIRECT_HOP])
            ears += self._late.process(dry)
        return ears.T

    def response(self, pose: Array) -> Array:
        """The whole room response (channels, samples) for a listener who stands at `pose`."""
        early = self._early.response(pose)
        total = np.hstack([self._tail, np.zeros((len(early), _DIRECT_FFT), np.float32)])
        total[:, : early.shape[1]] += early
        (delay,), spectra = self._direct_filters(pose[None])
        total[:, delay : delay + TAPS + 8] += fft.irfft(spectra[0])[:, : TAPS + 8]
        return total

    def _direct_filters(self, poses: Array) -> tuple[Array, Array]:
        """Whole delays (n,) and the remaining spectra (n, channels, bins) of the direct sound."""
        offsets = to_local(poses, self._source_m)
        offsets = np.column_stack([offsets, np.full(len(offsets), self._height_m)])
        offsets[~offsets.any(axis=1), 0] = _NEAREST_M
        distance = np.linalg.norm(offsets, axis=1)
        delay, fraction = np.divmod(distance * (RATE_HZ / SPEED_OF_SOUND_M_S), 1)
        path = delay_filter(fraction / RATE_HZ, _DIRECT_FFT)
        path /= np.maximum(distance, _NEAREST_M)[:, None]
        spectra = self._head.spectra(offsets / distance[:, None], _DIRECT_FFT) * path[:, None]
        return delay.astype(int), spectra

    def _direct(self, poses: Array) -> Array:
        if not np.array_equal(poses, self._direct_poses):
            self._direct_poses, self._direct_held = poses, self._direct_filters(poses)
        delay, spectra = self._direct_held
        # Each pose is heard in the hop before it and in the hop after it.
        ends = len(self._dry) - BLOCK + _DIRECT_HOP * np.arange(1, len(poses) + 1) - delay
        places = np.minimum(ends[:, None] + np.arange(-_DIRECT_FFT, 0), len(self._dry) - 1)
        heard = fft.irfft(fft.rfft(self._dry[places])[:, None] * spectra)[..., -2 * _DIRECT_HOP :]
        return _faded(heard[:-1, :, _DIRECT_HOP:], heard[1:, :, :_DIRECT_HOP])

    def _reflections(self, poses: Array) -> Array:
        filters = np.stack([self._reflection_filter(pose) for pose in poses])
        ends = len(self._dry) - BLOCK + _REFLECTION_HOP * np.arange(1, len(poses))
        dry = fft.rfft(np.stack([self._dry[end - self._size : end] for end in ends]))[:, None]
        heard = fft.irfft(np.stack([dry * filters[:-1], dry * filters[1:]]), self._size)
        return _faded(*heard[..., -_REFLECTION_HOP:])

    def _reflection_filter(self, pose: Array) -> Array:
        if not np.array_equal(pose, self._filter_pose):
            self._filter_pose = pose
            self._filter = fft.rfft(self._early.response(pose), self._size)
        return self._filter


def _faded(leaving: Array, arriving: Array) -> Array:
    """Join hops (hops, channels, samples), each fading from one filter's output to the next's."""
    ramp = np.arange(leaving.shape[-1], dtype=np.float32) / leaving.shape[-1]
    return np.hstack(list(leaving + (arriving - leaving) * ramp))
