"""What the lidar has shown to be free, and what it has shown to be in the way.

A beam with no return may be looking at open space, or may be blind, and one scan cannot tell
which. So it counts as free only if that same beam has lately returned something.
"""

from enum import Enum, auto

import numpy as np

from audition_core.drive import advance
from audition_core.geometry import to_world, wrap
from audition_core.geometry.scans import Scan, scan_points
from audition_core.typing import Array

_REACH_M = 3.5  # An LDS-01's. Lidars that claim more miss dark things at about that range.
_PROOF_SHARE = 0.85  # Of the reach: how far the base may drive on one return of a beam.
_FADING_SHARE = 0.93
_LAST_PROOF_M = 0.6
_SURELY_SEEN_SHARE = 0.95
_AHEAD = np.radians(85)  # The base's leading edge, to either side.
_WIDEST_GAP = np.radians(25)  # A mast's shadow. At the bumper it hides things up to 0.13 m wide.
_NARROW_GAP = np.radians(3)
_DROPOUT_S = 1.0
_MOST_REMEMBERED = 2000
_ALONG = np.array([0.25, 0.5, 0.75, 1])  # The parts of a path at which it is checked.
_COMPLEX = np.array([1, 1j])


class Way(Enum):
    """What is known of a path."""

    CLEAR = auto()
    BLOCKED = auto()
    UNSEEN = auto()  # A look round may settle it.


class FreeSpace:
    """The newest scan, and earlier returns that no working beam has since passed through.

    Points are in the odometry's frame. Beams are known by their whole degree on the base.
    """

    def __init__(self) -> None:
        self._odometer_m = 0.0
        self._place_m: Array | None = None
        self._proved_m: Array = np.full(360, -np.inf)  # The odometer at each beam's last return.
        self._proved_s: Array = np.full(360, -np.inf)
        self._points: Array = np.empty((0, 3))  # Rows of x, y and when it was seen.
        self._seen: Array = np.empty(0, complex)  # Those of late, and corners that may be hidden.
        self._remembered: Array = np.empty(0, complex)  # The others.
        self._bubble = 0j, 0.0  # A place, and how far from it the nearest of those two is.
        self._returns: Array = np.empty(0)
        self._front: Array = np.empty(0)
        self.covers_ahead = self.sees_ahead = False

    @property
    def sees_anything(self) -> bool:
        """Whether the newest scan has a return."""
        return bool(len(self._returns))

    def see(self, time_s: float, scan: Scan, poses: Array, points_m: Array) -> None:
        """Take a scan, with the base's pose (beams, 3) at each beam, and its returns (n, 2)."""
        degrees, hit = np.rint(np.degrees(scan.angles)).astype(int) % 360, scan.returned
        reach_m = min(scan.max_range_m, _REACH_M)
        origin_m = to_world(poses[len(poses) // 2], scan.origin_m)
        # With nothing in range, no look could renew a proof, so none is used up.
        if self._place_m is not None and (hit.any() or len(self._points)):
            self._odometer_m += float(np.linalg.norm(poses[0, :2] - self._place_m))
        self._place_m = poses[0, :2]

        # So the last things in range are the last chance to try the beams.
        fading = hit.any() and scan.ranges_m[hit].min() > _FADING_SHARE * scan.max_range_m
        proof_m = _LAST_PROOF_M if fading else _PROOF_SHARE * reach_m
        proven = self._odometer_m - self._proved_m[degrees] < proof_m
        open_ = proven & np.isinf(scan.ranges_m)
        kept, missed = self._compare(scan, poses[:, 2], origin_m, reach_m, open_, degrees)
        failed = _failed(scan, missed)
        self._proved_m[degrees[failed]] = -np.inf
        self._proved_m[degrees[hit]], self._proved_s[degrees[hit]] = self._odometer_m, time_s
        fresh = np.column_stack([points_m, np.full(len(points_m), time_s)])
        self._points = np.concatenate([fresh, self._points[kept][:_MOST_REMEMBERED]])

        angles, known = wrap(scan.angles), hit | (open_ & ~failed)
        front = np.abs(angles) <= _AHEAD
        self._returns, self._front = angles[hit], angles[front]
        beams = np.flatnonzero(front & known)
        beams = beams[np.argsort(angles[beams])]
        self.sees_ahead = _spans_ahead(angles[beams])
        self.covers_ahead = self.sees_ahead or _spans_ahead(np.sort(angles[front]))
        places, recent = self._points[:, :2] @ _COMPLEX, self._points[:, 2] > time_s - _DROPOUT_S
        corners = _hidden_corners(scan, poses, beams, reach_m) @ _COMPLEX
        self._seen, self._remembered = np.append(places[recent], corners), places[~recent]
        here = complex(*self._place_m)
        self._bubble = here, float(np.abs(np.append(places, corners) - here).min(initial=np.inf))

    def way(self, pose: Array, twist: Array, duration_s: float, radius_m: float) -> Way:
        """Whether a disc at `pose` can drive `twist` for so long."""
        place, (centre, empty_m) = complex(pose[0], pose[1]), self._bubble
        if (
            self.sees_ahead
            and abs(place - centre) + abs(twist[0]) * duration_s + radius_m < empty_m
        ):
            return Way.CLEAR
        path = advance(pose, twist, duration_s * _ALONG)[:, :2] @ _COMPLEX
        if _blocks(self._seen, place, path, radius_m):
            return Way.BLOCKED
        if not self.sees_ahead or _blocks(self._remembered, place, path, radius_m):
            return Way.UNSEEN
        return Way.CLEAR

    def nearest_m(self, pose: Array) -> float:
        """The distance to the nearest thing, in any direction."""
        return float(np.hypot(*(self._points[:, :2] - pose[:2]).T).min(initial=_REACH_M))

    def look_rad(self) -> float:
        """The least turn on the spot that sweeps every leading beam over something in sight."""
        if not (self.sees_anything and len(self._front)):
            return 0.0
        leftwards = (self._returns - self._front[:, None]) % (2 * np.pi)
        left, right = leftwards.min(axis=1).max(), (-leftwards % (2 * np.pi)).min(axis=1).max()
        return float(left + _WIDEST_GAP if left <= right else -right - _WIDEST_GAP)

    def _compare(
        self, scan: Scan, yaws: Array, origin_m: Array, reach_m: float, open_: Array, degrees: Array
    ) -> tuple[Array, Array]:
        """Which remembered points stay, and which `open_` beams should have returned one."""
        offsets_m = self._points[:, :2] - origin_m
        distances_m = np.hypot(*offsets_m.T)
        beams, off = _nearest(scan.angles + yaws, np.arctan2(offsets_m[:, 1], offsets_m[:, 0]))
        in_view = off <= max(_spacing(scan), np.radians(1))
        gone = open_[beams] & (self._proved_s[degrees[beams]] > self._points[:, 2])
        kept = (distances_m < reach_m) & ~(in_view & (scan.returned[beams] | gone))
        missed = np.zeros(len(open_), bool)
        missed[beams[kept & in_view & (distances_m < _SURELY_SEEN_SHARE * reach_m)]] = True
        return kept, missed & open_


def _spacing(scan: Scan) -> float:
    return float(np.ptp(scan.angles)) / max(len(scan.angles) - 1, 1)


def _nearest(beams: Array, directions: Array) -> tuple[Array, Array]:
    """For each direction, the index of the nearest beam, and the angle to it."""
    order = np.argsort(beams := wrap(beams), kind="stable")  # Fastest on runs that are in order.
    after = np.searchsorted(beams[order], directions)
    either = order[np.stack([after - 1, after % len(order)])]
    off = np.abs(wrap(beams[either] - directions))
    return np.where(off[0] < off[1], either[0], either[1]), off.min(axis=0)


def _failed(scan: Scan, missed: Array) -> Array:
    """The beams of each run with no return that has `missed` more than a narrow wedge."""
    if not missed.any():
        return missed
    empty = ~scan.returned
    runs = (np.cumsum(~empty) + 1) * empty
    if runs[0] and runs[-1]:  # A run may pass through the scan's seam.
        runs[runs == runs[-1]] = runs[0]
    return (np.bincount(runs, missed) * _spacing(scan) > _WIDEST_GAP)[runs]


def _spans_ahead(angles: Array) -> bool:
    """Whether beams at these rising angles leave no wide gap in the leading edge."""
    edge = _AHEAD + _WIDEST_GAP / 2
    return bool(np.diff(np.concatenate([[-edge], angles, [edge]])).max() <= _WIDEST_GAP)


def _hidden_corners(scan: Scan, poses: Array, beams: Array, reach_m: float) -> Array:
    """How near a square corner could stand (n, 2), unseen, between neighbours of `beams`."""
    gaps = np.diff(wrap(scan.angles[beams]))
    wide = np.flatnonzero((gaps > _NARROW_GAP) & (gaps <= _WIDEST_GAP))
    if not len(wide):
        return np.empty((0, 2))
    first, halves = beams[wide], gaps[wide] / 2
    ranges_m = np.minimum(scan.ranges_m[first], scan.ranges_m[beams[wide + 1]]).clip(max=reach_m)
    depths_m = ranges_m * (np.cos(halves) - np.sin(halves))
    return to_world(
        poses[first], scan.origin_m + scan_points(scan.angles[first] + halves, depths_m)
    )


def _blocks(points: Array, place: complex, path: Array, radius_m: float) -> bool:
    """A disc that is already too near a point may draw away from it. Places are x + iy."""
    now_m = np.abs(points - place)
    near = now_m < radius_m + np.abs(path - place).max()
    if not near.any():
        return False
    return bool((np.abs(points[near] - path[:, None]) < np.minimum(now_m[near], radius_m)).any())
