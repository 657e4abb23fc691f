"""The late field, by acoustic radiosity: patches of wall pass scattered energy to each other.

Each patch then plays a noise with its own decay. A listener hears those in view, each from its
direction and with its delay, so the field has standing waves and comes in through the doors.
"""

import numpy as np
from scipy import fft, sparse

from audition_core.audio import RATE_HZ, SPEED_OF_SOUND_M_S
from audition_core.typing import Array
from sim_bridge.acoustics.home.paths import ORDER, Paths
from sim_bridge.acoustics.home.source import Source
from sim_bridge.acoustics.home.surfaces import AIR_LOSS_PER_M, BANDS_HZ, Surfaces
from sim_bridge.acoustics.home.synthesis import band_weights
from sim_bridge.world.faces import angles_of, headings
from sim_bridge.world.plan import Plan

TAILS = 8  # Independent noises. Patches that decay alike share one, at different delays.
_PATCH_M, _MOST_PATCHES = 0.6, 400
_MOST_HEARD = 40
_STEP_S = 0.004
_STEP_M = _STEP_S * SPEED_OF_SOUND_M_S
_LINKS = 48  # Rays from each patch.
_SOURCE_RAYS = 360
_LISTENING = headings(np.radians(np.arange(0.5, 360, 1.5)))
_RISES = (np.arange(8) + 0.5) / 8  # Sines of elevations that share a half-sphere evenly.
_LEVELS = np.sqrt(1 - _RISES**2)
_TABLE_M = 0.1


class Patches:
    """The walls cut into strips, and how they pass energy on. All sources share them."""

    def __init__(self, plan: Plan, surfaces: Surfaces, rng: np.random.Generator) -> None:
        self.plan, self.surfaces, walls = plan, surfaces, plan.walls
        width_m = max(_PATCH_M, walls.lengths_m.sum() / _MOST_PATCHES)
        self._counts = np.ceil(walls.lengths_m / width_m).astype(int)
        self._firsts = np.cumsum(self._counts) - self._counts
        face = np.repeat(np.arange(len(walls)), self._counts)
        self.widths_m = (walls.lengths_m / self._counts)[face]
        spans_m = self.widths_m[:, None] * walls.along[face]
        starts_m = (
            walls.ends_m[face, 0] + (np.arange(len(face)) - self._firsts[face])[:, None] * spans_m
        )
        self.middles_m = starts_m + spans_m / 2

        # Floor and ceiling are mirrors, so a wall is an endless strip that fades with height.
        far_m = np.linalg.norm(plan.corners_m[2] - plan.corners_m[0])
        slant_m = np.outer(np.arange(0, far_m + 2 * _TABLE_M, _TABLE_M), 1 / _LEVELS)[..., None]
        vertical = _RISES[:, None] * (surfaces.floor + surfaces.ceiling) / (2 * plan.height_m)
        survival = np.exp(-slant_m * (vertical + AIR_LOSS_PER_M))
        self._seen = survival.mean(axis=1)
        lambert = survival * (_LEVELS / _LEVELS.sum())[:, None]
        passed = lambert.sum(axis=1)
        flights_m = (lambert * slant_m).sum(axis=1) / np.maximum(passed, 1e-300)

        sender = np.repeat(np.arange(len(face)), _LINKS)
        sines = (np.arange(len(sender)) % _LINKS + rng.random(len(sender))) * 2 / _LINKS - 1
        rays = headings(angles_of(walls.normals[face[sender]]) + np.arcsin(sines))
        origins_m = starts_m[sender] + rng.random((len(sender), 1)) * spans_m[sender]
        reach_m, hit, receiver = self.cast(origins_m, rays)
        rows = np.rint(reach_m / _TABLE_M).astype(int)
        shares = passed[rows] * np.exp(-surfaces.walls[hit]) / _LINKS * (reach_m[:, None] > 0)
        steps = np.maximum(flights_m[rows] / _STEP_M + rng.random((len(rows), 1)), 1).astype(int)
        bands, size = np.arange(len(BANDS_HZ)), len(face) * len(BANDS_HZ)
        self._memory = steps.max()
        columns = (self._memory - steps) * size + sender[:, None] * len(bands) + bands
        self._exchange = sparse.csr_array(
            (shares.ravel(), ((receiver[:, None] * len(bands) + bands).ravel(), columns.ravel())),
            (size, self._memory * size),
        )

    def cast(self, origins_m: Array, rays: Array) -> tuple[Array, Array, Array]:
        """How far each ray goes, which is 0 for a miss, and to which face and patch."""
        walls = self.plan.walls
        reach_m, hit = walls.cast(origins_m, rays)
        reach_m = np.where(np.isfinite(reach_m), np.maximum(reach_m, 1e-9), 0)
        aside_m = origins_m + reach_m[:, None] * rays - walls.ends_m[hit, 0]
        share = np.sum(aside_m * walls.along[hit], axis=1) / walls.lengths_m[hit]
        strip = (np.clip(share, 0, 0.999) * self._counts[hit]).astype(int)
        return reach_m, hit, self._firsts[hit] + strip

    def exchange(self, injected: Array) -> Array:
        """All the energy (steps, patches, bands) that leaves the patches, given the first."""
        energy = np.pad(injected, ((self._memory, 0), (0, 0), (0, 0)))
        for step in range(len(injected)):
            passed = self._exchange @ energy[step : step + self._memory].ravel()
            energy[step + self._memory] += passed.reshape(injected.shape[1:])
        return energy[self._memory :]

    def views(self, point_m: Array) -> tuple[Array, Array]:
        """The patches in view, and the share (n, bands) of the sphere that each shines from."""
        reach_m, _, patch = self.cast(point_m, _LISTENING)
        rays = np.bincount(patch)
        seen = np.flatnonzero(rays)
        rows = np.rint(np.bincount(patch, reach_m)[seen] / rays[seen] / _TABLE_M).astype(int)
        return seen, self._seen[rows] * (rays[seen, None] / len(_LISTENING))


class LateField:
    """Of one source. The patches play its sound through `tails` (TAILS, samples)."""

    def __init__(
        self, patches: Patches, source: Source, length_s: float, rng: np.random.Generator
    ) -> None:
        self._patches, self._steps, count = (
            patches,
            round(length_s / _STEP_S),
            len(patches.widths_m),
        )
        self._lags = rng.uniform(0.5, 1.5, count)
        self._heights_m = 2 * np.tan(np.arcsin(rng.uniform(-0.9, 0.9, count)))
        decays = self.light(source)
        lateness = np.arange(self._steps) @ decays[..., 2]
        self._tail_of = np.argsort(np.argsort(lateness)) * TAILS // count
        self.tails = np.array(
            [_noise(decays[:, self._tail_of == tail].mean(axis=1), rng) for tail in range(TAILS)]
        )

    def light(self, source: Source) -> Array:
        """Set each patch's level and delay for a source, and give the decays from its onset.

        They are (steps, patches, bands). The tails keep the decays of the first call.
        """
        patches, steps = self._patches, self._steps
        energy = patches.exchange(_scattered(patches, source, steps)) + 1e-30
        total = energy.sum(axis=0)
        # The squared pressure in a room that was lined with such patches.
        self._power = 4 * total / (patches.widths_m * patches.plan.height_m)[:, None]
        energy /= total
        onsets = np.argmax(np.cumsum(energy[..., 2], axis=0) > 0.01, axis=0)
        self._before_m = (onsets + self._lags) * _STEP_M
        since = np.minimum(np.arange(steps)[:, None] + onsets, steps - 1)
        return energy[since, np.arange(len(onsets))]

    def at(self, point_m: Array) -> Paths:
        """The loudest patches, made as loud as all of them."""
        seen, shares = self._patches.views(point_m)
        power = self._power[seen] * shares
        loudest = np.argsort(-power[:, 3])[:_MOST_HEARD]
        seen, kept = seen[loudest], power[loudest]
        origins_m = np.column_stack([self._patches.middles_m[seen], self._heights_m[seen]])
        gains = np.sqrt(kept * (power.sum(axis=0) / (kept.sum(axis=0) + 1e-300)))
        return Paths(origins_m, self._before_m[seen], gains, self._tail_of[seen])


def _scattered(patches: Patches, source: Source, steps: int) -> Array:
    """The energy (steps, patches, bands) that the early paths lose to the late field.

    It is what each reflection scatters, and all that is left after the last that is traced.
    """
    plan, surfaces = patches.plan, patches.surfaces
    azimuths = (np.arange(_SOURCE_RAYS) + 0.5) * 2 * np.pi / _SOURCE_RAYS
    levels, slopes = np.tile(_LEVELS, 2), np.append(_RISES / _LEVELS, -_RISES / _LEVELS)
    energy = source.gains(azimuths[:, None], levels) ** 2 * 4 * np.pi / (_SOURCE_RAYS * len(levels))
    rays, points_m = headings(azimuths), np.tile(source.position_m[:2], (_SOURCE_RAYS, 1))
    gone_m, mirrored = np.zeros((_SOURCE_RAYS, 1)), np.ones_like(energy)
    injected = np.zeros((steps, len(patches.widths_m), len(BANDS_HZ)))
    for order in range(1, ORDER + 2):
        reach_m, hit, patch = patches.cast(points_m, rays)
        gone_m += reach_m[:, None]
        points_m = points_m + reach_m[:, None] * rays
        normals = plan.walls.normals[hit]
        rays = rays - 2 * np.sum(rays * normals, axis=1, keepdims=True) * normals
        energy *= np.exp(-surfaces.walls[hit, None]) * (reach_m[:, None, None] > 0)
        layers = ((source.position_m[2] + gone_m * slopes) // plan.height_m).astype(int)
        flight_m, orders = gone_m / levels, (order + np.abs(layers))[..., None]
        left = energy * np.exp(-surfaces.vertical(layers) - flight_m[..., None] * AIR_LOSS_PER_M)
        before, mirrored = mirrored, np.exp(-orders * surfaces.scattering) * (orders <= ORDER)
        step = np.minimum(flight_m // _STEP_M, steps - 1).astype(int)
        np.add.at(injected, (step, patch[:, None]), left * (before - mirrored))
    return injected


def _noise(decay: Array, rng: np.random.Generator) -> Array:
    """A response of unit energy in each band, which `decay` (steps, bands) spreads over time."""
    samples = round(_STEP_S * RATE_HZ)
    length = len(decay) * samples
    bands = fft.irfft(fft.rfft(rng.standard_normal(length)) * band_weights(length), length)
    envelopes = np.repeat(np.sqrt(decay / decay.sum(axis=0) / samples), samples, axis=0)
    return np.sum(bands * envelopes.T, axis=0).astype(np.float32)
