"""What an array heard: a row for each source and 100 ms. It begins with HARK's fields."""

from typing import Any

import numpy as np

from array_triangulation.fingerprints import BANDS, SPECTRUM_BINS, from_bytes, to_bytes
from array_triangulation.stft import FRAMES
from audition_core.codec import MalformedMessageError, decode, decode_as
from audition_core.geometry import azimuth_and_elevation, unit_vectors
from audition_core.typing import Array

HARK_ROW = np.dtype(
    [("id", "i4"), *((name, "f4") for name in ("power", "x", "y", "z", "azimuth", "elevation"))]
)
DOA_ROW = np.dtype(
    [
        *HARK_ROW.descr,
        ("votes", "f4"),
        ("time_s", "f8"),  # The beginning of the 100 ms.
        ("print_db", "f4"),
        ("print", "u1", (FRAMES * BANDS,)),
        ("spectrum", "u1", (SPECTRUM_BINS,)),
        ("steady", "u1"),
        # The azimuth's errors, where they are known: the part that lasts, and this row's own.
        ("systematic_deg", "f4"),
        ("random_deg", "f4"),
        ("envelope_only", "u1"),
    ]
)
_ERRORS = ("systematic_deg", "random_deg")
_SHARP_DEG = 2.0
_MAX_ROWS = 16
MODEST_VOTES = 5.0
"""What a direction from another program counts for."""
STEADY_AFTER_S = 30.0
"""A track that is heard without a break for so long is taken for a river or the like."""
SCATTER = np.radians(4.0)
"""Of a direction with one vote."""


def doa_rows(times_s: Array, ids: Array, directions: Array) -> Array:
    """Rows for unit vectors (n, 3), with no description of the sound."""
    rows = np.zeros(len(directions), DOA_ROW)
    rows["time_s"], rows["id"], rows["votes"] = times_s, ids, MODEST_VOTES
    rows["x"], rows["y"], rows["z"] = directions.T
    rows["azimuth"], rows["elevation"] = np.degrees(azimuth_and_elevation(directions))
    return rows


def read_doa_message(cloud: Any) -> Array:
    """Of another program's table, only `id`, `azimuth` and `elevation` are needed."""
    present = decode(cloud).dtype.names or ()
    names = [
        name for name in DOA_ROW.names or () if name in (*present, "id", "azimuth", "elevation")
    ]
    given = decode_as(cloud, np.dtype([(name, DOA_ROW[name]) for name in names]))
    if len(given) > _MAX_ROWS:
        raise MalformedMessageError(f"an array hears at most {_MAX_ROWS} sources at once")
    rows = np.zeros(len(given), DOA_ROW)
    rows["votes"] = MODEST_VOTES
    rows[names] = given
    numbers = np.array(
        [rows[name] for name in ("azimuth", "elevation", "votes", "power", "print_db", *_ERRORS)]
    )
    if not (np.isfinite(numbers).all() and (np.abs(numbers[:2]) <= [[720], [90]]).all()):
        raise MalformedMessageError("the directions are not finite angles in degrees")
    rows["votes"] = rows["votes"].clip(0.1, 1e4)
    for name in "power", "print_db":
        rows[name] = rows[name].clip(-360, 300)
    for name in _ERRORS:
        rows[name] = rows[name].clip(0, 180)
    return rows


def directions_of(rows: Array) -> Array:
    """Unit vectors (n, 3)."""
    return unit_vectors(np.radians(rows["azimuth"]), np.radians(rows["elevation"])).astype(float)


def sharpness(rows: Array) -> Array:
    """A weight (n,): about 1 for a song, and far less for a low call with its larger errors."""
    errors_deg = np.hypot(rows["systematic_deg"], rows["random_deg"], dtype=float)
    return 1 / (1 + (errors_deg / _SHARP_DEG) ** 2)


def envelopes_of(rows: Array) -> Array:
    """The rows with only each sound's loudness: speech can be rebuilt from a fingerprint."""
    rows, described = rows.copy(), rows["spectrum"].any(axis=1, keepdims=True)
    powers = from_bytes(rows["print"], rows["print_db"]).reshape(-1, FRAMES, BANDS).sum(axis=2)
    rows["print"] = 0
    rows["print"][:, ::BANDS], rows["print_db"] = to_bytes(powers)
    rows["spectrum"], rows["envelope_only"] = 255 * described, 1
    return rows
