import numpy as np
import pytest

from audition_core.geometry.occupancy import FREE, OCCUPIED, OccupancyGrid


@pytest.fixture
def two_rooms():
    """8 x 5 m, with a wall at x = 4 and a door in it from y = 1 to 2."""
    cells = np.full((100, 160), OCCUPIED, np.int8)
    cells[2:-2, 2:-2] = FREE
    cells[:20, 79:81] = cells[40:, 79:81] = OCCUPIED
    return OccupancyGrid(cells, 0.05, np.zeros(3))
