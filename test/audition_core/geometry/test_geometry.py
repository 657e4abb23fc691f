from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from audition_core.codec import MalformedMessageError
from audition_core.drive import DriveSettings, advance
from audition_core.geometry import azimuth_and_distance, compose, to_local, to_world, wrap
from audition_core.geometry.quaternions import planar_pose, quaternion
from audition_core.pose_track import PoseTrack

ANGLES = st.floats(-1000, 1000)
POSES = st.tuples(st.floats(-1e7, 1e7), st.floats(-1e7, 1e7), ANGLES).map(np.array)


def test_left_is_positive():
    azimuth, distance = azimuth_and_distance(np.array([1, 1, np.pi / 2]), np.array([-1.0, 1.0]))
    assert_allclose([azimuth, distance], [np.pi / 2, 2])


@given(POSES, POSES, POSES)
def test_frames_compose_and_invert(first, second, third):
    point = third[:2]
    assert_allclose(to_world(first, to_local(first, point)), point, atol=1e-6)
    in_turn = to_world(first, to_world(second, point))
    assert_allclose(to_world(compose(first, second), point), in_turn, atol=1e-6)


@given(ANGLES)
def test_wrapping_and_a_quaternion_keep_the_direction(angle):
    for same in wrap(angle), planar_pose(_pose(**quaternion(angle)))[2]:
        assert abs(same) <= np.pi and np.exp(1j * same) == pytest.approx(np.exp(1j * angle))


@given(POSES, st.floats(-1, 1), st.floats(-5, 5), st.floats(0, 1))
def test_an_arc_in_two_parts_ends_in_the_same_place(pose, speed, turn, share):
    twist = np.array([speed, turn])
    in_parts = advance(advance(pose, twist, share), twist, 1 - share)
    assert_allclose(in_parts, advance(pose, twist, 1), rtol=0, atol=1e-6)


@given(st.lists(st.tuples(st.floats(0, 100), POSES | st.just(np.full(3, np.nan)))))
def test_a_track_stays_ordered_finite_and_continuous(arrivals):
    track = PoseTrack(5)
    for time_s, pose in arrivals:
        track.append(time_s, pose)
    assert len(track.poses) <= 5 and np.isfinite(track.poses).all()
    assert (np.diff(track.times_s) > 0).all() and (abs(np.diff(track.poses[:, 2])) < 3.15).all()


def test_a_quarter_circle_to_the_left():
    assert_allclose(advance(np.zeros(3), np.array([1.0, 1.0]), np.pi / 2), [1, 1, np.pi / 2])


def test_the_right_wheel_turns_the_base_left():
    speed, turn = DriveSettings().twist(np.array([0.0, 1.0]))
    assert_allclose([speed, turn], [0.13, 0.26 / 0.287])


def test_limits_hold_for_each_wheel_and_keep_the_curve():
    speed, turn = DriveSettings().limited(np.array([0.26, 1.82]))
    assert speed + turn * 0.287 / 2 == pytest.approx(0.26)
    assert speed / turn == pytest.approx(0.26 / 1.82)


def test_poses_are_interpolated_the_short_way_round():
    track = PoseTrack()
    track.append(0.0, np.array([0, 0, 3.0]))
    track.append(1.0, np.array([2, 0, -3.0]))
    x, _, yaw = track.at(np.array([0.5]))[0]
    assert_allclose([x, abs(wrap(yaw))], [1, np.pi])


def test_a_track_is_bounded_and_ignores_late_and_broken_poses():
    track = PoseTrack(3)
    for time_s, x in [(0, 0), (1, 1), (2, 2), (1.5, 9), (2, 9), (3, np.nan), (4, 4)]:
        track.append(time_s, np.array([x, 0.0, 0.0]))
    assert track.poses[:, 0].tolist() == [1, 2, 4]


def _pose(x=0.0, /, **turn):
    return SimpleNamespace(
        position=SimpleNamespace(x=x, y=0.0), orientation=SimpleNamespace(**turn)
    )


def test_quaternions_are_in_ros_order():
    assert quaternion(np.pi / 2) == pytest.approx({"w": 0.5**0.5, "x": 0, "y": 0, "z": 0.5**0.5})
    assert planar_pose(_pose(**quaternion(-2.5)))[2] == pytest.approx(-2.5)


@pytest.mark.parametrize("pose", [_pose(np.nan, **quaternion(0)), _pose(w=0, x=0, y=0, z=0)])
def test_a_broken_pose_is_refused(pose):
    with pytest.raises(MalformedMessageError):
        planar_pose(pose)
