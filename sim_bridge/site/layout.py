"""The paper's site as its surveyor knows it: x is east and y north."""

import numpy as np

from audition_core.geometry import unit_vectors

RATE_HZ = 32_000
NAMES = ("a", "b", "c")
ARRAYS_M = 10 / np.sqrt(3) * unit_vectors(np.radians([90, 210, 330])) + [0, 0, 1.2]
YAWS_DEG = np.array([20.0, 135.0, -100.0])
MICROPHONES_M = np.vstack([np.zeros(3), 0.05 * unit_vectors(np.arange(6) * np.pi / 3)])
RIVER_M = np.array([[11.0, -15.0, 0.0], [12.5, -13.5, 0.0], [14.0, -12.5, 0.0], [15.0, -11.0, 0.0]])
