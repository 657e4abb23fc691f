"""Reads `ears/audio` and `odom` from a ROS 2 bag, with no ROS installed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.rosbag2 import ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from audition_core.audio_table import AudioBlock, read_audio_message
from audition_core.codec import MalformedMessageError, stamp_s
from audition_core.errors import InputError
from audition_core.pose_track import PoseTrack
from audition_core.quaternions import planar_pose

T = TypeVar("T")


def read_bag(path: Path) -> tuple[Iterator[AudioBlock], PoseTrack, float, float]:
    """The audio as a stream, the poses, and when the audio starts and ends."""
    audio, odometry = _choose_topics(path)
    rows = np.array(list(_read(path, odometry, lambda m: [stamp_s(m), *planar_pose(m.pose.pose)])))
    starts_s = list(_read(path, audio, lambda message: read_audio_message(message).start_s))
    for topic, count in (odometry, len(rows)), (audio, len(starts_s)):
        if count < 2:
            raise InputError(f"{path}: holds {count} usable messages on {topic}")
    rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
    track = PoseTrack.of(rows[:, 0], rows[:, 1:])
    return _read(path, audio, read_audio_message), track, min(starts_s), max(starts_s)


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


def _read(path: Path, topic: str, convert: Callable[[Any], T]) -> Iterator[T]:
    """Malformed messages are passed over, as the nodes would."""
    with _opened(path) as bag:
        for connection, _, raw in bag.messages(bag.topics[topic].connections):
            try:
                yield convert(bag.deserialize(raw, connection.msgtype))
            except MalformedMessageError:
                continue
