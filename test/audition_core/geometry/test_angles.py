import numpy as np
from numpy.testing import assert_allclose

from audition_core.geometry.angles import arcsin, arctan2, signed


def test_arctan2_is_numpys_all_round_on_the_axes_and_at_the_origin():
    turns = np.exp(1j * np.linspace(-3.14, 3.14, 5001))
    points = np.append(np.outer([1e-6, 1, 1e6], turns), [0, 1, -1, 1j, -1j]).astype(np.complex64)
    angles = arctan2(points.imag, points.real)
    assert angles.dtype == np.float32
    assert_allclose(angles, np.angle(points), atol=1e-4)


def test_arcsin_is_numpys_and_stops_at_a_right_angle():
    sines = np.linspace(-1.5, 1.5, 3001, dtype=np.float32)
    assert arcsin(sines).dtype == np.float32
    assert_allclose(arcsin(sines), np.arcsin(sines.clip(-1, 1)), atol=1e-4)


def test_signed_is_numpys_copysign_for_zeros_and_infinities_too():
    sizes, like = np.meshgrid([0, 1e-30, 2.5, np.inf], [-np.inf, -3, -0.0, 0, 1e-30, 7])
    assert signed(sizes, like).tobytes() == np.copysign(sizes, like).astype(np.float32).tobytes()
