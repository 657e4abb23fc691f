import numpy as np

from audition_core.geometry.scans import Scan
from localizer.walls.legs import Legs
from sim_bridge.world import lidar
from sim_bridge.world.plan import Plan


def test_legs_that_walk_are_told_from_a_tables_and_from_walls_while_the_robot_drives():
    plan, legs, rng = Plan.room((6, 5), [[[4, 3], [5, 4.2]]]), Legs(), np.random.default_rng(0)
    table_m = np.array([[1.0, 3.0]])
    for tick in range(15):
        pose = np.array([2 + 0.04 * tick, 2, 0.1 * tick])
        walker_m = np.array([[3.5, 0.6 + 0.1 * tick], [3.7, 0.7 + 0.1 * tick]])
        ranges_m = lidar.scan(pose, plan, np.vstack([table_m, walker_m])) + rng.normal(0, 0.01, 360)
        scan = Scan(np.zeros(2), lidar.BEAMS, ranges_m, np.zeros(360), lidar.MAX_RANGE_M)
        legs.see(tick / 5, scan, np.tile(pose, (360, 1)))
    view = legs.newest
    assert view.moved.any()
    assert np.abs(view.legs[view.moved] - walker_m.mean(axis=0) @ [1, 1j]).max() < 0.2
    assert np.abs(view.legs[~view.moved] - (1 + 3j)).min() < 0.1
