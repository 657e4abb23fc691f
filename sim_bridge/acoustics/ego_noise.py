"""The robot's own noise: a fan, and two motors that get louder with their wheels."""

import numpy as np
from scipy import fft, signal

from audition_core.audio import RATE_HZ
from audition_core.drive import DriveSettings
from audition_core.geometry import unit_vectors
from audition_core.typing import Array
from sim_bridge.acoustics.home.microphones import Microphones
from sim_bridge.acoustics.late_tail import PartitionedConvolution
from sim_bridge.acoustics.renderer import BLOCK
from sim_bridge.acoustics.sounds import Fan

_FAN_SHARE = 0.4  # Of the power at top speed; the motors have the rest.
_WHINE_HZ = 900.0  # Of the gears at top speed.


class EgoNoise:
    """Fixed in the head's frame, from below. At top speed it has unit power at the ears."""

    def __init__(self, head: Microphones, drive: DriveSettings, rng: np.random.Generator) -> None:
        azimuths = np.array([rng.uniform(-np.pi, np.pi), np.pi / 2, -np.pi / 2])
        responses = fft.irfft(
            head.spectra(unit_vectors(azimuths, np.radians([-35, -65, -65])), 128)
        )
        probe = Fan(rng).read(RATE_HZ)
        gains = [
            np.std(signal.fftconvolve(probe[None], response, axes=1)) for response in responses
        ]
        self._paths = [
            PartitionedConvolution(h / gain, BLOCK)
            for h, gain in zip(responses, gains, strict=True)
        ]
        self._noises = [Fan(rng) for _ in responses]
        self._drive = drive
        self._speeds: Array = np.zeros(2)
        self._phases: Array = np.zeros(2)

    def render(self, twist: Array) -> Array:
        """Ear signals (BLOCK, channels) while the base drives `twist`."""
        wheels_m_s = twist[0] + twist[1] * self._drive.wheel_separation_m / 2 * np.array([-1, 1])
        speeds = np.linspace(self._speeds, np.abs(wheels_m_s) / self._drive.max_speed_m_s, BLOCK).T
        phases = self._phases[:, None] + 2 * np.pi * _WHINE_HZ / RATE_HZ * np.cumsum(speeds, axis=1)
        self._speeds, self._phases = speeds[:, -1], phases[:, -1] % (2 * np.pi)
        fan, *rumble = (noise.read(BLOCK) for noise in self._noises)
        whine = 0.6 * np.sin(phases) + 0.3 * np.sin(2 * phases)
        motors = np.sqrt((1 - _FAN_SHARE) / 2) * speeds * (0.88 * np.array(rumble) + whine)
        sounds = [np.sqrt(_FAN_SHARE) * fan, *motors]
        return np.sum(
            [path.process(sound) for path, sound in zip(self._paths, sounds, strict=True)], axis=0
        ).T
