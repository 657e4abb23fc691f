"""A site: the arrays, where they stand, and where their sound comes from."""

import glob
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy.spatial.distance import pdist

from array_triangulation.site_file.georeference import Origin
from array_triangulation.site_file.keys import FORMAT, read_entries
from array_triangulation.site_file.poses import Poses, speed_of_sound_m_s
from audition_core.errors import InputError
from audition_core.geometry import wrap
from audition_core.typing import Array

_SPREAD_M = (0.2, 500.0)
_PATH_KEYS = ("mics", "audio", "harkbird", "odas", "detections")
_POSE_KEYS = {"latitude", "longitude", "heading_deg", "declination_deg"}


@dataclass(frozen=True)
class Site:
    """`entries` hold the keys of each array, and then of each mono recorder.

    `keys.ARRAY_KEYS` describes them. A recorder has a pose too, whose yaw means nothing.
    """

    path: Path
    name: str
    entries: list[dict[str, Any]]
    poses: Poses
    origin: Origin | None

    @classmethod
    def read(cls, path: Path) -> "Site":
        """The files that it names are not opened."""
        try:
            top, entries = read_entries(path)
            if len({entry["name"].casefold() for entry in entries}) < len(entries):
                raise InputError("two arrays have the same name")
            origin, places_m = _places_m(top["origin"], entries)
            yaws_deg = [0.0 if "mono" in entry else _yaw_deg(entry) for entry in entries]
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        sigmas_m = [entry.get("sigma_m", 3.0 if "latitude" in entry else 0.1) for entry in entries]
        yaw_sigmas = np.radians([entry.get("yaw_sigma_deg", 5.0) for entry in entries])
        poses = Poses.measured(places_m, np.radians(yaws_deg), np.array(sigmas_m), yaw_sigmas)
        if given_c := [entry["temperature_c"] for entry in entries if "temperature_c" in entry]:
            poses = replace(poses, speed_m_s=speed_of_sound_m_s(float(np.mean(given_c))))
        return cls(path, top.get("name", path.stem), entries, poses, origin)

    @property
    def names(self) -> list[str]:
        """Of the arrays and the recorders."""
        return [entry["name"] for entry in self.entries]

    @property
    def array_count(self) -> int:
        """How many of the entries are arrays. The rest are mono recorders."""
        return sum("mono" not in entry for entry in self.entries)

    def beside(self, name: str) -> Path:
        """A path in the file."""
        return self.path.parent / _portable(name)

    def text(self, poses: Poses, folder: Path) -> str:
        """A site file with other `poses`, to be saved in `folder`."""
        lists: dict[str, list[dict[str, Any]]] = {}
        for entry, place_m, yaw, sigmas in zip(
            self.entries, poses.places_m, poses.yaws, poses.sigmas, strict=True
        ):
            numbers = dict(zip(("x_m", "y_m", "z_m"), place_m, strict=True))
            numbers["yaw_deg"] = np.degrees(wrap(yaw))
            numbers |= {
                "sigma_m": sigmas[:2].max(),
                "yaw_sigma_deg": min(np.degrees(sigmas[2]), 45),
            }
            own = {key: value for key, value in entry.items() if key not in _POSE_KEYS}
            own |= {key: self._moved(own[key], folder) for key in _PATH_KEYS if key in own}
            own |= {key: round(float(value), 3) for key, value in numbers.items()}
            if mono := own.pop("mono", False):
                del own["yaw_deg"], own["yaw_sigma_deg"]
            lists.setdefault("recorders" if mono else "arrays", []).append(own)
        origin = {"origin": vars(self.origin)} if self.origin else {}
        content = {"format": FORMAT, "name": self.name, **origin, **lists}
        return yaml.safe_dump(content, sort_keys=False, allow_unicode=True)

    def _moved(self, name: str | list[str], folder: Path) -> Any:
        if isinstance(name, list):
            return [self._moved(one, folder) for one in name]
        home = self.path.parent.resolve()
        if home.anchor == folder.resolve().anchor:
            home = Path(os.path.relpath(home, folder.resolve()))
        home = home if self.beside(name).exists() else Path(glob.escape(str(home)))
        return (home / _portable(name)).as_posix()


def _portable(name: str) -> str:
    """A site file may have been written on Windows."""
    return os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111


def _places_m(given: dict[str, Any], entries: list[dict[str, Any]]) -> tuple[Origin | None, Array]:
    in_degrees = any("latitude" in entry or "longitude" in entry for entry in entries)
    keys = ("latitude", "longitude") if in_degrees else ("x_m", "y_m")
    for entry in entries:
        if {"latitude", "longitude", "x_m", "y_m"} & set(entry) != set(keys):
            raise InputError(
                f"array {entry['name']}: give x_m and y_m, or latitude and longitude, "
                "the same way for all the arrays"
            )
    if given and set(given) != {"latitude", "longitude"}:
        raise InputError("origin must be {latitude: ..., longitude: ...}")
    places = np.array([[entry[key] for key in keys] for entry in entries])
    origin = Origin(**given) if given else Origin(*places[0].tolist()) if in_degrees else None
    places_m = origin.to_metres(places) if origin and in_degrees else places
    gaps_m = pdist(places_m)
    if not _SPREAD_M[0] <= gaps_m.min() <= gaps_m.max() <= _SPREAD_M[1]:
        raise InputError(
            f"the arrays are {gaps_m.min():.4g} to {gaps_m.max():.4g} m apart; "
            f"they must be {_SPREAD_M[0]:g} to {_SPREAD_M[1]:g} m"
        )
    heights_m = [entry.get("z_m", 0.0) for entry in entries]
    if np.ptp(heights_m) > _SPREAD_M[1]:
        raise InputError("the arrays' heights are too far apart; give z_m for all or for none")
    return origin, np.column_stack([places_m, heights_m])


def _yaw_deg(entry: dict[str, Any]) -> float:
    if ("yaw_deg" in entry) == ("heading_deg" in entry):
        raise InputError(f"array {entry['name']}: give either yaw_deg or heading_deg")
    if "yaw_deg" in entry:
        return float(entry["yaw_deg"])
    if "declination_deg" not in entry:
        raise InputError(
            "compass headings need declination_deg, east positive; give 0 for true north"
        )
    return float(90 - entry["heading_deg"] - entry["declination_deg"])
