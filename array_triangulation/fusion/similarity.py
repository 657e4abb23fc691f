"""How alike the sounds of two bearings are, from 0 to 1, at each delay between their arrays."""

from functools import cached_property

import numpy as np
from scipy import fft, ndimage

from array_triangulation.fingerprints import BANDS, from_bytes
from array_triangulation.fusion.bearings import Window
from array_triangulation.stft import FRAMES, HOP_S, vertex
from audition_core.typing import Array

STAMP_ERROR_S = 0.04
"""What the arrays' clocks and an unknown height may add to the delay that a position implies."""
_COMPRESSION = 0.2  # Of power. The ground's reflection colours a song differently at each array.
_ROUNDING = 1e-3  # Of the transforms. A bearing with no fingerprint must match nothing.
_ECHO, _ECHO_LEVEL = 0.5, 0.4


class Similarity:
    """The cosine between fingerprints or, for a bearing with none, between the times heard."""

    def __init__(self, window: Window, described: Array, travel_s: float, slack_s: float) -> None:
        self._reach = round((travel_s + slack_s) / HOP_S)
        self.by_sound = described[:, None] & described
        powers = from_bytes(window.rows["print"], window.rows["print_db"], _COMPRESSION)
        powers = powers.reshape(-1, FRAMES, BANDS)
        self._arrays = window.bearings["array"]
        self._fingerprints = _laid_out(
            window, powers[..., powers.any(axis=(0, 1)) | (np.arange(BANDS) == 0)]
        )
        cosines = _cosines(self._fingerprints, self._reach)
        if not described.all():
            activity = _laid_out(window, np.ones((len(powers), FRAMES, 1), np.float32))
            cosines = np.where(self.by_sound[..., None], cosines, _cosines(activity, self._reach))
        steady = window.bearings["steady"]
        cosines[steady], cosines[:, steady] = 0, 0
        cosines[np.ix_(steady, steady)] = 1  # They have no timing to compare.
        self._cosines, self._slack = cosines, round(slack_s / HOP_S)

    @cached_property
    def _table(self) -> Array:
        return ndimage.maximum_filter1d(self._cosines, 2 * self._slack + 1)

    def at(self, first: Array, second: Array, delays_s: Array) -> Array:
        """Between bearings `first` and `second`, if the second hears the sound that much later."""
        lags = np.clip(np.rint(delays_s / HOP_S).astype(int), -self._reach, self._reach)
        return self._table[first, second, lags + self._reach]

    def anywhere(self) -> Array:
        """Between all bearings (n, n), at any delay that the site allows."""
        return self._cosines.max(axis=2)

    def delays_s(self, first: int, others: Array) -> Array:
        """How much later some bearings (n,) are most like the `first`, to a part of a frame."""
        cosines = self._cosines[first, others]
        peaks = cosines.argmax(axis=1).clip(1, 2 * self._reach - 1)
        near = np.take_along_axis(cosines, peaks[:, None] + np.arange(-1, 2), axis=1)
        return (peaks - self._reach + vertex(*near.T)) * HOP_S

    def echoes(self, members: Array) -> Array:
        """Which bearings (n,) are mostly a copy of a part of their array's member's fingerprint."""
        others, which = np.nonzero(self._arrays[:, None] == self._arrays[members])
        echoes = np.zeros(len(self._arrays), bool)
        echoes[members] = self._fingerprints[members].any(axis=(1, 2))
        others, theirs = (own[others != members[which]] for own in (others, members[which]))
        theirs, own = self._fingerprints[theirs] ** 2, self._fingerprints[others] ** 2
        copied = own * (np.abs(theirs - own) < _ECHO_LEVEL * own)
        echoes[others] = copied.sum(axis=(1, 2)) > _ECHO * own.sum(axis=(1, 2))
        return echoes


def _laid_out(window: Window, steps: Array) -> Array:
    """Each bearing's frames (n, frames, bands), from those of each row (rows, FRAMES, bands)."""
    count = round(window.duration_s / HOP_S) + FRAMES
    firsts = np.rint((window.rows["time_s"] - window.start_s) / HOP_S).astype(int)
    frames = np.zeros((len(window.bearings), count, steps.shape[2]), np.float32)
    frames[window.owners[:, None], firsts.clip(0, count - FRAMES)[:, None] + np.arange(FRAMES)] = (
        steps
    )
    return frames


def _cosines(frames: Array, reach: int) -> Array:
    """(n, n, 2 reach + 1), over the frames that overlap when the second is moved back by a lag."""
    frames = frames / (frames.max(axis=(1, 2), keepdims=True) + np.float32(1e-30))
    sums = np.cumsum(np.einsum("nfb,nfb->nf", frames, frames), axis=1)
    # A sliver of overlap would match by chance, so at least half of each sound counts.
    least = sums[:, -1:] / 2 + np.float32(1e-12)
    heads = np.maximum(sums[:, ::-1][:, : reach + 1], least)
    tails = np.maximum(sums[:, -1:] - np.pad(sums[:, :reach], ((0, 0), (1, 0))), least)
    size = fft.next_fast_len(frames.shape[1] + reach, real=True)
    spectra = np.ascontiguousarray(fft.rfft(frames, size, axis=1).swapaxes(0, 1))
    products = fft.irfft(spectra.conj() @ spectra.swapaxes(1, 2), size, axis=0)[: reach + 1]
    products *= products > _ROUNDING
    products *= heads.T[:, :, None] ** -0.5
    products *= tails.T[:, None] ** -0.5
    return np.concatenate([products[:0:-1].swapaxes(1, 2), products]).transpose(1, 2, 0)
