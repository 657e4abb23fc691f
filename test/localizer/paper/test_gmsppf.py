import numpy as np
from numpy.testing import assert_allclose
from sklearn.mixture import GaussianMixture

from localizer.belief import moments
from localizer.paper.gmsppf import Gmsppf, sigma_point_update
from localizer.paper.mixture import Mixture

TWO = Mixture(
    np.array([0.5, 0.5]), np.array([[-2.0, 0], [2.0, 0]]), np.tile(0.25 * np.eye(2), (2, 1, 1))
)
H = np.array([[2.0, 1.0], [0.0, 0.5]])


def kalman(mean, covariance, observed):
    gain = covariance @ H.T @ np.linalg.inv(H @ covariance @ H.T + np.eye(2))
    return mean + gain @ (observed - H @ mean), covariance - gain @ H @ covariance


def test_the_sigma_point_update_is_kalmans_for_a_linear_model():
    observed = np.array([3.0, 1.0])
    updated = sigma_point_update(TWO, lambda x: x @ H.T, observed)
    mean, covariance = kalman(TWO.means[1], TWO.covariances[1], observed)
    assert_allclose(updated.means[1], mean, atol=1e-12)
    assert_allclose(updated.covariances[1], covariance)
    assert updated.weights[1] > 0.99


def test_the_filter_follows_kalmans_for_a_linear_model():
    rng = np.random.default_rng(0)
    mean, covariance, noise = np.zeros(2), np.eye(2), 0.02 * np.eye(2)
    gmsppf = Gmsppf(
        Mixture(np.full(3, 1 / 3), np.zeros((3, 2)), np.tile(covariance, (3, 1, 1))), 5000, rng
    )
    for observed in H @ [1.0, -0.5] + rng.standard_normal((15, 2)):
        gmsppf.step(noise, lambda x: x @ H.T, observed)
        mean, covariance = kalman(mean, covariance + noise, observed)
    ours = moments(gmsppf.particles, gmsppf.weights)
    assert_allclose(ours[0], mean, atol=0.05)
    assert_allclose(ours[1], covariance, atol=0.03)


def test_mirror_images_both_live_until_a_measurement_parts_them():
    gmsppf = Gmsppf(TWO, 2000, np.random.default_rng(0))
    for _ in range(10):
        gmsppf.step(1e-4 * np.eye(2), lambda x: 3 * np.abs(x), np.array([6.0, 0.0]))
    assert 0.35 < gmsppf.weights[gmsppf.particles[:, 0] > 0].sum() < 0.65
    gmsppf.step(1e-4 * np.eye(2), lambda x: 3 * x, np.array([6.0, 0.0]))
    assert gmsppf.weights[gmsppf.particles[:, 0] > 0].sum() > 0.99


def test_weighted_em_equals_scikit_learns_on_repeated_points():
    rng = np.random.default_rng(0)
    points, counts = TWO.sample(400, rng), rng.integers(1, 4, 400)
    ours = TWO.refitted(points, counts / counts.sum(), iterations=30)
    theirs = GaussianMixture(2, means_init=TWO.means, tol=1e-9, random_state=0).fit(
        points.repeat(counts, 0)
    )
    assert_allclose(ours.weights, theirs.weights_, atol=1e-4)
    assert_allclose(ours.means, theirs.means_, atol=1e-4)
    assert_allclose(ours.covariances, theirs.covariances_, atol=1e-4)
