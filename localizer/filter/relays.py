"""Sound from the next room can come through a doorway just as if its source stood in it.

No bearing from this side tells the two apart. So what the filter believes of a place in an opening
is shared with the floor behind it, until the robot has listened from there.
"""

import numpy as np

from audition_core.typing import Array
from localizer.belief import Belief, covering_covariance, normalized, systematic_draw
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.walls.openings import behind
from localizer.walls.walls import Walls

_RELAYED = 0.6  # Over a half, so that the planner goes to look.
_TRIED_PER_M, _TRIED, _DRAWS = 20, (3, 12), 30  # Places that are tried, by the belief's spread.
_EVERY_S = 2.0
_SOMEONE_M, _ROOM_M = 0.4, 3.5


class Relays:
    """Keeps the places behind the openings for a while, as they are slow to find."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._found_s = -np.inf
        self._places_m: Array = np.zeros((0, 3))
        self._tried = 1

    def added(self, belief: Belief, walls: Walls, keyframes: list[Keyframe], legs: Array) -> Belief:
        """The `belief` with those places. Where the lidar sees `legs` (n,), someone does stand."""
        if abs(keyframes[-1].time_s - self._found_s) > _EVERY_S:
            self._found_s = keyframes[-1].time_s
            listeners = np.array([complex(*each.position_m) for each in keyframes])
            self._tried = int(np.clip(_TRIED_PER_M * np.trace(belief.covariance) ** 0.5, *_TRIED))
            tried_m = belief.particles_m[systematic_draw(belief.weights, self._tried, self._rng)]
            self._places_m = np.vstack([self._draw(walls, at, listeners, legs) for at in tried_m])
        if not (count := len(self._places_m)):
            return belief
        each = _RELAYED / (self._tried * _DRAWS)
        particles_m = np.vstack([belief.particles_m, self._places_m])
        weights = np.append(belief.weights * (1 - each * count), np.full(count, each))
        covariance = covering_covariance(particles_m[:, :2] - belief.position_m, weights)
        return Belief(particles_m, weights, belief.position_m, covariance)

    def _draw(self, walls: Walls, at_m: Array, listeners: Array, legs: Array) -> Array:
        place = complex(*at_m[:2])
        if (np.abs(legs - place) < _SOMEONE_M).any():
            return np.zeros((0, 3))
        if not len(places := behind(walls, place, listeners)):
            return np.zeros((0, 3))
        log_prior = walls.log_prior(places) - (np.abs(places - place) / _ROOM_M) ** 2
        drawn = places[systematic_draw(normalized(log_prior), _DRAWS, self._rng)]
        return np.column_stack([drawn.real, drawn.imag, np.full(_DRAWS, at_m[2])])
