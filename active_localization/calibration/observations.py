"""What the onsets in a calibration recording say about the two ears, with no head model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, ndimage

from audition_core.audio import RATE_HZ
from audition_core.audio_table import AudioBlock
from audition_core.heads.models import bare_pair
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME_S
from binaural_frontend.evidence.onset_gate import OnsetGate
from binaural_frontend.evidence.steering import Steering, stokes
from binaural_frontend.framing import Framer
from binaural_frontend.settings import FrontendSettings

SIZE = 128
FREQUENCIES_HZ = fft.rfftfreq(SIZE, 1 / RATE_HZ)
_SLICES_PER_FRAME = 8
LEAST_WEIGHT = 10.0
_DELAYS_S = np.arange(-1.1e-3, 1.1e-3, 2e-6)
_COHERENT_BELOW_HZ = 400


@dataclass(frozen=True)
class Observations:
    """For n frames: `stokes` (n, bins, 3) sums unit Stokes vectors, with `weights` (n, bins).

    `gain_db` (bins,) and `inverted` are the first channel's against the second's. They have been
    taken out of `stokes`.
    """

    times_s: Array
    stokes: Array
    weights: Array
    gain_db: Array
    inverted: bool

    def during(self, track: PoseTrack) -> "Observations":
        """The frames that `track` covers."""
        keep = track.covers(self.times_s)
        return replace(
            self, times_s=self.times_s[keep], stokes=self.stokes[keep], weights=self.weights[keep]
        )

    @property
    def cross(self) -> Array:
        """The weighted cross-spectra (n, bins)."""
        return self.stokes[..., 1] + 1j * self.stokes[..., 2]


def observe(blocks: Iterable[AudioBlock]) -> Observations:
    """Gather the frames that hold an onset."""
    settings = FrontendSettings()
    transform = Steering(bare_pair(0.15), SIZE, 0, RATE_HZ)  # For its spectra alone.
    framer, gate = Framer(settings), OnsetGate(settings, len(FREQUENCIES_HZ), _SLICES_PER_FRAME)
    times_s, kept, kept_weights = [], [], []
    in_band = (settings.low_hz <= FREQUENCIES_HZ) & (settings.high_hz >= FREQUENCIES_HZ)
    for block in blocks:
        for ears, centres, times in framer.batches(block.samples, block.start_s):
            spectra = transform.spectra(ears, gate.slice_centres(centres))
            weights = gate.process(*stokes(spectra))[1] * in_band
            weights = weights.reshape(len(centres), _SLICES_PER_FRAME, -1)
            strong = weights.sum(axis=(1, 2)) > LEAST_WEIGHT
            times_s.append(times[strong])
            kept.append(spectra.reshape(2, *weights.shape)[:, strong])
            kept_weights.append(weights[strong])
    require_sound(sum(map(len, times_s)))
    spectra, weights = np.concatenate(kept, axis=1), np.concatenate(kept_weights)

    # Over whole turns a head favours neither ear, so what is left is the microphones' own.
    ild_db = 20 * np.log10((np.abs(spectra[0]) + 1e-12) / (np.abs(spectra[1]) + 1e-12))
    sums = [
        ndimage.gaussian_filter1d(part.sum(axis=(0, 1)), 6.0)
        for part in (weights * ild_db, weights)
    ]
    gain_db = sums[0] / (sums[1] + 1e-9)
    spectra[0] *= 10 ** (-gain_db / 20)
    power, vectors = stokes(spectra)
    summed = np.einsum("nsb,nsbk->nbk", weights / (power + 1e-30), vectors)
    # Long waves reach both ears nearly in step, from any side.
    inverted = bool(summed[:, FREQUENCIES_HZ < _COHERENT_BELOW_HZ, 1].sum() < 0)
    summed[..., 1:] *= -1 if inverted else 1
    return Observations(np.concatenate(times_s), summed, weights.sum(axis=1), gain_db, inverted)


def require_sound(frames: int) -> None:
    """Raises ValueError if too few `frames` hold an onset."""
    if not frames * FRAME_S > 1:
        raise ValueError(
            "there is too little sound; play speech from the loudspeaker, without long pauses"
        )


def interaural_delays_s(cross: Array) -> Array:
    """By how much the first channel leads in each of `cross` (n, bins)."""
    return _DELAYS_S[
        (cross @ np.exp(-2j * np.pi * np.outer(FREQUENCIES_HZ, _DELAYS_S))).real.argmax(axis=1)
    ]
