"""Several sources, a walker, and open arrays."""

import numpy as np
import pytest
import shapely
from scipy import signal
from scipy.spatial.distance import pdist

from audition_core.drive import DriveSettings
from audition_core.errors import InputError
from audition_core.geometry import to_local, to_world, unit_vectors
from sim_bridge.acoustics.home.beams import Scenery
from sim_bridge.acoustics.home.microphones import OpenArray
from sim_bridge.acoustics.home.paths import EarlyPaths, Edges
from sim_bridge.acoustics.home.renderer import Home, HomeRenderer
from sim_bridge.acoustics.home.source import Source
from sim_bridge.acoustics.home.surfaces import Surfaces
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import Simulator
from sim_bridge.world import lidar
from sim_bridge.world.plan import Plan
from sim_bridge.world.walker import Walker

STILL = np.zeros(2)


def room(**values):
    settings = SceneSettings(**{"floor_plan": "flat", "rooms": 1, "snr_db": 100} | values)
    return Simulator(settings, DriveSettings())


def heard(world, ticks):
    return np.vstack([world.step(STILL).ears for _ in range(ticks)])


def test_more_talkers_stand_apart_add_their_own_voices_and_leave_the_first_as_it_was():
    alone, crowd = room(t60_s=0.2), room(t60_s=0.2, more_talkers=2)
    assert len(crowd.talkers_m) == 3 and pdist(crowd.talkers_m).min() > 1.5
    np.testing.assert_array_equal(crowd.source_m, alone.source_m)
    first = heard(alone, 20)[:, 0]
    others = heard(crowd, 20)[:, 0] - first
    assert others.std() > 0.3 * first.std() and abs(np.corrcoef(first, others)[0, 1]) < 0.1


def test_a_tv_plays_on_at_its_level_and_is_no_talker():
    values = {"second_source": "tv", "source_on": False, "t60_s": 0.2, "max_pause_s": 600}
    loud, quiet = (heard(room(**values, second_source_db=db), 100) for db in (0, -10))
    assert 20 * np.log10(quiet.std() / loud.std()) == pytest.approx(-10, abs=0.01)
    assert loud.reshape(10, -1).std(axis=1).min() > 0.1 * loud.std()
    assert len(room(**values).talkers_m) == 1


@pytest.mark.parametrize("count", [2, 16])
def test_an_open_array_hears_the_delays_of_its_geometry(count, tmp_path):
    microphones_m = np.random.default_rng(count).uniform(-0.15, 0.15, (count, 3))
    np.savetxt(table := tmp_path / "mics.csv", microphones_m, delimiter=",")
    world = room(
        mics=str(table),
        t60_s=0,
        source_place="in_sight",
        source_height_m=1.7,
        own_noise=True,
        own_noise_db=-60,
    )
    ears = signal.resample_poly(np.diff(heard(world, 15), axis=0), 8, 1)
    lags = [signal.correlate(each, ears[:, 0]).argmax() - len(ears) + 1 for each in ears.T]
    towards = np.append(to_local(world.base.pose, world.source_m[:2]), 0.7)
    flights_m = np.linalg.norm(towards - microphones_m, axis=1)
    assert np.divide(lags, 8) == pytest.approx((flights_m - flights_m[0]) / 343 * 16_000, abs=0.6)


def test_an_unfit_array_is_refused(tmp_path):
    (tmp_path / "mics.csv").write_text("x,y\n0,0.4\n0,-0.4\n")
    with pytest.raises(InputError, match=r"within 0\.3 m of their middle"):
        room(mics=str(tmp_path / "mics.csv"))


def test_a_walker_keeps_its_speed_and_clear_of_walls_and_the_robot():
    world = room(t60_s=0, rooms=3, walk_m_s=0.5)
    walker = Walker(world.plan, world.source_m[:2], np.random.default_rng(0))
    path_m = []
    for _ in range(1500):
        walker.walk(0.05, world.base.pose[:2])
        path_m.append(walker.pose[:2])
    assert np.median(np.linalg.norm(np.diff(path_m, axis=0), axis=1)) == pytest.approx(0.05)
    assert world.plan.clearance_m(np.array(path_m)).min() > 0.2 and np.ptp(path_m, axis=0).max() > 2
    assert np.linalg.norm(path_m - world.base.pose[:2], axis=1).min() >= 0.7


def test_the_lidar_sees_a_walkers_legs_and_they_stop_the_base():
    world = room(
        t60_s=0,
        walk_m_s=0.5,
        walk_until_s=0.5,
        source_place="in_sight",
        source_height_m=0.1,
        ear_height_m=0.1,
    )
    heard(world, 8)
    assert np.linalg.norm(world.source_m - world.placement.source_m) == pytest.approx(
        0.25, abs=0.03
    )
    world.base.pose = pose = np.append(world.source_m[:2] - [0.5, 0], 0)
    seen_m = to_world(pose, lidar.returns(world.step(STILL).ranges_m))
    assert np.sum(np.linalg.norm(seen_m - world.source_m[:2], axis=1) < 0.26) > 10
    for _ in range(20):
        world.step(np.array([0.2, 0]))
    assert world.base.bumps and world.base.pose[0] < world.source_m[0] - 0.1


def test_a_step_moves_the_paths_to_where_tracing_anew_finds_them():
    air = shapely.box(0, 0, 7, 6).difference(shapely.box(3.5, 3, 7, 6))
    plan = Plan(air, 2.5, (air,))
    edges = Edges(Scenery(plan, Surfaces.of(plan, 0.5, np.random.default_rng(0))))
    there, ear_m = Source(np.array([5.7, 1.6, 1.5])), np.array([1.9, 2.2, 0.6])
    walked = EarlyPaths(edges, Source(np.array([5.9, 1.4, 1.5])))
    assert not walked.walk(there)
    ours, true = walked.at(ear_m), EarlyPaths(edges, there).at(ear_m)
    ours_m, true_m = (np.column_stack([each.origins_m, each.before_m]) for each in (ours, true))
    loudest = np.argsort(-np.abs(true.gains[:, 3]))[:12]
    assert np.linalg.norm(true_m[loudest, None] - ours_m, axis=-1).min(axis=1).max() < 0.01


def test_a_tone_that_walks_closer_rises_by_dopplers_shift():
    plan, rng = Plan.room([9, 4]), np.random.default_rng(0)
    pair = OpenArray(0.05 * unit_vectors([0, np.pi]))
    home = Home(plan, Surfaces.of(plan, 0, rng), 0, rng)
    renderer = HomeRenderer(home, pair, Source(np.array([8.0, 2, 1])), 1.0, rng)
    ears = []
    for tick, block in enumerate(np.sin(np.arange(32_000) * np.pi / 4).reshape(20, -1)):
        renderer.walk(Source(np.array([7.9 - 0.1 * tick, 2, 1])))
        ears.append(renderer.render(block.astype(np.float32), np.tile([1.0, 2, 0], (9, 1)))[:, 0])
    hz, power = signal.periodogram(np.concatenate(ears), 16_000, "hann")
    assert hz[power.argmax()] == pytest.approx(2000 * (1 + 1 / 343), abs=0.5)
    assert power[np.abs(hz - hz[power.argmax()]) < 3].sum() > 0.95 * power.sum()
