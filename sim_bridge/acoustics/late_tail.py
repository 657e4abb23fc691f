"""The late reverberation of a room: the same at every pose, and diffuse."""

import numpy as np
from scipy import fft

from audition_core.audio import RATE_HZ
from audition_core.typing import Array
from sim_bridge.acoustics.home.microphones import Microphones, channels
from sim_bridge.acoustics.room import Room


def late_tail(room: Room, head: Microphones, rng: np.random.Generator) -> Array:
    """A response (channels, samples): diffuse noise with the room's decay."""
    length = 2 * fft.next_fast_len(int((room.early_s + 1.2 * room.t60_s) * RATE_HZ / 2))
    covariance = head.diffuse_covariance(length) + 1e-6 * np.eye(channels(head))
    white = fft.rfft(rng.standard_normal((channels(head), length)))
    diffuse = fft.irfft(np.einsum("fij,jf->if", np.linalg.cholesky(covariance), white), length)

    flight_s = np.arange(length) / RATE_HZ
    knots_s = np.linspace(0, flight_s[-1], 100)
    energy_rate = np.exp(np.interp(flight_s, knots_s, np.log(room.energy_rate(knots_s) + 1e-30)))
    envelope = np.sqrt(energy_rate * (1 - room.early_share(flight_s)) / RATE_HZ)
    return np.asarray(diffuse * envelope, np.float32)


class PartitionedConvolution:
    """Streams blocks of one size through long responses (n, samples)."""

    def __init__(self, response: Array, block: int) -> None:
        padded = np.pad(response, ((0, 0), (0, -response.shape[1] % block)))
        self._partitions = fft.rfft(padded.reshape(len(response), -1, block), 2 * block)
        self._inputs = np.zeros(self._partitions.shape[1:], np.complex64)
        self._previous = np.zeros(block, np.float32)

    def process(self, dry: Array) -> Array:
        """The next output (n, block)."""
        self._inputs[1:] = self._inputs[:-1]
        self._inputs[0] = fft.rfft(np.concatenate([self._previous, dry]))
        self._previous = dry
        return fft.irfft(np.sum(self._partitions * self._inputs, axis=1))[:, len(dry) :]
