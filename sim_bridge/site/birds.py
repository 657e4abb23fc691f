"""Who sings when and where."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from audition_core.typing import Array
from sim_bridge.site.layout import ARRAYS_M, RATE_HZ
from sim_bridge.site.settings import SiteSceneSettings

_PAUSE_S = (1.5, 4.0)
_SONGS_A_PERCH = (2, 7)


@dataclass(frozen=True)
class Song:
    """One song: the truth that a survey is scored against."""

    start_s: float
    position_m: Array
    species: int
    sound: Array

    @property
    def end_s(self) -> float:
        """When it has been sung."""
        return self.start_s + len(self.sound) / RATE_HZ


def songs_of(settings: SiteSceneSettings, species: Sequence[Sequence[Array]]) -> Iterator[Song]:
    """All songs, in order and without end. The birds take the species' repertoires in turn."""
    seed = settings.site_seed
    birds = (
        _songs_of_a_bird(
            settings,
            own := (seed + bird) % len(species),
            species[own],
            np.random.default_rng([seed, 6, bird]),
        )
        for bird in range(settings.birds)
    )
    return heapq.merge(*birds, key=lambda song: song.start_s)


def songs_before(songs: Iterator[Song], time_s: float) -> list[Song]:
    """Those that have begun by then."""
    return list(takewhile(lambda song: song.start_s < time_s, songs))


def _songs_of_a_bird(
    settings: SiteSceneSettings, species: int, repertoire: Sequence[Array], rng: np.random.Generator
) -> Iterator[Song]:
    """Without end: a few songs from each perch, with no regard for the other birds."""
    time_s = rng.uniform(0.3, _PAUSE_S[1])
    while True:
        distance_m = np.sqrt(rng.uniform(settings.nearest_m**2, settings.farthest_m**2))
        angle, height_m = rng.uniform(0, 2 * np.pi), rng.uniform(1, settings.highest_m)
        perch_m = np.array([distance_m * np.cos(angle), distance_m * np.sin(angle), height_m])
        if np.linalg.norm(ARRAYS_M - perch_m, axis=1).min() < 0.5:  # Not on a tripod.
            continue
        for _ in range(rng.integers(*_SONGS_A_PERCH)):
            song = Song(time_s, perch_m, species, repertoire[int(rng.integers(len(repertoire)))])
            yield song
            time_s = song.end_s + rng.uniform(*_PAUSE_S)
