"""Whether recorded poses are those of a real base: their units, and jumps in them."""

import numpy as np
from scipy import ndimage

from audition_core.errors import InputError
from audition_core.geometry import wrap
from audition_core.pose_track import PoseTrack, are_jumps, has_restarted
from audition_core.typing import Array

_FASTEST_M_S = 3.0
_FASTEST_TURN_RAD_S = 6.0
_STRIDE_S = 0.5  # Long enough for a base's motion to stand out from the noise of its poses.
_LEAST_STRIDE_M = 0.01
_LEAST_PATH_M = 0.3
_FITS_RAD = np.radians(6)  # The mean angle between a wheeled base's heading and its path.
_ASKEW_RAD = np.radians(20)
_LONGEST_DELAY_S = 1.0  # That of `audio_delay_s`.
_NOTABLE_S = 0.5
_LISTED = 3
_IN_DEGREES = "yaw looks like degrees{}; give radians, or call the column yaw_deg"


def unit_fault(times_s: Array, poses: Array, *, sure_of_yaw: bool = False) -> str | None:
    """Why `poses` (n, 3), with yaw as it was given, are not in metres and radians.

    A base may move sideways, so a heading is refused only if another reading of it fits the path.
    """
    if (speed_m_s := _top_speed_m_s(times_s, poses)) > _FASTEST_M_S:
        return (
            f"no base moves at {speed_m_s:.0f} m/s; give metres and seconds, "
            "or name the columns' units, as in x_mm, y_mm or x_cm, y_cm"
        )
    yaw = poses[:, 2]
    large = np.abs(yaw).max() > 2 * np.pi + 0.01  # As unwrapped radians are too.
    given = _Slip(times_s, poses)
    if given.path_m < _LEAST_PATH_M:
        return _IN_DEGREES.format("") if large and _turns_too_fast(times_s, yaw) else None
    less, more, against, both = (
        _Slip(times_s, poses * [1, 1, factor])
        for factor in (np.pi / 180, 180 / np.pi, -1, -np.pi / 180)
    )
    if (large or not sure_of_yaw) and _fits_better(less.off_axes_rad, given.off_axes_rad):
        advice = "" if large else " (or yaw_rad, if the base does move askew)"
        return _IN_DEGREES.format(", since the heading disagrees with the path") + advice
    if _fits_better(more.off_axes_rad, given.off_axes_rad) and not large and np.ptp(yaw):
        return "the heading disagrees with the path: yaw looks like radians that are called degrees"
    if _fits_better(min(against.scatter_rad, both.scatter_rad), given.scatter_rad / 2):
        return (
            "the heading turns against the path; give yaw in radians counter-clockwise from x, "
            "not as a compass does, with y to the left of x"
        )
    if large and given.off_axes_rad > _FITS_RAD and _turns_too_fast(times_s, yaw):
        return _IN_DEGREES.format("")
    return None


def heading_warning(track: PoseTrack) -> str | None:
    """If the base does not move along its heading, which only some can do."""
    slip = _Slip(track.times_s, track.poses)
    if slip.path_m < _LEAST_PATH_M or slip.off_heading_rad < _ASKEW_RAD:
        return None
    return (
        f"the heading is {np.degrees(slip.off_heading_rad):.0f} deg from the path on average; "
        "unless the base moves sideways, the yaw is wrong, and so is the result"
    )


def usable_poses(track: PoseTrack, start_s: float, end_s: float) -> tuple[PoseTrack, list[str]]:
    """The poses for audio from `start_s` to `end_s`, and warnings of the audio that has none."""
    if min(track.end_s, end_s) <= start_s or track.times_s[0] >= end_s:
        span = f"{track.times_s[0]:.1f} to {track.end_s:.1f} s" if len(track.times_s) else "none"
        raise InputError(
            f"the poses ({span}) do not overlap the audio ({start_s:.1f} to {end_s:.1f} s)"
        )
    last = np.searchsorted(track.times_s, end_s + _LONGEST_DELAY_S)
    kept = since_last_jump(PoseTrack.of(track.times_s[: last + 1], track.poses[: last + 1]))
    warnings = []
    if kept.times_s[0] > max(track.times_s[0], start_s):
        warnings.append(
            f"the poses jump at {kept.times_s[0] - start_s:.1f} s, as when odometry restarts or "
            "a map is corrected; only the audio after that is used"
        )
    gaps = kept.times_s[kept.gaps()[:, None] + [0, 1]]
    spans_s = np.vstack([[start_s, track.times_s[0]], gaps, [kept.end_s, end_s]])
    spans_s = spans_s.clip(start_s, end_s) - start_s
    spans_s = spans_s[spans_s[:, 1] - spans_s[:, 0] > _NOTABLE_S]
    if (lost_s := np.diff(spans_s).sum()) > end_s - start_s - _NOTABLE_S and len(spans_s):
        raise InputError(
            "the poses leave a gap over all of the audio; give one at least every few seconds"
        )
    if len(spans_s):
        listed = [f"from {first:.1f} to {last:.1f} s" for first, last in spans_s[:_LISTED]]
        more = f" and in {len(spans_s) - _LISTED} more gaps" * (len(spans_s) > _LISTED)
        warnings.append(
            f"there is a gap in the poses {', '.join(listed)}{more}; "
            f"{lost_s:.1f} s of audio is left out"
        )
    return kept, warnings


def since_last_jump(track: PoseTrack) -> PoseTrack:
    """The poses that share the last one's frame, without those that stray and come back."""
    jumps = _jumps(track)
    if not len(jumps):
        return track
    kept, start = np.ones(len(track.times_s), bool), 0
    while len(jumps):
        before, ends = jumps[0], jumps[1:] + 1
        elapsed_s = track.times_s[ends] - track.times_s[before]
        brief = (elapsed_s <= _STRIDE_S) | (ends == before + 2)
        back = ends[brief & ~are_jumps(track.poses[ends] - track.poses[before], elapsed_s)]
        if len(back):
            kept[before + 1 : back[0]] = False
        else:
            start = before + 1
        jumps = jumps[jumps >= (back[0] if len(back) else start)]
    if start == len(kept) - 1:  # One last pose is a stray rather than a new frame.
        return since_last_jump(PoseTrack.of(track.times_s[:-1], track.poses[:-1]))
    kept[:start] = False
    return PoseTrack.of(track.times_s[kept], track.poses[kept])


def _jumps(track: PoseTrack) -> Array:
    """The indices of the poses after which the frame has moved, or the odometry has restarted."""
    steps, elapsed_s = np.diff(track.poses, axis=0), np.maximum(np.diff(track.times_s), 1e-9)
    if len(steps) < 2:
        return np.zeros(0, int)
    usual = ndimage.median_filter(steps / elapsed_s[:, None], (5, 1), mode="mirror")
    surprise = steps - usual * elapsed_s[:, None]
    # `are_jumps` allows 1 m/s, which a head that is carried from stop to stop may well exceed.
    lengths_m = np.hypot(steps[:, 0], steps[:, 1])
    speeds_m_s = (lengths_m / elapsed_s)[lengths_m > _LEAST_STRIDE_M]
    pace = np.clip(3 * np.percentile(speeds_m_s, 75), 1, _FASTEST_M_S) if len(speeds_m_s) > 1 else 1
    jumped = are_jumps(steps, pace * elapsed_s) & are_jumps(surprise, pace * elapsed_s)
    for gap in track.gaps():
        jumped[gap] |= has_restarted(track.poses[gap], track.poses[gap + 1], elapsed_s[gap])
    return np.flatnonzero(jumped)


class _Slip:
    """The angles between the heading and the path, over short strides, weighted by length."""

    def __init__(self, times_s: Array, poses: Array) -> None:
        steps, elapsed_s = np.diff(poses, axis=0), np.diff(times_s)
        headings = poses[:-1, 2] + wrap(steps[:, 2]) / 2
        moves = (steps[:, 0] + 1j * steps[:, 1]) * np.exp(-1j * headings)
        moves[are_jumps(steps * [1, 1, 0], _FASTEST_M_S * elapsed_s)] = 0
        moves[PoseTrack.of(times_s, poses).gaps()] = 0
        strides = np.add.reduceat(moves, _one_in_each(times_s[:-1], _STRIDE_S))
        strides = strides[np.abs(strides) > _LEAST_STRIDE_M]
        self._angles, self._lengths_m = np.angle(strides), np.abs(strides)
        self.path_m = float(self._lengths_m.sum())

    @property
    def off_heading_rad(self) -> float:
        """From driving forwards or backwards."""
        return self._mean(self._angles, 2)

    @property
    def off_axes_rad(self) -> float:
        """From that, or from driving sideways."""
        return self._mean(self._angles, 4)

    @property
    def scatter_rad(self) -> float:
        """From any one angle, or its opposite."""
        usual = np.angle(self._lengths_m @ np.exp(2j * self._angles)) / 2
        return self._mean(self._angles - usual, 2)

    def _mean(self, angles: Array, folds: int) -> float:
        if self.path_m < _LEAST_PATH_M:
            return np.inf
        return float(self._lengths_m @ np.abs(wrap(folds * angles)) / folds / self.path_m)


def _fits_better(other_rad: float, given_rad: float) -> bool:
    """A heading that is only a little off may be so by chance, unless the other fits exactly."""
    if given_rad > _FITS_RAD:
        return other_rad < min(_FITS_RAD, given_rad / 3)
    return given_rad > _FITS_RAD / 10 and other_rad < given_rad / 150


def _one_in_each(times_s: Array, period_s: float) -> Array:
    return np.unique((times_s - times_s[0]) // period_s, return_index=True)[1]


def _top_speed_m_s(times_s: Array, poses: Array) -> float:
    """The highest that is kept up for several poses, which that of a jump is not."""
    chosen = np.union1d(_one_in_each(times_s, _STRIDE_S / 2), [len(times_s) - 1])
    elapsed_s = np.maximum(np.diff(times_s[chosen]), 1e-9)
    speeds_m_s = np.hypot(*np.diff(poses[chosen, :2], axis=0).T) / elapsed_s
    return float(ndimage.median_filter(speeds_m_s, 5, mode="mirror").max())


def _turns_too_fast(times_s: Array, yaw: Array) -> bool:
    turns = np.abs(np.diff(yaw))
    too_fast = (turns > _FASTEST_TURN_RAD_S * np.diff(times_s)) | (turns > 2 * np.pi + 1)
    return bool(turns[too_fast].sum() > max(0.5 * turns.sum(), 4 * np.pi))
