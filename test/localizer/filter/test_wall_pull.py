import numpy as np
import pytest

from audition_core.geometry.occupancy import FREE, OCCUPIED, OccupancyGrid
from localizer.filter.wall_pull import pulls_m
from localizer.walls.walls import Walls


def pulled(place_m):
    cells = np.full((100, 100), OCCUPIED, np.int8)
    cells[2:-2, 2:-2] = FREE
    walls = Walls(OccupancyGrid(cells, 0.05, np.zeros(3)))
    return pulls_m(np.tile([*place_m, 1.0], (200, 1)), np.full(200, 1 / 200), walls)


def test_a_source_near_a_wall_may_have_been_pulled_towards_it():
    x_m, y_m, z_m = pulled((0.35, 2.5)).T
    assert x_m.max() == 0 and x_m.min() == pytest.approx(-0.36, abs=0.02)
    assert np.abs(y_m).max() < 0.05 and not z_m.any()


def test_one_in_the_middle_of_the_room_has_not():
    assert np.abs(pulled((2.5, 2.5))).mean() < 0.002
