from dataclasses import replace

import numpy as np
import pytest

from audition_core.drive import advance
from audition_core.geometry import compose, to_local, to_world
from audition_core.geometry.occupancy import OCCUPIED
from audition_core.geometry.scans import Scan
from audition_core.pose_track import PoseTrack
from localizer.walls.surroundings import Surroundings
from sim_bridge.world import lidar
from sim_bridge.world.plan import Plan

ROOM = Plan.room((6, 5), [[[4, 3], [5, 4.2]]])
LOOP = np.array([0.22, 0.25])


def drive(twist, ticks, errs=lambda _: 0.0, plan=ROOM, start=(2, 1, 0), yaw=0.0, sign=1):
    """The surroundings, and the true and the corrected pose. `errs` is added to each twist."""
    surroundings, track, rng = Surroundings(), PoseTrack(), np.random.default_rng(0)
    pose = odometry = np.array(start, float)
    track.append(0.0, odometry)
    for tick in range(1, ticks + 1):
        pose, odometry = advance(pose, twist, 0.1), advance(odometry, twist + errs(tick), 0.1)
        track.append(tick / 10, odometry)
        ranges_m = lidar.scan(pose, plan) + rng.normal(0, 0.01, 360)
        scan = Scan(np.zeros(2), sign * lidar.BEAMS + yaw, ranges_m, np.zeros(360), 3.5)
        surroundings.add_scan(tick / 10, scan)
        surroundings.advance(tick / 10, track)
    return surroundings, pose, compose(surroundings.origin, odometry)


def test_scans_take_out_a_gyros_bias_and_a_slip():
    def errs(tick):
        return np.array([0.005, np.radians(0.5 + 100 * (tick == 90))])

    surroundings, pose, corrected = drive(LOOP, 250, errs)
    assert np.abs(to_local(pose, corrected[:2])).max() < 0.04
    assert abs(pose[2] - corrected[2]) < np.radians(0.7)
    assert not surroundings.mismounted and surroundings.reliance[0] < 0.3
    grid = surroundings.grid()
    assert np.abs(ROOM.clearance_m(grid.centres_m(np.argwhere(grid.occupied)))).max() < 0.12
    assert grid.at(np.array([[3, 2.5], [4.5, 3.6]])).tolist() == [0, -1]


def test_a_long_corridor_neither_holds_the_robot_back_nor_outgrows_the_grid():
    hall = Plan.room((40, 2))
    surroundings, pose, corrected = drive(np.array([1.0, 0]), 250, plan=hall, start=(5, 1, 0))
    assert np.abs(pose - corrected).max() < 0.3 and surroundings.reliance[1] > 0.5
    walls_m = (grid := surroundings.grid()).centres_m(np.argwhere(grid.occupied))
    assert walls_m[:, 0].max() > 32 and np.abs(np.abs(walls_m[:, 1] - 1) - 1).max() < 0.15


@pytest.mark.parametrize("mount", [{"yaw": np.pi / 2}, {"yaw": np.pi}, {"sign": -1}])
def test_a_lidar_that_is_mounted_otherwise_is_given_up(mount):
    surroundings, pose, corrected = drive(LOOP, 80, **mount)
    assert surroundings.mismounted and surroundings.grid() is None
    assert corrected == pytest.approx(pose)


@pytest.mark.parametrize("merge", [0.25, 1, 4])
def test_a_map_of_any_resolution_keeps_its_walls_and_its_place(two_rooms, merge):
    cells = two_rooms.cells.repeat(4, 0).repeat(4, 1)
    step = round(4 * merge)
    cells = cells.reshape(-1, step, cells.shape[1] // step, step).max(axis=(1, 3))
    origin = np.array([100.0, -20.0, 1.0])
    surroundings = Surroundings()
    surroundings.set_map(replace(two_rooms, cells=cells, resolution_m=0.05 * merge, origin=origin))
    surroundings.advance(0.0, PoseTrack.of([0], [compose(origin, np.array([2.0, 2, 0]))]))
    grid = surroundings.grid()
    assert grid.resolution_m == pytest.approx(0.05)
    assert grid.at(to_world(origin, np.array([[4, 3.5], [4, 1.5]]))).tolist() == [OCCUPIED, 0]


@pytest.mark.parametrize("useless", ["elsewhere", "unknown"])
def test_a_map_that_does_not_hold_the_robot_leaves_the_walls_to_the_scans(two_rooms, useless):
    surroundings, pose, _ = drive(LOOP, 10)
    scanned = surroundings.grid()
    change = (
        {"origin": np.array([-50.0, 9, 0])}
        if useless == "elsewhere"
        else {"cells": 0 * two_rooms.cells - 1}
    )
    surroundings.set_map(replace(two_rooms, **change))
    surroundings.advance(1.1, PoseTrack.of([1.1], [pose]))
    assert surroundings.grid() is scanned


@pytest.mark.parametrize("step", [1, 8])
def test_masked_beams_free_no_floor_and_sparse_ones_do(step):
    pose, surroundings = np.array([1.0, 2.5, 0]), Surroundings()
    ranges_m = np.where(np.cos(lidar.BEAMS) < -0.5, np.inf, lidar.scan(pose, ROOM))[::step]
    surroundings.add_scan(
        0, Scan(np.zeros(2), lidar.BEAMS[::step], ranges_m, np.zeros(len(ranges_m)), 3.5)
    )
    surroundings.advance(0, PoseTrack.of([0], [pose]))
    assert surroundings.grid().at(np.array([[-1, 2.5], [1.05, 1.5]])).tolist() == [-1, 0]
