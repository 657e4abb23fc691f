"""The main directions of a whole recording, from its DoA rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from array_triangulation.doa_table import directions_of
from array_triangulation.stft import STEP_S
from audition_core.arrays import Array
from audition_core.geometry import azimuth_and_elevation, wrap

_CELLS = 40  # In a radian.
_CORE = 0.12
_SKIRT = 0.3
_SAME_AZIMUTH = np.radians(8)  # At another elevation it is the floor's or the ceiling's echo.
_LEAST_VOTES = 5.0
_LEAST_SHARE = 0.08  # Of the votes of the first.
_MAX_CELLS = 2000
_MAX_DIRECTIONS = 8


@dataclass(frozen=True)
class Direction:
    """`power` is in dB, of the mean over the recording, and a `steady` sound hardly ever pauses."""

    azimuth_deg: float
    elevation_deg: float
    power: float
    steady: bool


def main_directions(rows: Iterable[Array], duration_s: float) -> list[Direction]:
    """The strongest first."""
    sums = _sums_by_cell(rows)
    sums = sums[np.argsort(-sums[:, 3])[:_MAX_CELLS]]
    vectors, (votes, energies, steady) = sums[:, :3], sums[:, 3:].T
    cells = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    azimuths, cosines = np.arctan2(cells[:, 1], cells[:, 0]), cells @ cells.T
    found: list[Direction] = []
    least = _LEAST_VOTES
    while len(found) < _MAX_DIRECTIONS and votes.any():
        centre = np.argmax((cosines > np.cos(_CORE)) @ votes * (votes > 0))
        core = (cosines[centre] > np.cos(_CORE)) & (votes > 0)
        if votes[core].sum() < least:
            break
        own = (cosines[centre] > np.cos(_SKIRT)) & (votes > 0)
        angles = azimuth_and_elevation(vectors[core].sum(axis=0))
        azimuth_deg, elevation_deg = np.degrees(angles).round(2) + 0.0
        power = round(10 * np.log10(energies[own].sum() * STEP_S / duration_s + 1e-30), 2)
        is_steady = steady[own].sum() > energies[own].sum() / 2
        found.append(
            Direction(float(azimuth_deg), float(elevation_deg), float(power), bool(is_steady))
        )
        if not is_steady:  # A river gathers votes all day, and must not hide a bird.
            least = max(least, _LEAST_SHARE * votes[core].sum())
        votes[own | (np.abs(wrap(azimuths - azimuths[centre])) < _SAME_AZIMUTH)] = 0
    return sorted(found, key=lambda direction: -direction.power)


def _sums_by_cell(batches: Iterable[Array]) -> Array:
    """Rows of the votes' vector (3), the votes, the energy, and the steady part of that."""
    sums: dict[bytes, Array] = {}
    for rows in batches:
        directions, votes = directions_of(rows), rows["votes"]
        energies = 10 ** (rows["power"].astype(float) / 10)
        parts = np.column_stack(
            [directions * votes[:, None], votes, energies, energies * rows["steady"]]
        )
        for cell, part in zip(np.rint(directions * _CELLS).astype(np.int8), parts, strict=True):
            sums[cell.tobytes()] = sums.get(cell.tobytes(), 0) + part
    return np.reshape(list(sums.values()), (-1, 6))
