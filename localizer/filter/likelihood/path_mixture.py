"""The likelihood of a stretch among walls: that of the path which explains it best.

No path's weight is over 1, and a particle's own odds can raise it to that. So a source that is
heard by an echo all along pays for it once, in its prior, and not again at each stretch.
"""

from collections.abc import Sequence

import numpy as np

from audition_core.geometry.angles import arctan2
from audition_core.typing import Array
from localizer.filter.likelihood.stretches import Stretch, widened
from localizer.filter.particles import FACING_AWAY, HEIGHT, LOW_OBSTACLES
from localizer.walls.paths import DIRECTIONS, place_of, ring_of

_TYPICAL_FACING_AWAY, _TYPICAL_LOW_OBSTACLES = -1.8, -0.5  # Log odds.
_CLEARS_PER_M = 1.0  # A higher source is heard over more.
_OVER = 0.8
_MOST_AWAY = 4.0  # Or some faint echo would explain any bearing.
_DISTURBED = 0.1  # The chance that a stretch's bearings, though straight, share an error.


def likeliest_path(
    stretches: Sequence[Stretch], offsets: Array, sharp: Array, fit: Array, particles: Array
) -> tuple[Array, Array]:
    """The log-likelihood (s, n), and whether the source was heard in plain sight.

    `offsets` (s, n) are the sources from each stretch's middle, as complex numbers. For the
    straight path, `sharp` is the keyframes' own log-likelihood, and `fit` that of the diffuseness.
    """
    places = zip(stretches, place_of(offsets.real, offsets.imag), strict=True)
    paths = widened(np.stack([stretch.by_place.take(at, axis=0) for stretch, at in places]))
    in_sight, over, faint_echo, echo, indirect, unexplained, aside = np.moveaxis(paths, -1, 0)
    log_scales, novelty = np.array(
        [[each.log_scale, each.novelty] for each in stretches], np.float32
    ).T[..., None]
    low = particles[LOW_OBSTACLES] + _TYPICAL_LOW_OBSTACLES + _CLEARS_PER_M * particles[HEIGHT]
    away = particles[FACING_AWAY] + _TYPICAL_FACING_AWAY
    low, away = np.exp(np.minimum([low, away], [[20], [np.log(_MOST_AWAY)]]), dtype=np.float32)

    bearings = (1 - _DISTURBED) * np.exp(np.minimum(sharp + log_scales, 60))
    bearings += _DISTURBED * _apparent(stretches, offsets)
    straight = (in_sight + _OVER * np.minimum(low * over, 1)) * fit * bearings
    others = np.maximum(np.minimum(away * faint_echo, echo), np.minimum(low, 1) * indirect)
    likelihood = np.maximum(straight, others) + unexplained + np.minimum(away, 1) * aside
    return novelty * np.log(likelihood), (straight > likelihood / 2) & (in_sight + over > 0.7)


def _apparent(stretches: Sequence[Stretch], offsets: Array) -> Array:
    """Each stretch's `apparent` at its `offsets`, interpolated between directions."""
    turns = arctan2(offsets.imag, offsets.real) * np.float32(0.5 / np.pi)
    steps = (turns + 1) * len(DIRECTIONS)
    whole = steps.astype(np.int32)
    rows = ring_of(np.abs(offsets)) * len(DIRECTIONS)
    rows += np.arange(len(stretches), dtype=np.int32)[:, None] * stretches[0].apparent.size
    tables = np.stack([stretch.apparent for stretch in stretches])
    before, after = (tables.take(rows + (whole + by) % len(DIRECTIONS)) for by in (0, 1))
    return before + (after - before) * (steps - whole).astype(np.float32)
