import numpy as np
import pytest
from numpy.testing import assert_allclose

from localizer.belief import entropy
from mce_planner.strategies.exploration import (
    log_error,
    predicted_covariances,
    reward,
    simulated_noise,
)


def test_the_predicted_belief_is_kalmans_for_a_linear_model():
    rng = np.random.default_rng(0)
    sources = rng.standard_normal((5000, 3))
    expected = np.stack([0 * sources[:, :1], 2 * sources[:, :1]])
    deaf, hearing = predicted_covariances(expected, sources, simulated_noise(1, rng)).mean(axis=1)
    assert_allclose(deaf, np.eye(2), atol=0.06)
    assert_allclose(hearing, np.diag([1 / 5, 1]), atol=0.06)


def test_equation_5():
    assert reward(0.25, np.array(4.0), np.array(2.0)) == pytest.approx(-2.5)


def test_two_sharp_modes_fool_entropy_but_not_the_default_reward():
    two_modes, one_blob = np.diag([4.0, 1e-4]), 0.1 * np.eye(2)
    assert entropy(two_modes) < entropy(one_blob)
    assert log_error(two_modes) > log_error(one_blob)
