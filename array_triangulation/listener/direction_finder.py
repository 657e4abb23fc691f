"""Directions from covariances: the bins' MUSIC spectra vote, and each peak takes its voters away.

Taking them away is what keeps a loud, narrow song's side lobes from becoming sources. Many steps
hold their rounds of voting together, since NumPy's calls cost more than one step's arithmetic.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import cdist

from array_triangulation.listener.music import iterated_subspace, noise_share, packed, paired
from audition_core.audio.spectra import phasors
from audition_core.microphones import Microphones
from audition_core.typing import Array

_SOFTNESS = np.float32(0.1)  # A bin votes 1 / (1 + q / this): its MUSIC spectrum, capped.
_FITS = 0.2  # A bin with a smaller q belongs to the direction.
_STANDS_OUT = 2.5  # An eigenvalue of a signal, over the sum of the later ones.
_SECOND = 0.03  # And over the first.
_GRID_RAD = (np.radians(2), np.radians(5))
_PHASE_STEP_RAD = 1.0  # Between neighbours on the grid, at the array's rim.
_MAX_STEERING, _MAX_TALLIES = 10**7, 20_000
_MIN_APART = 0.12
_OFF_GRID = 0.6  # Of a peak's votes: what the nearest point of the grid must have.
_RIVAL = 0.3  # The same for its equal.
_TIED = 0.9
_MAX_PEAKS, _MAX_RIVALS = 6, 32
_ITERATIONS = 4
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


Rounds = list[list[Peak]]
"""Of one step: each round's highest peak, and those as high.

Those are its grating lobes, and its mirror image in an array that is a line or upright.
"""


@dataclass
class Voters:
    """Bins (B,) of some `steps`, with `signal` subspaces (B, M, size) of so many `sources`."""

    steps: Array
    bins: Array
    hz: Array
    signal: Array
    sources: Array
    weights: Array
    powers: Array
    chance: Array
    tolerances: Array

    def only(self, which: Array) -> "Voters":
        """By index or mask."""
        return Voters(*(column[which] for column in vars(self).values()))


@dataclass(frozen=True)
class _Candidates:
    """Peaks (K,) of some `steps`, and the voters that each `fits` (K, B)."""

    steps: Array
    directions: Array
    votes: Array
    systematic: Array
    fits: Array

    def only(self, which: Array) -> "_Candidates":
        return _Candidates(*(column[which] for column in vars(self).values()))

    def joined(self, more: "_Candidates") -> "_Candidates":
        pairs = zip(vars(self).values(), vars(more).values(), strict=True)
        return _Candidates(*map(np.concatenate, pairs))

    def peak(self, n: int, voters: Voters) -> Peak:
        fits, systematic = self.fits[n], float(self.systematic[n])
        power = float(fits @ voters.powers)
        return Peak(self.directions[n], float(self.votes[n]), power, voters.bins[fits], systematic)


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
        self.steps_at_once = _MAX_TALLIES // len(self._grid) + 1
        """More would take much memory."""
        steering = microphones.steering(self._hz, self._grid)
        self._steering = packed(steering).copy()
        self._leads_s = microphones.positions_m / microphones.speed_m_s
        self._sources = max(min(sources, len(microphones) - 2), 1)
        diffuse = np.linalg.eigvalsh(microphones.diffuse_coherence(self._hz))
        self._diffuse_share = np.cumsum(diffuse[:, ::-1], axis=1) / len(microphones)
        self._chance = np.transpose(
            [self._mean_vote(steering, n + 1) for n in range(self._sources)]
        )

    def rounds(
        self,
        steps: Array,
        bins: Array,
        covariance: Array,
        weights: Array,
        powers: Array,
        least: float,
    ) -> dict[int, Rounds]:
        """By step, the peaks with `least` votes, from the `covariance` (B, M, M) of some bins (B,).

        It is fastest with the bins in order.
        """
        usable = bins < len(self._hz)
        columns = (column[usable] for column in (steps, bins, covariance, weights, powers))
        return self._elected(self._voters(*columns), least)

    def peaks(self, rounds: Rounds, known: Sequence[Peak] = ()) -> list[Peak]:
        """The strongest first. The past votes of the `known` sources break ties."""
        peaks: list[Peak] = []
        for tied in rounds:
            merits = [
                peak.votes
                + sum(past.votes for past in known if tied[1:] and self._near(past, peak))
                for peak in tied
            ]
            for peak, merit in zip(tied, merits, strict=True):
                if merit >= _TIED * max(merits) and not any(self._near(p, peak) for p in peaks):
                    peaks.append(peak)
        return sorted(peaks, key=lambda peak: -peak.votes)[:_MAX_PEAKS]

    def _near(self, one: Peak, other: Peak) -> bool:
        return self._microphones.apart(one.direction, other.direction) < _MIN_APART

    def _elected(self, voters: Voters, least: float) -> dict[int, Rounds]:
        rounds: dict[int, Rounds] = {}
        voters = voters.only(_may_elect(voters, least))
        misfits = 1 - self._shares(voters.signal[..., 0], voters.hz)
        for source in range(1, self._sources):
            more = voters.sources > source
            misfits[more] -= self._shares(voters.signal[more, :, source], voters.hz[more])
        votes = _vote(misfits, voters.tolerances[:, None])
        votes -= voters.chance[:, None]
        for _ in range(_MAX_PEAKS):
            if not (found := self._strongest(voters, votes, least)):
                break
            best = []
            for own in _runs(found.steps):
                heights = found.votes[own].tolist()
                tied = [n for n, v in enumerate(heights, own.start) if v >= _TIED * max(heights)]
                peaks = [found.peak(n, voters) for n in tied]
                rounds.setdefault(int(found.steps[own.start]), []).append(peaks)
                best.append(own.start + heights.index(max(heights)))
            voters, votes = self._without(found.only(np.array(best)), voters, votes, least)
        return rounds

    def _strongest(self, voters: Voters, votes: Array, least: float) -> _Candidates | None:
        """In order of step, the highest peak by the `votes` (B, D), and then its rivals."""
        steps = np.unique(voters.steps)
        tallies = (steps[:, None] == voters.steps) * voters.weights @ votes
        if not (hopeful := tallies.max(axis=1) >= _OFF_GRID * least).any():
            return None
        found = self._refined(steps[hopeful], self._grid[tallies[hopeful].argmax(axis=1)], voters)
        found = found.only(found.votes >= least)
        tallies = found.fits * voters.weights @ votes
        places, starts, rivals = np.arange(len(tallies)), found.directions, []
        seen = self._microphones.seen
        for _ in range(_MAX_RIVALS):
            tallies *= cdist(starts[:, seen], self._grid[:, seen]) >= 3 * _MIN_APART
            if not (hopeful := tallies.max(axis=1) > _RIVAL * found.votes[places]).any():
                break
            places, tallies = places[hopeful], tallies[hopeful]
            rivals.append((found.steps[places], starts := self._grid[tallies.argmax(axis=1)]))
        if rivals:
            steps, starts = map(np.concatenate, zip(*rivals, strict=True))
            found = found.joined(self._refined(steps, starts, voters))
        return found.only(np.argsort(found.steps, kind="stable")) if len(found.steps) else None

    def _without(
        self, peaks: _Candidates, voters: Voters, votes: Array, least: float
    ) -> tuple[Voters, Array]:
        """A bin that fits its step's peak stays only to vote for its other sources."""
        taken: Array = np.logical_or.reduce(peaks.fits)
        voters.sources = voters.sources - taken
        left = (voters.sources > 0) & (peaks.steps[:, None] == voters.steps).any(axis=0)
        voters.weights = voters.weights * left
        left &= _may_elect(voters, least)
        voters, votes, taken = voters.only(left), votes[left], taken[left]
        leads_s = peaks.directions[peaks.steps.searchsorted(voters.steps[taken])] @ self._leads_s.T
        waves = phasors(2 * np.pi * voters.hz[taken, None] * leads_s)
        away = 1 - self._shares(waves, voters.hz[taken]) / len(self._microphones)
        votes[taken] *= np.minimum(2 * away, 1)
        return voters, votes

    def _shares(self, vectors: Array, hz: Array) -> Array:
        """How much (B, D) of each steering vector lies along unit `vectors` (B, M)."""
        nearest, rows = np.repeat(self._edges_hz.searchsorted(hz), 2), paired(vectors[..., None])
        rows = rows.reshape(len(nearest), rows.shape[2])
        parts = np.empty((len(rows), len(self._grid)), np.float32)
        for own in _runs(nearest):
            np.dot(rows[own], self._steering[nearest[own.start]], out=parts[own])
        parts *= parts
        return parts[::2] + parts[1::2]

    def _voters(
        self, steps: Array, bins: Array, covariance: Array, weights: Array, powers: Array
    ) -> Voters:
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
        return Voters(steps, bins, self._hz[bins], signal, ranks, weights, *own)

    def _mean_vote(self, steering: Array, rank: int) -> Array:
        """Of each bin over the whole grid, if it holds `rank` sources from anywhere."""
        sources = np.random.default_rng(0).integers(len(self._grid), size=(3, rank))
        subspaces = (np.linalg.qr(steering[:, some].swapaxes(1, 2))[0] for some in sources)
        misfits = (noise_share(self._steering, subspace) for subspace in subspaces)
        return np.mean([_vote(q, self._tolerances[:, None]).mean(axis=1) for q in misfits], 0)

    def _refined(self, steps: Array, directions: Array, voters: Voters) -> _Candidates:
        """Gauss-Newton on the phases by which the steering vectors miss their steps' subspaces."""
        fits, count = steps[:, None] == voters.steps, len(self._microphones)
        members, sizes = np.nonzero(fits)[1], fits.sum(axis=1)
        firsts, own = np.cumsum(sizes) - sizes, voters.only(members)
        signal = np.ascontiguousarray(own.signal.T)  # Bins last: long, simple loops.
        adjoint, turns = signal.conj() / count, (2 * np.pi * own.hz).astype(np.float32)
        for _ in range(_ITERATIONS):
            leads_s = (self._leads_s @ directions.T).astype(np.float32)
            waves = phasors(turns * leads_s.repeat(sizes, axis=1))
            overlap = waves.conj() * (signal * (adjoint * waves).sum(1, keepdims=True)).sum(0)
            misfits = 1 - overlap.sum(axis=0).real
            votes = _vote(misfits, own.tolerances)
            trust = own.weights * votes * votes * own.hz
            totals = np.add.reduceat(trust * own.hz, firsts) + 1e-12
            phases = np.add.reduceat(trust * overlap.imag, firsts, axis=1) * (count / totals)
            directions = self._microphones.on_sphere(
                directions + phases.T @ self._microphones.slope.T
            )
        fits[fits.copy()] = fitting = (misfits < _FITS * own.tolerances) & (own.weights > 0)
        votes = np.add.reduceat(own.weights * fitting * (votes - own.chance), firsts)
        turns = np.linalg.norm(self._microphones.azimuth_slope(directions), axis=1)
        systematic = _PHASE_ERROR_RAD * turns * np.add.reduceat(trust, firsts) / totals
        return _Candidates(steps, directions, votes, systematic, fits)


def _may_elect(voters: Voters, least: float) -> Array:
    """Whether each one's step has enough votes left for a peak."""
    return np.bincount(voters.steps, voters.weights * (1 - voters.chance))[voters.steps] >= least


def _runs(values: Array) -> list[slice]:
    """Of equal neighbours."""
    edges = np.flatnonzero(values[1:] != values[:-1]) + 1
    return [slice(*ends) for ends in pairwise([0, *edges.tolist(), len(values)]) if ends[1]]


def _vote(misfit: Array, tolerances: Array) -> Array:
    softness, votes = _SOFTNESS * tolerances, np.abs(misfit)
    votes += softness
    return np.divide(softness, votes, out=votes)
