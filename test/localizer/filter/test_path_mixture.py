import numpy as np
import pytest

from audition_core.geometry.occupancy import FREE, OCCUPIED, OccupancyGrid
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.likelihood.stretches import Stretch
from localizer.walls.walls import Walls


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
    assert stretch.in_sight(np.array([[1.0, 6.0], [1.0, 4.0]])).tolist() == [1, 0]
    assert np.ptp(stretch.rough_log_likelihood(2 + 3j)) < 0.5
