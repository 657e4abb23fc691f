"""A site: the arrays, where they stand, and where their sound comes from."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from array_triangulation.site_file.georeference import Origin
from array_triangulation.site_file.keys import (
    FORMAT,
    INPUTS,
    PATH_KEYS,
    portable,
    read_entries,
    title,
)
from array_triangulation.site_file.places import measured_poses
from array_triangulation.site_file.poses import Poses
from array_triangulation.site_file.zones import zone_named
from audition_core.errors import InputError
from audition_core.geometry import wrap

_POSE_KEYS = {"latitude", "longitude", "heading_deg", "declination_deg"}
_CARD_KEYS = ("start", "clock_timezone", "date_order", "odas_hop_s")
_YAWS = {"yaw_deg", "heading_deg"}


@dataclass(frozen=True)
class Deployment:
    """A later set-up of one `array`: what is `said` of it, all its keys, and its pose."""

    array: int
    said: dict[str, Any]
    entry: dict[str, Any]
    poses: Poses


@dataclass(frozen=True)
class Site:
    """`entries` hold the keys of each array, and then of each mono recorder, as first set up.

    `keys.ARRAY_KEYS` describes them. A recorder has a pose too, whose yaw means nothing.
    """

    path: Path
    name: str
    entries: list[dict[str, Any]]
    poses: Poses
    origin: Origin | None
    later: list[Deployment] = field(default_factory=list)
    timezone: str = ""
    notes: str = ""

    @classmethod
    def read(cls, path: Path) -> "Site":
        """Of the files that it names, only a table of stations is opened."""
        try:
            top, entries = read_entries(path)
            if len({entry["name"].casefold() for entry in entries}) < len(entries):
                raise InputError("two stations have the same name")
            changes = [(n, *own) for n, entry in enumerate(entries) for own in _deployments(entry)]
            origin, poses = measured_poses(top, entries, [entry for *_, entry in changes])
            if "timezone" in top:
                zone_named(top["timezone"])
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except InputError as error:
            raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error
        later = [
            Deployment(*change, poses.of(slice(n, n + 1)))
            for n, change in enumerate(changes, len(entries))
        ]
        name, texts = top.get("name", path.stem), (top.get(k, "") for k in ("timezone", "notes"))
        return cls(path, name, entries, poses.of(slice(len(entries))), origin, later, *texts)

    @property
    def names(self) -> list[str]:
        """Of the arrays and the recorders."""
        return [entry["name"] for entry in self.entries]

    @property
    def array_count(self) -> int:
        """How many of the entries are arrays. The rest are mono recorders."""
        return sum("mono" not in entry for entry in self.entries)

    @property
    def zone(self) -> tzinfo | None:
        """That of `timezone`."""
        return zone_named(self.timezone) if self.timezone else None

    def title(self, station: int) -> str:
        """As in `array oak` or `recorder r1`."""
        return title(self.entries[station])

    def beside(self, name: str) -> Path:
        """A path in the file."""
        return self.path.parent / portable(name)

    def shown(self, path: Path) -> str:
        """From the site file's folder, or else its name alone."""
        folder = self.path.parent
        return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name

    def latest(self) -> "Site":
        """As it stands after its last deployments."""
        entries, places_m = list(self.entries), self.poses.places_m.copy()
        yaws, sigmas = self.poses.yaws.copy(), self.poses.sigmas
        for own in self.later:
            entries[own.array], places_m[own.array] = own.entry, own.poses.places_m[0]
            yaws[own.array], sigmas[own.array] = own.poses.yaws[0], own.poses.sigmas[0]
        covariance = np.diag(sigmas.ravel() ** 2)
        poses = replace(self.poses, places_m=places_m, yaws=yaws, covariance=covariance)
        return replace(self, entries=entries, poses=poses, later=[])

    def text(self, poses: Poses, folder: Path, later: Sequence[Deployment] | None = None) -> str:
        """A site file with other `poses`, and perhaps deployments, to be saved in `folder`.

        What is said of a deployment with no `from` holds from the beginning.
        """
        lists: dict[str, list[dict[str, Any]]] = {}
        for array, entry in enumerate(self.entries):
            own = self._written(entry, poses.of(slice(array, array + 1)), "mono" in entry, folder)
            for one in self.later if later is None else later:
                if one.array == array and "from" in one.said:
                    said = self._written(one.said, one.poses, "mono" in entry, folder)
                    own.setdefault("deployments", []).append(said)
                elif one.array == array:
                    own |= one.said
            lists.setdefault("recorders" if "mono" in entry else "arrays", []).append(own)
        top: dict[str, Any] = {"name": self.name, "notes": self.notes, "timezone": self.timezone}
        if origin := self.origin:
            degrees = {"latitude": origin.latitude, "longitude": origin.longitude}
            top |= {"crs": origin.crs} if origin.crs else {"origin": degrees}
        content = {"format": FORMAT, **{key: value for key, value in top.items() if value}, **lists}
        return yaml.safe_dump(content, sort_keys=False, allow_unicode=True)

    def _written(
        self, said: dict[str, Any], pose: Poses, mono: bool, folder: Path
    ) -> dict[str, Any]:
        numbers = dict(zip(("x_m", "y_m", "z_m"), pose.places_m[0], strict=True))
        numbers["sigma_m"] = min(pose.sigmas[0, :2].max(), 100)
        if not mono:
            numbers["yaw_deg"] = np.degrees(wrap(pose.yaws[0]))
            numbers["yaw_sigma_deg"] = min(np.degrees(pose.sigmas[0, 2]), 45)
            if pose.lasting()[0]:
                numbers["bearing_sigma_deg"] = min(np.degrees(pose.lasting()[0]), 45)
        own = {key: value for key, value in said.items() if key not in {*_POSE_KEYS, "mono"}}
        own |= {key: self._moved(own[key], folder) for key in PATH_KEYS if key in own}
        return own | {key: round(float(value), 3) for key, value in numbers.items()}

    def _moved(self, name: str | list[str], folder: Path) -> Any:
        if isinstance(name, list):
            return [self._moved(one, folder) for one in name]
        home = self.path.parent.resolve()
        if home.anchor == folder.resolve().anchor:
            home = Path(os.path.relpath(home, folder.resolve()))
        home = home if self.beside(name).exists() else Path(glob.escape(str(home)))
        return (home / portable(name)).as_posix()


def _deployments(first: dict[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Takes them out of the entry. Each keeps the keys of the one before, but for a new card's."""
    entry = first
    for said in first.pop("deployments", []):
        dropped = _YAWS if said.keys() & _YAWS else set()
        if any(said[key] != entry.get(key) for key in said.keys() & INPUTS):
            dropped = {*dropped, *INPUTS, "start", "offset_s"}
        elif unfit := [key for key in _CARD_KEYS if key in said and said[key] != entry.get(key)]:
            raise InputError(
                f"{title(first)}: a deployment with another {unfit[0]} needs its own audio; "
                "for files in the same folder, give an offset_s"
            )
        entry = {key: value for key, value in entry.items() if key not in dropped} | said
        yield said, entry
