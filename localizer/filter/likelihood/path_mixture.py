"""The likelihood of a stretch among walls: a mixture of the paths by which it may have come.

Each place's weights sum to 1, so sound that says nothing favours no place, in sight or hidden. The
weights were fitted by maximum likelihood to simulated searches and loops, on seeds from 100000.
Those of the echoes were then adjusted on recordings of a talker who faces a wall or is hidden.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy import ndimage
from scipy.special import expit

from audition_core.geometry.angles import arctan2
from audition_core.typing import Array
from localizer.filter.particles import FACING_AWAY, HEIGHT, LOW_OBSTACLES
from localizer.walls.paths import (
    APPARENT_OF_PLACE,
    DIRECTIONS,
    PLACE_RANGES_M,
    PLACES,
    Paths,
    place_of,
    ring_of,
)

# A table has the chances that a place is in sight, and heard over what is in the way. Then comes a
# weight, and that times a likelihood: for the echoes that a source's odds of facing away raise, and
# summed over all other paths.
_COLUMNS = 6
_IN_SIGHT, _OVER, _AWAY_WEIGHT, _AWAY, _REST_WEIGHT, _REST = range(_COLUMNS)
# Weights beside the straight path's 1 in sight.
_AWAY_IN_SIGHT, _AWAY_HIDDEN = 0.015, 0.06
_ASKEW_IN_SIGHT, _UNEXPLAINED_PER_M = 0.06, 0.035
_ECHO, _BENT, _ASKEW_OVER, _UNEXPLAINED = 0.3, 0.3, 0.08, 0.72
_OVER_AT_1_M, _CLEARS_PER_M = 1.6, 0.8  # A source is heard over more if it is near, and high.
_DISTURBED = 0.1  # The chance that a stretch's bearings, though straight, share an error.
_ASKEW_STEPS, _BENT_STEPS = 4.5, 8.0  # The spread of those paths' directions.
_FAINTEST_ECHO = 1e-5
_NEAR_RINGS = 3
_STEADY_IN_SIGHT, _STEADY_HIDDEN = 0.02, 1.5
_OPEN_MINDED = 30.0  # The odds of facing away at which places are proposed.


class Tabulated(Protocol):
    """A stretch."""

    apparent: Array
    by_place: Array
    log_scale: float
    novelty: float


def onset_table(paths: Paths, apparent: Array, diffuseness: float) -> Array:
    """For sound with the likelihood `apparent` (ranges, directions) of each apparent position."""
    powers = paths.echo_gains**3  # The strongest takes most onsets.
    gains, heard = (
        np.bincount(paths.echo_places, each, len(PLACES)).astype(np.float32)
        for each in (powers, powers * apparent.take(paths.echo_apparent))
    )
    echoes = np.array([gains, heard]) / (gains + _FAINTEST_ECHO)
    askew = ndimage.gaussian_filter1d(apparent, _ASKEW_STEPS, mode="wrap").take(APPARENT_OF_PLACE)
    bent = ndimage.gaussian_filter1d(apparent[_NEAR_RINGS:].mean(axis=0), _BENT_STEPS, mode="wrap")
    askew, bent = _weighed(askew), _weighed(bent[paths.first_leg])
    in_sight, hidden, over = paths.in_sight, 1 - paths.in_sight, paths.over
    rest = in_sight * (_ASKEW_IN_SIGHT * askew + _UNEXPLAINED_PER_M * PLACE_RANGES_M)
    rest += hidden * (_ECHO * echoes + _BENT * bent + _ASKEW_OVER * over * askew + _UNEXPLAINED)
    away = (_AWAY_IN_SIGHT * in_sight + _AWAY_HIDDEN * hidden) * echoes
    table = np.vstack([in_sight, over, away, rest])
    # Sound that is very clear has seldom come by another path than the straight one.
    table[[_AWAY, _REST]] *= 0.6 + 0.7 * float(expit((diffuseness - 0.15) / 0.1))
    return _halved(table.T)


def steady_table(paths: Paths) -> Array:
    """No echo of a steady sound stands out. Out of sight, it comes from everywhere."""
    table = np.zeros((len(PLACES), _COLUMNS), np.float32)
    table[:, _IN_SIGHT], table[:, _OVER] = paths.in_sight, paths.over
    table[:, _REST] = _STEADY_IN_SIGHT + _STEADY_HIDDEN * (1 - paths.in_sight)
    table[:, _REST_WEIGHT] = table[:, _REST]
    return _halved(table)


def chance_straight(table: Array, offsets: Array, particles: Array) -> Array:
    """That sound comes straight, in sight or over furniture, from `particles` at `offsets` (n,)."""
    in_sight, over = _widened(table[place_of(offsets.real, offsets.imag), : _OVER + 1]).T
    return np.minimum(_straight_weight(in_sight, over, np.abs(offsets), particles), 1)


def rough_likelihood(stretch: Tabulated) -> Array:
    """Of each place (places,), roughly, to propose particles from."""
    in_sight, over, away_weight, away, rest_weight, rest = _widened(stretch.by_place).T
    straight = in_sight + _OVER_AT_1_M * over / np.maximum(PLACE_RANGES_M, 1)
    heard = straight * stretch.apparent.take(APPARENT_OF_PLACE) + _OPEN_MINDED * away + rest
    return heard / (straight + _OPEN_MINDED * away_weight + rest_weight)


def mixed_paths(
    stretches: Sequence[Tabulated], offsets: Array, sharp: Array, fit: Array, particles: Array
) -> tuple[Array, Array]:
    """The log-likelihood (s, n), and whether the source was heard in plain sight.

    `offsets` (s, n) are the sources from each stretch's middle, as complex numbers. For the
    straight path, `sharp` is the keyframes' own log-likelihood, and `fit` that of the diffuseness.
    """
    places = zip(stretches, place_of(offsets.real, offsets.imag), strict=True)
    paths = _widened(np.stack([stretch.by_place.take(at, axis=0) for stretch, at in places]))
    in_sight, over, away_weight, away, rest_weight, rest = np.moveaxis(paths, -1, 0)
    log_scales, novelty = np.array(
        [[each.log_scale, each.novelty] for each in stretches], np.float32
    ).T[..., None]
    averted, ranges_m = _odds(particles[FACING_AWAY]), np.abs(offsets)
    weight = _straight_weight(in_sight, over, ranges_m, particles)
    bearings = (1 - _DISTURBED) * np.exp(np.minimum(sharp + log_scales, 40))
    bearings += _DISTURBED * _apparent(stretches, offsets, ranges_m)
    straight = weight * fit * bearings
    heard = straight + averted * away + rest
    likelihood = heard / (weight + averted * away_weight + rest_weight)
    return novelty * np.log(likelihood), (straight > heard / 2) & (in_sight + over > 0.7)


def _straight_weight(in_sight: Array, over: Array, ranges_m: Array, particles: Array) -> Array:
    low = _odds(particles[LOW_OBSTACLES] + _CLEARS_PER_M * particles[HEIGHT])
    return in_sight + _OVER_AT_1_M * low * over / np.square(np.maximum(ranges_m, 1))


def _odds(logs: Array) -> Array:
    return np.exp(np.minimum(logs, 20), dtype=np.float32)


def _weighed(likelihoods: Array) -> Array:
    """A path's two rows of a table, for a weight of 1."""
    return np.array([np.ones_like(likelihoods), likelihoods])


def _apparent(stretches: Sequence[Tabulated], offsets: Array, ranges_m: Array) -> Array:
    """Each stretch's `apparent` at its `offsets`, interpolated between directions."""
    turns = arctan2(offsets.imag, offsets.real) * np.float32(0.5 / np.pi)
    steps = (turns + 1) * len(DIRECTIONS)
    whole = steps.astype(np.int32)
    rows = ring_of(ranges_m) * len(DIRECTIONS)
    rows += np.arange(len(stretches), dtype=np.int32)[:, None] * stretches[0].apparent.size
    tables = np.stack([stretch.apparent for stretch in stretches])
    before, after = (tables.take(rows + (whole + by) % len(DIRECTIONS)) for by in (0, 1))
    return before + (after - before) * (steps - whole).astype(np.float32)


def _halved(floats: Array) -> Array:
    """Their upper halves (bfloat16). The tables are most of a source's memory."""
    words = np.ascontiguousarray(floats, np.float32).view(np.uint32)
    return (words >> np.uint32(16)).astype(np.uint16)


def _widened(halves: Array) -> Array:
    """NumPy does this far faster than from float16."""
    return (halves.astype(np.uint32) << np.uint32(16)).view(np.float32)
