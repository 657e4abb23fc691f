import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from audition_core.errors import InputError
from audition_core.geometry import unit_vectors
from localizer.paper.model_files import BUNDLED_MODEL, load_model
from localizer.paper.regression import RegressionModel


def planted(azimuth, distance):
    return np.stack([np.sin(4 * azimuth), np.cos(azimuth) * distance, (distance / 4) ** 4], axis=-1)


def test_it_learns_order_four_and_takes_r_from_the_residuals():
    rng = np.random.default_rng(0)
    azimuth, distance = rng.uniform([-np.pi, 0.25], [np.pi, 4], (20_000, 2)).T
    cues = planted(azimuth, distance) + rng.normal(0, [0.1, 0.2, 0.3], (20_000, 3))
    model = RegressionModel.fit(azimuth, distance, cues)
    assert_allclose(np.sqrt(np.diag(model.noise_covariance)), [0.1, 0.2, 0.3], rtol=0.03)
    predicted = model.predict_whitened(np.array([0, 0, 0.5]), 3 * unit_vectors([1.5])[:, :2])
    assert_allclose(predicted[0], model.whitened(planted(1.0, 3.0)), atol=0.15)


def test_only_the_full_model_hears_distance():
    places = np.array([[0.5, 0.2], [3.0, 1.2], [30.0, 12.0], [300.0, 120.0]])
    near, far, beyond, remote = load_model("", "regression").predict_whitened(np.zeros(3), places)
    assert near[2] > far[2] + 0.5
    assert_allclose(beyond, remote)
    bearing_only = load_model("", "bearing_only").predict_whitened(np.zeros(3), places)
    assert_allclose(bearing_only, np.tile(bearing_only[0], (4, 1)))
    assert bearing_only.shape == (4, 2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "newer"),
        ({"regression": {}}, "missing"),
        ({"regression": 3}, "not a usable"),
    ],
)
def test_an_unusable_model_is_named(tmp_path, change, cause):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(BUNDLED_MODEL.read_text()) | change))
    with pytest.raises(InputError, match=f"m.json: .*{cause}"):
        load_model(tmp_path / "m.json", "regression")
