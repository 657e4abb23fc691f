"""A closer look at one bearing, for a head that stands still: its side and its exact angle."""

import numpy as np
from scipy import ndimage

from audition_core.audio import RATE_HZ
from audition_core.geometry import about_ear_axis, unit_vectors
from audition_core.heads.head import Head, delay_filter, sphere_delays_s
from audition_core.typing import Array
from binaural_frontend.evidence.onset_gate import OnsetGate
from binaural_frontend.evidence.steering import steering_for, stokes
from binaural_frontend.framing import Framer
from binaural_frontend.settings import FrontendSettings

# The true head is seldom the model, so each side may fit any of these variations on it.
_PINNA_SCALES = np.array([0.9, 1.0, 1.1])
_TILTS = np.radians([-30.0, -15.0, 0.0, 15.0, 30.0])
_LATERAL_SHIFTS = np.radians([-4.0, 0.0, 4.0])
_SIZE = 256  # Twice the bearing evidence's, to resolve the pinna's notches.
_SLICES_PER_FRAME = 4
_REFINEMENTS = np.radians(np.arange(-14, 14.1, 0.2))
_FINE_SIZE = 1024
_BAND_HZ = (500, 6000)
_LEVEL_SCALE_DB = 2.0
_PHASE_SCALE_RAD = 0.3
# Heads differ more behind than in front, which makes every other head sound frontal.
_FRONT_HANDICAP = 1.07


class FineStructure:
    """Averages the interaural level and phase of all onsets, bin by bin."""

    def __init__(self, head: Head, settings: FrontendSettings) -> None:
        self._head = head
        self._steering = steering_for(head, _SIZE, settings.low_hz, settings.high_hz)
        bins = len(self._steering.frequencies_hz)
        self._framer = Framer(settings)
        self._gate = OnsetGate(settings, bins, _SLICES_PER_FRAME)
        self._stokes = np.zeros((bins, 3))
        self._weight = np.zeros(bins)

    def hear(self, block: Array) -> None:
        """Take the next `block` (samples, 2)."""
        for ears, centres, _ in self._framer.batches(block, 0.0):
            power, vectors = stokes(self._steering.spectra(ears, self._gate.slice_centres(centres)))
            _, weights = self._gate.process(power, vectors)
            self._stokes += np.einsum("sb,sbk->bk", weights / (power + 1e-30), vectors)
            self._weight += weights.sum(axis=0)

    def refined(self, lateral: float) -> float:
        """The angle near `lateral` that fits the phases, in which heads differ the least."""
        if not self._weight.any():
            return lateral
        laterals = np.clip(lateral + _REFINEMENTS, -np.pi / 2, np.pi / 2)
        directions = unit_vectors(np.concatenate([laterals, np.pi - laterals]))
        bins = np.rint(self._steering.frequencies_hz * _SIZE / RATE_HZ).astype(int)
        left, right = self._head.spectra(directions, _SIZE)[..., bins].swapaxes(0, 1)
        cross = (self._stokes[:, 1] + 1j * self._stokes[:, 2]) / (self._weight + 30)
        match = (np.exp(1j * np.angle(left.conj() * right)) @ cross).real
        return float(laterals[match.reshape(2, -1).sum(axis=0).argmax()])

    def is_in_front(self, lateral: float) -> bool:
        """Whether the source, which is at the `lateral` angle, is in front."""
        frequencies_hz, weight = self._steering.frequencies_hz, self._weight
        level, real, imaginary = (self._stokes / (weight[:, None] + 1e-9)).T
        cross = real + 1j * imaginary
        heard = weight / (weight + 10)
        ild_db = (
            20
            / np.log(10)
            * np.arcsinh(_smooth(heard * level) / (_smooth(heard * np.abs(cross)) + 1e-6))
        )
        in_band = (frequencies_hz > _BAND_HZ[0]) & (frequencies_hz < _BAND_HZ[1])
        trust = heard * in_band * (level**2 + np.abs(cross) ** 2)

        left, right = _variations(self._head, lateral, frequencies_hz)
        level_miss = ild_db - 10 * np.log10(
            _smooth(np.abs(left) ** 2) / _smooth(np.abs(right) ** 2)
        )
        phase_miss = np.angle(cross * left.conj() * right)
        cost = np.log1p((level_miss / _LEVEL_SCALE_DB) ** 2) + np.log1p(
            (phase_miss / _PHASE_SCALE_RAD) ** 2
        )
        front, back = (cost @ trust).min(axis=1)
        return bool(_FRONT_HANDICAP * front <= back)


def _smooth(values: Array) -> Array:
    return ndimage.correlate1d(values, np.ones(3), axis=-1)


def _variations(head: Head, lateral: float, frequencies_hz: Array) -> Array:
    """Spectra (ears, front and back, variations, bins): other pinnae on the same skull."""
    laterals = np.clip(lateral + _LATERAL_SHIFTS, -1.55, 1.55)
    azimuths = np.stack([laterals, np.pi - laterals])
    directions = about_ear_axis(azimuths[..., None], _TILTS).reshape(-1, 3)
    skull = delay_filter(sphere_delays_s(directions, head.radius_m), _FINE_SIZE)
    pinnae = head.spectra(directions, _FINE_SIZE) / skull
    bins = frequencies_hz * _FINE_SIZE / RATE_HZ
    scaled = np.minimum(np.rint(_PINNA_SCALES[:, None] * bins), 0.49 * _FINE_SIZE).astype(int)
    spectra = pinnae[..., scaled] * skull[..., None, np.rint(bins).astype(int)]
    return spectra.swapaxes(0, 1).reshape(2, 2, -1, len(bins))
