import numpy as np
import pytest
from numpy.testing import assert_allclose

from audition_core.drive import DriveSettings
from audition_core.errors import InputError
from sim_bridge.settings import OdometrySettings
from sim_bridge.world import lidar
from sim_bridge.world.base import Base
from sim_bridge.world.odometry import Odometer
from sim_bridge.world.plan import Plan
from sim_bridge.world.routes import reachable, shortest_drive_m

HALL = Plan.room([500, 500])


def driven(twist, steps, plan=HALL, start=(250, 250, 0), seed=0, **errors):
    drive = DriveSettings()
    rng = np.random.default_rng(seed)
    odometer = Odometer(OdometrySettings(**errors), drive.wheel_separation_m, rng)
    base = Base(drive, plan, np.array(start, float), odometer)
    for _ in range(steps):
        base.drive(np.array(twist, float), np.array([0.1]))
    return base


def heading_error_deg(base):
    return np.degrees(base.odometry[2] - base.pose[2])


def test_odometry_starts_at_zero_and_drifts():
    errors = {"distance_drift": 0.01, "turn_drift": 0.02, "start": (2, 2, np.pi / 2)}
    straight, turned = driven([0.2, 0], 50, **errors), driven([0, 1], 10, **errors)
    assert_allclose([straight.pose, turned.pose], [[2, 3, np.pi / 2], [2, 2, np.pi / 2 + 1]])
    assert_allclose(abs(straight.odometry - [1, 0, 0]), [0.01, 0, 0], atol=1e-9)
    assert_allclose(abs(turned.odometry - [0, 0, 1]), [0, 0, 0.02], atol=1e-9)


def test_a_gyros_bias_turns_the_odometry_of_a_base_that_stands():
    base = driven([0, 0], 100, heading_from="gyro", gyro_bias_deg_s=0.5)
    assert heading_error_deg(base) == pytest.approx(5) and base.pose[2] == 0
    with pytest.raises(InputError, match="heading_from"):
        OdometrySettings(gyro_bias_deg_s=0.5)


@pytest.mark.parametrize(("sensor", "error_deg"), [("wheels", 10), ("gyro", 0)])
def test_a_slip_turns_the_base_and_only_a_gyro_feels_it(sensor, error_deg):
    base = driven([0.2, 0], 30, slip_at_s=1, slip_deg=10, heading_from=sensor)
    assert abs(np.degrees(base.pose[2])) == pytest.approx(10)
    assert abs(heading_error_deg(base)) == pytest.approx(error_deg, abs=1e-9)


def test_unequal_wheels_drive_a_curve_that_the_odometry_takes_for_straight():
    base = driven([0.2, 0], 50, wheel_mismatch=0.01)
    assert abs(base.pose[2]) == pytest.approx(0.01 / 0.287) and base.odometry[2] == 0


@pytest.mark.parametrize(
    ("errors", "spread_deg"),
    [
        ({"wheel_noise": 0.01}, np.degrees(0.01 * np.sqrt(2 * 0.25) / 0.287)),
        ({"heading_from": "gyro", "gyro_noise_deg": 0.3}, 0.3),
        ({"heading_from": "gyro", "gyro_wander_deg_s": 1}, np.sqrt(2 / 100 / 3)),
        ({"slips_per_m": 4, "slip_deg": 0.2}, 0.2 * np.sqrt(2)),
    ],
)
def test_random_errors_have_their_stated_size(errors, spread_deg):
    drawn = [heading_error_deg(driven([0.25, 0], 10, seed=seed, **errors)) for seed in range(150)]
    assert np.std(drawn) == pytest.approx(spread_deg, rel=0.25)


def test_a_wall_stops_the_base_and_the_lidar_sees_it():
    plan = Plan.room([3, 9])
    assert_allclose(lidar.scan(np.array([2.0, 2, 0]), plan)[[0, 90, 180, 270]], [1, np.inf, 2, 2])
    base = driven([9, 0], 100, plan, (2, 2, 0))
    assert 2.74 < base.pose[0] <= 2.78 and base.bumps


def test_a_box_stops_the_base_shows_on_the_lidar_and_can_cut_a_room_in_two():
    plan, start = Plan.room([6, 3], [[[3, 0.5], [3.4, 2.5]]]), np.array([2, 1.5, 0])
    assert_allclose(lidar.scan(start, plan)[[0, 30, 180]], [1, 1.1547, 2], atol=1e-4)
    base = driven([0.2, 0], 100, plan, start)
    assert 2.74 < base.pose[0] <= 2.78 and base.bumps
    assert (
        reachable(plan, start[:2], 0.15).bounds[2] > 5 > reachable(plan, start[:2], 0.3).bounds[2]
    )


def test_the_shortest_drive_goes_round_the_box_and_stops_a_metre_short():
    plan = Plan.room([9, 5], [[[4, 1], [5, 4]]])
    drive_m = shortest_drive_m(plan, np.array([2, 2.5]), np.array([7, 2.5]), 0.01)
    assert drive_m == pytest.approx(2.5 + 1 + 2.5 - 1, abs=0.03)
