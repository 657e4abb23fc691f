"""Trains the paper's regression model on rendered rooms (Section 4.2)."""

from collections.abc import Sequence

import numpy as np
from scipy import signal
from tqdm import tqdm

from audition_core.geometry import unit_vectors
from audition_core.heads.head import Head
from audition_core.typing import Array
from binaural_frontend.cues.gammatone import LOOKAHEAD, MEMORY, filter_bank
from binaural_frontend.cues.interaural import FRAME, binaural_cues
from localizer.paper.regression import RegressionModel
from sim_bridge.acoustics.renderer import Renderer
from sim_bridge.acoustics.room import Room

ROOM_M = (8.0, 6.0, 3.0)
AZIMUTHS = np.radians(np.arange(0, 360, 5.0))
DISTANCES_M = np.arange(0.25, 4.6, 0.25)  # From the room's centre, nearly to its corners.
_EAR_HEIGHT_M = 1.0
_WALL_GAP_M = 0.2
_FRAMES = 4


def room_samples(head: Head, t60_s: float, seed: int = 0, progress: bool = False) -> Array:
    """Rows of azimuth, distance, ITD, ILD and IC: frames of white noise at each grid point."""
    rng = np.random.default_rng([seed, round(1000 * t60_s)])
    centre = np.array(ROOM_M[:2]) / 2
    renderer = Renderer(
        Room(ROOM_M, t60_s), head, np.append(centre, _EAR_HEIGHT_M), _EAR_HEIGHT_M, rng
    )
    rows = []
    for distance_m in tqdm(DISTANCES_M, f"T60 {t60_s:g} s", disable=not progress, unit="ring"):
        sides = rng.uniform(-np.pi, np.pi, 2000)
        offsets = distance_m * unit_vectors(sides)[:, :2]
        inside = np.flatnonzero((np.abs(offsets) < centre - _WALL_GAP_M).all(axis=1))
        for azimuth, side in zip(AZIMUTHS, rng.choice(inside, len(AZIMUTHS)), strict=True):
            response = renderer.response(np.append(centre - offsets[side], sides[side] - azimuth))
            length = response.shape[1] - 1 + MEMORY + _FRAMES * FRAME + LOOKAHEAD
            noise = rng.standard_normal((1, length), np.float32)
            cues = binaural_cues(filter_bank(signal.fftconvolve(noise, response, "valid", axes=1)))
            rows.append(np.column_stack([np.tile([azimuth, distance_m], (_FRAMES, 1)), cues]))
    return np.vstack(rows)


def fit_models(rooms: Sequence[Array]) -> dict[str, RegressionModel]:
    """Both variants, by estimator name, from the `room_samples` of some rooms."""
    samples = np.vstack(rooms)
    azimuth, distance_m = samples[:, 0], samples[:, 1]
    return {
        "regression": RegressionModel.fit(azimuth, distance_m, samples[:, 2:5]),
        "bearing_only": RegressionModel.fit(azimuth, distance_m, samples[:, 2:4]),
    }
