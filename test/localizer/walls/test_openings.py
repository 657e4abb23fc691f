import numpy as np
import pytest

from audition_core.geometry.occupancy import UNKNOWN
from localizer.belief import Belief
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.relays import Relays
from localizer.walls.openings import behind
from localizer.walls.walls import Walls

DOOR, THIS_SIDE, NO_LEGS = 4 + 1.5j, np.array([2 + 3j, 3 + 0.8j]), np.zeros(0)


def test_the_next_room_lies_behind_a_doorway(two_rooms):
    places = behind(Walls(two_rooms), DOOR, THIS_SIDE)
    assert len(places) * 0.1**2 > 12 and places.real.min() > 4


def test_a_glimpse_of_its_floor_is_enough(two_rooms):
    two_rooms.cells[40:, 81:] = two_rooms.cells[:, 120:] = UNKNOWN
    assert np.abs(behind(Walls(two_rooms), DOOR, THIS_SIDE) - (6.5 + 4j)).min() < 0.1


@pytest.mark.parametrize("place", [2 + 2j, 3.7 + 3.5j, 0.4 + 0.4j])
def test_nothing_lies_behind_open_floor_a_wall_or_a_corner(two_rooms, place):
    assert not len(behind(Walls(two_rooms), place, THIS_SIDE))


def relayed(grid, listeners, legs=NO_LEGS):
    rng = np.random.default_rng(0)
    particles_m = rng.normal([4, 1.5, 0], 0.03, (200, 3))
    belief = Belief(particles_m, np.full(200, 1 / 200), np.array([4, 1.5]), 0.03**2 * np.eye(2))
    poses = [np.array([at.real, at.imag, 0]) for at in listeners]
    keyframes = [Keyframe.empty(0.0, pose, np.zeros(8), False) for pose in poses]
    return Relays(rng).added(belief, Walls(grid), keyframes, legs)


def test_a_belief_in_a_doorway_covers_the_next_room_until_that_side_is_heard_from(two_rooms):
    belief, far_m = relayed(two_rooms, THIS_SIDE), np.array([6.5, 3.5])
    assert belief.covers(far_m) and belief.weights.sum() == pytest.approx(1)
    assert belief.weights @ (belief.particles_m[:, 0] > 4.2) > 0.5
    assert not relayed(two_rooms, [*THIS_SIDE, 5.5 + 2j]).covers(far_m)


def test_someone_who_is_seen_in_the_doorway_is_believed(two_rooms):
    assert not relayed(two_rooms, THIS_SIDE, np.array([DOOR + 0.1j])).covers(np.array([5, 1.5]))
