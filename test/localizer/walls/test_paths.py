from dataclasses import replace

import numpy as np
import pytest

from audition_core.geometry import to_world
from audition_core.geometry.occupancy import OCCUPIED, UNKNOWN
from localizer.walls.paths import DIRECTIONS, RANGES_M, Paths, place_of
from localizer.walls.walls import Walls

ORIGINS = [np.zeros(3), np.array([500_000.0, -30.0, 0.6])]


def seen_from(grid, origin, listener, place):
    listener_m, place_m = to_world(origin, np.array([listener, place]))
    paths = Paths(Walls(replace(grid, origin=origin)), complex(*listener_m))
    return paths, place_of(*(place_m - listener_m)[:, None])[0]


def degrees(index, origin):
    return np.angle(DIRECTIONS[index % len(DIRECTIONS)] * np.exp(-1j * origin[2]), deg=True)


@pytest.mark.parametrize("origin", ORIGINS)
def test_the_next_room_is_heard_round_the_edge_of_its_door(two_rooms, origin):
    paths, place = seen_from(two_rooms, origin, (2, 3.5), (6, 4))
    assert paths.in_sight[place] == 0
    # The edge is at -37°, and the way clears it by up to a cell and the wall's thickening.
    assert -43 < degrees(paths.first_leg[place], origin) < -36
    paths, place = seen_from(two_rooms, origin, (2, 1.5), (6, 1.5))
    assert paths.in_sight[place] == 1


@pytest.mark.parametrize("origin", ORIGINS)
def test_the_strongest_echo_comes_from_the_mirror_image(two_rooms, origin):
    paths, place = seen_from(two_rooms, origin, (3, 2.5), (0.8, 3.5))
    best = np.argmax(paths.echo_gains * (paths.echo_places == place))
    image = complex(0.1 - 0.7, 3.5) - complex(3, 2.5)
    assert degrees(paths.echo_apparent[best], origin) == pytest.approx(np.angle(image, True), abs=4)
    assert RANGES_M[paths.echo_apparent[best] // len(DIRECTIONS)] == pytest.approx(abs(image), 0.2)
    assert paths.echo_gains[best] == pytest.approx(abs(complex(2.2, 1) / image) ** 2, abs=0.1)


def test_no_echo_leaks_out_of_the_building(two_rooms):
    paths, _ = seen_from(two_rooms, ORIGINS[0], (3, 2.5), (0, 0))
    outside = place_of(*(np.array([[-1, -1, 9, 4, 2], [-1, 6, 2, 6, -1]]) - [[3], [2.5]]))
    assert not np.isin(outside, paths.echo_places).any()


def test_a_leg_casts_no_shadow_and_a_sofa_only_probably_does(two_rooms):
    two_rooms.cells[49:51, 39:41] = OCCUPIED
    paths, place = seen_from(two_rooms, ORIGINS[0], (1, 2.5), (3.5, 2.5))
    assert paths.in_sight[place] == 1
    two_rooms.cells[35:65, 35:50] = OCCUPIED
    two_rooms.cells[37:63, 37:48] = UNKNOWN
    paths, place = seen_from(two_rooms, ORIGINS[0], (1, 2.5), (3.5, 2.5))
    assert paths.in_sight[place] == 0 and paths.over[place] > 0.5


def test_outdoors_is_unlikely_only_once_the_walls_are_known_to_be_closed(two_rooms):
    places = np.array([2 + 2j, 10 + 2j])
    inside, outside = Walls(two_rooms).log_prior(places)
    assert inside == 0 and outside < -5
    two_rooms.cells[:, 120:] = UNKNOWN
    assert Walls(two_rooms).log_prior(places)[1] > -2
