import numpy as np
import pytest

from array_triangulation.survey.event_table import EVENT_ROW
from array_triangulation.survey.species.assignment import assign_species
from array_triangulation.survey.species.detections import DETECTION_ROW

PLACES_M = np.array([[0, 0, 0], [40, 0, 0]])


def assigned(songs, detections):
    """Songs are (start, end, x, low, high)."""
    events = np.zeros(len(songs), EVENT_ROW)
    events[["start_s", "end_s", "x", "low_hz", "high_hz"]] = songs
    species, confidence = assign_species(events, np.array(detections, DETECTION_ROW), PLACES_M, 1.5)
    return species.tolist(), confidence.round(2).tolist()


@pytest.mark.parametrize("site", ["on_a_grid", "among_three_arrays"])
def test_a_chorus_with_a_bird_that_the_classifier_does_not_know(chorus, site):
    made = getattr(chorus, site)(0)
    species, _ = assign_species(made.events, made.detections, made.places_m, 1.5)
    right = np.sum(species == made.species)
    assert right > 0.95 * np.sum(species != "") and right > 0.95 * np.sum(made.species != "unknown")


def test_a_lone_song_takes_the_surest_species_and_the_classifiers_confidence():
    detections = [(0, 0, 3, 0, 15e3, "tit", 0.3), (0, 0, 3, 0, 15e3, "wren", 0.8)]
    species, confidence = assigned([(1, 2, 5, 3e3, 6e3), (4, 5, 5, 3e3, 6e3)], detections)
    assert species == ["wren", ""] and confidence[0] == 0.8


@pytest.mark.parametrize(
    ("wren", "tit"),
    [
        ((0, 0, 3, 0, 15e3), (1, 0, 3, 0, 15e3)),
        ((0, 0, 3, 2e3, 4e3), (0, 0, 3, 6e3, 9e3)),
    ],
    ids=["recorder", "band"],
)
def test_two_songs_at_once_are_told_apart(wren, tit):
    songs = [(1, 2, 5, 2e3, 4e3), (1, 2, 35, 6e3, 9e3)]
    assert assigned(songs, [(*wren, "wren", 0.9), (*tit, "tit", 0.6)])[0] == ["wren", "tit"]


def test_what_cannot_be_told_apart_is_not_guessed():
    detections = [(0, 0, 3, 0, 15e3, "wren", 0.9), (0, 0, 3, 0, 15e3, "tit", 0.6)]
    assert assigned([(1, 2, 5, 0, 0), (1, 2, -5, 0, 0)], detections)[0] == ["", ""]


def test_detections_that_meet_no_event():
    assert assigned([(1, 2, 5, 0, 0)], [(0, 9, 12, 0, 15e3, "wren", 0.9)])[0] == [""]


def test_birds_that_always_sing_together_get_no_species_by_chance():
    rng, windows_s = np.random.default_rng(0), range(0, 30, 3)
    songs = [(s + 1, s + 2, x, 3e3, 6e3) for s in windows_s for x in (-5, 5)]
    detections = [
        (0, s, s + 3, 0, 15e3, name, rng.uniform(0.3, 1)) for s in windows_s for name in "ab"
    ]
    assert set(assigned(songs, detections)[0]) == {""}
