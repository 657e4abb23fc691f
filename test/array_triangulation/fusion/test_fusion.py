import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from array_triangulation.fusion.events import Events
from array_triangulation.fusion.fusion import Fusion
from array_triangulation.fusion.paper.variance import variance_scores
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from audition_core.errors import InputError
from audition_core.geometry import unit_vectors


def at(*places, yaw_sigma=0.01):
    places = np.insert(np.array(places, float), 2, 0, axis=1)
    return Poses.measured(places, np.zeros(len(places)), np.array(0.01), np.array(yaw_sigma))


def events_of(poses, heard, label="source", **values):
    chosen = FusionSettings(**values)
    fusion, events = Fusion(poses, chosen), Events(poses, chosen)
    for array, rows in heard:
        fusion.add(array, rows)
    found = events.add(fusion.fixes(np.inf)) + events.finish()
    found = [event for event in found if event.label(chosen.threshold) == label]
    return sorted(found, key=lambda event: event.place.position_m[0])


def places(events):
    return np.reshape([event.place.position_m[:2] for event in events], (-1, 2))


@pytest.fixture(scope="session")
def chorus(sung):
    return lambda poses, perches, voices: [
        (array, sung(poses, array, perch, voice))
        for array in range(len(poses))
        for perch, voice in zip(perches, voices, strict=True)
    ]


@settings(max_examples=40)
@given(st.floats(0, 6.28), st.floats(6.5, 60) | st.floats(0, 5), st.floats(1.5, 8))
def test_a_bird_anywhere_is_placed_with_its_height(triangle, chorus, angle, distance, height):
    perch = distance * unit_vectors(angle) + [0, 0, height]
    (event,) = events_of(triangle, chorus(triangle, [perch], [1]))
    assert event.place.position_m == pytest.approx(perch, abs=0.02)
    assert event.end_s - event.start_s == pytest.approx(1, abs=0.03)


def test_two_arrays_tell_sources_from_ghosts_by_sound(chorus):
    pair, perches = at((0, 0), (10, 0)), [(3, 6), (7, 6)]
    heard = chorus(pair, perches, [1, 2])
    assert places(events_of(pair, heard)) == pytest.approx(np.array(perches), abs=0.01)
    ghosts = places(events_of(pair, heard, "ghost"))
    assert sorted(ghosts[:, 1]) == pytest.approx([30 / 7, 10], abs=0.01)


def test_three_bearings_that_meet_are_no_source_if_their_sounds_differ(triangle, sung):
    heard = [(array, sung(triangle, array, (1, 2), voice=array)) for array in range(3)]
    assert not events_of(triangle, heard) and len(events_of(triangle, heard, "ghost")) == 1
    (event,) = events_of(triangle, heard, outlier_filter="geometry")
    assert not event.by_sound


def test_the_sound_must_arrive_when_the_position_says(sung):
    pair = at((0, 0), (100, 0))
    for late_s, count in (0, 1), (-0.2, 0):
        heard = [(0, sung(pair, 0, (10, 30), 1)), (1, sung(pair, 1, (10, 30), 1, late_s=late_s))]
        assert len(events_of(pair, heard)) == count


def test_without_sounds_geometry_and_timing_decide(triangle, sung):
    songs = [((1, 2), 0.0), ((-6, 4), 0.6)]
    heard = [(a, sung(triangle, a, perch, None, at_s)) for a in range(3) for perch, at_s in songs]
    events = events_of(triangle, heard)
    assert places(events) == pytest.approx(np.array([(-6, 4), (1, 2)]), abs=0.01)
    assert not any(event.by_sound for event in events)


@pytest.mark.parametrize(("drops", "count"), [(0, 1), (8, 0)])
def test_a_click_is_a_source_but_not_among_raindrops(triangle, sung, drops, count):
    rng = np.random.default_rng(0)
    heard = [
        (array, sung(triangle, array, place, voice, steps=1))
        for array in range(3)
        for voice, place in enumerate([(1, 2), *rng.uniform(-20, 20, (drops, 2))])
        for voice in [voice and voice + 10 * array]
    ]
    assert len(events_of(triangle, heard)) == count


def test_nothing_lies_behind_an_array(chorus):
    pair = at((0, 0), (10, 0))
    heard = chorus(pair, [(5, 5)], [1])
    heard[1][1]["azimuth"] += 180
    assert not events_of(pair, heard) and not events_of(pair, heard, "ghost")


def test_sigma_grows_with_parallel_bearings_and_doubtful_headings(chorus):
    def sigma_m(perch, yaw_sigma=0.01):
        pair = at((0, 0), (10, 0), yaw_sigma=yaw_sigma)
        return events_of(pair, chorus(pair, [perch], [1]))[0].place.sigma_m

    assert sigma_m((5, 5)) < 0.3 and sigma_m((5, 100)) > 20 and sigma_m((5, 0.1)) > 3
    assert sigma_m((5, 5), 0.1) == pytest.approx(0.1 * 50**0.5, rel=0.05)


def test_a_bird_inside_the_largest_site_is_in_range(chorus):
    wide = at((0, 0), (490, 0), (245, 424))
    assert places(events_of(wide, chorus(wide, [(245, 60)], [1])))[0] == pytest.approx(
        [245, 60], abs=0.1
    )


def test_many_arrays_give_one_event_a_bird(chorus):
    ring, perches = (
        at(*20 * unit_vectors(np.arange(16) * np.pi / 8)[:, :2]),
        [(-7, 1), (2, 9), (4, -3)],
    )
    events = events_of(ring, chorus(ring, perches, [1, 2, 3]))
    assert places(events) == pytest.approx(np.array(perches), abs=0.05)
    assert min(len(event.bearings) for event in events) == 16


def test_steady_bearings_are_noise_and_a_pause_ends_an_event(triangle, sung):
    heard = [(a, sung(triangle, a, (1, 2), 1, at_s)) for a in range(3) for at_s in (0, 1.5, 4)]
    for array in range(3):
        heard.append((array, sung(triangle, array, (12, -12), None, steps=50)))
        heard[-1][1]["steady"] = 1
    assert [round(e.end_s - e.start_s, 1) for e in events_of(triangle, heard)] in (
        [2.5, 1],
        [1, 2.5],
    )
    assert places(events_of(triangle, heard, "noise"))[0] == pytest.approx([12, -12], abs=0.01)


@pytest.mark.parametrize(
    ("place", "power_db", "count"),
    [((13, -13), 3, 0), ((10, -15), -8, 0), ((10, -15), 3, 1), ((13, -13), 10, 1)],
)
def test_a_splash_is_no_source_but_a_bird_by_the_river_is(triangle, sung, place, power_db, count):
    heard = []
    for array in range(3):
        river, other = sung(triangle, array, (14, -13), None), sung(triangle, array, place, 1)
        river["steady"], other["power"] = 1, power_db
        heard += [(array, river), (array, other)]
    assert len(events_of(triangle, heard)) == count


@pytest.mark.parametrize(("theta1_m", "count"), [(0.5, 0), (4, 10)])
def test_a_triplet_is_the_mean_of_three_crossings_within_theta1(sung, theta1_m, count):
    poses = at((0, -10), (-10, 0), (-5, 6))
    fusion = Fusion(
        poses, FusionSettings(outlier_filter="variance", window_s=0.1, theta1_m=theta1_m)
    )
    for array, perch in enumerate([(0, 0), (0, 0), (1, 0)]):  # Crossing at (0,0), (1,0) and (0,1).
        fusion.add(array, sung(poses, array, perch, 1))
    assert places(fusion.fixes(np.inf)) == pytest.approx(np.full((count, 2), 1 / 3), abs=1e-3)


def test_the_papers_score_favours_triplets_of_one_cluster():
    rng = np.random.default_rng(0)
    kinds = np.r_[np.repeat(rng.integers(3, size=(60, 1)), 3, axis=1), [[0, 1, 2]] * 20]
    spectra = 10 * rng.standard_normal((3, 65))[kinds] + rng.standard_normal((80, 3, 65))
    scores = variance_scores(spectra, np.arange(160).reshape(-1, 2), FusionSettings())
    assert scores[:60].min() > 0.25 and not scores[60:].any()


def test_the_papers_method_needs_three_arrays():
    with pytest.raises(InputError, match="need 3 to 8 arrays, not 2"):
        Fusion(at((0, 0), (9, 0)), FusionSettings(outlier_filter="ransac"))
