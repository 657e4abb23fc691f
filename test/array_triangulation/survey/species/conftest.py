import numpy as np
import pytest

from array_triangulation.survey.event_table import EVENT_ROW
from array_triangulation.survey.species.detections import DETECTION_ROW


class Chorus:
    """Events of birds that sing in bouts from three posts each, and what a classifier detects.

    It hears 3 s windows at each recorder. Its confidence falls with a song's level, and with that
    of louder songs in the window. It now and then names a wrong species, and is deaf to `unknown`.
    """

    def __init__(self, seed, places_m, birds, range_m, duration_s=900, rest=1.0):
        """`birds` are (species, x, y), and their posts lie within `range_m` of that.

        `rest` scales their pauses.
        """
        sigma_m = 0.3
        rng = np.random.default_rng(seed)
        self.places_m, names = places_m, sorted({name for name, *_ in birds})
        pitches_hz = dict(zip(names, rng.uniform(2000, 5000, len(names)), strict=True))
        songs = []
        for bird, (name, *home_m) in enumerate(birds):
            turns = rng.uniform(0, 6.3) + np.array([0, 2.1, 4.2])
            out_m = range_m * rng.uniform(0.5, 1, (3, 1))
            posts_m = home_m + out_m * np.c_[np.cos(turns), np.sin(turns)]
            time_s = rest * rng.uniform(0, 30)
            while time_s < duration_s:
                post = rng.integers(3)
                for _ in range(rng.integers(4, 12)):
                    end_s, low_hz = (
                        time_s + rng.uniform(1, 2.5),
                        pitches_hz[name] * rng.lognormal(0, 0.1),
                    )
                    songs.append((time_s, end_s, *posts_m[post], low_hz, bird, 3 * bird + post))
                    time_s = end_s + rest * rng.uniform(3, 9)
                time_s += rest**2 * rng.uniform(15, 60)
        starts_s, ends_s, x, y, low_hz, bird, post = np.array(sorted(songs)).T
        self.bird, self.post = bird.astype(int), post.astype(int)
        self.species = np.array([birds[index][0] for index in self.bird], object)
        self.events = events = np.zeros(len(songs), EVENT_ROW)
        events["start_s"], events["end_s"], events["sigma_m"] = starts_s, ends_s, sigma_m
        events["x"], events["y"] = [x, y] + sigma_m * rng.standard_t(5, (2, len(x)))
        events["low_hz"], events["high_hz"] = low_hz, 1.6 * low_hz

        distances_m = np.hypot(x[:, None] - places_m[:, 0], y[:, None] - places_m[:, 1])
        levels_db = 38 - 20 * np.log10(np.hypot(distances_m, 3)) - 0.1 * distances_m
        levels_db += rng.normal(0, 4, levels_db.shape)
        rows = []
        for window_s in np.arange(0, ends_s.max(), 3):
            own = np.flatnonzero(
                np.minimum(ends_s, window_s + 3) - np.maximum(starts_s, window_s) > 0.5
            )
            for array, level_db in enumerate(levels_db[own].T if len(own) else ()):
                over_db = level_db - max(level_db.max() - 12, 0)
                scores = 1 / (1 + np.exp((6 - over_db) / 3 + rng.normal(0, 0.7, len(own))))
                heard = dict(sorted(zip(self.species[own], scores, strict=True)))
                if rng.random() < 0.03:
                    heard.setdefault(rng.choice(names), rng.uniform(0.25, 0.6))
                rows += [
                    (array, window_s, window_s + 3, 0, 15_000, name, score)
                    for name, score in heard.items()
                    if score >= 0.25 and name != "unknown"
                ]
        self.detections = np.array(rows, DETECTION_ROW)

    @classmethod
    def on_a_grid(cls, seed, **options):
        """Nine recorders 35 m apart. Two wrens are neighbours."""
        places_m = np.array([[x, y, 0] for x in (0, 35, 70) for y in (0, 35, 70)])
        birds = [("wren", 15, 20), ("wren", 55, 45), ("robin", 25, 50), ("tit", 45, 20)]
        return cls(seed, places_m, [*birds, ("thrush", 35, 35), ("unknown", 50, 55)], 14, **options)

    @classmethod
    def among_three_arrays(cls, seed, **options):
        """They are 10 m apart, so that each hears every bird."""
        places_m = np.array([[0, 5.8, 0], [-5, -2.9, 0], [5, -2.9, 0]])
        birds = [("wren", -7, 2), ("robin", 6, 4), ("tit", 0, -6), ("unknown", 0, 3)]
        return cls(seed, places_m, birds, 4, **options)


@pytest.fixture(scope="session")
def chorus():
    return Chorus
