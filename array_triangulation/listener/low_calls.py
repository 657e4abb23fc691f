"""Directions of low calls, such as an owl's, a dove's or a cuckoo's.

Such a call fills few bins and has no sharp onset, and its wave is much longer than the array. So
all directions fit it nearly as well, by the measure that suits a song. What it does have is time:
it is one plane wave for a whole step. Here a bin votes by that coherence, with the background
taken out, and its misfit is measured against what the array can resolve at that frequency.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from array_triangulation.doa_table import SCATTER
from array_triangulation.listener.background import OVER_FLOOR
from array_triangulation.listener.direction_finder import DirectionFinder, Peak, Voters
from array_triangulation.listener.music import covariances, exact_subspace
from array_triangulation.stft import BIN_HZ, HOP_S
from audition_core.geometry import wrap
from audition_core.microphones import Microphones
from audition_core.typing import Array

TOP_HZ = 1800.0
_FINEST = 0.1  # Of the usual tolerance. It leaves 6° for the microphones' phases.
_MAIN_LOBE = 0.05  # Of a tone's power. Its side lobes have the phases of another frequency.
_UNEVEN = 0.1  # As from gains that differ by 3 dB. A gust is loud at one microphone alone.
_SNAPSHOTS = 3.0  # The independent ones in a step, since frames overlap and so do bins.
_MOSTLY = 0.8
_SKIRT, _BROAD = 4, 6  # Bins: those that a loud tone leaks into, and those of a voice beyond them.
_DIFFUSE_SCATTER = 0.1  # In a bin, in radians: under half that of sound from all round.
_SIGNIFICANT, _ABOVE = 2.0, 0.2
_TURN_RAD = 2 * np.pi * HOP_S  # From one frame to the next, at 1 Hz.
_RINGS = 8  # Steps for which a room holds a voice's low notes.
_SAME_RAD = np.radians(10)


class LowCallFinder(DirectionFinder):
    """For those of `frequencies_hz` up to `TOP_HZ`, with one source in each bin."""

    def __init__(self, microphones: Microphones, frequencies_hz: Array) -> None:
        hz = frequencies_hz[: max(np.count_nonzero(frequencies_hz <= TOP_HZ), 1)]
        super().__init__(microphones, hz, 1, np.maximum(microphones.resolution(hz), _FINEST))
        self._ringing = 0

    def added_to(
        self, peaks: list[Peak], x: Array, noise: Array, power: Array, floor: Array, least: float
    ) -> list[Peak]:
        """A step's `peaks` over all frequencies, and its calls with `least` votes, by their votes.

        The step's spectra are `x` (F, M, frames), with the `power` (F,). The background has the
        covariance `noise` (F, M, M) and the power `floor` (F,).
        """
        power, floor = power[: len(self._hz)], floor[: len(self._hz)]
        loudest = int(power.argmax())
        voice = any(peak.votes >= 2 * least and self._is_broad(peak, loudest) for peak in peaks)
        self._ringing = _RINGS if voice else max(self._ringing - 1, 0)
        kept = list(peaks)
        calls = [] if self._ringing else self._calls(x, noise, power, floor, least)
        for call in calls:
            rivals = [peak for peak in peaks if self._is_same_sound(call, peak, calls)]
            if all(_variance(call) < _variance(peak) for peak in rivals):
                kept = [peak for peak in kept if not any(peak is rival for rival in rivals)]
                kept.append(replace(call, votes=max(peak.votes for peak in [call, *rivals])))
        return sorted(kept, key=lambda peak: -peak.votes)

    def _calls(
        self, x: Array, noise: Array, power: Array, floor: Array, least: float
    ) -> list[Peak]:
        bins = np.flatnonzero(power > OVER_FLOOR * floor)
        weights = np.minimum(np.log10(power[bins] / floor[bins]), 2)
        if weights.sum() < least:
            return []
        main = power[bins] > _MAIN_LOBE * ndimage.maximum_filter1d(power, 7)[bins]
        bins, weights = bins[main], weights[main]
        heard = covariances(x[bins])
        voters = self._voters(0 * bins, bins, heard - noise[bins], weights, (power - floor)[bins])
        if voters.weights @ (1 - voters.chance) < least:
            return []
        voters.hz = self._pitches_hz(x, power, bins)
        calls = self.peaks(self._elected(voters, least).get(0, []))
        calls = [self._with_scatter(call, voters, heard) for call in calls]
        return [call for call in calls if not self._may_be_diffuse(call)]

    def _pitches_hz(self, x: Array, power: Array, bins: Array) -> Array:
        """What is in each bin, by its turn from frame to frame. Half a bin is much down here."""
        below, above = np.concatenate([[0], power, [0]])[np.add.outer([0, 2], bins)]
        rough_hz = self._hz[bins] + BIN_HZ * (above - below) / (below + power[bins] + above)
        turns = np.einsum("fmt,fmt->f", x[bins, :, 1:], x[bins, :, :-1].conj())
        return rough_hz + wrap(np.angle(turns) - _TURN_RAD * rough_hz) / _TURN_RAD

    def _may_be_diffuse(self, call: Peak) -> bool:
        """Wind in the trees is in phase across the array, like a wave from above, but scatters."""
        slant = np.linalg.norm(self._microphones.axes @ call.direction)
        scatters = call.random * np.sqrt(len(call.bins)) > _DIFFUSE_SCATTER
        return bool(scatters and slant < _SIGNIFICANT * call.random + _ABOVE)

    def _is_broad(self, peak: Peak, loudest: int) -> bool:
        """As a voice is. Its onsets have its direction, and its held notes a room's echoes too."""
        others = (peak.bins < len(self._hz)) & (np.abs(peak.bins - loudest) > _SKIRT)
        return bool(np.count_nonzero(others) >= _BROAD)

    def _is_same_sound(self, call: Peak, peak: Peak, calls: list[Peak]) -> bool:
        """By direction; or else by the bins, since a large array's lobes all share theirs."""
        apart = self._microphones.apart
        if near := [one for one in calls if apart(one.direction, peak.direction) < _SAME_RAD]:
            return any(one is call for one in near)
        low = np.mean(peak.bins < len(self._hz)) > _MOSTLY
        return bool(low and np.isin(call.bins, peak.bins).mean() >= 0.5)

    def _voters(
        self, steps: Array, bins: Array, covariance: Array, weights: Array, powers: Array
    ) -> Voters:
        """By the phases alone: gains differ by more than so long a wave does across the array."""
        values, vectors = exact_subspace(covariance, 1)
        size, count = np.abs(vectors) + np.float32(1e-12), vectors.shape[1]
        total = np.einsum("fmm->f", covariance).real
        held = values[:, 0] / np.where(total > 0, total, np.inf)
        diffuse = self._diffuse_share[bins, 0]
        directness = (held - diffuse) / (1 - diffuse)
        even = size.sum(axis=(1, 2)) ** 2 / count > 1 - _UNEVEN
        chance = self._chance[bins, 0]
        weights = weights * even * np.clip(2 * directness - 1, 0, 1) / (1 - chance)
        signal = vectors / size * np.float32(count**-0.5)
        own = np.ones(len(bins), int), weights, powers, chance, self._tolerances[bins]
        return Voters(steps, bins, self._hz[bins], signal, *own)

    def _with_scatter(self, peak: Peak, voters: Voters, heard: Array) -> Peak:
        """From the power that is `heard` in the very pattern of phases which turns the azimuth."""
        own = np.isin(voters.bins, peak.bins)
        hz, heard, shares = voters.hz[own], heard[own], (voters.weights * voters.hz**2)[own]
        wave = self._microphones.steering(hz, direction := peak.direction[None])[:, 0]
        turn = wave * self._microphones.azimuth_slope(direction) * wave.shape[1] / hz[:, None]
        noise, signal = (np.einsum("fm,fmn,fn->f", v.conj(), heard, v).real for v in (turn, wave))
        variance = shares**2 @ (np.abs(noise) / signal) / (2 * _SNAPSHOTS * shares.sum() ** 2)
        return replace(peak, random=float(np.sqrt(variance)))


def _variance(peak: Peak) -> float:
    return float(peak.systematic**2 + max(peak.random**2, SCATTER**2 / peak.votes))
