"""The main directions of a whole recording, from its DoA rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from array_triangulation.doa_table import directions_of, sharpness
from array_triangulation.fingerprints import BANDS
from array_triangulation.fusion.bearings import BEARING, azimuth_sigmas
from array_triangulation.settings import FusionSettings
from array_triangulation.stft import FRAMES, STEP_S
from audition_core.geometry import azimuth_and_elevation, wrap
from audition_core.typing import Array

_CELLS = 40  # In a radian.
_CORE = 0.12
_SKIRT = 0.3
_SAME_AZIMUTH = np.radians(8)  # At another elevation it is the floor's or the ceiling's echo.
_SAME_SIGMAS = 3.0
_LEAST_VOTES = 5.0
_LEAST_SHARE = 0.08  # Of the votes of a stronger direction at that pitch, whose echo it may be.
_ITS_PITCH = 0.02  # Of the votes in its main band.
_MAX_CELLS = 2000
_MAX_DIRECTIONS = 8
_SUMS = np.dtype(
    [
        *((name, "f8") for name in ("votes", "energy", "steady_energy")),
        ("bands", "f8", BANDS),  # The votes, shared out among the bands that gave them.
        # The rest are weighted, and the variance by the weight's square.
        ("vector", "f8", 3),
        *((name, "f8") for name in ("weight", "systematic", "scatter", "variance")),
    ]
)


@dataclass(frozen=True)
class Direction:
    """`power` is in dB, of the mean over the recording, and a `steady` sound hardly ever pauses.

    `sigma_deg` is the azimuth's standard deviation in the open, as a survey would take it.
    """

    azimuth_deg: float
    elevation_deg: float
    power: float
    steady: bool
    sigma_deg: float


def main_directions(rows: Iterable[Array], duration_s: float) -> list[Direction]:
    """The strongest first."""
    sums = _sums_by_cell(rows)
    sums = sums[np.argsort(-sums["votes"])[:_MAX_CELLS]]
    cells, votes = sums["vector"] / np.linalg.norm(sums["vector"], axis=1)[:, None], sums["votes"]
    azimuths, cosines = np.arctan2(cells[:, 1], cells[:, 0]), cells @ cells.T
    errors = np.hypot(sums["systematic"], sums["scatter"]) / sums["weight"]
    # Near the horizon, a small error in the phases is a large one in the elevation.
    reach = np.cos(np.clip(np.sqrt(2 * sums["scatter"] / sums["weight"]), _CORE, 1))
    cores = (cosines > reach) & (cosines > reach[:, None])
    found: list[Direction] = []
    louder: list[tuple[float, Array]] = []
    while len(found) < _MAX_DIRECTIONS and votes.any():
        centre = np.argmax(cores @ votes * (votes > 0))
        core = sums[cores[centre] & (votes > 0)]
        total, bands = core["votes"].sum(), core["bands"].sum(axis=0)
        if total < _LEAST_VOTES:
            break
        own = (cores[centre] | (cosines[centre] > np.cos(_SKIRT))) & (votes > 0)
        if all(total >= least * bands[pitch].sum() / total for least, pitch in louder):
            found.append(direction := _direction(core, sums[own], duration_s))
            if not direction.steady:  # A river gathers votes all day, and must not hide a bird.
                louder.append((_LEAST_SHARE * total, bands >= _ITS_PITCH * bands.max()))
        same = np.maximum(_SAME_AZIMUTH, _SAME_SIGMAS * np.minimum(errors, errors[centre]))
        votes[own | (np.abs(wrap(azimuths - azimuths[centre])) < same)] = 0
    return sorted(found, key=lambda direction: -direction.power)


def _direction(core: Array, own: Array, duration_s: float) -> Direction:
    bearing, weight, energy = np.zeros(1, BEARING), core["weight"].sum(), own["energy"].sum()
    angles = azimuth_and_elevation(core["vector"].sum(axis=0))
    bearing["elevation"], bearing["votes"] = angles[1], core["votes"].sum()
    bearing["steady"] = steady = own["steady_energy"].sum() > energy / 2
    bearing["systematic"] = core["systematic"].sum() / weight
    bearing["random"] = np.sqrt(core["variance"].sum()) / weight
    (sigma,) = azimuth_sigmas(bearing, np.radians(FusionSettings().doa_sigma_deg))
    azimuth_deg, elevation_deg, sigma_deg = (np.degrees([*angles, sigma]).round(2) + 0.0).tolist()
    power = round(float(10 * np.log10(energy * STEP_S / duration_s + 1e-30)), 2)
    return Direction(azimuth_deg, elevation_deg, power, bool(steady), sigma_deg)


def _sums_by_cell(batches: Iterable[Array]) -> Array:
    """Rows of `_SUMS`."""
    sums: dict[bytes, Array] = {}
    for rows in batches:
        parts, directions = np.zeros(len(rows), _SUMS), directions_of(rows)
        parts["votes"], parts["energy"] = rows["votes"], 10 ** (rows["power"].astype(float) / 10)
        parts["steady_energy"] = parts["energy"] * rows["steady"]
        # A row with no fingerprint may be at any pitch.
        bands = np.count_nonzero(rows["print"].reshape(-1, FRAMES, BANDS), axis=1) + 1e-6
        parts["bands"] = bands * (rows["votes"] / bands.sum(axis=1))[:, None]
        parts["weight"] = weights = rows["votes"] * sharpness(rows)
        parts["vector"] = directions * weights[:, None]
        parts["systematic"] = weights * np.radians(rows["systematic_deg"])
        parts["scatter"] = weights * np.radians(rows["random_deg"])
        parts["variance"] = parts["scatter"] ** 2
        numbers = parts.view(float).reshape(len(rows), _SUMS.itemsize // 8)
        for cell, part in zip(np.rint(directions * _CELLS).astype(np.int8), numbers, strict=True):
            sums[cell.tobytes()] = sums.get(cell.tobytes(), 0) + part
    return np.array(list(sums.values())).ravel().view(_SUMS)
