"""Song posts and territories, as territory mapping draws them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering

from array_triangulation.survey.species.modes import modes, resolution_m
from audition_core.geometry import unit_vectors
from audition_core.typing import Array

SONG_POST, TERRITORY = "song post", "territory"
_LEAST_SONGS = 3
_INSIDE = 95  # Per cent of the songs.
_FLIGHT_M_S = 10.0
_SONGS_AHEAD = 4
_LEAST_CONTESTS = 2, 0.03  # In number, and of the songs of the quieter post.
_OCTAGON = unit_vectors(np.arange(8) * np.pi / 4)[:, :2]


@dataclass(frozen=True)
class Area:
    """A song post or a territory. Each `kind` is numbered from 1."""

    kind: str
    number: int
    species: str
    events: Array
    """The places of its songs among the survey's events, in order of time."""
    centre_m: Array
    outline_m: Array
    """The corners (n, 2), counter-clockwise."""
    area_m2: float


def find_areas(
    events: Array, songs: Array, species: Array, song_post_m: float, territory_m: float
) -> Iterator[Area]:
    """Of the `events` whose places `songs` gives. Those with no species have song posts only."""
    post_numbers, territory_numbers = count(1), count(1)
    for name in sorted(set(species[songs])):
        posts = [
            _area(SONG_POST, next(post_numbers), name, events, own)
            for own in _song_posts(events, songs[species[songs] == name], song_post_m)
        ]
        yield from posts
        for own in _territories(events, posts, territory_m) if name and posts else ():
            yield _area(TERRITORY, next(territory_numbers), name, events, own)


def _song_posts(events: Array, songs: Array, least_m: float) -> list[Array]:
    """The busiest first. A song that is too vaguely placed belongs to none."""
    apart_m = resolution_m(events[songs], least_m)
    songs = songs[events["sigma_m"][songs] <= apart_m]
    groups = _groups(songs, modes(_points_m(events[songs]) / apart_m))
    return [group for group in groups if len(group) >= _LEAST_SONGS]


def _territories(events: Array, posts: list[Area], widest_m: float) -> list[Array]:
    """Complete linkage, so that no territory is wider, and none holds two posts that contest."""
    songs = np.concatenate([post.events for post in posts])
    sizes = [len(post.events) for post in posts]
    post_of = np.repeat(np.arange(len(posts)), sizes)
    if len(posts) == 1:
        return [songs]
    centres_m = np.array([post.centre_m for post in posts])
    apart_m = cdist(centres_m, centres_m)
    least = np.maximum(_LEAST_CONTESTS[0], _LEAST_CONTESTS[1] * np.minimum.outer(sizes, sizes))
    order = np.argsort(songs)
    apart_m[_contests(events[songs[order]], post_of[order], apart_m) >= least] = 2 * widest_m
    linkage = AgglomerativeClustering(
        None, metric="precomputed", linkage="complete", distance_threshold=widest_m
    )
    return _groups(songs, linkage.fit_predict(apart_m)[post_of])


def _contests(songs: Array, post_of: Array, apart_m: Array) -> Array:
    """How often two posts sing at once, or sooner after each other than one bird could fly."""
    counts = np.zeros_like(apart_m)
    for ahead in range(1, _SONGS_AHEAD + 1):
        first, second = post_of[:-ahead], post_of[ahead:]
        pause_s = songs["start_s"][ahead:] - songs["end_s"][:-ahead]
        np.add.at(counts, (first, second), pause_s < apart_m[first, second] / _FLIGHT_M_S)
    np.fill_diagonal(counts, 0)
    return counts + counts.T


def _area(kind: str, number: int, species: str, events: Array, own: Array) -> Area:
    """The 95% minimum convex polygon, widened by the songs' median standard deviation."""
    points_m = _points_m(events[own])
    centre_m = points_m.mean(axis=0)
    out_m = np.linalg.norm(points_m - centre_m, axis=1)
    inner_m = points_m[out_m <= np.percentile(out_m, _INSIDE, method="higher")] - centre_m
    margin_m = max(float(np.median(events["sigma_m"][own])), 0.05)
    hull = ConvexHull((inner_m[:, None] + margin_m * _OCTAGON).reshape(-1, 2))
    outline_m = centre_m + hull.points[hull.vertices]
    return Area(kind, number, species, own, centre_m, outline_m, float(hull.volume))


def _groups(songs: Array, labels: Array) -> list[Array]:
    order = np.lexsort([songs, labels])
    groups = np.split(songs[order], np.flatnonzero(np.diff(labels[order])) + 1)
    return sorted(groups, key=len, reverse=True)


def _points_m(events: Array) -> Array:
    return np.column_stack([events["x"], events["y"]])
