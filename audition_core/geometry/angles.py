"""Inverse trigonometry of float32 arrays, within 0.0001 rad, by minimax polynomials.

NumPy's own is vectorized only with AVX-512. Elsewhere it is several times slower than these.
"""

import numpy as np

from audition_core.typing import Array

_ARCTAN = np.array([-0.0389865, 0.1462645, -0.3211750, 0.9992138], np.float32)
_ARCCOS = np.array([-0.0187293, 0.0742610, -0.2121144, 1.5707288], np.float32)
_RIGHT = np.float32(np.pi / 2)
_TINY = np.float32(1e-30)
_SIGN = np.int32(-(2**31))


def arctan2(y: Array, x: Array) -> Array:
    """The angle of the points (`x`, `y`)."""
    along, across = np.abs(x) + _TINY, np.abs(y)
    tangent = (along - across) / (along + across)  # From the diagonal.
    from_y_axis = _polynomial(_ARCTAN, tangent * tangent)
    from_y_axis *= tangent
    from_y_axis += _RIGHT / 2
    return signed(_RIGHT - signed(from_y_axis, x), y)


def arcsin(sine: Array) -> Array:
    """A `sine` beyond 1 counts as 1."""
    size = np.abs(sine).clip(0, 1)
    from_the_pole = _polynomial(_ARCCOS, size)
    from_the_pole *= np.sqrt(1 - size)
    return signed(_RIGHT - from_the_pole, sine)


def signed(sizes: Array, like: Array) -> Array:
    """As float32, `np.copysign` of `sizes` that are not negative, at a third of its cost."""
    sizes, like = np.asarray(sizes, np.float32), np.asarray(like, np.float32)
    return (sizes.view(np.int32) | (like.view(np.int32) & _SIGN)).view(np.float32)


def _polynomial(coefficients: Array, x: Array) -> Array:
    """As `np.polyval`, but in place."""
    result = coefficients[0] * x
    for coefficient in coefficients[1:-1]:
        result += coefficient
        result *= x
    result += coefficients[-1]
    return result
