"""Geometric high-order decorrelation-based source separation (Nakajima and others, 2010).

In each bin y = W x. W begins as delay-and-sum, and descends two costs with adaptive steps:
J_SS = ‖off-diagonal of E[φ(y) yᴴ]‖² with φ(y) = tanh(|y|) exp(j arg y), and J_GC = ‖W D − I‖².
Shapes: x (F, M, frames), W (F, N, M), steering vectors D (F, M, N). A gradient is ∂J/∂W*.
"""

from collections.abc import Sequence

import numpy as np

from audition_core.typing import Array

_GEOMETRIC_STEPS = 4
_MAX_STEP = 0.1  # Of the decorrelation, against filters of length 1.
_LEAK = np.float32(0.02)  # Back to delay-and-sum. It bounds W where two directions sound alike.


def _adjoint(matrices: Array) -> Array:
    return matrices.conj().swapaxes(1, 2)


def _squares(matrices: Array) -> Array:
    return np.einsum("fij,fij->f", matrices, matrices.conj()).real[:, None, None]


def separation_cost(filters: Array, x: Array) -> tuple[Array, Array]:
    """J_SS (F, 1, 1) and its gradient."""
    y = filters @ x
    size = np.abs(y) + np.float32(1e-12)
    limited = np.tanh(size)
    gain, slope = limited / size, 1 - limited**2
    squashed = gain * y
    crosstalk = squashed @ _adjoint(y) / x.shape[2]
    crosstalk *= 1 - np.eye(filters.shape[1], dtype=np.float32)
    leaked = crosstalk @ y
    through_squashing = leaked * (slope + gain) + leaked.conj() * (slope - gain) * (y / size) ** 2
    by_output = _adjoint(crosstalk) @ squashed + through_squashing / 2
    return _squares(crosstalk), by_output @ _adjoint(x) / x.shape[2]


def geometric_cost(filters: Array, steering: Array) -> tuple[Array, Array]:
    """J_GC (F, 1, 1) and its gradient."""
    miss = filters @ steering - np.eye(filters.shape[1], dtype=np.float32)
    return _squares(miss), miss @ _adjoint(steering)


class Ghdss:
    """Keeps, for each source that lasts, how its filters have come to differ from delay-and-sum."""

    def __init__(self) -> None:
        self._learned: dict[int, Array] = {}

    def separate(self, x: Array, ids: Sequence[int], steering: Array, active: Array) -> Array:
        """The sources (F, N, frames), each as loud as at a microphone.

        `steering` is (F, N, M), of length 1. Only the bins in `active` have anything to learn from.
        """
        beams = steering.conj()
        nothing = np.zeros_like(beams[:, 0])
        learned = np.stack([self._learned.get(source, nothing) for source in ids], axis=1)
        learned *= 1 - _LEAK
        if len(ids) > 1 and len(active):
            level = np.sqrt(_squares(x[active]) / x.shape[2]) + np.float32(1e-30)
            filters = beams[active] + learned[active]
            cost, gradient = separation_cost(filters, x[active] / level)
            length = np.sqrt(_squares(gradient)) + np.float32(1e-12)
            filters -= np.minimum(cost / (4 * length), _MAX_STEP) / length * gradient
            directions = steering[active].swapaxes(1, 2)
            for _ in range(_GEOMETRIC_STEPS):
                cost, gradient = geometric_cost(filters, directions)
                step = cost / (_squares(gradient) + np.float32(1e-12))
                filters -= np.minimum(step, 2 / len(ids)) * gradient
            learned[active] = filters - beams[active]
        self._learned = {source: learned[:, index] for index, source in enumerate(ids)}
        return (beams + learned) @ x * np.float32(x.shape[1] ** -0.5)
