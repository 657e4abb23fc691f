"""When a real base may move, and how. All times are of a steady clock, taken on arrival."""

import numpy as np

from audition_core.arrays import Array
from audition_core.drive import DriveSettings, advance
from audition_core.geometry import to_world
from mce_planner.guard.progress import Progress
from mce_planner.guard.settings import GuardSettings
from mce_planner.obstacles import Obstacles

_FOREIGN_S = 1.0  # Another node has let go of the base after this long without a command.
_PARTING_S = 0.3  # Zeros are repeated for this long, in case one is lost.
_OVERSHOOT_M = 0.2  # The planner keeps to the radius; this is for when it fails to.
_LEAST_GAP_M = 0.02
_INSIDE = "the lidar sees something within the footprint; if it is the robot's, set lidar_blind_m"
_LOOK_AHEAD_S = np.array([0.1, 0.25, 0.4])


class Guard:
    """A stale input holds the base until it is fresh again. Anything worse needs a new order."""

    def __init__(self, settings: GuardSettings, drive: DriveSettings, needs_lidar: bool) -> None:
        self._settings, self._drive = settings, drive
        inputs = ["odometry", *["scan"] * needs_lidar, "audio", "planner command"]
        self._arrived_s = dict.fromkeys(inputs, -np.inf)
        self._armed = self._held = False
        self._why_idle = "waiting for `start` or a goal"
        self._foreign_s = self._moved_s = self._ticked_s = -np.inf
        self._wanted: Array = np.zeros(2)
        self._twist: Array = np.zeros(2)
        self._pose: Array = np.zeros(3)
        self._radius_m = drive.footprint_radius_m + _LEAST_GAP_M
        self._obstacles = Obstacles(np.empty((0, 2)), self._radius_m)
        self._centre_m: Array | None = None
        self._progress = Progress()
        self._hazards: dict[str, str | None] = {}
        self.link_problem: str | None = None

    def start(self, time_s: float) -> str | None:
        """Allow motion, or say why not. An order that cannot be followed now is not kept."""
        self._held = self._held and self._problem(time_s) is not None
        return self._problem(time_s) if self._held else self.accept_goal(time_s)

    def accept_goal(self, time_s: float) -> str | None:
        """Like `start`, except that it does not undo `stop`."""
        problem = self._why_idle if self._held else self._problem(time_s)
        if problem:
            self._armed, self._why_idle = (
                False,
                problem if self._held else f"did not start: {problem}",
            )
        else:
            self._armed, self._centre_m, self._progress = True, None, Progress()
        return problem

    def stop(self) -> None:
        """Stand still until `start`."""
        self._armed, self._held, self._why_idle = False, True, "stopped; waiting for `start`"

    def disarm(self, reason: str) -> None:
        """Stand still until `start` or a goal."""
        if self._armed:
            self._armed, self._why_idle = False, reason

    def note_foreign_command(self, time_s: float) -> None:
        """Another node has commanded the base."""
        self._foreign_s = time_s
        self.disarm("another node took over the base")

    def note_hazard(self, sensor: str, hazard: str | None) -> None:
        """A sensor reports a hazard, or that there is none any more."""
        self._hazards[sensor] = hazard and f"the base reports {hazard}"
        if hazard:
            self.disarm(f"the base reported {hazard}")

    def note_audio(self, time_s: float) -> None:
        """Usable audio has arrived."""
        self._arrived_s["audio"] = time_s

    def note_pose(self, time_s: float, pose: Array) -> None:
        """A finite pose has arrived."""
        self._arrived_s["odometry"], self._pose = time_s, pose

    def note_scan(self, time_s: float, points_m: Array) -> None:
        """A scan has arrived, with `points_m` (n, 2) in the base's frame."""
        if "scan" in self._arrived_s:
            self._arrived_s["scan"] = time_s
        self._obstacles = Obstacles(to_world(self._pose, points_m), self._radius_m)
        # Paths may keep as near as the nearest point, so this one would hide all the others.
        inside = (np.linalg.norm(points_m, axis=1) < self._drive.footprint_radius_m).any()
        self._hazards["lidar"] = _INSIDE if inside else None

    def note_command(self, time_s: float, twist: Array) -> None:
        """The planner wants `twist`."""
        if np.isfinite(twist).all():
            self._arrived_s["planner command"], self._wanted = time_s, twist

    def reason(self, time_s: float) -> str | None:
        """Why the base may not move; nothing if it may."""
        return self._problem(time_s) if self._armed else self._why_idle

    def commanding(self, time_s: float) -> bool:
        """Whether the base is moving on our command, or just has been."""
        return time_s - self._moved_s <= _PARTING_S

    def tick(self, time_s: float, searching: bool) -> Array | None:
        """The twist to send now; nothing while idle, which leaves the base to others."""
        elapsed_s, self._ticked_s = min(time_s - self._ticked_s, 0.1), time_s
        if self._progress.stalled(elapsed_s, self._twist, self._pose):
            self.disarm("commands bring no progress; the base is stuck or does not listen")
        was_moving = self._twist.any()
        self._twist = np.zeros(2) if self.reason(time_s) else self._safe(elapsed_s, searching)
        if was_moving or self._twist.any():
            self._moved_s = time_s
        return self._twist if self.commanding(time_s) else None

    def _problem(self, time_s: float) -> str | None:
        if time_s - self._foreign_s < _FOREIGN_S:
            return "another node commands the base"
        limit_s = self._settings.stale_after_s
        stale = (
            f"no usable {name}" for name, at_s in self._arrived_s.items() if time_s - at_s > limit_s
        )
        return next(filter(None, [self.link_problem, *self._hazards.values(), *stale]), None)

    def _safe(self, elapsed_s: float, searching: bool) -> Array:
        wanted = self._drive.limited(np.array([max(self._wanted[0], 0.0), self._wanted[1]]))
        twist = self._drive.ramped(self._twist, wanted, elapsed_s)
        if self._centre_m is None or not searching:
            self._centre_m = self._pose[:2]
        here = self._pose
        ends_m = np.stack([self._pose, advance(self._pose, twist, _LOOK_AHEAD_S[-1])])[:, :2]
        now_m, next_m = np.linalg.norm(ends_m - self._centre_m, axis=1)
        straying = next_m > max(now_m, self._settings.search_radius_m + _OVERSHOOT_M)
        if twist[0] and (
            straying or self._obstacles.blocked(here, advance(here, twist, _LOOK_AHEAD_S)).any()
        ):
            return twist * [0, 1]
        return twist
