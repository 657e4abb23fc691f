"""The default estimator, on planted evidence."""

import numpy as np
import pytest
from planted import Listener

from audition_core.geometry import to_world
from audition_core.geometry.ellipses import semi_major_m
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.position_table import POSITION_ROW
from localizer.localizer import Localizer, State
from localizer.settings import LocalizerSettings
from localizer.tracking.ear_order import EarOrder


def test_silence_gives_no_belief_and_a_reason():
    report = Listener().drive((0.2, 0), 2, None)
    assert (report.belief, report.state) == (None, State.SILENT)
    assert "no sound" in report.reason


def test_front_and_back_stay_apart_until_a_turn_decides():
    listener, source = Listener(), (-2, 1, 0)
    listener.drive((0, 0), 3, source)
    assert sorted(np.sign(listener.modes()["x"])) == [-1, 1]
    listener.drive((0, 0.5), 2, source)
    (mode,) = listener.modes()
    assert np.arctan2(mode["y"], mode["x"]) == pytest.approx(np.arctan2(1, -2), abs=0.05)


def test_standing_still_does_not_shrink_the_belief():
    listener, source = Listener(), (2, 1, 0)
    early = semi_major_m(listener.drive((0, 0), 3, source).belief.covariance)
    late = listener.drive((0, 0), 60, source)
    assert semi_major_m(late.belief.covariance) > 0.7 * early
    assert late.state is State.SEARCHING and listener.covers(source)


@pytest.mark.parametrize("height_m", [0, 0.6])
@pytest.mark.parametrize("start", [(0, 0, 0), (500_000, 5_700_000, 40.0)])
def test_a_drive_round_a_source_finds_it_at_any_height_and_origin(start, height_m):
    listeners = [Listener(start, seed=seed) for seed in range(3)]
    source = (*to_world(np.array(start), np.array([0.6, 1.2])), height_m)
    for listener in listeners:
        belief = listener.drive((0.25, 0.25), 18, source).belief
    assert np.median([np.linalg.norm(each.error(source)) for each in listeners]) < 0.05
    assert belief.weights @ abs(belief.particles_m[:, 2]) == pytest.approx(height_m, abs=0.2)


def test_drift_is_learnt_and_followed_through_silence():
    listeners, source = [Listener(drift=(1.0, 1.04), seed=seed) for seed in range(5)], (0.6, 1.2, 0)
    for listener in listeners:
        listener.drive((0.25, 0.25), 20, source)
        listener.drive((0, 1.0), 13, source)
        listener.drive((0, 1.0), 6, None)  # Unaccounted for, this would put the source 0.35 m off.
    assert np.mean([np.linalg.norm(each.error(source)) for each in listeners]) < 0.11
    assert all(each.covers(source) for each in listeners)


def test_a_moved_source_is_searched_for_again_but_a_brief_other_sound_is_not():
    listener, first, second = Listener(), (0.6, 1.2, 0), (-1.5, 3.5, 0)
    assert listener.drive((0.25, 0.25), 25, first).state is State.FOUND
    listener.drive((0, 1.0), 1.3, first)
    assert listener.drive((0, 0), 3, (3, -2, 0)).state is State.FOUND
    listener.drive((0, 0), 1, first)
    assert np.linalg.norm(listener.error(first)) < 0.1
    assert listener.drive((0, 0), 6, second).state is State.SEARCHING
    listener.drive((0.25, 0.15), 15, second)
    assert np.linalg.norm(listener.error(second)) < 0.4


def test_cues_wait_for_their_poses_and_broken_ones_are_dropped():
    listener = Listener()
    localizer, rows = listener.localizer, listener.cues((2, 1, 0), np.zeros((4, 3)))
    broken = rows.copy()
    broken["onset_evidence"][:, 7] = np.nan
    for cues in broken, rows[:3], rows:
        localizer.add_cues(cues)
    assert localizer.step() is None
    localizer.track.append(1.0, np.zeros(3))
    assert np.isfinite(localizer.step().belief.covariance).all()
    assert localizer.step(flush=True).time_s == pytest.approx(0.1)
    assert localizer.step(flush=True) is None


@pytest.mark.parametrize("first_pose_s", [0, 0.02, 0.045, 0.07])
def test_no_frame_waits_for_the_next_block_whenever_the_localizer_joins(first_pose_s):
    listener = Listener()
    localizer = Localizer(LocalizerSettings())
    localizer.track.append(first_pose_s, np.zeros(3))
    localizer.track.append(1.0, np.zeros(3))
    for listener.time_s in 0.0, 0.1, 0.2:
        localizer.add_cues(listener.cues(None, None))
        reports = list(iter(localizer.step, None))
    assert [report.time_s for report in reports] == [pytest.approx(0.3)]


def test_a_fan_does_not_replace_a_source_that_has_fallen_silent():
    listener, talker = Listener(), (0.6, 1.2, 0)
    listener.drive((0.25, 0.25), 22, talker)
    onsets = listener.cues

    def steady(source, poses):
        rows = onsets(source, poses)
        rows["steady_evidence"], rows["steady_weight"] = (
            rows["onset_evidence"],
            rows["onset_weight"],
        )
        rows["onset_evidence"] = rows["onset_weight"] = 0
        return rows

    listener.cues = steady
    assert listener.drive((0, 0), 40, (1, -3, 0)).state is State.SILENT
    assert np.linalg.norm(listener.error(talker)) < 0.1


@pytest.mark.parametrize("slam", [None, (3, -2, 0)], ids=["silence", "a door elsewhere"])
def test_a_found_source_falls_silent_keeps_its_place_and_is_found_again_at_once(slam):
    listener, talker = Listener(), (0.6, 1.2, 0)
    found = listener.drive((0.25, 0.25), 22, talker)
    assert listener.drive((0, 0), 14, None).state is State.FOUND
    listener.drive((0, 0), 0.1, slam)
    silent = listener.drive((0, 0), 2, None)
    assert silent.state is State.SILENT and "last heard 16 s ago" in silent.reason
    assert silent.last_heard_s == pytest.approx(22, abs=0.1)
    assert silent.belief.position_m == pytest.approx(found.belief.position_m, abs=0.02)
    listener.drive((0, 0), 20, None)
    again = listener.drive((0, 0), 0.1, talker)
    assert again.state is State.FOUND and again.last_heard_s == pytest.approx(58.2, abs=0.1)


@pytest.mark.parametrize("gap_s", [3, 10])
def test_audio_in_a_gap_in_the_poses_is_left_out_with_a_warning(gap_s):
    listener, source = Listener(), (0.6, 1.2, 0)
    assert not listener.drive((0.25, 0.25), 8, source).warning
    listener.posed = False
    for turn in 1, -1:
        listener.drive((0.25, turn), gap_s / 2, source)
    listener.posed = True
    assert listener.drive((0, 0), 0.3, None).last_heard_s == pytest.approx(8, abs=0.1)
    assert "gap in the poses" in listener.report.warning and listener.covers(source)
    assert listener.report.warning in listener.report.reason
    assert not listener.drive((0.25, 0.25), 6, source).warning and listener.covers(source)


def test_swapped_ears_are_named_and_never_found_even_where_a_mirror_image_fits():
    listener, source = Listener(found_within_m=0.5), (0.6, 1.2, 0)
    listener.side = -1
    assert listener.drive((0.25, 0), 4, source).ear_order is EarOrder.UNCHECKED
    assert listener.drive((0.25, 0.25), 20, source).ear_order is EarOrder.SWAPPED
    listener.localizer.forget()  # That is the belief, and the wiring stays.
    report = listener.drive((0.25, 0), 12, (*to_world(listener.pose, np.array([1.5, 0.5])), 0))
    assert semi_major_m(report.belief.covariance) < 0.5
    assert report.state is State.SEARCHING and "swap_ears" in report.reason


@pytest.mark.parametrize("velocity_m_s", [(0.3, -0.1), (0.4, 0.3)])
def test_a_walker_on_a_course_of_its_own_is_not_taken_for_swapped_ears(velocity_m_s):
    listener = Listener()
    for step in range(200):
        place_m = np.array([1, 2]) + np.array(velocity_m_s) * step / 10
        report = listener.drive((0.2, 0.6 * np.cos(step / 8)), 0.1, (*place_m, 0))
        assert report.ear_order is not EarOrder.SWAPPED


def from_arrays(listener, *points, label=0):
    rows = np.zeros(len(points), POSITION_ROW)
    rows["x"], rows["y"] = np.transpose(points)
    rows["covariance"], rows["label"] = [0.02, 0, 0, 0.02], label
    listener.localizer.add_positions(rows)
    return listener.drive((0, 0), 0.1, None)


def test_an_arrays_position_gives_the_distance_but_repeating_it_adds_nothing():
    listener, source = Listener(), (3, 1.5, 0)
    assert from_arrays(listener, (9, 9)).belief is None
    before_m = semi_major_m(listener.drive((0, 0.5), 2, source).belief.covariance)
    once_m = semi_major_m(from_arrays(listener, source[:2]).belief.covariance)
    assert np.linalg.norm(listener.error(source)) < 0.2 and once_m < before_m / 2
    for _ in range(20):
        report = from_arrays(listener, source[:2])
    assert semi_major_m(report.belief.covariance) == pytest.approx(once_m, rel=0.2)
    listener.drive((0, 0), 11, None)  # Then it is forgotten, and only the bearing is left.
    assert semi_major_m(listener.drive((0, 0), 1, source).belief.covariance) > 1.5 * once_m


def test_other_sounds_ghosts_and_nonsense_from_the_arrays_do_not_mislead():
    listener, source = Listener(), (3, 1.5, 0)
    listener.drive((0, 0.5), 2, source)
    from_arrays(listener, (-2, -2), (np.nan, 1), (1e30, 0))
    from_arrays(listener, (1, 0.5), label=1)
    assert listener.covers(source) and semi_major_m(listener.report.belief.covariance) > 1


def test_a_map_that_comes_late_reaches_a_robot_that_stands():
    listener, cells = Listener(), np.full((120, 120), 100, np.int8)
    cells[1:-1, 1:-1] = 0

    def outside():
        belief = listener.drive((0, 0), 2, (2, 1, 0)).belief
        return belief.weights @ (np.abs(belief.particles_m[:, :2]).max(axis=1) > 3.3)

    assert outside() > 0.15
    listener.localizer.surroundings.set_map(OccupancyGrid(cells, 0.05, np.array([-3.0, -3, 0])))
    assert outside() < 0.05
