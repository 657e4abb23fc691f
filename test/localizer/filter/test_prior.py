import numpy as np
import pytest
from scipy import stats

from binaural_frontend.evidence.aperture import Aperture
from localizer.filter.likelihood.bearings import LATERAL_STEPS, STEPS_PER_RAD, entries
from localizer.filter.particles import HEAD_ERRORS, RIG
from localizer.filter.prior import Heights, Prior
from localizer.settings import LocalizerSettings


def test_the_rigs_density_is_that_of_its_draws():
    """Over the draws, any density divided by theirs has the same mean."""
    prior = Prior(LocalizerSettings())
    drawn = prior.draw(200_000, np.random.default_rng(0))
    particles = np.tile(drawn[:, :1], drawn.shape[1])
    particles[RIG] = rig = drawn[RIG]
    log_density, sigmas = prior.log_density(particles), np.median(np.abs(rig), axis=1)[:, None]
    means = []
    for size, scale in (0, 1), (0, 3), (-0.2, 2.5):
        centre = size * np.eye(len(rig))[:, 2:3]
        other = stats.norm.logpdf(rig, centre, scale * sigmas).sum(axis=0)
        means.append(np.exp(other - log_density).mean())
    assert means == pytest.approx([means[0]] * 3, rel=0.1)


def test_a_head_of_another_size_scales_the_delay():
    """As a bare pair of 15 cm is heard by the model of a KEMAR."""
    azimuths, errors = (
        np.radians([15, 30, 45, 60]),
        np.zeros((HEAD_ERRORS.stop - HEAD_ERRORS.start, 1)),
    )
    errors[2] = -0.2
    steps = entries(Aperture(), np.cos(azimuths), np.sin(azimuths), np.zeros(1), errors)
    assert np.degrees((steps - LATERAL_STEPS // 2) / STEPS_PER_RAD) == pytest.approx(
        [13, 25, 36, 43], abs=2
    )


def test_a_turned_mount_turns_the_bearings_at_the_side_as_much_as_those_ahead():
    azimuths, errors = np.radians([0, 40, 75, 110, -70]), np.zeros((5, 1))
    errors[1] = np.tan(np.radians(7))
    heard, true = (
        entries(Aperture(), np.cos(angles), np.sin(angles), np.zeros(1), each)
        for angles, each in ((azimuths, errors), (azimuths + np.radians(7), None))
    )
    assert heard == pytest.approx(true, abs=1)


@pytest.mark.parametrize("ear_height_m", [0.3, 1.0, 1.8])
def test_heights_are_drawn_by_their_density_and_often_at_a_mouth(ear_height_m):
    heights = Heights(LocalizerSettings(ear_height_m=ear_height_m))
    up_m = heights.draw(100_000, np.random.default_rng(0)) + ear_height_m
    counts, edges_m = np.histogram(up_m, np.arange(-0.2, 3.3, 0.2))
    density = heights.density(edges_m[1:] - 0.1 - ear_height_m)
    assert counts / len(up_m) / 0.2 == pytest.approx(density, abs=0.02)
    assert np.mean((up_m > 1.0) & (up_m < 1.8)) > 0.3
