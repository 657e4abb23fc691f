"""Head files: SOFA, CIPIC's .mat, and the project's own .npz."""

import json
import zipfile
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # Its `io` is loaded on first use.

from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.files.outputs import atomic
from audition_core.geometry import unit_vectors
from audition_core.heads.head import TAPS, Head
from audition_core.heads.measurement import head_from_measurement
from audition_core.heads.models import SPACING_M, bare_pair, rigid_sphere
from audition_core.microphones.files import is_array_calibration
from audition_core.typing import Array

BUNDLED_HEAD = Path(__file__).parents[1] / "data" / "mit_kemar.npz"
FORMAT_VERSION = 1
_LARGEST_MB = 1000
_CIPIC_RATE_HZ = 44_100
_MODELS = {"sphere": rigid_sphere, "pair": bare_pair}


def load_head(path: str | Path = "") -> Head:
    """Read a head file, or make `sphere:METRES` or `pair:METRES`. With no path, the MIT KEMAR."""
    kind, colon, size = str(path).partition(":")
    if colon and kind.lower() in _MODELS:
        return _model(kind.lower(), size)
    file = user_path(path) if path else BUNDLED_HEAD
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    return _load(file, file.stat().st_mtime_ns)


def save_head(head: Head, path: Path, settings: Mapping[str, object] | None = None) -> None:
    """Write `head` in the project's own format, with the `settings` that belong to it."""
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(
            file,
            format_version=FORMAT_VERSION,
            directions=head.directions,
            responses=head.responses,
            radius_m=head.radius_m,
            settings=json.dumps(dict(settings or {})),
        )


def head_settings(path: str) -> dict[str, object]:
    """The settings that a calibration stored with a head or an array; other files have none."""
    if not path.lower().endswith(".npz"):
        return {}
    if not is_array_calibration(user_path(path)):
        load_head(path)
    with np.load(user_path(path), allow_pickle=False) as file:
        try:
            return _stored_settings(file)
        except ValueError as error:
            raise InputError(f"{path}: not a usable calibration: {error}") from error


def _stored_settings(file: Mapping[str, Array]) -> dict[str, object]:
    settings = json.loads(str(file.get("settings", "{}")))
    if not isinstance(settings, dict):
        raise ValueError("its settings are not names and values")
    return settings


@lru_cache(maxsize=4)
def _model(kind: str, size: str) -> Head:
    try:
        spacing_m = float(size)
    except ValueError:
        spacing_m = 0.0
    if not SPACING_M[0] <= spacing_m <= SPACING_M[1]:
        raise InputError(
            f"{kind}:{size}: give the microphones' spacing, {SPACING_M[0]} to {SPACING_M[1]} m"
        )
    return _MODELS[kind](spacing_m)


@lru_cache(maxsize=4)
def _load(path: Path, _modified_ns: int) -> Head:
    readers: dict[str, Callable[[Path], Head]] = {".sofa": _sofa, ".mat": _cipic, ".npz": _own}
    if path.suffix.lower() not in readers:
        raise InputError(f"{path}: a head file must end in {', '.join(readers)}")
    if path.stat().st_size > _LARGEST_MB * 10**6:
        raise InputError(f"{path}: a head file is {_LARGEST_MB} MB at most")
    try:
        return readers[path.suffix.lower()](path)
    except Exception as error:  # HDF5, MATLAB and zip readers raise a dozen kinds for damage.
        raise InputError(f"{path}: not a usable head: {error}") from error


def _own(path: Path) -> Head:
    if not zipfile.is_zipfile(path):  # NumPy would advise to unpickle it.
        raise ValueError("it is not an .npz archive, or is cut short")
    with np.load(path, allow_pickle=False) as file:
        if file["format_version"] > FORMAT_VERSION:
            raise ValueError(f"format {file['format_version']} needs a newer active_localization")
        head = Head(file["directions"], file["responses"], float(file["radius_m"]))
        _stored_settings(file)
    if head.responses.shape != (len(head.directions), 2, TAPS):
        raise ValueError(f"its responses have the shape {head.responses.shape}")
    if not np.isfinite(head.spectra(head.directions[:1], TAPS) + head.responses.sum()).all():
        raise ValueError("it holds values that are not finite")
    return head


def _sofa(path: Path) -> Head:
    import h5py  # Late, since it takes a process 12 MB.

    with h5py.File(path, "r") as file:
        if "Data.IR" not in file:
            raise ValueError("it holds no impulse responses (Data.IR), as SimpleFreeFieldHRIR does")
        if file["Data.IR"].size * 8 > _LARGEST_MB * 10**6:
            raise ValueError(f"its responses unpack to more than {_LARGEST_MB} MB")
        responses = file["Data.IR"][:]
        if responses.ndim == 4 and 1 in responses.shape[2:]:  # A single emitter.
            responses = responses.reshape(*responses.shape[:2], -1)
        rate_hz = float(file["Data.SamplingRate"][:].flat[0])
        delays = (
            file["Data.Delay"][:].reshape(-1, responses.shape[1]) if "Data.Delay" in file else 0
        )
        offsets = _cartesian(file["SourcePosition"]) - _cartesian(file["ListenerPosition"])
        ahead = _cartesian(file["ListenerView"]) if "ListenerView" in file else np.eye(3)[:1]

    # Some rigs turn the listener and keep the source still.
    ahead = ahead / np.linalg.norm(ahead, axis=1, keepdims=True)
    left = np.cross([0.0, 0.0, 1.0], ahead)
    left /= np.linalg.norm(left, axis=1, keepdims=True)
    local = np.stack(
        [np.sum(offsets * axis, 1) for axis in (ahead, left, np.cross(ahead, left))], 1
    )
    if len(local) != len(responses):
        raise ValueError(f"it has {len(local)} directions for {len(responses)} responses")
    distance = np.linalg.norm(local, axis=1)
    far = distance > 0.9 * distance.max()  # Of several radii, the far field's.
    delays_s = np.broadcast_to(delays / rate_hz, responses.shape[:2])[far]
    directions = local[far] / distance[far, None]
    return head_from_measurement(directions, responses[far], rate_hz, delays_s)


def _cartesian(dataset: Any) -> Array:
    values = np.asarray(dataset[:], float).reshape(-1, 3)
    if "spherical" in str(dataset.attrs.get("Type", "")).lower():
        return unit_vectors(*np.radians(values[:, :2]).T) * values[:, 2:]
    return values


def _cipic(path: Path) -> Head:
    """CIPIC's files store neither their grid nor their rate, and count angles to the right."""
    import h5py

    if h5py.is_hdf5(path):
        raise ValueError("it is a MATLAB 7.3 file, which CIPIC's are not")
    with path.open("rb") as stream:
        file = scipy.io.loadmat(stream)
    if "hrir_l" in file and file["hrir_l"].shape[:2] == (25, 50):
        lateral = np.radians([-80, -65, -55, *range(-45, 50, 5), 55, 65, 80]).repeat(50)
        polar = np.tile(np.radians(-45 + 5.625 * np.arange(50)), 25)
        off_axis = np.cos(lateral)
        directions = np.stack(
            [off_axis * np.cos(polar), -np.sin(lateral), off_axis * np.sin(polar)]
        )
        responses = np.stack([file["hrir_l"], file["hrir_r"]], axis=2).reshape(25 * 50, 2, -1)
        return head_from_measurement(directions.T, responses, _CIPIC_RATE_HZ)
    if "left" in file and file["left"].shape[1:] == (72,):
        responses = np.stack([file["left"].T, file["right"].T], axis=1)
        ring = unit_vectors(np.radians(-5.0 * np.arange(72)))
        return head_from_measurement(ring, responses, _CIPIC_RATE_HZ)
    raise ValueError("it holds neither CIPIC's hrir_l and hrir_r nor its left and right ring")
