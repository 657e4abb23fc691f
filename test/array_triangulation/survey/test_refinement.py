from dataclasses import replace

import numpy as np
import pytest

from active_localization.evaluation.arrays.bearing_errors import crossed
from array_triangulation.fusion.bearings import BEARING
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.refinement import refine
from array_triangulation.survey.refinement.matching import MatchedSound
from array_triangulation.survey.refinement.scale import stretch
from audition_core.geometry import azimuth_and_distance, unit_vectors, wrap


def refined(truth, turns_deg=(0, 0, 0), shifts_m=0, sigma_m=0.1, count=40, spoil=lambda a: a):
    rng = np.random.default_rng(0)
    poses = np.c_[truth.places_m[:, :2], truth.yaws]
    azimuths = azimuth_and_distance(poses, rng.uniform(-10, 10, (count, 1, 2)))[0]
    azimuths = spoil(azimuths + 0.005 * rng.standard_normal(azimuths.shape))
    yaws = truth.yaws + np.radians(turns_deg)
    given = Poses.measured(truth.places_m + shifts_m, yaws, np.array(sigma_m), np.radians(5))
    result = refine(given, "abc", azimuths, np.full_like(azimuths, 0.017))
    return result, np.abs(np.degrees(wrap(result.poses.yaws - truth.yaws))).max()


def test_headings_are_mended_in_spite_of_false_matches(triangle):
    result, error_deg = refined(triangle, (6, -8, 3), spoil=lambda a: a + np.eye(40, 3))
    assert error_deg < 0.5 and not result.faults
    assert np.degrees(result.poses.sigmas[:, 2]).max() < 1.5


@pytest.mark.parametrize("seed", range(8))
def test_wild_matches_do_not_derail_the_adjustment(triangle, seed):
    def spoil(azimuths):
        azimuths[:8, 0] = np.random.default_rng(seed).uniform(-3, 3, 8)
        return azimuths

    result, error_deg = refined(triangle, count=100, spoil=spoil)
    assert error_deg < 1 and np.degrees(result.poses.bearing_sigmas).max() < 2


@pytest.mark.parametrize("shift_m", [(1.2, -0.8), (0.7, 0.3), (-0.4, -0.7), (-0.8, 0.1)])
def test_a_misplaced_array_is_within_the_poses_errors(triangle, shift_m):
    result, _ = refined(triangle, shifts_m=np.array([[0, 0, 0], [*shift_m, 0], [0, 0, 0]]))
    misses_m = np.abs(result.poses.places_m - triangle.places_m)[:, :2]
    assert (misses_m < 3 * result.poses.sigmas[:, :2]).all()


def test_a_likely_misplacement_is_a_warning_whatever_the_false_matches(triangle):
    def spoil(azimuths):
        return azimuths + np.eye(40, 3)

    shifts_m = np.array([[0, 0, 0], [1.2, -0.8, 0], [0, 0, 0]])
    assert (
        "from its stated place" in refined(triangle, shifts_m=shifts_m, spoil=spoil)[0].caveats[0]
    )
    assert not refined(triangle, spoil=spoil)[0].caveats


@pytest.mark.parametrize(("factor", "places"), [(0.8, 12), (1.25, 12), (1.25, 3)])
def test_the_delays_show_a_sites_size_whatever_the_clocks(triangle, factor, places):
    rng, sounds = np.random.default_rng(0), []
    for number, bird_m in enumerate(rng.uniform(-8, 8, (places, 3)) * [1, 1, 0]):
        offsets_m, bearings = bird_m - factor * triangle.places_m * [1, 1, 0], np.zeros(3, BEARING)
        bearings["array"], bearings["votes"] = range(3), 50
        bearings["azimuth"] = np.arctan2(offsets_m[:, 1], offsets_m[:, 0]) - triangle.yaws
        delays_s = np.linalg.norm(offsets_m, axis=1) / 343 + rng.normal([0, 0.03, -0.02], 5e-4)
        sounds.append(MatchedSound(2.0 * number, bearings, delays_s, True))
    found, sigma = stretch(sounds, triangle, FusionSettings())
    assert (found == pytest.approx(factor, abs=0.04) and sigma < 0.1) if places > 3 else sigma > 1


def test_rough_places_get_the_right_shape_but_stay_unsure(triangle):
    result, _ = refined(triangle, shifts_m=np.array([[1.5, 0, 0], [0, 1, 0], [0, 0, 0]]), sigma_m=3)
    sides_m = np.linalg.norm(result.poses.places_m - np.roll(result.poses.places_m, 1, 0), axis=1)
    assert np.ptp(sides_m) < 0.15 and result.poses.sigmas[:, :2].min() > 1.5


def test_one_perch_cannot_mend_three_headings_and_says_so(triangle):
    result, _ = refined(triangle, (4, -4, 4), count=1)
    assert np.degrees(result.poses.sigmas[:, 2]).max() > 4 and not result.faults
    assert (result.check.value, refined(triangle, count=5)[0].check.value) == ("weak", "consistent")


def test_what_no_small_change_mends_is_not_taken_for_large_errors(triangle):
    assert refined(triangle, (0, 180, 0))[0].check.value == "inconsistent"
    assert refined(triangle, spoil=lambda a: a * [1, 1, -1])[0].check.value == "inconsistent"


def test_the_array_with_the_large_errors_gets_them():
    rng, places_m = np.random.default_rng(1), 10 * unit_vectors(np.arange(5) * 2 * np.pi / 5)
    azimuths = azimuth_and_distance(places_m, rng.uniform(-7, 7, (100, 1, 2)))[0]
    azimuths += np.radians([2, 2, 8, 2, 2]) * rng.standard_normal(azimuths.shape)
    given = Poses.measured(places_m, np.zeros(5), np.array(0.1), np.radians(5))
    result = refine(given, "abcde", azimuths, np.full_like(azimuths, 0.017))
    sigmas_deg = np.degrees(result.poses.bearing_sigmas)
    assert 7 < sigmas_deg[2] < 14 and np.delete(sigmas_deg, 2).max() < 5 and not result.faults


@pytest.mark.parametrize(("error_deg", "width_m"), [(1, 40), (5, 3), (10, 10)])
def test_ellipses_hold_and_nothing_is_lost_to_plain_least_squares(error_deg, width_m):
    found = crossed(error_deg, width_m, 50_000, sites=12)
    assert np.mean(found["covered"]) >= 0.9 and not any(found["inconsistent"])
    assert np.median(found["errors_m"]) <= np.median(found["plain_m"])


def test_a_site_that_cannot_be_mended_is_flagged_and_its_headings_widened(triangle):
    result, _ = refined(triangle, shifts_m=triangle.places_m[[1, 0, 2]] - triangle.places_m)
    assert "cannot be trusted" in result.faults[0]
    assert np.degrees(result.poses.sigmas[:, 2]).min() > 10


def test_two_arrays_are_checked_only_for_crossing(triangle):
    pair = replace(triangle, places_m=triangle.places_m[:2], yaws=triangle.yaws[:2])
    assert not refined(pair, (2, -2))[0].faults and refined(pair, (180, 0))[0].faults
