import numpy as np
import pytest
from matplotlib.path import Path

from array_triangulation.survey.event_table import EVENT_ROW
from array_triangulation.survey.species.territories import SONG_POST, TERRITORY, find_areas


def areas(events, species, kind, territory_m=100):
    names = np.broadcast_to(np.array(species, object), len(events))
    found = find_areas(events, np.arange(len(events)), names, 1.5, territory_m)
    return [area for area in found if area.kind == kind]


def two_posts(apart_m, every_s, songs=20, spread_m=0.3):
    """They sing in turn."""
    events, rng = np.zeros(songs, EVENT_ROW), np.random.default_rng(0)
    events["start_s"] = every_s * np.arange(songs)
    events["end_s"], events["sigma_m"] = events["start_s"] + 2, 0.3
    events["x"], events["y"] = rng.normal([[371_300], [5_934_600]], spread_m, (2, songs))
    events["x"][1::2] += apart_m
    return events


def test_each_bird_of_a_chorus_has_its_posts_and_one_territory(chorus):
    made = chorus.on_a_grid(0)
    posts, territories = (areas(made.events, made.species, kind) for kind in (SONG_POST, TERRITORY))
    assert sorted(made.post[area.events[0]] for area in posts) == sorted(set(made.post))
    assert sorted(tuple(set(made.bird[area.events])) for area in territories) == [
        (bird,) for bird in range(6)
    ]
    for area in posts + territories:
        points_m = made.events[["x", "y"]][area.events].tolist()
        assert Path(area.outline_m).contains_points(points_m).mean() >= 0.95
        x, y = (area.outline_m - area.centre_m).T
        assert (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2 == pytest.approx(area.area_m2)


@pytest.mark.parametrize(
    ("apart_m", "every_s", "birds"), [(30, 20, 1), (30, 1, 2), (30, 3, 2), (150, 60, 2)]
)
def test_posts_are_one_birds_if_it_could_fly_between_them(apart_m, every_s, birds):
    assert len(areas(two_posts(apart_m, every_s), "wren", TERRITORY)) == birds


def test_a_seasons_scatter_does_not_join_two_posts():
    events = two_posts(4, 20, songs=20_000, spread_m=0.8)
    posts = areas(events, "wren", SONG_POST)
    assert sorted(post.centre_m[0] - 371_300 for post in posts) == pytest.approx([0, 4], abs=0.1)


def test_songs_with_no_species_have_posts_but_no_territory_and_vague_ones_neither():
    events = two_posts(30, 20, spread_m=0)
    events["sigma_m"][0] = 20
    assert [len(post.events) for post in areas(events, "", SONG_POST)] == [10, 9]
    assert not areas(events, "", TERRITORY) and not areas(events[:2], "wren", TERRITORY)
