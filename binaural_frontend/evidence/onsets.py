"""Bearing evidence from onsets: each bin that passes the gate is scored for every direction."""

import numpy as np

from audition_core.heads.head import Head
from audition_core.typing import Array
from binaural_frontend.evidence.onset_gate import OnsetGate
from binaural_frontend.evidence.steering import AZIMUTHS, over_tilts, steering_for, stokes
from binaural_frontend.settings import FrontendSettings

# 8 ms: a longer window takes in the floor's reflection along with the direct sound.
SIZE = 128
SLICES_PER_FRAME = 8
CONCENTRATION = 0.9  # Of the heavy-tailed likelihood; 1 would trust the head model fully.
CLEAN_SCORE = 1.3
TELLING_WEIGHT = 8.0  # Enough to start a belief, or to speak for or against one.


def diffuseness(evidence: Array, weight: float) -> float:
    """How poorly the best direction explains some bins: 0 for direct sound alone, 1 for noise."""
    return float(CLEAN_SCORE - evidence.max() / weight)


def has_direction(evidence: Array, weight: float) -> bool:
    """Whether an onset is more than noise being switched on. A few bins agree by chance."""
    return diffuseness(evidence, weight) < (0.6 if weight > 12 else 0.45)


def adds_up(evidence: Array, weight: float) -> bool:
    """Whether many faint or diffuse onsets agree on a direction better than noise would."""
    agreed = evidence.max() > 2.8 * np.sqrt(weight) and diffuseness(evidence, weight) < 0.95
    return weight > 3 * TELLING_WEIGHT and agreed


class OnsetEvidence:
    """Streams frames of 25 ms."""

    def __init__(self, head: Head, settings: FrontendSettings) -> None:
        self._steering = steering_for(head, SIZE, settings.low_hz, settings.high_hz)
        self._gate = OnsetGate(settings, len(self._steering.frequencies_hz), SLICES_PER_FRAME)

    def process(self, ears: Array, centres: Array) -> tuple[Array, Array, Array]:
        """Audibility (n,), weight (n,) and evidence (n, azimuths) of the frames at `centres`."""
        spectra = self._steering.spectra(ears, self._gate.slice_centres(centres))
        power, vectors = stokes(self._steering.whiten(spectra))
        audible, weights = self._gate.process(power, vectors)
        weight = weights.reshape(len(centres), -1).sum(axis=1)
        evidence = np.zeros((len(centres), len(AZIMUTHS)), np.float32)
        slices, bins = np.nonzero(weights)
        unit, weights = vectors[slices, bins] / power[slices, bins, None], weights[slices, bins]
        edges = slices.searchsorted(SLICES_PER_FRAME * np.arange(len(centres) + 1)).tolist()
        for frame in np.flatnonzero(weight).tolist():
            own = slice(edges[frame], edges[frame + 1])
            evidence[frame] = over_tilts(weights[own] @ self._scores(unit[own], bins[own]))
        return audible, weight, evidence

    def _scores(self, unit: Array, bins: Array) -> Array:
        """The complex angular Gaussian's log-likelihood (n, directions), up to scale."""
        alike = (CONCENTRATION / 2 * unit[:, None]) @ self._steering.head_stokes.take(bins, axis=0)
        return -np.log(1 - CONCENTRATION / 2 - alike[:, 0])
