"""Inverse trigonometry of float32 arrays, within 0.0001 rad, by minimax polynomials.

NumPy's own is vectorized only with AVX-512. Elsewhere it is several times slower than these.
"""

import numpy as np

from audition_core.typing import Array

_ARCTAN = np.array([-0.0389865, 0.1462645, -0.3211750, 0.9992138], np.float32)
_ARCCOS = np.array([-0.0187293, 0.0742610, -0.2121144, 1.5707288], np.float32)
_RIGHT = np.float32(np.pi / 2)
_TINY = np.float32(1e-30)


def arctan2(y: Array, x: Array) -> Array:
    """The angle of the points (`x`, `y`)."""
    along, across = np.abs(x) + _TINY, np.abs(y)
    tangent = (along - across) / (along + across)  # From the diagonal.
    from_y_axis = _polynomial(_ARCTAN, tangent * tangent) * tangent + _RIGHT / 2
    return np.copysign(_RIGHT - np.copysign(from_y_axis, x), y)


def arcsin(sine: Array) -> Array:
    """A `sine` beyond 1 counts as 1."""
    size = np.minimum(np.abs(sine), 1)
    return np.copysign(_RIGHT - np.sqrt(1 - size) * _polynomial(_ARCCOS, size), sine)


def _polynomial(coefficients: Array, x: Array) -> Array:
    """As `np.polyval`, but in place."""
    result = coefficients[0] * x
    for coefficient in coefficients[1:-1]:
        result += coefficient
        result *= x
    return result + coefficients[-1]
