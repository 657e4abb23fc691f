from dataclasses import replace

import numpy as np
import pytest

from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.refinement import refine
from audition_core.geometry import azimuth_and_distance, wrap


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


def test_rough_places_get_the_right_shape_but_stay_unsure(triangle):
    result, _ = refined(triangle, shifts_m=np.array([[1.5, 0, 0], [0, 1, 0], [0, 0, 0]]), sigma_m=3)
    sides_m = np.linalg.norm(result.poses.places_m - np.roll(result.poses.places_m, 1, 0), axis=1)
    assert np.ptp(sides_m) < 0.15 and result.poses.sigmas[:, :2].min() > 1.5


def test_one_perch_cannot_mend_three_headings_and_says_so(triangle):
    result, _ = refined(triangle, (4, -4, 4), count=1)
    assert np.degrees(result.poses.sigmas[:, 2]).max() > 4 and not result.faults
    assert (result.check.value, refined(triangle, count=5)[0].check.value) == ("weak", "consistent")


@pytest.mark.parametrize("turn_deg", [40, 90, 180])
def test_a_heading_that_is_plainly_wrong_is_named_and_mended(triangle, turn_deg):
    result, error_deg = refined(triangle, (0, turn_deg, 0))
    assert error_deg < 1 and len(result.faults) == 1 and "array b is turned" in result.faults[0]
    assert result.check.value == "corrected"


def test_mirrored_microphones_are_named(triangle):
    result, _ = refined(triangle, spoil=lambda azimuths: azimuths * [1, 1, -1])
    assert "array c hears a mirror image" in result.faults[0]


def test_a_site_that_cannot_be_mended_is_flagged_and_its_headings_widened(triangle):
    result, _ = refined(triangle, shifts_m=triangle.places_m[[1, 0, 2]] - triangle.places_m)
    assert "cannot be trusted" in result.faults[0]
    assert np.degrees(result.poses.sigmas[:, 2]).min() > 10


def test_two_arrays_are_checked_only_for_crossing(triangle):
    pair = replace(triangle, places_m=triangle.places_m[:2], yaws=triangle.yaws[:2])
    assert not refined(pair, (2, -2))[0].faults and refined(pair, (180, 0))[0].faults
