"""A recorded drive: ear audio and poses, from two files or from a ROS 2 bag."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from audition_core.audio_files import duration_s
from audition_core.audio_table import AudioBlock
from audition_core.ear_files import ear_blocks, two_live_ears
from audition_core.errors import InputError
from audition_core.pose_files import read_poses
from audition_core.pose_track import PoseTrack


@dataclass(frozen=True)
class Recording:
    """`blocks` can be read once. They and `track` are on one clock."""

    blocks: Iterable[AudioBlock]
    track: PoseTrack
    duration_s: float


def open_recording(path: Path, poses: Path | None) -> Recording:
    """An audio file with its pose table, or a bag."""
    if poses:
        length_s = duration_s(path)
        track = read_poses(poses)
        if np.ptp(track.times_s) > 300 * length_s and np.median(np.diff(track.times_s)) >= 1:
            raise InputError(
                f"{poses}: runs far past the audio; give seconds, or call the column time_ms"
            )
        _require_overlap(poses, track, 0.0, length_s)
        return Recording(two_live_ears(ear_blocks(path), path), track, length_s)
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if not path.is_dir() and path.suffix.lower() not in (".mcap", ".db3"):
        raise InputError(
            f"{path}: an audio file needs --poses CSV; a bag is a folder, .mcap or .db3"
        )
    from active_localization.bags import read_bag  # Only bags need rosbags.

    blocks, track, start_s, end_s = read_bag(path)
    _require_overlap(path, track, start_s, end_s)
    return Recording(two_live_ears(blocks, path), track, end_s - start_s)


def _require_overlap(path: Path, track: PoseTrack, start_s: float, end_s: float) -> None:
    first_s, last_s = track.times_s[0], track.end_s
    if min(last_s, end_s) <= max(first_s, start_s):
        raise InputError(
            f"{path}: the poses ({first_s:.1f} to {last_s:.1f} s) do not overlap "
            f"the audio ({start_s:.1f} to {end_s:.1f} s)"
        )
