import numpy as np
import pytest

from array_triangulation.time_differences.adjustment import clock_errors_m, with_refined_places
from array_triangulation.time_differences.multilateration import Recorders, place_of
from audition_core.geometry.ellipses import CHI2_95

GRID_M = np.array([[x, y, 1.5] for x in (-35.0, 0, 35) for y in (-35.0, 0, 35)])


@pytest.mark.parametrize("which", [range(9), [0, 1, 3, 4], [0, 2, 7]])
def test_ellipses_hold_the_bird_whatever_its_height(which):
    rng, places_m = np.random.default_rng(0), GRID_M[list(which)]
    recorders, squares = Recorders(places_m, np.full(len(which), 0.35), 343.0), []
    for _ in range(60):
        bird_m = rng.dirichlet(np.ones(len(which))) @ places_m + [0, 0, rng.uniform(0, 15)]
        arrivals_m = recorders.distances_m(bird_m) + rng.normal(7, 0.35, len(which))
        place = place_of(recorders, arrivals_m, np.zeros(len(which)), bird_m + 1)
        miss_m = (place.position_m - bird_m)[:2]
        squares.append(miss_m @ np.linalg.solve(place.covariance, miss_m))
    assert np.mean(np.array(squares) < CHI2_95) >= 0.9 and np.median(squares) > 0.4


def test_sounds_from_many_places_show_the_clocks_errors():
    rng, recorders = np.random.default_rng(1), Recorders(GRID_M, np.full(9, 0.35), 343.0)
    birds_m, errors_m = rng.uniform([-40, -40, 2], [40, 40, 12], (30, 3)), rng.normal(0, 0.35, 9)
    arrivals_m = recorders.distances_m(birds_m) + errors_m + rng.normal(0, 0.05, (30, 9))
    arrivals_m[::3, 2] = np.nan
    found_m = clock_errors_m(recorders, arrivals_m, np.zeros((30, 9)), birds_m)
    assert np.std(found_m - errors_m) < np.std(errors_m) / 2


@pytest.mark.parametrize(("error_m", "sounds", "within_m"), [(0, 2, 0.15), (2, 60, 0.8)])
def test_sounds_show_how_good_rough_places_are_and_mend_them(error_m, sounds, within_m):
    rng, given = np.random.default_rng(1), Recorders(GRID_M, np.full(9, 3.0), 343.0)
    truth = Recorders(GRID_M + rng.normal(0, error_m, (9, 3)), given.sigmas_m, 343.0)
    birds_m = rng.uniform([-40, -40, 2], [40, 40, 12], (sounds, 3))
    arrivals_m = truth.distances_m(birds_m) + rng.normal(0, 0.1, (sounds, 9))
    found = with_refined_places(given, 0.3, arrivals_m, np.zeros((sounds, 9)), birds_m + 1)
    assert np.std((found.places_m - truth.places_m)[:, :2], axis=0).max() < within_m
    assert found.sigmas_m.max() < 0.3 + within_m


def test_one_echo_does_not_move_the_place():
    recorders, bird_m = Recorders(GRID_M, np.full(9, 0.35), 343.0), np.array([12.0, -8, 6])
    arrivals_m = recorders.distances_m(bird_m) + 8 * np.eye(9)[2]
    place = place_of(recorders, arrivals_m, np.zeros(9), bird_m + 1)
    assert place.position_m[:2] == pytest.approx(bird_m[:2], abs=0.1)
