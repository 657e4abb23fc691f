import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from audition_core.geometry.ellipses import CHI2_95, ellipse_outline, semi_major_m
from localizer.belief import covering_covariance, entropy
from localizer.filter.hypotheses import hypotheses
from localizer.listing.status import ConvergenceTest

COVARIANCE = np.array([[2.0, 0.6], [0.6, 0.5]])


def test_entropy_is_a_gaussians():
    assert entropy(COVARIANCE) == pytest.approx(stats.multivariate_normal(cov=COVARIANCE).entropy())


def test_the_ellipse_is_the_95_percent_contour():
    outline = ellipse_outline(np.zeros(2), COVARIANCE)
    assert_allclose(
        np.sum(outline @ np.linalg.inv(COVARIANCE) * outline, 1), stats.chi2(2).ppf(0.95)
    )
    assert semi_major_m(COVARIANCE) == pytest.approx(np.linalg.norm(outline, axis=1).max())


@pytest.mark.parametrize(("scale_m", "share"), [(0.05, 0.95), (1, 0.98)])
def test_the_covariance_covers_95_percent_of_a_long_tail_and_more_if_it_is_wide(scale_m, share):
    offsets = scale_m * np.random.default_rng(0).standard_t(2, (4000, 2))
    covariance = covering_covariance(offsets, np.full(4000, 1 / 4000))
    inside = np.sum(offsets @ np.linalg.inv(covariance) * offsets, 1) <= CHI2_95
    assert inside.mean() == pytest.approx(share, abs=0.002)


def test_modes_are_ranked_and_not_split_at_the_seam():
    centres = np.repeat([[2.0, 0, 0], [-2.0, 0, 0]], [300, 700], axis=0)
    particles = centres + np.random.default_rng(0).normal(0, 0.1, (1000, 3))
    modes = hypotheses(particles, np.full(1000, 1e-3), np.zeros(2))
    assert_allclose(modes["x"], [-2, 2], atol=0.03)
    assert_allclose(modes["weight"], [0.7, 0.3], atol=0.01)


def test_found_has_hysteresis():
    convergence = ConvergenceTest(0.1)
    verdicts = [
        convergence.update(time_s, spread)
        for time_s, spread in enumerate([0.5, 0.15, 0.09, 0.25, 0.4])
    ]
    assert verdicts == [False, False, True, True, False]


@pytest.mark.parametrize(("spread_m", "found"), [(0.15, True), (0.25, False)])
def test_a_search_that_stops_improving_ends_only_if_it_is_good_enough(spread_m, found):
    convergence = ConvergenceTest(0.1)
    assert [convergence.update(time_s, spread_m) for time_s in range(20)][-1] == found


def test_the_place_lies_on_one_of_two_rays_that_meet_overhead():
    along_m = np.tile(np.linspace(0.3, 2.2, 250), 2)
    azimuths = np.radians(np.repeat([35, 145], 250))
    rays_m = along_m[:, None] * np.c_[np.cos(azimuths), np.sin(azimuths)]
    between = np.radians(np.linspace(35, 145, 100))
    points_m = np.vstack([rays_m, 0.6 * np.c_[np.cos(between), np.sin(between)]])
    weights = np.repeat([0.42 / 250, 0.4 / 250, 0.18 / 100], [250, 250, 100])
    (mode,) = hypotheses(np.pad(points_m, ((0, 0), (0, 1))), weights, np.zeros(2))
    assert np.degrees(np.arctan2(mode["y"], mode["x"])) == pytest.approx(35, abs=3)
