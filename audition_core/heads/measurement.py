"""From a database's raw impulse responses to a `Head`: 16 kHz, aligned, left on the left."""

import numpy as np
from scipy import fft
from scipy.spatial import QhullError

from audition_core.audio import RATE_HZ
from audition_core.heads.head import CENTRE_TAP, TAPS, Head, delay_filter, sphere_delays_s
from audition_core.typing import Array

_OVERSAMPLING = 8
_LONGEST_S = 0.05  # Enough for the flight time in any measuring rig; the rest is the room.


def head_from_measurement(
    directions: Array, responses: Array, rate_hz: float, delays_s: Array | float = 0.0
) -> Head:
    """Make a head from unit `directions` (n, 3) and `responses` (n, 2, taps), left ear first.

    `delays_s` (n, 2) is what the database took out of the responses. Raises ValueError.
    """
    if responses.ndim != 3 or responses.shape[:2] != (len(directions), 2):
        raise ValueError(f"needs two ears for each direction, but holds {responses.shape}")
    if len(directions) < 8:
        raise ValueError(f"holds {len(directions)} directions, and at least 8 are needed")
    if not (np.isfinite(responses).all() and np.isfinite(directions).all()):
        raise ValueError("holds values that are not finite")
    if not np.abs(responses).max(-1).all():
        raise ValueError("holds an empty impulse response")
    if not rate_hz >= RATE_HZ:
        raise ValueError(f"is sampled at {rate_hz:g} Hz, and at least {RATE_HZ} are needed")

    # scipy.signal takes 30 MB, which a node that has a ready head need not pay.
    from scipy.signal.windows import tukey

    from audition_core.audio.resampling import resample

    lead = round(rate_hz * 0.004)
    padded = np.pad(responses[..., : int(rate_hz * _LONGEST_S)], ((0, 0), (0, 0), (lead, 2 * lead)))
    resampled = resample(padded, round(rate_hz), axis=-1)
    size = 2 * fft.next_fast_len(resampled.shape[-1] // 2 + TAPS)
    delays = np.broadcast_to(delays_s, (len(directions), 2))
    delays = delays - delays.min(1, keepdims=True)
    spectra = fft.rfft(resampled.astype(np.float32), size) * delay_filter(delays, size)

    onsets_s = _onsets_s(spectra, size)
    radius_m = _fitted_radius_m(directions, onsets_s[:, 1] - onsets_s[:, 0])
    if radius_m < 0:  # Sound from the left must reach the left ear first; some files mirror that.
        directions, radius_m = directions * [1, -1, 1], -radius_m
    if not 0.01 < radius_m < 0.25:
        raise ValueError("its interaural delays do not follow its directions as a head's do")

    # Flight times vary over a rig; the near ear's onset is sharp enough to take them out.
    near = (np.arange(len(directions)), (directions[:, 1] < 0).astype(int))
    shift_s = CENTRE_TAP / RATE_HZ + sphere_delays_s(directions, radius_m)[near] - onsets_s[near]
    aligned = fft.irfft(spectra * delay_filter(shift_s[:, None], size), size)[..., :TAPS]
    aligned *= tukey(TAPS, 0.2)
    aligned /= np.sqrt(np.mean(np.sum(aligned**2, axis=-1)))
    head = Head(directions, aligned.astype(np.float32), radius_m)
    try:
        head.spectra(directions[:1], TAPS)
    except QhullError as error:
        raise ValueError("the directions do not surround the head") from error
    return head


def _onsets_s(spectra: Array, size: int) -> Array:
    """When each response (n, 2) first rises to 30% of its peak."""
    smooth = np.cos(np.linspace(0, np.pi / 2, spectra.shape[-1], dtype=np.float32)) ** 2
    fine = np.abs(fft.irfft(spectra * smooth, size * _OVERSAMPLING))
    first = np.argmax(fine > 0.3 * fine.max(-1, keepdims=True), axis=-1)
    return first / (RATE_HZ * _OVERSAMPLING)


def _fitted_radius_m(directions: Array, itd_s: Array) -> float:
    per_metre = np.diff(sphere_delays_s(directions, 1.0))[:, 0]
    lateral = np.abs(directions[:, 1]) > 0.3
    return float(np.median(itd_s[lateral] / per_metre[lateral])) if lateral.any() else 0.0
