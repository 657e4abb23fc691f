"""The directions that an open array is steered to, and from their scores to a frame's evidence."""

import numpy as np
from scipy import fft

from audition_core.geometry import about_ear_axis, unit_vectors
from audition_core.microphones import Microphones
from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Aperture, Tells
from binaural_frontend.evidence.steering import AZIMUTHS

_STEP_RAD = 0.33  # Of the microphones' phases, from one direction to the next.
_COARSEST_RAD = 1.2  # Frequencies for which the steps are longer are left out.
_FEWEST_AZIMUTHS, _MOST_RINGS = 60, 24
_ELEVATIONS = np.radians([-40, 75])
_NEAREST_M = 3.0  # Twice the distance from which a wave front must still be about plane.


class Directions:
    """Rings of unit `vectors` (rings, azimuths, 3), close enough for the array up to `high_hz`."""

    def __init__(self, microphones: Microphones, high_hz: float) -> None:
        self.aperture = aperture = Aperture.of(microphones)
        per_hz = 2 * np.pi / microphones.speed_m_s
        extent_m = np.linalg.norm(microphones.positions_m, 2) / np.sqrt(len(microphones))
        step = _STEP_RAD / (per_hz * high_hz * extent_m)
        count = int(np.clip(2 * np.pi / step, _FEWEST_AZIMUTHS, len(AZIMUTHS)))
        azimuths = np.arange(count) * (2 * np.pi / count)

        level = aperture.tells & Tells.LEVEL
        ends = np.array([1, np.cos(_ELEVATIONS[1])]) if level else _ELEVATIONS
        rings = np.linspace(ends[0], ends[1], int(np.clip(np.ptp(ends) / step + 1, 5, _MOST_RINGS)))
        gap = rings[1] - rings[0]
        if len(microphones.axes) == 1:
            rings, gap = np.zeros(1), 0.0
        tilts = (np.arccos(rings) if level else rings)[:, None]
        place = unit_vectors if aperture.tells & Tells.AZIMUTH else about_ear_axis
        self.vectors: Array = place(azimuths, tilts) @ aperture.basis
        self.high_hz = min(
            high_hz,
            _COARSEST_RAD / (per_hz * extent_m * max(abs(gap), azimuths[1])),
            2 * _NEAREST_M / (per_hz * microphones.radius_m**2),
        )

        # Scores are smooth round a ring, so their Fourier series gives them at `AZIMUTHS`.
        orders = np.arange(count // 2 + 1)
        turned = fft.rfft(np.eye(count)) * np.exp(-1j * orders * aperture.turn)
        if count < len(AZIMUTHS) and count % 2 == 0:
            turned[:, -1] /= 2
        self._spread = (fft.irfft(turned, len(AZIMUTHS)) * len(AZIMUTHS) / count).astype(np.float32)
        self._heights = (place(AZIMUTHS - aperture.turn, tilts) @ aperture.basis)[..., 2]

    def evidence(self, scores: Array) -> tuple[Array, Array]:
        """From scores (n, rings * azimuths): evidence (n, AZIMUTHS), and its peak's elevation."""
        rings = len(self.vectors)
        maps = (scores.reshape(-1, len(self._spread)) @ self._spread).reshape(
            len(scores), rings, -1
        )
        evidence, frames = maps.max(axis=1), np.arange(len(scores))
        elevation = np.zeros(len(scores))
        if self.aperture.tells & Tells.ELEVATION:
            peaks = evidence.argmax(axis=1)
            profiles = maps[frames, :, peaks]
            ring = np.clip(profiles.argmax(axis=1), 1, rings - 2) + np.arange(-1, 2)[:, None]
            below, at, above = profiles[frames, ring]
            shift = np.clip(0.5 * (above - below) / np.maximum(2 * at - below - above, 1e-9), -1, 1)
            seen = self.aperture.resolved(np.arcsin(self._heights[ring, peaks]))
            best = seen[1] + shift * np.where(shift > 0, seen[2] - seen[1], seen[1] - seen[0])
            level = self.aperture.tells & Tells.LEVEL
            elevation = (np.arccos if level else np.arcsin)(np.clip(best, -1, 1))
        return evidence - evidence.mean(axis=1, keepdims=True), elevation


def widest_pair(microphones: Microphones) -> list[int]:
    """The left one first. Of equally wide pairs, the one that lies most across the head."""
    offsets_m = microphones.positions_m[:, None] - microphones.positions_m
    merit = np.linalg.norm(offsets_m, axis=2) + 0.01 * offsets_m[..., 1]
    return list(divmod(int(merit.round(6).argmax()), len(microphones)))
