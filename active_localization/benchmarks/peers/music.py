"""MUSIC, against `pyroomacoustics.doa.MUSIC` on the same spectra, band and grid."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyroomacoustics
from scipy import fft

from active_localization.benchmarks.table import Check, Line, figure
from active_localization.benchmarks.timing import medians_s
from array_triangulation.listener.music import (
    covariances,
    exact_subspace,
    iterated_subspace,
    noise_share,
    packed,
)
from array_triangulation.stft import BIN_HZ, Analysis
from audition_core.audio import RATE_HZ, SPEED_OF_SOUND_M_S
from audition_core.geometry import unit_vectors
from audition_core.microphones import Microphones
from audition_core.typing import Array
from sim_bridge.acoustics.sounds import load_sounds

_POSITIONS_M = np.vstack([0.045 * unit_vectors(np.arange(6) * np.pi / 3), np.zeros(3)])
_GRID = np.radians(np.arange(0.0, 360.0, 5.0))
_TALKERS = np.radians([40.0, 155.0])
_SIZE = RATE_HZ // BIN_HZ
_BAND = slice(300 // BIN_HZ, 7500 // BIN_HZ + 1)
_SAMPLES = 3 * RATE_HZ
_NOISE = 0.01  # Of each talker's level.


def measure(rounds: int = 7) -> list[Line]:
    """An estimate goes from 100 ms of spectra to the MUSIC spectrum's two highest peaks."""
    steps = list(Analysis(RATE_HZ, len(_POSITIONS_M), _SIZE // 2 + 1).push(_two_talkers()))
    bins = np.arange(_BAND.start, _BAND.stop)
    steering = Microphones(_POSITIONS_M).steering(BIN_HZ * bins, unit_vectors(_GRID))
    peer = pyroomacoustics.doa.MUSIC(
        _POSITIONS_M.T, RATE_HZ, _SIZE, SPEED_OF_SOUND_M_S, len(_TALKERS), azimuth=_GRID
    )

    def theirs() -> list[tuple[Array, Array]]:
        estimates = []
        for spectra in steps:
            peer.locate_sources(spectra.swapaxes(0, 1), len(_TALKERS), freq_bins=bins)
            estimates.append((peer.Pssl.T, peer.azimuth_recon))
        return estimates

    def ours(subspace: Callable[[Array, int], tuple[Array, Array]]) -> list[tuple[Array, Array]]:
        estimates = []
        for spectra in steps:
            _, signal = subspace(covariances(spectra[_BAND]), len(_TALKERS))
            spectrum = 1 / np.maximum(noise_share(packed(steering), signal), 1e-7)
            estimates.append((spectrum, _peaks(spectrum.sum(axis=0))))
        return estimates

    exact, iterated = partial(ours, exact_subspace), partial(ours, iterated_subspace)
    peer_s, exact_s, iterated_s = np.array(medians_s(rounds, theirs, exact, iterated)) / len(steps)
    # The peer's steering vectors are not of unit length.
    reference = [(len(_POSITIONS_M) * spectrum, peaks) for spectrum, peaks in theirs()]
    return [
        Line(
            f"music_{name}",
            f"MUSIC, {name}: {len(_POSITIONS_M)} microphones, {len(bins)} bins, "
            f"{len(_GRID)} directions",
            peer_s / ours_s,
            "×",
            f"{figure(1e3 * ours_s, 'ms')}; pyroomacoustics {figure(1e3 * peer_s, 'ms')}",
            _compare(work(), reference, limit),
            at_least=target,
        )
        for name, work, ours_s, limit, target in (
            ("exact", exact, exact_s, 1e-4, 4),
            ("iterated", iterated, iterated_s, 0.02, 8),
        )
    ]


def _two_talkers() -> Array:
    """Audio (samples, microphones) of plane waves, in a little noise."""
    speech = np.stack([np.resize(clip, _SAMPLES) for clip in load_sounds("speech")[:2]])
    leads_s = unit_vectors(_TALKERS) @ _POSITIONS_M.T / SPEED_OF_SOUND_M_S
    shifts = np.exp(2j * np.pi * leads_s[..., None] * fft.rfftfreq(_SAMPLES, 1 / RATE_HZ))
    audio = fft.irfft(np.sum(fft.rfft(speech)[:, None] * shifts, axis=0)).T
    return audio + _NOISE * speech.std() * np.random.default_rng(0).standard_normal(audio.shape)


def _peaks(spectrum: Array) -> Array:
    """The azimuths of the highest local maxima."""
    ring = np.concatenate([spectrum[-1:], spectrum, spectrum[:1]])
    tops = np.flatnonzero((spectrum > ring[:-2]) & (spectrum >= ring[2:]))
    return _GRID[tops[np.argsort(spectrum[tops])[-len(_TALKERS) :]]]


def _compare(
    ours: list[tuple[Array, Array]], theirs: list[tuple[Array, Array]], limit: float
) -> list[Check]:
    """By the noise share, from 0 to 1, and by the estimates whose peaks lie elsewhere."""
    pairs = list(zip(ours, theirs, strict=True))
    share = np.mean([np.abs(1 / mine - 1 / other) for (mine, _), (other, _) in pairs])
    elsewhere = [set(mine) != set(other) for (_, mine), (_, other) in pairs]
    return [
        Check("noise share", float(share), limit),
        Check("other peaks", 100 * float(np.mean(elsewhere)), 10, "%"),
    ]
