from dataclasses import replace

import numpy as np
import pytest

from audition_core.geometry.occupancy import FREE, OCCUPIED, OccupancyGrid
from binaural_frontend.evidence.aperture import Aperture, Tells
from binaural_frontend.evidence.onsets import CLEAN_SCORE
from localizer.filter.echo_pull import mean_pull_m, pulls_m
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.walls.walls import Walls

BY_THE_WALL, MIDDLE = (0.3, 2.5), (2.5, 2.5)


def pull_m(place_m, sides_deg=(-20, 0, 20), range_m=1.5, diffuseness=0.5, **fields):
    cells = np.full((100, 100), OCCUPIED, np.int8)
    cells[2:-2, 2:-2] = FREE
    keyframes = []
    for side in np.radians(sides_deg):
        pose = np.append(place_m + range_m * np.array([np.cos(side), np.sin(side)]), 0)
        keyframe = replace(Keyframe.empty(0.0, pose, np.zeros(8), False), **fields)
        keyframe.weight, keyframe.evidence[0] = 30.0, 30 * (CLEAN_SCORE - diffuseness)
        keyframes.append(keyframe)
    walls = Walls(OccupancyGrid(cells, 0.05, np.zeros(3)))
    return mean_pull_m(np.array([*place_m, 0.5]), keyframes, walls)


@pytest.mark.parametrize("x_m", [0.3, 0.05, -0.3])
def test_diffuse_sound_is_pulled_away_from_the_listener_before_in_or_behind_a_wall(x_m):
    x_m, y_m = pull_m((x_m, 2.5))
    assert -0.16 < x_m < -0.08 and abs(y_m) < 1e-6


@pytest.mark.parametrize(
    "easier",
    [
        {"place_m": MIDDLE},
        {"range_m": 0.7},
        {"diffuseness": 0.2},
        {"sides_deg": (-80, 0, 80)},
    ],
)
def test_the_pull_is_far_smaller_in_the_open_nearby_for_clear_sound_or_from_many_sides(easier):
    usual = {"place_m": BY_THE_WALL}
    assert np.linalg.norm(pull_m(**usual | easier)) < 0.4 * np.linalg.norm(pull_m(**usual))


@pytest.mark.parametrize("kind", [{"steady": True}, {"aperture": Aperture(Tells.SECOND_HAND)}])
def test_sound_with_no_known_diffuseness_has_no_pull(kind):
    assert not pull_m(BY_THE_WALL, **kind).any()


def test_any_run_of_particles_gets_the_whole_spread_of_pulls():
    drawn_m = pulls_m(np.array([0, 0.2]), 1000)[400:600]
    assert drawn_m.mean(axis=0) == pytest.approx([0, 0.2], abs=0.02)
    assert drawn_m.std(axis=0) == pytest.approx([0.115, 0.2], abs=0.03)
