"""Layouts of microphones, and plane waves across them."""

import numpy as np
from scipy import fft, signal

from audition_core.geometry import unit_vectors

RESPEAKER_M = 0.0323 * unit_vectors(np.radians([45, 135, 225, 315]))
_LINE_M = np.array([-0.075, -0.025, 0.025, 0.075])[:, None]
LAYOUTS = {
    "square": RESPEAKER_M,
    "triangle off the origin": 0.05 * unit_vectors(np.radians([0, 120, 240])) + [0.2, -0.1, 0.1],
    "wide ring of 16": 0.15 * unit_vectors(np.radians(np.arange(16) * 22.5)),
    "tetrahedron": 0.03 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]),
    "pair": np.array([[0, 0.06, 0], [0, -0.06, 0]]),
    "line ahead": _LINE_M * [1, 0, 0],
    "slanted line": _LINE_M * unit_vectors(np.radians(50), np.radians(25)),
    "upright square": RESPEAKER_M[:, ::-1],
}


def write_table(folder, positions_m):
    np.savetxt(folder / "mics.csv", positions_m, delimiter=",", header="x,y,z", comments="")
    return str(folder / "mics.csv")


def plane_wave(sound, positions_m, azimuth_deg, elevation_deg=0.0, noise=0.003):
    """Signals (samples, microphones), with a little noise of their own."""
    sound = sound * signal.windows.tukey(len(sound), 0.01)  # Its ends meet in the transform.
    leads_s = positions_m @ unit_vectors(*np.radians([azimuth_deg, elevation_deg])) / 343
    phases = 2j * np.pi * fft.rfftfreq(len(sound), 1 / 16_000)[:, None] * leads_s
    heard = fft.irfft(fft.rfft(sound)[:, None] * np.exp(phases), len(sound), axis=0)
    return 0.02 * (heard + noise * np.random.default_rng(0).standard_normal(heard.shape))
