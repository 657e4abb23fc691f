"""From paths to impulse responses, through the head from each path's own direction."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft, signal, sparse

from audition_core.audio import RATE_HZ, SPEED_OF_SOUND_M_S
from audition_core.geometry import unit_vectors
from audition_core.heads.head import Head, delay_filter
from audition_core.typing import Array
from sim_bridge.acoustics.home.microphones import Microphones, arrivals_s
from sim_bridge.acoustics.home.paths import Paths
from sim_bridge.acoustics.home.surfaces import BANDS_HZ

LEAD = 16  # Samples of delay, in which a path's band filter rings ahead of it.
# Paths whose delays fall in one slot are summed as short spectra, and share one inverse FFT.
_SLOT, _SLOTS_A_FRAME = 48, 4
_FRAME = _SLOT * _SLOTS_A_FRAME
# A diffracted wave's slow tail wraps round its frame, whose edges would then click.
_TAPER = signal.windows.tukey(_FRAME, 2 * LEAD / _FRAME).astype(np.float32)
_FRACTIONS = 32  # Of a sample.
_SPARE = 32  # Samples by which a microphone or a pose may be outside its path's slot.
_AZIMUTHS, _ELEVATIONS = 180, 37
_SAMPLES_PER_M = RATE_HZ / SPEED_OF_SOUND_M_S
_DELAYS = delay_filter(
    (np.arange((_SLOT + 2 * _SPARE) * _FRACTIONS) / _FRACTIONS - _SPARE + LEAD) / RATE_HZ, _FRAME
)


@lru_cache(maxsize=4)
def band_weights(size: int) -> Array:
    """What interpolates (bands, size // 2 + 1) from the octave bands to an FFT's bins."""
    octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / RATE_HZ), 1))
    return np.array([np.interp(octaves, np.log2(BANDS_HZ), one) for one in np.eye(len(BANDS_HZ))])


_BANDS = band_weights(_FRAME).astype(np.complex64)


@dataclass(frozen=True)
class Responses:
    """`taps` (poses, n, channels, samples) for the `signals` (n,), each after `delays` (n,)."""

    taps: Array
    signals: Array
    delays: Array


@lru_cache(maxsize=4)
def _table(microphones: Microphones) -> Array:
    """Spectra (elevations × azimuths, channels, bins), without the delays of `arrivals_s`."""
    azimuths = np.arange(_AZIMUTHS) * 2 * np.pi / _AZIMUTHS
    rings = unit_vectors(azimuths, np.linspace(-np.pi / 2, np.pi / 2, _ELEVATIONS)[:, None])
    if not isinstance(microphones, Head):  # They hear all directions alike.
        rings = rings[:1, :1]
    spectra = np.concatenate([microphones.spectra(ring, _FRAME) for ring in rings])
    undo = delay_filter(-arrivals_s(microphones, rings.reshape(-1, 3)), _FRAME)
    return np.asarray(spectra * undo, np.complex64)


def responses(paths: Paths, poses: Array, microphones: Microphones) -> Responses:
    """At head `poses` (n, 3) that are within centimetres of where the paths were found.

    They are evenly spaced in a block, and the last is at its end.
    """
    x, y = np.moveaxis(paths.origins_m[:, None, :2] - poses[:, :2], -1, 0)
    z, across_m = paths.origins_m[:, 2:], np.hypot(x, y)
    azimuth, elevation = np.arctan2(y, x) - poses[:, 2], np.arctan2(z, across_m)
    to_come = 1 - np.arange(1, len(poses) + 1) / len(poses)
    before_m = paths.before_m[:, None] + np.outer(paths.shortened_m, to_come)
    delays = (np.hypot(across_m, z) + before_m) * _SAMPLES_PER_M
    slots = (delays[:, -1] // _SLOT).astype(int)
    ears = arrivals_s(microphones, unit_vectors(azimuth, elevation)) * RATE_HZ
    within = (delays - _SLOT * slots[:, None] + _SPARE)[..., None] + ears
    row = np.rint((elevation / np.pi + 0.5) * (_ELEVATIONS - 1)).astype(int)
    column = np.rint(azimuth * (_AZIMUTHS / (2 * np.pi))).astype(int) % _AZIMUTHS

    spectra = _table(microphones).take(row * _AZIMUTHS + column, axis=0, mode="clip")
    spectra *= _DELAYS.take(np.rint(within * _FRACTIONS).astype(int), axis=0, mode="clip")
    spectra *= (paths.gains.astype(np.complex64) @ _BANDS)[:, None, None]

    signals, which = np.unique(paths.signals, return_inverse=True)
    firsts = np.full(len(signals), slots.max())
    np.minimum.at(firsts, which, slots)
    slots -= firsts[which]
    length = slots.max() + _SLOTS_A_FRAME
    places, place = np.unique(which * length + slots, return_inverse=True)
    adding = sparse.csc_array((np.ones(len(place), np.float32), place, np.arange(len(place) + 1)))
    summed = (adding @ spectra.reshape(len(place), -1).view(np.float32)).view(np.complex64)
    frames = fft.irfft(summed.reshape(len(places), *spectra.shape[1:])) * _TAPER
    taps = np.zeros((len(signals) * length, *spectra.shape[1:3], _SLOT), np.float32)
    for part in range(_SLOTS_A_FRAME):
        taps[places + part] += frames[..., part * _SLOT : (part + 1) * _SLOT]
    taps = taps.reshape(len(signals), length, *taps.shape[1:]).transpose(2, 0, 3, 1, 4)
    taps = taps.reshape(*taps.shape[:3], -1)
    return Responses(taps, signals, firsts * _SLOT)
