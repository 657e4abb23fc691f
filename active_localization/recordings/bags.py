"""Reads audio or bearings, and the odometry, from a ROS 2 bag, with no ROS installed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from active_localization.recordings.bag_audio import heard_on
from active_localization.recordings.bag_messages import UnreadableError, read, topic_types
from active_localization.recordings.bag_recovery import has_unmerged_log, recover, storage_files
from active_localization.recordings.bag_walls import BagWalls
from audition_core.codec import stamp_s
from audition_core.errors import InputError
from audition_core.geometry.quaternions import planar_pose
from audition_core.pose_track import PoseTrack
from audition_core.runtime.clocks import ClockOffset
from binaural_frontend.inputs.reader import TYPES
from binaural_frontend.settings import InputSettings
from binaural_frontend.stream import Heard

_SAME_CLOCK_S = 0.5
_AUDIO = "ears/audio"


@dataclass(frozen=True)
class Bag:
    """The audio as a stream, the poses, and when the audio starts and ends."""

    blocks: Iterator[Heard]
    track: PoseTrack
    start_s: float
    end_s: float
    walls: BagWalls
    cut_off: bool = False


@contextmanager
def open_bag(path: Path, odom_topic: str, namespace: str, settings: InputSettings) -> Iterator[Bag]:
    """A bag that was never closed is read as far as it goes, from a temporary copy."""
    with TemporaryDirectory() as folder:
        try:
            try:
                if has_unmerged_log(path):
                    raise UnreadableError("its write-ahead log holds no messages")
                bag = _read_bag([path], odom_topic, namespace, settings)
            except UnreadableError:
                copies = (recover(file, Path(folder)) for file in storage_files(path))
                if not (files := list(filter(None, copies))):
                    raise
                bag = replace(_read_bag(files, odom_topic, namespace, settings), cut_off=True)
        except (InputError, OSError) as error:
            raise InputError(f"{path}: {error}") from error
        yield bag


def _read_bag(
    paths: Sequence[Path], odom_topic: str, namespace: str, settings: InputSettings
) -> Bag:
    """If audio and poses were stamped by different clocks, both are put on the recorder's."""
    types = topic_types(paths)
    wanted = settings.audio_topic or _AUDIO
    audio = _audio_topic(types, namespace, wanted)
    odometry = _odometry_topic(types, audio.removesuffix(wanted.lstrip("/")), odom_topic)
    heard = partial(heard_on, paths, types, audio, settings)
    rows = np.array([[at_s, *row] for at_s, row in read(paths, odometry, _timed_pose)])
    spans_s = np.array([[at_s, block.end_s, block.start_s] for at_s, block in heard()])
    for topic, count in (odometry, len(rows)), (audio, len(spans_s)):
        if count < 2:
            raise InputError(f"holds {count} usable messages on {topic}")
    stamps_s = rows[:, 1].copy()
    ends_s, lengths_s = spans_s[:, :2], spans_s[:, 1] - spans_s[:, 2]
    lead_s = np.interp(ends_s[:, 0], rows[:, 0], rows[:, 1]) - ends_s[:, 1]
    if np.percentile(np.abs(lead_s), 90) > _SAME_CLOCK_S:
        for stream in rows, ends_s:
            clock = ClockOffset()
            stream[:, 1] = [clock.align(stamp, at_s) for at_s, stamp in stream[:, :2]]
    blocks = (
        replace(block, start_s=block.start_s + end_s - block.end_s)
        for end_s, (_, block) in zip(ends_s[:, 1], heard(), strict=True)
    )
    walls = BagWalls(paths, types, odometry, np.c_[rows[:, 0], stamps_s, rows[:, 1]])
    rows = rows[np.unique(rows[:, 1], return_index=True)[1]]
    track = PoseTrack.of(rows[:, 1], rows[:, 2:])
    return Bag(blocks, track, (ends_s[:, 1] - lengths_s).min(), ends_s[:, 1].max(), walls)


def _timed_pose(message: Any) -> list[float]:
    return [stamp_s(message), *planar_pose(message.pose.pose)]


def _audio_topic(types: dict[str, str], namespace: str, wanted: str) -> str:
    usable = [name for name, kind in types.items() if kind in TYPES]
    topics = [name for name in usable if name.endswith(f"/{wanted}") or name == wanted]
    if not topics:
        if others := [
            name
            for name in usable
            if "PointCloud2" not in types[name] or name.endswith(("audio", "doa"))
        ]:
            raise InputError(
                f"has no audio or bearings on {wanted}; choose from {', '.join(others)} "
                "with --audio-topic"
            )
        if wanted != _AUDIO:
            raise InputError(f"has no audio or bearings on {wanted}, or on any other topic")
        raise InputError(
            f"has no messages on {_AUDIO}. A robot publishes its audio only on request: record "
            "again with `--set publish_audio=true`, or `publish_audio:=true` for a launch file"
        )
    resolved = str(PurePosixPath("/", namespace, wanted))
    chosen = [name for name in topics if name == resolved or not namespace]
    if len(chosen) != 1:
        raise InputError(f"has audio on {', '.join(topics)}; choose one with --namespace")
    return chosen[0]


def _odometry_topic(types: dict[str, str], namespace: str, wanted: str) -> str:
    """`wanted` as the graph would resolve it; by default, otherwise the only one that there is."""
    topics = [name for name, kind in types.items() if kind == "nav_msgs/msg/Odometry"]
    resolved = wanted if wanted.startswith("/") else namespace + wanted
    if resolved in topics:
        return resolved
    if not topics:
        raise InputError(f"has no nav_msgs/Odometry messages; record {resolved} too")
    measured = [name for name in topics if "/truth/" not in name]
    chosen = [name for name in measured if name.endswith(f"/{wanted}")]
    if wanted == "odom" and not chosen:
        chosen = measured
    if len(chosen) != 1:
        raise InputError(
            f"has no odometry on {resolved}; choose from {', '.join(topics)} "
            "with `--set odom_topic=NAME`"
        )
    return chosen[0]
