"""Directions from covariances: the bins' MUSIC spectra vote, and each peak takes its voters away.

Taking them away is what keeps a loud, narrow song's side lobes from becoming sources.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from array_triangulation.listener.music import iterated_subspace, packed, packed_noise_share
from audition_core.audio.spectra import phasors
from audition_core.microphones import Microphones
from audition_core.typing import Array

_SOFTNESS = np.float32(0.1)  # A bin votes 1 / (1 + q / this): its MUSIC spectrum, capped.
_FITS = 0.2  # A bin with a smaller q belongs to the direction.
_STANDS_OUT = 2.5  # An eigenvalue of a signal, over the sum of the later ones.
_SECOND = 0.03  # And over the first.
_GRID_RAD = (np.radians(2), np.radians(5))
_PHASE_STEP_RAD = 1.0  # Between neighbours on the grid, at the array's rim.
_MAX_STEERING = 10**7
_MIN_APART = 0.12
_EXPLAINS = 0.4  # A known direction with this share of the votes spares the search.
_WELL = 0.7
_RIVAL = 0.3  # Of a peak: what its equal may have at the nearest point of the grid.
_HOPEFUL = 0.6  # And after one step from there.
_TIED = 0.9
_MAX_PEAKS = 6
_PHASE_ERROR_RAD = np.radians(2)  # Assumed between the microphones of one make.


@dataclass(frozen=True)
class Peak:
    """A unit vector, its votes, and the power of the `bins` that gave them.

    The errors are standard deviations across the azimuth, in radians, or 0 where none is known.
    """

    direction: Array
    votes: float
    power: float
    bins: Array = field(default_factory=lambda: np.zeros(0, int))
    systematic: float = 0.0
    random: float = 0.0


_Tied = list[tuple[Peak, Array]]


@dataclass
class Voters:
    """The bins (B,) that no peak has taken yet, and what each has of earlier peaks (B, M, n)."""

    bins: Array
    hz: Array
    signal: Array
    ranks: Array
    weights: Array
    powers: Array
    chance: Array
    tolerances: Array
    taken: Array

    def votes(self, steering: Array) -> Array:
        """(B, D) for `packed` steering vectors, above what any direction gets by chance."""
        votes = _vote(packed_noise_share(steering, self.signal), self.tolerances[:, None])
        votes -= self.chance[:, None]
        for vector in self.taken.transpose(2, 0, 1):
            if (shared := vector[:, 0] != 0).any():
                away = packed_noise_share(steering[shared], vector[shared, :, None])
                votes[shared] *= np.minimum(2 * away, 1)
        return votes

    def without(self, fits: Array, steering: Array) -> "Voters":
        """A bin that `fits` the peak at `steering` (B, 1, M) stays only if it has more sources."""
        self.taken = np.concatenate([self.taken, (steering[:, 0] * fits[:, None])[..., None]], 2)
        stays = (self.taken[:, 0] != 0).sum(axis=1) < self.ranks
        return Voters(*(column[stays] for column in vars(self).values()))


class DirectionFinder:
    """For one array and one set of frequencies, of which it uses those that its grid can follow.

    A bin's misfit is measured in its own share, `tolerances`, of the usual one.
    """

    def __init__(
        self,
        microphones: Microphones,
        frequencies_hz: Array,
        sources: int,
        tolerances: Array | float = 1.0,
    ) -> None:
        self._microphones = microphones
        rim = 2 * np.pi * frequencies_hz * microphones.radius_m / microphones.speed_m_s
        step = float(np.clip(_PHASE_STEP_RAD / rim.max(), *_GRID_RAD))
        while True:
            self._hz = frequencies_hz[rim <= max(1.5 * _PHASE_STEP_RAD / step, rim[0])]
            self._grid = microphones.grid(step)
            if len(self._hz) * len(self._grid) * len(microphones) <= _MAX_STEERING:
                break
            step *= 1.1
        self._tolerances = np.full(len(frequencies_hz), tolerances, np.float32)[: len(self._hz)]
        self._edges_hz = (self._hz[1:] + self._hz[:-1]) / 2
        self.top_hz = float(self._hz[-1])
        steering = microphones.steering(self._hz, self._grid)
        self._steering = packed(steering).copy()
        self._leads_s = microphones.positions_m[:, None] / microphones.speed_m_s
        self._ones = np.ones(len(microphones), np.float32)
        self._sources = max(min(sources, len(microphones) - 2), 1)
        diffuse = np.linalg.eigvalsh(microphones.diffuse_coherence(self._hz))
        self._diffuse_share = np.cumsum(diffuse[:, ::-1], axis=1) / len(microphones)
        self._chance = np.transpose(
            [self._mean_vote(steering, n + 1) for n in range(self._sources)]
        )

    def peaks(
        self,
        bins: Array,
        covariance: Array,
        weights: Array,
        powers: Array,
        least: float,
        known: Sequence[Peak] = (),
    ) -> list[Peak]:
        """Those with `least` votes, from the `covariance` (B, M, M) of some `bins` (B,).

        The `known` sources are tried first, and their past votes break ties.
        """
        usable = bins < len(self._hz)
        voters = self._voters(bins[usable], covariance[usable], weights[usable], powers[usable])
        return self._elected(voters, least, known)

    def _elected(self, voters: Voters, least: float, known: Sequence[Peak] = ()) -> list[Peak]:
        directions = np.reshape([peak.direction for peak in known], (-1, 3))
        past = np.array([peak.votes for peak in known])
        peaks: list[Peak] = []
        for _ in range(_MAX_PEAKS):
            if voters.weights @ (1 - voters.chance) < least:
                break
            tied = self._among_known(voters, directions, least) or self._strongest(
                voters, self._grid, voters.votes(self._steering[self._nearest(voters.hz)]), least
            )
            if not tied:
                break
            merits = [
                peak.votes + (past @ self._near(directions, peak.direction) if tied[1:] else 0)
                for peak, _ in tied
            ]
            for (peak, _), merit in zip(tied, merits, strict=True):
                new = not any(self._near(other.direction, peak.direction) for other in peaks)
                if new and merit >= _TIED * max(merits):
                    peaks.append(peak)
            best, fits = tied[int(np.argmax(merits))]
            voters = voters.without(
                fits, self._microphones.steering(voters.hz, best.direction[None])
            )
        return sorted(peaks, key=lambda peak: -peak.votes)[:_MAX_PEAKS]

    def _among_known(self, voters: Voters, known: Array, least: float) -> _Tied:
        """Nothing unless one explains much, and well: it may be a new source's side lobe."""
        if not len(known):
            return []
        votes = voters.votes(packed(self._microphones.steering(voters.hz, known)))
        if (voters.weights @ votes).max() <= _EXPLAINS * voters.weights.sum():
            return []
        tied, most = (
            self._strongest(voters, known, votes, least),
            voters.weights * (1 - voters.chance),
        )
        return [(peak, fits) for peak, fits in tied if peak.votes > _WELL * most @ fits]

    def _strongest(self, voters: Voters, directions: Array, votes: Array, least: float) -> _Tied:
        """The highest peak and those as high, with the bins that fit each.

        Those are its grating lobes, and its mirror image in an array that is a line or upright.
        """
        tally = voters.weights @ votes
        if tally.max() < 0.6 * least:  # The peak may lie between grid points.
            return []
        first, fits = self._refine(directions[tally.argmax()], voters)
        if first.votes < least:
            return []
        rivals, tally = [(first, fits)], (voters.weights * fits) @ votes
        while len(rivals) < _MAX_PEAKS:
            tally[self._microphones.apart(directions, rivals[-1][0].direction) < 3 * _MIN_APART] = 0
            if tally.max() <= _RIVAL * first.votes:
                break
            start, tally[tally.argmax()] = directions[tally.argmax()], 0
            rivals.append(self._refine(start, voters, _HOPEFUL * first.votes))
        height = max(peak.votes for peak, _ in rivals)
        return [(peak, fits) for peak, fits in rivals if peak.votes >= _TIED * height]

    def _nearest(self, hz: Array) -> Array:
        return self._edges_hz.searchsorted(hz)

    def _near(self, directions: Array, direction: Array) -> Array:
        return self._microphones.apart(directions, direction) < _MIN_APART

    def _voters(self, bins: Array, covariance: Array, weights: Array, powers: Array) -> Voters:
        """A bin counts by how far its subspace stands out from that of diffuse sound."""
        values, vectors = iterated_subspace(covariance, self._sources)
        shares = values / (np.einsum("fmm->f", covariance).real[:, None] + np.float32(1e-36))
        held = np.cumsum(shares, axis=1)
        stands = (shares > _STANDS_OUT * (1 - held)) & (shares > _SECOND * shares[:, :1])
        ranks = np.maximum((stands * np.arange(1, self._sources + 1)).max(axis=1), 1)
        diffuse = np.minimum(self._diffuse_share[bins, ranks - 1], 0.98)
        directness = (held[np.arange(len(bins)), ranks - 1] - diffuse) / (1 - diffuse)
        signal = vectors * (np.arange(self._sources) < ranks[:, None])[:, None]
        weights = (weights * np.clip(directness, 0, 1)).astype(np.float32)
        own = powers / ranks, self._chance[bins, ranks - 1], self._tolerances[bins]
        return Voters(bins, self._hz[bins], signal, ranks, weights, *own, signal[..., :0])

    def _mean_vote(self, steering: Array, rank: int) -> Array:
        """Of each bin over the whole grid, if it holds `rank` sources from anywhere."""
        sources = np.random.default_rng(0).integers(len(self._grid), size=(3, rank))
        subspaces = (np.linalg.qr(steering[:, some].swapaxes(1, 2))[0] for some in sources)
        misfits = (packed_noise_share(self._steering, subspace) for subspace in subspaces)
        return np.mean([_vote(q, self._tolerances[:, None]).mean(axis=1) for q in misfits], 0)

    def _refine(self, direction: Array, voters: Voters, least: float = 0.0) -> tuple[Peak, Array]:
        """Gauss-Newton on the phases by which the steering vectors miss the subspaces.

        It gives up on a peak that has fewer than `least` votes after one step.
        """
        hz, weights, count = voters.hz, voters.weights, len(self._microphones)
        adjoint = voters.signal.conj().swapaxes(1, 2) / count
        turns = (2 * np.pi * hz).astype(np.float32)[:, None, None]
        for steps in range(4):
            vectors = phasors(turns * (self._leads_s @ direction).astype(np.float32))
            overlap = (vectors.conj() * (voters.signal @ (adjoint @ vectors)))[..., 0]
            misfit = 1 - overlap.real @ self._ones
            vote = _vote(misfit, voters.tolerances)
            trust = weights * vote * vote * hz
            if steps == 1 and weights @ vote < least:
                break
            step = self._microphones.slope @ (trust @ overlap.imag) * (count / (trust @ hz + 1e-12))
            direction = self._microphones.on_sphere(direction + step)
            if step @ step < 0.005**2:
                break
        fits = (misfit < _FITS * voters.tolerances) & (weights > 0)
        votes = (weights * fits) @ (vote - voters.chance)
        turn = math.hypot(*self._microphones.azimuth_slope(direction))
        systematic = _PHASE_ERROR_RAD * turn * trust.sum() / (trust @ hz + 1e-12)
        power = float(fits @ voters.powers)
        return Peak(direction, float(votes), power, voters.bins[fits], float(systematic)), fits


def _vote(misfit: Array, tolerances: Array) -> Array:
    softness = _SOFTNESS * tolerances
    return softness / (np.maximum(misfit, 0) + softness)
