"""A head for the observations: the best of three kinds, corrected where the sound says so.

One loudspeaker at ear height shows the horizontal plane only. The kind supplies the rest.
"""

from dataclasses import replace

import numpy as np
from scipy import fft, ndimage

from active_localization.calibration.observations import (
    FREQUENCIES_HZ,
    SIZE,
    Observations,
    interaural_delays_s,
)
from active_localization.calibration.rig import Rig
from audition_core.audio import SPEED_OF_SOUND_M_S
from audition_core.geometry import about_ear_axis, unit_vectors
from audition_core.heads.files import load_head
from audition_core.heads.head import TAPS, Head, delay_filter
from audition_core.heads.models import SPACING_M, bare_pair, rigid_sphere
from audition_core.typing import Array
from binaural_frontend.evidence.steering import stokes

_RING = np.radians(np.arange(0.0, 360.0, 5.0))
_TILTS = np.radians([0, -80, -60, -40, -20, 20, 40, 60, 80])
_SMOOTHING = (2.0, 1.0)  # In steps of the ring, and in bins.
_PRIOR_WEIGHT = 3.0  # The weight at which a correction is half believed.


def fit_head(observed: Observations, rig: Rig) -> tuple[str, Head]:
    """The kind that fitted best, and the head, with the microphones' gain and polarity."""
    heard = observed.stokes * ([-1, 1, -1] if rig.swapped else 1)
    step = np.rint(rig.azimuths / _RING[1]).astype(int) % len(_RING)
    width_s = float(np.ptp(rig.itd_s(_RING)))
    spacing_m = SPEED_OF_SOUND_M_S * width_s / 2
    kinds = {
        "KEMAR": load_head(),
        "sphere": rigid_sphere(float(np.clip(spacing_m / 1.3, *SPACING_M))),
        "pair": bare_pair(float(np.clip(spacing_m, *SPACING_M))),
    }
    delays = {name: rig.itd_s(_RING) - _ring_delays_s(head) for name, head in kinds.items()}

    def expected(name: str) -> Array:
        spectra = kinds[name].spectra(unit_vectors(rig.azimuths), SIZE)
        power, vectors = stokes(
            (spectra * _opposed(delay_filter(-delays[name][step] / 2, SIZE))).swapaxes(0, 1)
        )
        return vectors / (power[..., None] + 1e-30)

    name = max(kinds, key=lambda name: float(np.sum(heard * expected(name))))
    correction = (
        _residual(heard, expected(name), observed.weights, step)
        + 1j * np.pi * FREQUENCIES_HZ * delays[name][:, None]
    )

    # Each direction takes the correction of the ring's point on its cone of confusion.
    directions = about_ear_axis(_RING, _TILTS[:, None]).reshape(-1, 3)
    first = np.unique(directions.round(6), axis=0, return_index=True)[1]
    spectra = kinds[name].spectra(directions, SIZE) * _opposed(
        np.exp(np.tile(correction, (len(_TILTS), 1)))
    )
    spectra[:, int(rig.swapped)] *= 10 ** (observed.gain_db / 20) * (-1 if observed.inverted else 1)
    responses = fft.irfft(spectra[first])[..., :TAPS].astype(np.float32)
    radius_m = width_s / 2 * SPEED_OF_SOUND_M_S / (1 + np.pi / 2)
    return name, replace(
        kinds[name], directions=directions[first], responses=responses, radius_m=radius_m
    )


def _ring_delays_s(head: Head) -> Array:
    left, right = head.spectra(unit_vectors(_RING), SIZE).swapaxes(0, 1)
    delays_s = interaural_delays_s(
        np.exp(1j * np.angle(left * right.conj())) * (FREQUENCIES_HZ < 4000)
    )
    return ndimage.gaussian_filter1d(delays_s, 1.0, mode="wrap")


def _opposed(factor: Array) -> Array:
    """(n, 2, bins): `factor` (n, bins) for the left ear, and its inverse for the right."""
    return np.stack([factor, 1 / factor], axis=1)


def _residual(heard: Array, expected: Array, weights: Array, step: Array) -> Array:
    """Half the complex log of the interaural ratio that is left over, as (ring, bins)."""

    def smoothed(values: Array) -> Array:
        sums = np.zeros((len(_RING), values.shape[1]), values.dtype)
        np.add.at(sums, step, values)
        return ndimage.gaussian_filter(sums, _SMOOTHING, mode=("wrap", "nearest"))

    cross, model = (part[..., 1] + 1j * part[..., 2] for part in (heard, expected))
    weight = smoothed(weights)
    # Agreement in phase counts against the doubt, so a thin or scattered cell changes little.
    phase = np.angle(smoothed(cross * np.exp(-1j * np.angle(model))) + _PRIOR_WEIGHT)
    heard_level = np.arcsinh(heard[..., 0] / (np.abs(cross) + 1e-9))
    level = smoothed(
        weights * (heard_level - np.arcsinh(expected[..., 0] / (np.abs(model) + 1e-9)))
    ) / (weight + _PRIOR_WEIGHT)
    return (level + 1j * phase) / 2
