"""The best that a source which stays put can do. A walker must beat that."""

from collections.abc import Callable

import numpy as np

from audition_core.typing import Array
from localizer.tracking.association.frames import Frames
from localizer.tracking.association.places import Places

_ROUNDS, _ELITE = 6, 4
_MISHEARD = 1.0  # In nats.


def best_still(
    frames: Frames, places: Places, gains_of: Callable[[Array], Array], counted: Array
) -> Array:
    """Its gains (chunks,), where `gains_of` gives those of fits (frames, n).

    A walker's filter follows the sound closely, so the review's places are too rough a rival. They
    are refined on the `counted` chunks. And a real head errs by degrees in some directions, which
    does not average out while the robot stands, so there the place may be heard a little off.
    """
    places_m, gains = places.places_m, gains_of(places.fits)
    for _ in range(_ROUNDS):
        elite = np.argsort(-gains[counted].sum(axis=0))[:_ELITE]
        nearby_m = places.near(places_m[elite])
        places_m = np.vstack([places_m[elite], nearby_m])
        gains = np.c_[gains[:, elite], gains_of(frames.at(frames.directions(nearby_m)))]
    best = gains[counted].sum(axis=0).argmax()
    off = gains_of(frames.beside(frames.directions(places_m[[best]])[:, 0])).max(axis=1)
    stood = np.logical_or.reduceat(frames.standing, places.chunks)
    return np.maximum(gains[:, best], np.where(stood, off - _MISHEARD, -np.inf))
