"""The recorders' spectrograms, and which of their cells no placed sound explains yet."""

import math
from collections.abc import Iterable

import numpy as np

from array_triangulation.stft import BIN_HZ, HOP_S
from audition_core.typing import Array

_QUANTILE = 0.2
_DYNAMIC_RANGE = 1e-7  # Below this share of the loudest cell there is only its leakage.
_OVER_FLOOR = math.log1p(5.0)  # Of a cell with its four neighbours.
_HELD = 0.25  # What a held note or an echo counts for against an onset.
_DB = math.log(10) / 10
_ONSET_DECAY = 100 * _DB * HOP_S
_ECHO_DECAY = 30 * _DB * HOP_S  # Slower than a forest's, to cover single late echoes too.
_ECHO_FRAMES = 120
_MARGIN = 2 * _DB


class Spectrograms:
    """Arrays of (recorders, frames, bins), in frames of 10 ms from `start_s`.

    `cells` keep the phase, with a size that grows slowly with the level over the noise and is
    largest at onsets: between the phase transform (PHAT) and a plain correlation.
    """

    def __init__(
        self, spectra: Iterable[Array], shape: tuple[int, int, int], start_s: float, first_bin: int
    ) -> None:
        self.start_s, self.hz = start_s, BIN_HZ * (first_bin + np.arange(shape[2]))
        self.cells = np.zeros(shape, np.complex64)
        self.levels = np.zeros(shape, np.float32)
        """ln(1 + power over the noise's), a little smoothed."""
        self.recording = np.zeros(shape[:2], bool)
        for index, own in enumerate(spectra):
            self._take(index, own)
        self.expected = np.zeros(shape, bool)
        """Where the placed sounds should arrive."""
        self._explained = np.full(shape, _OVER_FLOOR, np.float32)

    def forget(self) -> None:
        """Begin again, with nothing explained."""
        self.expected[:], self._explained[:] = False, _OVER_FLOOR

    def unexplained(self, recorder: int, frames: slice, bins: slice) -> Array:
        """The squared levels (frames, bins) of the cells over any placed sound's echo; else 0."""
        levels = self.levels[recorder, frames, bins]
        return np.square(levels * (levels > self._explained[recorder, frames, bins]))

    def loudness(self, recorder: int, frames: slice, bins: slice) -> float:
        """The sum of the squared levels of the cells that stand out, explained or not."""
        levels = self.levels[recorder, frames, bins]
        return float(np.einsum("tf,tf,tf->", levels, levels, (levels > _OVER_FLOOR).astype("f4")))

    def explain(self, mask: Array, first_bin: int, first_frames: dict[int, int]) -> None:
        """The cells in `mask` (frames, bins) are one sound, which begins so at each recorder."""
        low, high = max(first_bin - 1, 0), min(first_bin + mask.shape[1] + 1, len(self.hz))
        mask = np.pad(mask, ((1, 1), (first_bin - low, high - first_bin - len(mask.T))))
        ramp = _ECHO_DECAY * np.arange(len(mask) + _ECHO_FRAMES, dtype=np.float32)[:, None]
        lifts = np.where(_widened(mask), ramp[: len(mask)] + _MARGIN, np.float32(-np.inf))
        for recorder, first in first_frames.items():
            skipped, cells = max(1 - first, 0), np.s_[recorder, max(first - 1, 0) :, low:high]
            if not (count := min(len(mask) - skipped, len(self.levels[cells]))) > 0:
                continue
            self.expected[cells][:count] |= mask[skipped:][:count]
            peaks = _running_maximum(self.levels[cells][:count] + lifts[skipped:][:count])
            rings = (peaks[-1].max() - _OVER_FLOOR) / _ECHO_DECAY - skipped
            explained = self._explained[cells][: int(min(max(rings, count), count + _ECHO_FRAMES))]
            echoes = peaks.take(range(len(explained)), axis=0, mode="clip")
            np.maximum(explained, echoes - ramp[skipped:][: len(explained)], out=explained)

    def _take(self, index: int, spectra: Array) -> None:
        power = np.abs(spectra)
        power *= power
        self.recording[index] = recording = power.any(axis=1)
        if not recording.any():
            return
        some = np.ascontiguousarray(
            power[np.flatnonzero(recording)[:: recording.sum() // 400 + 1]].T
        )
        rank = int(_QUANTILE * some.shape[1])
        floor = np.partition(some, rank)[:, rank] / np.float32(-np.log1p(-_QUANTILE))
        floor = np.maximum(floor, max(_DYNAMIC_RANGE * power.max(), 1e-30))
        power /= floor
        levels = np.log1p(power)
        ramp = _ONSET_DECAY * np.arange(len(power), dtype=np.float32)[:, None]
        held = _running_maximum(levels + ramp)[:-1]
        held -= ramp[1:]
        held -= levels[1:]
        np.exp(np.minimum(held, 0, out=held), out=held)
        gains = levels  # In place, since fresh memory costs as much as the arithmetic.
        gains /= power + np.float32(1e-9)
        gains /= floor
        np.sqrt(gains, out=gains)
        gains[1:] *= np.subtract(1 + _HELD, held, out=held)
        np.multiply(spectra, gains, out=self.cells[index])
        smooth = self.levels[index]
        smooth[:] = power
        smooth[1:] += power[:-1]
        smooth[:-1] += power[1:]
        smooth[:, 1:] += power[:, :-1]
        smooth[:, :-1] += power[:, 1:]
        np.log1p(np.divide(smooth, 5, out=smooth), out=smooth)


def _widened(mask: Array) -> Array:
    """By a cell each way."""
    wide = mask.copy()
    for own in wide, wide.T:
        own[1:] |= own[:-1]
        own[:-1] |= own[1:]
    return wide


def _running_maximum(values: Array) -> Array:
    """Down the frames; it spoils `values`. It is several times faster than `maximum.accumulate`."""
    step, spare = 1, np.empty_like(values)
    while step < min(len(values), _ECHO_FRAMES):
        spare[:step] = values[:step]
        np.maximum(values[step:], values[:-step], out=spare[step:])
        step, values, spare = 2 * step, spare, values
    return values
