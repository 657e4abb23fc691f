"""One array, from audio to tracked directions and separated sounds.

Constants for songs were tuned on the simulated site: a robin and a wren, on site seeds from 1000.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from array_triangulation.doa_table import DOA_ROW, doa_rows
from array_triangulation.fingerprints import band_powers, paper_spectra, pooled_spectra, to_bytes
from array_triangulation.listener.background import OVER_FLOOR, Background, Onsets
from array_triangulation.listener.direction_finder import DirectionFinder, Peak, Rounds
from array_triangulation.listener.ghdss import Ghdss
from array_triangulation.listener.low_calls import LowCallFinder
from array_triangulation.listener.music import covariances
from array_triangulation.listener.tracker import Track, Tracker
from array_triangulation.settings import ListenerSettings
from array_triangulation.stft import BIN_HZ, FRAMES, STEP_S, Analysis, Synthesis
from audition_core.errors import InputError
from audition_core.microphones import Microphones
from audition_core.typing import Array

_HELD_VOTE, _HELD_FRAME = 0.3, 0.05  # What a held note or an echo counts for against an onset.
_MAX_BINS = 64
_AS_WELL = 0.05
_STEADY_EVERY = 20  # Steps.
_STEADY_SOURCES = 2
_NYQUIST_SHARE = 0.94  # Above this there is only the converter's filter.


@dataclass(frozen=True)
class Step:
    """100 ms from `time_s`: a row for each source heard, and the sound of each live track by id."""

    time_s: float
    rows: Array
    sounds: dict[int, Array]


class Listener:
    """Sounds that rise over the background are found every step, the background's own seldom.

    Unless it `separates`, it gives no sounds, and its fingerprints come from delay and sum.
    """

    def __init__(
        self,
        microphones: Microphones,
        rate_hz: int,
        settings: ListenerSettings,
        ids: Iterator[int] | None = None,
        separates: bool = True,
    ) -> None:
        self._separates = separates
        self._all, self._settings, self._rate_hz = microphones, settings, rate_hz
        top_hz = min(settings.array_high_hz, _NYQUIST_SHARE * rate_hz / 2)
        if top_hz < settings.array_low_hz + 2 * BIN_HZ:
            raise InputError(f"at {rate_hz} Hz there is no sound above array_low_hz")
        self._bins = round(settings.array_high_hz / BIN_HZ) + 1
        self._band = slice(round(settings.array_low_hz / BIN_HZ), round(top_hz / BIN_HZ) + 1)
        self._hz = BIN_HZ * np.arange(self._bins, dtype=np.float32)[self._band]
        self.sound_rate_hz = 2 * BIN_HZ * (self._bins - 1)
        self._analysis = Analysis(rate_hz, len(microphones), self._bins)
        self._background = Background(len(self._hz), len(microphones))
        ids = ids or count()
        self._passing, self._steady = (Tracker(microphones.apart, settings, ids) for _ in range(2))
        self._ghdss = Ghdss()
        self._synthesis = Synthesis(self._bins)
        self._onsets = Onsets(len(self._hz))
        self._steps = 0
        self._gains: Array = np.ones(len(microphones), np.float32)
        self.live: Array = np.zeros(len(microphones), bool)
        """The channels in use: all but the dead ones."""
        self._use(~self.live)

    def prime(self, blocks: Iterable[Array]) -> None:
        """Learn the background from audio (n, M) ahead, so that a song at the start is found."""
        analysis = Analysis(self._rate_hz, len(self._all), self._bins)
        for samples in blocks:
            for spectra in analysis.push(samples):
                self._background.update(spectra[self._band])

    def push(self, samples: Array) -> Iterator[Step]:
        """The steps that `samples` (n, M) complete, in time from the first sample."""
        steps = self._analysis.push(samples)
        while some := [
            spectra[self._band]
            for spectra in islice(
                steps, min(self._finder.steps_at_once, _STEADY_EVERY - self._steps % _STEADY_EVERY)
            )
        ]:
            yield from self._heard(some)
            self._steps += len(some)

    def caveats(self, channels: Sequence[int]) -> Iterator[str]:
        """What a user should know about what it has heard, given each microphone's channel."""
        for channel in np.compress(~self.live, channels):
            yield f"channel {channel} was left out where it is dead"
        if self._microphones.ambiguity:
            yield self._microphones.ambiguity
        if self._finder.top_hz < self._hz[-1]:
            yield f"so large an array finds directions only up to {self._finder.top_hz:.0f} Hz"

    def _heard(self, steps: list[Array]) -> list[Step]:
        """Of spectra (F, M, frames). The background is looked at in the first step at most."""
        times_s = [round((self._steps + n) * STEP_S, 6) for n in range(len(steps))]
        levels = [self._background.update(steps[0])]
        if not self._steps % _STEADY_EVERY:
            self._find_steady(times_s[0])
        levels += map(self._background.update, steps[1:])
        if self.live.sum() < 2:
            return [Step(time_s, np.zeros(0, DOA_ROW), {}) for time_s in times_s]
        x = np.array(steps if self.live.all() else [spectra[:, self.live] for spectra in steps])
        x.view(np.float32)[:] *= np.repeat(self._gains[:, None], 2 * FRAMES, axis=1)
        powers, floors = np.swapaxes(levels, 0, 1)
        active, least = powers > OVER_FLOOR * floors, self._settings.min_votes / 2
        rounds = self._rounds(x, powers, floors, active, least)

        result = []
        for n, time_s in enumerate(times_s):
            known = [Peak(track.direction, track.votes, 0.0) for track in self._passing.tracks]
            peaks = self._finder.peaks(rounds.get(n, []), known)
            peaks = self._low.added_to(peaks, x[n], self._noise, powers[n], floors[n], least)
            self._passing.update(time_s, peaks, self._settings.pause_s)
            result.append(self._step(time_s, x[n], powers[n], floors[n], np.flatnonzero(active[n])))
        return result

    def _rounds(
        self, x: Array, powers: Array, floors: Array, active: Array, least: float
    ) -> dict[int, Rounds]:
        """Of steps `x` (S, F, M, frames), from up to `_MAX_BINS` of each one's `active` (S, F)."""
        counts = active.sum(axis=1, keepdims=True)
        voting = active & ((np.cumsum(active, axis=1) - 1) % (counts // (_MAX_BINS + 1) + 1) == 0)
        bins, steps = np.nonzero(voting.T)
        power, floor = powers[steps, bins], floors[steps, bins]
        fresh = np.array([self._onsets.shares(own) for own in x])[steps, bins]
        weights = np.minimum(np.log10(power / floor), 2)
        weights *= np.clip(2 * fresh.max(axis=1), _HELD_VOTE, 1)
        excess = (power - floor) * counts[steps, 0] / voting.sum(axis=1)[steps]
        covariance = covariances(x[steps, bins] * (fresh[:, None] + _HELD_FRAME))
        return self._finder.rounds(steps, bins, covariance, weights, excess, least)

    def _step(self, time_s: float, x: Array, power: Array, floor: Array, active: Array) -> Step:
        steady = self._steady.tracks if power.any() else []
        heard = [track for track in self._passing.tracks if track.heard_s == time_s] + steady
        rows = doa_rows(
            np.full(len(heard), time_s),
            np.array([track.id for track in heard]),
            np.reshape([track.peak.direction for track in heard], (-1, 3)),
        )
        rows["votes"] = [track.peak.votes for track in heard]
        rows["power"] = [10 * np.log10(track.peak.power + 1e-30) for track in heard]
        rows["systematic_deg"] = np.degrees([track.peak.systematic for track in heard])
        rows["random_deg"] = np.degrees([track.peak.random for track in heard])
        rows["steady"][len(heard) - len(steady) :] = 1
        tracks = self._passing.tracks + steady
        sounds = {}
        if tracks and (self._separates or heard):
            sounds = self._describe(x, floor, active, tracks, rows)
        return Step(time_s, rows, sounds)

    def _describe(
        self, x: Array, floor: Array, active: Array, tracks: Sequence[Track], rows: Array
    ) -> dict[int, Array]:
        """Fill in the fingerprints and spectra of `rows`, and give the tracks' sounds, if any."""
        ids, directions = [t.id for t in tracks], np.array([t.direction for t in tracks])
        bins, heard = active + self._band.start, [ids.index(source) for source in rows["id"]]
        # What leaks from a louder source would pass for this one's sound. So a fingerprint keeps
        # only the cells in which the array's signal fits this direction as well as any.
        loud = x[active]
        beams = np.abs(self._microphones.steering(self._hz[active], directions).conj() @ loud) ** 2
        total = np.sum(np.abs(loud) ** 2, axis=1, keepdims=True) + np.float32(1e-36)
        best = (
            beams.max(axis=1, keepdims=True)
            - _AS_WELL * self._resolution[active, None, None] * total
        )
        own = (beams[:, heard] > np.maximum(best, total / 2)) & (
            total > OVER_FLOOR * x.shape[1] * floor[active, None, None]
        )
        sounds = {}
        if self._separates:
            y = np.zeros((self._bins, len(ids), x.shape[2]), np.complex64)
            steering = self._microphones.steering(self._hz, directions)
            y[self._band] = self._ghdss.separate(x, ids, steering, active)
            separated = self._synthesis.push(y, ids)
            sounds = dict(zip(ids, separated, strict=True))
            powers, spectra = np.abs(y[bins][:, heard]) ** 2, paper_spectra(separated[heard])
        else:
            powers, means = beams[:, heard] / x.shape[1], np.zeros((len(heard), self._bins))
            means[:, self._band] = floor / x.shape[1]
            means[:, bins] = powers.mean(axis=2).T
            spectra = pooled_spectra(means)
        if heard:
            fingerprints = band_powers(bins, own * powers)
            fingerprints[rows["steady"] == 1] = 0
            rows["print"], rows["print_db"] = to_bytes(fingerprints.reshape(len(rows), -1))
            rows["spectrum"] = to_bytes(spectra)[0]
        return sounds

    def _find_steady(self, time_s: float) -> None:
        levels = self._background.levels()
        self._use(levels > 0)
        if self.live.sum() < 2:
            return
        self._gains = (np.maximum(levels[self.live], 1e-3) ** -0.5).astype(np.float32)
        self._noise, covariance = (
            mean.covariance[:, self.live][:, :, self.live] * np.outer(self._gains, self._gains)
            for mean in (self._background.noise, self._background.lulls)
        )
        powers = np.einsum("fmm->f", covariance).real / len(self._gains)
        weights = self._background.lulls.trust() * (powers > 1e-5 * powers.max())
        bins, least = np.arange(len(powers)), self._settings.min_votes
        rounds = self._finder.rounds(0 * bins, bins, covariance, weights, powers, least)
        peaks = self._finder.peaks(rounds.get(0, []))
        peaks = [peak for peak in peaks[:_STEADY_SOURCES] if peak.votes > peaks[0].votes / 4]
        self._steady.update(time_s, peaks, _STEADY_EVERY * STEP_S)

    def _use(self, live: Array) -> None:
        changed, self.live = (live != self.live).any(), live
        if changed and live.sum() >= 2:
            try:
                self._microphones, self._ghdss = self._all.only(live), Ghdss()
            except InputError:  # Those that are left make no array.
                self.live = np.zeros_like(live)
                return
            self._finder = DirectionFinder(
                self._microphones, self._hz, self._settings.sources_per_bin
            )
            self._resolution = self._microphones.resolution(self._hz)
            self._low = LowCallFinder(self._microphones, self._hz)
