import numpy as np
import pytest

from audition_core.geometry.occupancy import FREE, OCCUPIED, OccupancyGrid
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.likelihood.stretches import Stretch
from localizer.filter.particles import HEIGHT, ROWS, XY
from localizer.walls.walls import Walls


def at(*places_m, height_m=0.0):
    particles = np.zeros((ROWS, len(places_m)))
    particles[XY], particles[HEIGHT] = np.transpose(places_m), height_m
    return particles


def test_sound_comes_straight_over_a_table_from_a_source_that_is_near_and_high():
    cells = np.full((100, 160), OCCUPIED, np.int8)
    cells[2:-2, 2:-2] = FREE
    cells[52:68, 50:62] = OCCUPIED
    keyframe = Keyframe.empty(0.0, np.array([2.0, 3.0, 0.0]), np.zeros(8), False)
    keyframe.weight = 50.0
    stretch = Stretch(keyframe)
    stretch.look(Walls(OccupancyGrid(cells, 0.05, np.zeros(3))), [])
    stretch.refresh()
    near, far = stretch.chance_straight(at((3.6, 3), (7, 3), height_m=1.0))
    assert near > 0.9 and far < 0.2 and stretch.chance_straight(at((3.6, 3), height_m=-0.5)) < 0.5


@pytest.mark.parametrize("steady", [False, True])
def test_sound_with_no_direction_favours_no_place(steady):
    cells = np.full((100, 160), OCCUPIED, np.int8)
    cells[2:-2, 2:-2] = FREE
    cells[40:, 79:81] = OCCUPIED
    keyframe = Keyframe.empty(0.0, np.array([2.0, 3.0, 0.0]), np.zeros(8), steady)
    keyframe.weight = 50.0
    stretch = Stretch(keyframe)
    stretch.look(Walls(OccupancyGrid(cells, 0.05, np.zeros(3))), [])
    stretch.refresh()
    in_sight, next_door = stretch.chance_straight(at((1, 1), (6, 4)))
    assert in_sight == 1 and next_door < 0.1
    assert np.ptp(stretch.rough_log_likelihood(2 + 3j)) < 0.5
