"""Reads `ears/audio` and `odom` from a ROS 2 bag, with no ROS installed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.rosbag2 import ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from audition_core.audio_table import AudioBlock, read_audio_message
from audition_core.clock_offset import ClockOffset
from audition_core.codec import MalformedMessageError, stamp_s
from audition_core.errors import InputError
from audition_core.pose_track import PoseTrack
from audition_core.quaternions import planar_pose

T = TypeVar("T")
_SAME_CLOCK_S = 0.5


def read_bag(path: Path) -> tuple[Iterator[AudioBlock], PoseTrack, float, float]:
    """The audio as a stream, the poses, and when the audio starts and ends.

    If the two were stamped by different clocks, both are put on the recorder's.
    """
    audio, odometry = _choose_topics(path)
    rows = np.array([[at_s, *row] for at_s, row in _read(path, odometry, _timed_pose)])
    ends_s = np.array(
        [[at_s, block.end_s] for at_s, block in _read(path, audio, read_audio_message)]
    )
    for topic, count in (odometry, len(rows)), (audio, len(ends_s)):
        if count < 2:
            raise InputError(f"{path}: holds {count} usable messages on {topic}")
    lead_s = np.interp(ends_s[:, 0], rows[:, 0], rows[:, 1]) - ends_s[:, 1]
    if np.percentile(np.abs(lead_s), 90) > _SAME_CLOCK_S:
        for stream in rows, ends_s:
            clock = ClockOffset()
            stream[:, 1] = [clock.align(stamp, at_s) for at_s, stamp in stream[:, :2]]
    blocks = (
        replace(block, start_s=block.start_s + end_s - block.end_s)
        for end_s, (_, block) in zip(
            ends_s[:, 1], _read(path, audio, read_audio_message), strict=True
        )
    )
    rows = rows[np.unique(rows[:, 1], return_index=True)[1]]
    return blocks, PoseTrack.of(rows[:, 1], rows[:, 2:]), ends_s[:, 1].min(), ends_s[:, 1].max()


def _timed_pose(message: Any) -> list[float]:
    return [stamp_s(message), *planar_pose(message.pose.pose)]


@contextmanager
def _opened(path: Path) -> Iterator[AnyReader]:
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as bag:
            yield bag
    except (AnyReaderError, ReaderError, SerdeError, OSError) as error:
        raise InputError(f"{path}: not a readable bag: {error}") from error


def _choose_topics(path: Path) -> tuple[str, str]:
    with _opened(path) as bag:
        audio, odometry = (
            [
                name
                for name, info in bag.topics.items()
                if name.endswith(end) and info.msgtype == kind
            ]
            for end, kind in [
                ("/ears/audio", "sensor_msgs/msg/PointCloud2"),
                ("/odom", "nav_msgs/msg/Odometry"),
            ]
        )
    if len(audio) != 1:
        raise InputError(
            f"{path}: needs one ears/audio topic, and has {', '.join(audio) or 'none'}"
        )
    beside = audio[0].removesuffix("ears/audio") + "odom"
    odometry = (
        [beside] if beside in odometry else [name for name in odometry if "/truth/" not in name]
    )
    if len(odometry) != 1:
        raise InputError(
            f"{path}: needs the topic {beside}, and has {', '.join(odometry) or 'no odometry'}"
        )
    return audio[0], odometry[0]


def _read(path: Path, topic: str, convert: Callable[[Any], T]) -> Iterator[tuple[float, T]]:
    """Messages with their times of arrival. Malformed ones are passed over."""
    with _opened(path) as bag:
        for connection, arrival_ns, raw in bag.messages(bag.topics[topic].connections):
            try:
                yield arrival_ns * 1e-9, convert(bag.deserialize(raw, connection.msgtype))
            except MalformedMessageError:
                continue
