from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from map_files import write_map

from audition_core.drive import DriveSettings
from audition_core.errors import InputError
from audition_core.files.maps import read_map
from audition_core.geometry import to_world
from audition_core.geometry.occupancy import OccupancyGrid
from sim_bridge.gazebo.world import write_world
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import Simulator
from sim_bridge.world import lidar
from sim_bridge.world.faces import headings
from sim_bridge.world.layout import Layout
from sim_bridge.world.plan import Furniture, Plan
from sim_bridge.world.routes import reachable


def flat(seed, **more):
    return Layout(SceneSettings(seed=seed, floor_plan="flat", **more))


def test_flats_have_two_to_five_furnished_rooms_that_a_base_can_reach():
    counts = set()
    for world in map(flat, range(18, 25)):
        area = reachable(world.plan, world.placement.start[:2], 0.33)
        assert all(area.intersection(room).area > 1 for room in world.plan.rooms)
        assert world.plan.air.geom_type == "Polygon" and world.plan.furniture
        counts.add(len(world.plan.rooms))
    assert counts == {2, 3, 4, 5}


@pytest.mark.parametrize("place", ["in_sight", "hidden", "round_corner", "other_room"])
def test_the_source_is_where_it_was_asked_for(place):
    for seed in range(4):
        world = flat(seed, source_place=place, ear_height_m=0.4, source_height_m=0.7)
        plan, ear_m = world.plan, np.append(world.placement.start[:2], 0.4)
        line_m = np.linspace(ear_m, world.source_m, 2000)
        walled = not shapely.contains_xy(plan.air, *line_m.T[:2]).all()
        screened = any(
            (
                shapely.contains_xy(piece.outline, *line_m.T[:2]) & (line_m[:, 2] < piece.height_m)
            ).any()
            for piece in plan.furniture
        )
        ends = shapely.multipoints(line_m[[0, -1], :2])
        assert any(room.buffer(0.1).contains(ends) for room in plan.rooms) == (
            place != "other_room"
        )
        assert place == "other_room" or (walled or screened) == (place != "in_sight")
        assert walled or place != "round_corner"
        assert world.source_m[2] == 0.7 and np.linalg.norm((ear_m - world.source_m)[:2]) >= 2


def test_a_talker_faces_a_near_wall_and_a_loop_is_free():
    world = flat(3, source_faces="wall", source_place="in_sight", loop_radius_m=0.8)
    ahead_m = world.source_m[:2] + np.outer([0.49, 0.91], headings(world.placement.facing))
    assert shapely.contains_xy(world.plan.air, *ahead_m[0])
    assert world.plan.walled_off(*ahead_m)
    loop_m = to_world(world.placement.start, 0.8 * (headings(np.arange(7.0)) + np.array([0, 1])))
    assert world.plan.clearance_m(loop_m).min() > 0.44


def test_sight_goes_over_a_sofa_and_under_a_lintel():
    air = shapely.box(0, 0, 6, 4)
    sofa, door_m = Furniture(shapely.box(2, 1, 3, 3), 0.8), np.array([[[5, 1], [5, 3]]])
    plan = Plan(air, 2.5, (air,), (sofa,), door_m)
    seen = [plan.in_sight(np.array([1, 2, 0.7]), np.array([5.5, 2, z])) for z in (0.8, 1.8, 2.4)]
    assert seen == [False, True, False]


def test_the_map_given_to_the_robot_lies_where_its_lidar_sees_things():
    world = Simulator(SceneSettings(floor_plan="flat", t60_s=0.1), DriveSettings())
    grid, sensed = world.map(), world.step(np.array([0.1, 1.0]))
    walls = shapely.multipoints(grid.centres_m(np.argwhere(grid.occupied)))
    seen_m = to_world(sensed.odometry, lidar.returns(sensed.ranges_m))
    assert np.percentile(shapely.distance(walls, shapely.points(seen_m)), 90) < 0.04
    assert grid.at(np.zeros(2)) == 0


def test_a_turned_map_is_traced_in_its_own_frame_with_walls_rooms_and_furniture(tmp_path):
    cells = np.full((100, 200), 100, np.int8)
    cells[5:95, 5:195] = 0
    cells[:, 99:102], cells[40:58, 99:102], cells[30:50, 30:60] = 100, 0, -1
    origin = np.array([-3, 7, 0.6])
    write_map(OccupancyGrid(cells, 0.05, origin), tmp_path / "map.yaml")
    world = Layout(SceneSettings(true_map=str(tmp_path / "map.yaml"), source_place="other_room"))
    assert len(world.plan.rooms) == 2 and len(world.plan.furniture) == 1
    ranges_m = lidar.scan(np.append(to_world(origin, np.array([4.0, 1.7])), 0.6), world.plan)
    np.testing.assert_allclose(ranges_m[::90], [0.95, 3.05, 1.0, 1.45], atol=0.01)


@pytest.mark.parametrize(
    ("side", "free", "message"),
    [(50, False, "has 0 m²"), (600, True, "has 900 m²"), (42, True, "no room for the robot")],
)
def test_an_unfit_map_is_refused(tmp_path, side, free, message):
    cells = np.full((side, side), 0 if free else -1, np.int8)
    write_map(OccupancyGrid(cells, 0.05, np.zeros(3)), tmp_path / "map.yaml")
    with pytest.raises(InputError, match=rf"map\.yaml: .*{message}"):
        Layout(SceneSettings(true_map=str(tmp_path / "map.yaml")))


@pytest.mark.parametrize("name", ["small_house", "turtlebot3_world"])
def test_a_public_map_is_heard_and_scanned(data, name):
    path = data / "maps" / name / "map.yaml"
    world, grid = (
        Simulator(SceneSettings(true_map=str(path), snr_db=100), DriveSettings()),
        read_map(path),
    )
    ticks = [world.step(np.array([0, 1.0])) for _ in range(10)]
    assert 1e-4 < ticks[-1].ears.std() < 0.1
    walls = shapely.multipoints(grid.centres_m(np.argwhere(~grid.free & (grid.cells > 0))))
    seen_m = to_world(world.base.pose, lidar.returns(ticks[-1].ranges_m))
    assert np.percentile(shapely.distance(walls, shapely.points(seen_m)), 95) < 0.1


def test_gazebos_panels_stand_where_the_lidar_finds_faces(tmp_path, pytestconfig):
    world, path = flat(1), tmp_path / "world.sdf"
    write_world(pytestconfig.rootpath / "config/gazebo/room.sdf", world, DriveSettings(), path)
    panels = []
    for block in ElementTree.parse(path).findall(".//link[@name='room']/collision")[1:]:
        x, y, *_, yaw = map(float, block.findtext("pose").split())
        size_m = np.array(block.findtext(".//size").split()[:2], float)
        corners_m = size_m / 2 * [[1, 1], [-1, 1], [-1, -1], [1, -1]]
        panels.append(shapely.Polygon(to_world(np.array([x, y, yaw]), corners_m)))
    solid, start = shapely.union_all(panels), world.placement.start
    seen_m = to_world(start, lidar.returns(lidar.scan(start, world.plan)))
    assert shapely.distance(solid, shapely.points(seen_m)).max() < 1e-3
    assert solid.intersection(world.plan.floor).area < 0.005


@pytest.mark.parametrize(
    "values",
    [
        {"source_place": "hidden"},
        {"floor_plan": "flat", "obstacles": 3},
        {"floor_plan": "flat", "rooms": 1, "source_place": "other_room"},
        {"source_height_m": 3.0},
    ],
)
def test_settings_that_would_do_nothing_or_cannot_be_met_are_refused(values):
    with pytest.raises(InputError):
        SceneSettings(**values)
