import numpy as np
import pytest
from scipy import stats

from binaural_frontend.evidence.aperture import Aperture
from localizer.filter.likelihood.bearings import LATERAL_STEPS, STEPS_PER_RAD, entries
from localizer.filter.particles import HEAD_ERRORS, RIG
from localizer.filter.prior import Prior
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
