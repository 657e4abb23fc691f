"""Generalized cross-correlation of some cells of one recorder with the other recorders.

With the template a(t, f) and another recorder's cells b, the correlation at k frames and a
remainder τ is c = Σ_f e^{2πi f τ} Σ_t a*(t, f) b(t + k, f). Only its envelope |c| is used, since
the phase does not survive tens of metres of air and leaves.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import fft, ndimage

from array_triangulation.stft import BIN_HZ, HOP_S
from array_triangulation.time_differences.spectrograms import Spectrograms
from audition_core.audio.spectra import phasors
from audition_core.typing import Array

_PARTS = 32  # Of a frame.
LAG_S = HOP_S / _PARTS
_REDUNDANCY = 2.0  # Frames overlap, and so do bins.
# A peak is sharp in the open, and smeared over some milliseconds by leaves. This fits both.
_NEAR_S = LAG_S * np.subtract.outer(np.arange(-_PARTS, 2 * _PARTS), np.arange(_PARTS))
_PEAK = np.exp(-((_NEAR_S / 4e-4) ** 2) / 2) + np.exp(-((_NEAR_S / 2.2e-3) ** 2) / 2) / 2
_REMAINDERS = (np.arange(_PARTS) - _PARTS / 2) * LAG_S
# What is left of a correlation of Hann frames that are so far apart.
_OVERLAP = np.exp(-6.7 * (_REMAINDERS / (2 * HOP_S)) ** 2)
# A convolution with the peak: what the frame before, its own and the next add to each part.
_SMOOTHING = (_PEAK.reshape(3, _PARTS, _PARTS) / _OVERLAP[:, None] ** 2).astype(np.float32)
_SAMPLES_S = np.array([_REMAINDERS, _REMAINDERS + LAG_S / 2])[:, None]
_TURNS = phasors(2 * np.pi * np.arange(0, 24_001, BIN_HZ)[:, None] * _SAMPLES_S)
_LEAST_SPREAD = 0.05
_WIDEST = np.arange(-64, 65)
_LINE = 2.0  # Of a bin's mean power.
_PATCH = (7, 5)  # Frames and bins.
_SHARE, _SURE = 0.4, 1.5


@dataclass(frozen=True)
class Template:
    """A `mask` (frames, bins) of a recorder's cells, from a first `frame` and `bin`."""

    recorder: int
    frame: int
    bin: int
    mask: Array

    @classmethod
    def of(cls, recorder: int, frame: int, bin: int, mask: Array) -> "Template":
        """Cut to what the mask holds."""
        frames, bins = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
        mask = mask[frames[0] : frames[-1] + 1, bins[0] : bins[-1] + 1]
        return cls(recorder, frame + int(frames[0]), bin + int(bins[0]), mask)


class Correlation:
    """With `recorders` (n,), of which the first is the template's own, `reach` frames each way."""

    def __init__(
        self, heard: Spectrograms, template: Template, recorders: Array, reach: int
    ) -> None:
        self._template, self._reach = template, reach
        self._bins = bins = np.flatnonzero(template.mask.any(axis=0))
        frames = slice(template.frame - reach, template.frame + len(template.mask) + reach)
        count, lags = frames.stop - frames.start, 2 * reach + 1
        size = fft.next_fast_len(count, real=True)
        self._others = others = np.zeros((len(recorders), size, len(bins)), np.complex64)
        for recorder, cells in zip(recorders, others[:, :count], strict=True):
            heard.cells[recorder, frames].take(template.bin + bins, 1, cells, "clip")
        self._own = own = others[0, reach : count - reach] * template.mask[:, bins]
        products = fft.fft(others, axis=1)
        products *= _whitened(fft.fft(own, size, axis=0)).conj()
        by_bin = fft.ifft(products, axis=1, overwrite_x=True)[:, :lags]
        by_bin = np.ascontiguousarray(by_bin).reshape(-1, len(bins))
        # Two samples in a lag for a wide band, to miss no narrow peak.
        parts = [by_bin @ turns[bins] for turns in _TURNS[: 1 + int(bins[-1] >= 2 * _PARTS)]]
        powers = reduce(np.add, map(_squared, parts))
        powers = np.pad(powers.reshape(len(recorders), lags, _PARTS), ((0, 0), (1, 1), (0, 0)))
        powers = reduce(np.add, (powers[:, n : n + lags] @ _SMOOTHING[n] for n in range(3)))
        powers = powers.reshape(len(recorders), -1) + np.float32(1e-12)
        # What phases at random would give, which is more where the two spectrograms look alike.
        theirs, mine = (fft.rfft(_squared(cells), size, axis=-2) for cells in (others, own))
        pairs = (theirs[:, :, None] @ mine.conj()[..., None])[..., 0, 0]
        chance = np.maximum(fft.irfft(pairs, size)[:, :lags], 0)
        chance += chance.mean(axis=1, keepdims=True) / 20 + np.float32(1e-12)
        # The cube root of a sum of squares is nearly normal (Wilson and Hilferty).
        roots = np.cbrt(powers / np.repeat(chance, _PARTS, axis=1))
        roots = roots / _median(roots[:, ::7])[:, None] - 1
        spread = max(1.48 * float(_median(np.abs(roots[1:, ::7]).ravel())), _LEAST_SPREAD)
        self.lags_s: Array = (np.arange(powers.shape[1]) - _PARTS * (reach + 0.5)) * LAG_S
        self.heights: Array = np.sqrt(powers / powers.mean(axis=1, keepdims=True))
        """(n, lags): each envelope over its root mean square."""
        self.clarity: Array = roots / spread
        """The same in standard deviations over what chance gives at that lag."""

    def widths_s(self, peaks: Array) -> Array:
        """Half the widths of the `peaks` (..., n): more for a pure whistle, or through leaves."""
        rows, lags = np.arange(len(self.heights))[:, None], peaks[..., None] + _WIDEST
        near = self.heights[rows, lags.clip(0, len(self.lags_s) - 1)] ** 2
        half = (near[..., len(_WIDEST) // 2, None] + 1) / 2
        return np.count_nonzero(near >= half, axis=-1).clip(1) * LAG_S / 2

    def coherent(self, rows: Array, lags_s: Array) -> Array:
        """How much each of the template's cells adds to those peaks; 0 if it is another sound."""
        shifts = np.rint(lags_s / HOP_S).astype(int)
        frames = (self._reach + shifts)[:, None] + np.arange(len(self._own))
        turns = (lags_s - shifts * HOP_S)[:, None] * BIN_HZ * self._bins
        products = self._others[rows[:, None], frames] * self._own.conj()
        turned = phasors(2 * np.pi * turns)
        peaks = np.sum(products.sum(axis=1) * turned, axis=1, keepdims=True)
        products *= (turned * peaks.conj() / np.abs(peaks).sum())[:, None]
        parts = products.real.copy()
        maps = np.zeros((3, *self._template.mask.shape), np.float32)
        maps[..., self._bins] = parts.sum(axis=0), _squared(self._own), (parts**2).sum(axis=0)
        added, energy, variance = ndimage.uniform_filter(maps, (1, *_PATCH), mode="constant")
        own = added > _SHARE * energy * maps[0].sum() / maps[1].sum()
        own &= added > _SURE * np.sqrt(_REDUNDANCY * variance.clip(0) / np.prod(_PATCH))
        return added * own * self._template.mask


def _whitened(spectra: Array) -> Array:
    """Without the lines within each bin, by which a whistle or a pulse train matches any lag."""
    powers = _squared(spectra)
    line = _LINE * powers.mean(axis=0) + np.float32(1e-12)
    return spectra * (line / (line + powers))


def _squared(cells: Array) -> Array:
    sizes = np.abs(cells)
    return np.multiply(sizes, sizes, out=sizes)


def _median(values: Array) -> Array:
    """Along the last axis. It is several times faster than NumPy's own."""
    return np.partition(values, middle := values.shape[-1] // 2)[..., middle]
