"""The guard among walls, behind a planner that would drive straight into them."""

import numpy as np
import pytest

from active_localization.configuration.profiles import PROFILES

BLIND = {
    "all infinite": lambda base: base.blind(0, 180, np.inf),
    "all zero": lambda base: base.blind(0, 180, 0.0),
    "all at the range's limit": lambda base: base.blind(0, 180, 3.5),
    "NaN but for five rear beams": lambda base: base.blind(0, 177, np.nan),
    "the rear half only": lambda base: base.keep_the_rear_half(),
    "zeros over 60 degrees each way": lambda base: base.blind(0, 60, 0.0),
    "zeros over 20 degrees each way": lambda base: base.blind(0, 20, 0.0),
    "frozen": lambda base: base.freeze(),
}


def insist(base, duration_s):
    """Drive, with a user who calls `start` each second."""
    for _ in range(duration_s):
        base.run(1)
        base.guard.start(base.now_s)


@pytest.mark.parametrize("profile", PROFILES)
def test_it_stops_short_of_what_the_lidar_sees(bench, profile):
    base = bench(profile, bench.box(-2, -2, 1.2, 2)).started()
    base.run(10)
    assert 0.015 < base.least_gap_m < 0.1 and base.reason() is None


@pytest.mark.parametrize("fault", BLIND)
@pytest.mark.parametrize("wall_m", [1.0, 5.0], ids=["wall in range", "wall out of range"])
@pytest.mark.parametrize("from_s", [0, 2])
def test_blind_is_not_free(bench, fault, wall_m, from_s):
    base = bench(walls=bench.box(-1, -2, wall_m, 2.2), search_radius_m=20)
    if from_s:
        base.started().run(from_s)
    BLIND[fault](base)
    base.run(0.4)
    base.guard.start(base.now_s)
    base.run(8 + 3 * wall_m)
    assert base.least_gap_m > 0.2 and not base.twist.any()
    assert "lidar" in base.reason() or "scan" in base.reason()


def head_for(base, goal_m, duration_s):
    for _ in range(round(duration_s / 0.12)):
        offset = (complex(*goal_m) - complex(*base.odometry[:2])) / np.exp(1j * base.odometry[2])
        if abs(offset) < 0.2:
            return True
        base.wanted = np.array([0.22 * (abs(np.angle(offset)) < 0.3), 2 * np.angle(offset)])
        base.run(0.12)
    return False


@pytest.mark.parametrize("no_return", [0.0, np.inf, np.nan])
@pytest.mark.parametrize(
    "room",
    [(-20, -0.6, 20, 0.6), (-1, -2.5, 13, 2.5), (-2, -20, 20, 20)],
    ids=["corridor", "long room", "hall with nothing in range"],
)
def test_open_space_beyond_the_lidars_range_is_drivable(bench, room, no_return):
    base = bench(walls=bench.box(*room), search_radius_m=20)
    base.no_return = no_return
    base.run(0.4)
    assert base.guard.start(base.now_s) is None
    assert head_for(base, (9, 0), 65), base.reason()


def test_beams_that_fail_before_the_last_wall_leaves_the_range_are_not_trusted_after(bench):
    base = bench(walls=bench.box(-2.4, -20, 6, 20), search_radius_m=20)
    base.wanted = np.array([0, 1.0])
    base.started().run(6)
    base.blind(0, 60, 0.0)
    assert not head_for(base, (9, 0), 45)
    assert base.least_gap_m > 2 and "lidar" in base.reason()


@pytest.mark.parametrize("shift_m", [(0, 0.1), (0, -0.1), (-0.1, 0), (-0.07, 0.07)])
def test_a_base_that_was_carried_before_its_first_drive_is_not_condemned(bench, shift_m):
    base = bench()
    base.run(1)
    base.pose = base.pose + np.append(shift_m, 0)
    assert base.started().run(4)[-1, 0] == pytest.approx(0.2)


def test_a_noisy_lidar_with_dropouts_and_a_mast_in_front_drives_all_round_a_room(bench):
    walls = np.vstack([bench.box(-1, -1, 6, 4), bench.box(2, 1, 3, 2)])
    base = bench(walls=walls, lidar_blind_m=0.15, search_radius_m=20)
    base.noise_m = 0.02

    def spoil(message):
        message.ranges[base.rng.random(360) < 0.15] = 0
        message.ranges[-8:] = message.ranges[:8] = 0.13

    base.spoil = spoil
    base.started()
    for goal_m in (5, 0), (5, 3), (0, 3), (0, 0):
        assert head_for(base, goal_m, 40), base.reason()


def test_a_post_that_was_seen_is_remembered_when_a_few_beams_lose_it(bench):
    base = bench(walls=np.vstack([bench.box(-1, -1, 6, 1), bench.box(1, -0.02, 1.04, 0.02)]))
    base.started().blind(0, 10, 0.0)
    base.run(6)
    assert base.least_gap_m > 0


def test_the_way_opens_again_once_a_person_has_left(bench):
    room = bench.box(-1, -2, 9, 2)
    base = bench(walls=np.vstack([room, bench.box(0.8, -0.15, 1, 0.15)]), search_radius_m=20)
    assert not head_for(base.started(), (3, 0), 5)
    base.walls = room
    assert head_for(base, (3, 0), 25), base.reason()


def test_a_person_who_walks_about_is_no_fault(bench):
    room = bench.box(-20, -0.9, 20, 0.9)
    base = bench(walls=room, search_radius_m=20)
    base.noise_m = 0.01
    base.started()
    for step in range(100):
        x_m = base.pose[0] - 1.2 + 0.5 * np.sin(step / 3)
        legs = [bench.box(x_m, y_m, x_m + 0.12, y_m + 0.12) for y_m in (-0.2, 0.1)]
        base.walls = np.vstack([room, *legs])
        base.run(0.2)
        assert base.reason() is None


@pytest.mark.parametrize("profile", ["turtlebot3_burger", "turtlebot4"])
@pytest.mark.parametrize("turned_deg", [180, 90, -90, 45])
@pytest.mark.parametrize("wall_m", [0.35, 1.5])
def test_a_lidar_that_is_mounted_otherwise_is_noticed(bench, profile, turned_deg, wall_m):
    base = bench(profile, bench.box(-2, -1.5, wall_m, 1.8))
    base.lidar_yaw += np.radians(turned_deg)
    base.noise_m = 0.01
    insist(base, 20)
    assert base.pose[0] < 0.2 and base.least_gap_m > 0.05
    assert "the scans move against the odometry" in base.reason()


def test_a_lidar_that_is_upside_down_is_noticed_in_a_turn(bench):
    base = bench()
    base.mirror, base.wanted = -1, np.array([0.0, 0.8])
    base.started().run(3)
    assert not base.twist.any() and "the scans move against the odometry" in base.reason()


@pytest.mark.parametrize("noise_m", [0, 0.01])
def test_a_gyro_that_drifts_while_the_base_is_parked_is_no_fault(bench, noise_m):
    base = bench()
    base.noise_m = noise_m
    base.started().wanted = np.zeros(2)
    for _ in range(300):
        base.odometry = base.odometry + np.array([0, 0, np.radians(1.5) * 0.2])
        base.run(0.2)
    base.wanted = np.array([0.2, 0])
    assert base.run(2)[-1, 0] == pytest.approx(0.2)


def test_wheels_that_slip_end_the_drive(bench):
    base = bench()
    base.noise_m = 0.01
    base.started().run(2)
    base.slipping = True
    base.run(1.2)
    assert not base.twist.any() and "the wheels slip" in base.reason()


@pytest.mark.parametrize("delay_s", [1, 2, 3])
@pytest.mark.parametrize("from_s", [0, 2])
def test_late_scans_are_not_taken_for_a_slow_clock(bench, delay_s, from_s):
    base = bench(walls=bench.box(-2, -2, 1.2, 2))
    if from_s:
        base.started().run(from_s)
    base.scan_delay_s = delay_s
    insist(base, 15)
    assert base.least_gap_m > 0.2 and "no usable scan: it arrives" in base.reason()


@pytest.mark.parametrize("delay_s", [1, 3])
def test_late_scans_with_fresh_stamps_are_noticed(bench, delay_s):
    base = bench(walls=bench.box(-2, -2, 0.8, 2))
    base.noise_m = 0.01
    base.restamp(delay_s)
    base.run(4)
    assert base.guard.start(base.now_s) is None
    base.run(10)
    assert 0 < base.pose[0] < 0.2 and "driver lags" in base.reason()


def test_a_return_within_the_footprint_is_named(bench):
    base = bench(walls=np.vstack([bench.box(-2, -2, 2, 2), bench.box(0, 0.15, 0.02, 0.17)]))
    base.run(1)
    assert "set lidar_blind_m" in base.guard.start(base.now_s)


@pytest.mark.parametrize(("stale_after_s", "gap_s"), [(0.4, 0.4), (0.4, 1.0), (2, 1.2), (2, 2.2)])
@pytest.mark.parametrize("wanted", [(0.2, 0), (0.1, 1.2)])
@pytest.mark.parametrize("phase", range(0, 10, 2))
def test_a_gap_in_the_odometry_is_not_blamed_on_the_lidar(
    bench, stale_after_s, gap_s, wanted, phase
):
    base = bench(stale_after_s=stale_after_s)
    base.wanted = np.array(wanted)
    base.started().run(1 + 0.04 * phase)
    base.run(gap_s, without=["odometry"])
    base.run(0.4)
    assert base.guard.start(base.now_s) is None
    assert base.run(1.5)[-1].any() and base.reason() is None


@pytest.mark.parametrize(("mended", "wall_m"), [(True, 2.0), (False, 2.0), (True, 0.45)])
def test_a_distrusted_lidar_gets_another_try_after_a_while_if_there_is_room(bench, mended, wall_m):
    base = bench(walls=bench.box(-2, -1.5, wall_m, 1.8))
    base.lidar_yaw += np.pi
    insist(base, 3)
    base.lidar_yaw -= np.pi * mended
    insist(base, 25)
    assert base.pose[0] < 0.2 and "the scans move against the odometry" in base.reason()
    insist(base, 8)
    assert (base.reason() is None) == (base.pose[0] > 0.4) == (mended and wall_m > 1)
