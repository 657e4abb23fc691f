"""The steps that the filter's Metropolis moves try."""

import numpy as np

from audition_core.typing import Array
from localizer.belief import systematic_draw
from localizer.filter.likelihood.bearings import mirrored
from localizer.filter.odometry import carry_along, turned
from localizer.filter.particles import (
    HEIGHT,
    ODOMETRY,
    PROPAGATION,
    RIG,
    ROWS,
    SLIP,
    SLIP_S,
    XY,
    XYZ,
)
from localizer.filter.posterior import Posterior
from localizer.walls.paths import CELL_M, PLACES, SIDE, place_of

_SMOOTH = np.delete(np.arange(ROWS), [SLIP, SLIP_S])
_WIDER = 1.1


class Proposals:
    """Each kind of step gives new particles, and the log of the way back's density over its own."""

    def __init__(self, posterior: Posterior, particles: Array, rng: np.random.Generator) -> None:
        self._posterior, self._rng = posterior, rng
        self._all, self._bulk = particles, _normal_of_the_bulk(particles)
        self._kinds = {
            self._along_the_belief: 0.35,
            self._within_the_mode: 0.4,
            self._along_the_bearing: 0.15,
            self._slip: 0.1,
            self._drift: 0.1,
        }
        if posterior.walls:
            self._centre, self._chances = posterior.rough()
            self._kinds |= {self._elsewhere: 0.25, self._nearby: 0.15}
        else:
            self._kinds[self._mirror] = 0.05

    def draw(self, particles: Array) -> tuple[Array, Array]:
        """One step for each particle, of a kind chosen at random."""
        self._all = particles
        shares = np.array(list(self._kinds.values()))
        kinds = np.searchsorted(
            np.cumsum(shares), self._rng.uniform(0, shares.sum(), particles.shape[1])
        )
        proposal, log_ratio = particles.copy(), np.zeros(len(kinds))
        for index, kind in enumerate(self._kinds):
            if len(mine := np.flatnonzero(kinds == index)):
                proposal[:, mine], log_ratio[mine] = kind(particles.take(mine, axis=1))
        return proposal, log_ratio

    def _along_the_belief(self, particles: Array) -> tuple[Array, Array]:
        """Differences between particles have the belief's own shape and size."""
        count = particles.shape[1]
        first, second = self._rng.integers(self._all.shape[1], size=(2, count))
        steps = np.exp(self._rng.uniform(np.log(0.06), 0, count)) * (
            self._all.take(first, axis=1) - self._all.take(second, axis=1)
        )
        steps[SLIP_S] = 0
        return particles + steps, np.zeros(count)

    def _within_the_mode(self, particles: Array) -> tuple[Array, Array]:
        """Preconditioned Crank-Nicolson steps, for a normal fitted to the bulk of the particles."""
        mean, root, inverse = self._bulk
        before = inverse @ (particles[_SMOOTH] - mean)
        sizes = self._rng.uniform(0.1, 0.65, particles.shape[1])
        after = np.sqrt(1 - sizes**2) * before + sizes * self._rng.standard_normal(
            before.shape, np.float32
        )
        particles[_SMOOTH] = mean + root @ after
        return particles, np.sum(after**2 - before**2, axis=0) / 2

    def _along_the_bearing(self, particles: Array) -> tuple[Array, Array]:
        """That is where bearings say the least."""
        listener = np.append(self._posterior.keyframes[-1].position_m, 0)[:, None]
        offsets = particles[XYZ] - listener
        spread = np.std(np.log(np.hypot(*offsets[XY]) + 1e-9)) + 0.02
        log_stretch = 2 * spread * self._rng.standard_normal(particles.shape[1])
        particles[XYZ] = listener + offsets * np.exp(log_stretch)
        return particles, 3 * log_stretch

    def _slip(self, particles: Array) -> tuple[Array, Array]:
        """Another slip, with the source kept right for the keyframes before it, or after it."""
        pivots_m = self._posterior.pivots_m
        prior, new = self._posterior.prior, particles.copy()
        new[[SLIP, SLIP_S]] = (
            prior.draw_slips(new.shape[1], self._rng),
            self._rng.uniform(*prior.window_s, new.shape[1]),
        )
        log_ratio = np.log(prior.slip_density(particles) / prior.slip_density(new))
        before_m = turned(particles[XY], pivots_m(particles[SLIP_S]), -particles[SLIP])
        moved_m = turned(before_m, pivots_m(new[SLIP_S]), new[SLIP])
        new[XY] = np.where(self._rng.random(len(log_ratio)) < 0.5, moved_m, particles[XY])
        return new, log_ratio

    def _drift(self, particles: Array) -> tuple[Array, Array]:
        """Other errors of odometry, with the source kept right for some keyframe.

        Their tails matter only once the robot turns or drives a lot, and are thin by then.
        """
        posterior, rng = self._posterior, self._rng
        new, log_ratio = self._afresh(particles, rng.choice(range(ROWS)[ODOMETRY]))
        change = new - particles
        change[XY] = particles[XY]
        kept = posterior.keyframes[rng.integers(len(posterior.keyframes))]
        carry_along(change, posterior.driven - kept.driven)
        new[XY] = change[XY]
        return new, log_ratio

    def _mirror(self, particles: Array) -> tuple[Array, Array]:
        """Front for back, as at some keyframe. On a circle, the two can stay alike for long."""
        keyframes, count = self._posterior.keyframes, particles.shape[1]
        poses = self._rng.choice([each.pose for each in keyframes], count)
        particles[XY] = mirrored(poses, particles[XY].T).T
        return particles, np.zeros(count)

    def _elsewhere(self, particles: Array) -> tuple[Array, Array]:
        """Anywhere that the rough posterior allows, such as across a mirror or behind a door."""
        count, centre = particles.shape[1], np.array([[self._centre.real], [self._centre.imag]])
        rows = [PROPAGATION, RIG][: self._rng.integers(1, 3)]
        new, log_ratio = self._afresh(particles, *rows)
        places = self._rng.permutation(systematic_draw(self._chances, count, self._rng))
        within_m = CELL_M * self._rng.uniform(-0.5, 0.5, (2, count))
        new[XY] = centre + within_m + [PLACES.real[places], PLACES.imag[places]]
        offsets_m = particles[XY] - centre
        back = np.log(self._chances[place_of(*offsets_m)] / self._chances[places])
        beyond = np.abs(offsets_m).max(axis=0) > SIDE * CELL_M / 2  # No step leads back there.
        return new, np.where(beyond, -np.inf, log_ratio + back)

    def _nearby(self, particles: Array) -> tuple[Array, Array]:
        """While the belief has modes far apart, its own shape is no guide within one."""
        count = particles.shape[1]
        sizes_m = np.exp(self._rng.uniform(np.log(0.02), np.log(0.5), count))
        particles[: HEIGHT + 1] += sizes_m * self._rng.standard_normal((3, count))
        return particles, np.zeros(count)

    def _afresh(self, particles: Array, *rows: int | slice) -> tuple[Array, Array]:
        prior, new = self._posterior.prior, particles.copy()
        drawn = prior.draw(particles.shape[1], self._rng)
        for row in rows:
            new[row] = drawn[row]
        return new, prior.log_density(particles) - prior.log_density(new)


def _normal_of_the_bulk(particles: Array) -> tuple[Array, Array, Array]:
    """Its mean, and the root of its covariance with the inverse of that."""
    middle = particles.shape[1] // 2
    apart = np.sum((particles[XY] - np.partition(particles[XY], middle)[:, middle, None]) ** 2, 0)
    bulk = particles[_SMOOTH].compress(apart <= 4**2 * np.partition(apart, middle)[middle], axis=1)
    mean = bulk.mean(axis=1, keepdims=True)
    bulk -= mean
    root = np.linalg.cholesky(
        bulk @ bulk.T * (_WIDER**2 / bulk.shape[1]) + 1e-10 * np.eye(len(bulk))
    )
    return mean, root, np.linalg.inv(root)
