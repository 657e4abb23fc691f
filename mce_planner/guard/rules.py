"""When a real base may move, and how. All times are of a steady clock, taken on arrival."""

from collections import deque
from collections.abc import Sequence
from math import dist, isfinite

import numpy as np

from audition_core.drive import DriveSettings, advance
from audition_core.geometry.scans import Scan
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array
from mce_planner.guard.collision_monitor import CollisionMonitor
from mce_planner.guard.orders import Order
from mce_planner.guard.progress import OdometryDelay, Progress
from mce_planner.guard.settings import GuardSettings
from mce_planner.guard.state import GuardState, Kind

_FOREIGN_S = 1.0  # Another node has let go of the base after this long without a command.
_PARTING_S = 0.3  # Zeros are repeated for this long, in case one is lost.
_OVERSHOOT_M = 0.2  # The planner keeps to the radius; this is for when it fails to.
_FENCE_LOOK_S = 0.4


class Guard:
    """A hiccup holds the base until it is over. Anything longer or worse ends the order."""

    def __init__(self, settings: GuardSettings, drive: DriveSettings, needs_lidar: bool) -> None:
        self._settings, self._drive = settings, drive
        inputs = ["odometry", *["scan"] * needs_lidar, "audio", "planner command"]
        self._arrived_s = dict.fromkeys(inputs, -np.inf)
        self._too_old_s: dict[str, float] = {}
        self._order = Order()
        self._foreign_s = self._moved_s = self._ticked_s = self._well_s = -np.inf
        self._foreign = ""
        self._wanted: Array = np.zeros(2)
        self._twist: Array = np.zeros(2)
        self._track = PoseTrack(200)
        self._unchecked: deque[tuple[float, Scan]] = deque(maxlen=20)
        self._centre_m: Array | None = None
        self._progress = Progress(drive.wheel_separation_m)
        self._delay = OdometryDelay()
        self._monitor = CollisionMonitor(drive, needs_lidar)
        self._hazards: dict[str, str | None] = {}
        self.link_problem: str | None = None

    def start(self, time_s: float, kind: Kind = Kind.SEARCH) -> str | None:
        """Allow a search or a task from here, or say why not."""
        self._prepare(time_s)
        self._centre_m = None
        return self._order.start(kind, self._problem(time_s))

    def accept_goal(self, time_s: float, place_m: Array) -> str | None:
        """Allow a drive to a goal, or say why not."""
        self._prepare(time_s)
        return self._order.goal(time_s, place_m, self._problem(time_s))

    def stop(self) -> None:
        """Stand still until `start`."""
        self._order.stop()

    def drive_without_lidar(self) -> None:
        """From now on, only what the lidar does see stops the base."""
        self._arrived_s.pop("scan", None)
        self._monitor = CollisionMonitor(self._drive, required=False)

    def note_foreign_command(self, time_s: float, senders: Sequence[str] = ()) -> None:
        """Another node has commanded the base. It is one of `senders`, if they are known."""
        who = f"another node ({', '.join(senders)})" if senders else "another node"
        self._foreign_s = time_s
        self._foreign = f"{who} commands the base; quit it, as a teleop sends zeros even when idle"
        self._order.end(f"{who} took over the base")

    def note_hazard(self, sensor: str, hazard: str | None) -> None:
        """A sensor reports a hazard, or that there is none any more."""
        self._hazards[sensor] = hazard and f"the base reports {hazard}"
        if hazard:
            self._order.end(f"the base reported {hazard}")

    def note_audio(self, time_s: float) -> None:
        """Usable audio has arrived."""
        self._admit("audio", time_s)

    def note_jump(self) -> None:
        """The odometry has jumped, so no place that is known holds any more."""
        self._order.end("the odometry jumped")
        self._track = PoseTrack(200)
        self._unchecked.clear()
        self._monitor.forget()
        if "scan" in self._arrived_s:
            self._arrived_s["scan"] = -np.inf

    def note_pose(
        self, time_s: float, pose: Array, age_s: float = 0.0, clock_behind_s: float = 0.0
    ) -> None:
        """A finite pose has arrived, `age_s` old by the base's clock, which is so far behind."""
        self._delay.note_pose(time_s, pose, clock_behind_s)
        if self._admit("odometry", time_s, age_s):
            self._track.append(time_s - age_s, pose)
            self._check_scans(time_s)

    def note_scan(self, time_s: float, scan: Scan, age_s: float = 0.0) -> None:
        """A scan has arrived, `age_s` after its sweep ended."""
        placed = len(self._track.poses) and not self._is_stale("odometry", time_s)
        if placed and self._admit("scan", time_s, age_s):
            end_s = time_s - age_s
            self._unchecked.append((end_s, scan))
            self._check_scans(time_s)
            self._monitor.see(end_s, scan, self._track.at(end_s - scan.ages_s))

    def note_command(self, time_s: float, twist: Array) -> None:
        """The planner wants `twist`."""
        if all(map(isfinite, twist)):
            self._admit("planner command", time_s)
            self._wanted = twist

    def reason(self, time_s: float) -> str | None:
        """Why the base may not move; nothing if it may."""
        return self._problem(time_s) if self._order.live else self._order.why_idle

    def state(self, time_s: float, stamped: bool = True) -> GuardState:
        """All that the planner needs to know."""
        order, commanding, reason = self._order, self.commanding(time_s), self.reason(time_s) or ""
        return GuardState(
            order.number, order.kind, order.live, order.stopped, commanding, stamped, reason
        )

    def commanding(self, time_s: float) -> bool:
        """Whether the base is moving on our command, or just has been."""
        return time_s - self._moved_s <= _PARTING_S

    def tick(self, time_s: float) -> Array | None:
        """The twist to send now; nothing while idle, which leaves the base to others."""
        elapsed_s, self._ticked_s = min(time_s - self._ticked_s, 0.1), time_s
        self._lapse(time_s)
        if len(self._track.poses):
            pose = self._track.poses[-1]
            if self._progress.stalled(elapsed_s, self._twist, pose, self._monitor.room_m):
                self._order.end("commands bring no progress; a wheel is stuck, or the base is deaf")
        was_moving = any(self._twist)
        self._twist = np.zeros(2) if self.reason(time_s) else self._safe(time_s, elapsed_s)
        self._delay.note_command(time_s, elapsed_s, self._twist)
        if was_moving or any(self._twist):
            self._moved_s = time_s
        return self._twist if self.commanding(time_s) else None

    def _check_scans(self, time_s: float) -> None:
        """Obstacles count at once, but only a scan with poses on both sides can show a fault."""
        while self._unchecked and self._unchecked[0][0] < self._track.end_s + 1e-6:
            end_s, scan = self._unchecked.popleft()
            times_s = np.minimum(end_s - scan.ages_s, self._track.end_s)
            if self._track.covers(times_s).all():
                self._monitor.check(end_s, scan, self._track.at(times_s))
            if fault := self._monitor.fault(time_s):
                self._order.end(fault)

    def _prepare(self, time_s: float) -> None:
        """Before an order. One that is live keeps its record, so that a repeat hides no stall."""
        self._lapse(time_s)
        if not self._order.live:
            self._progress = Progress(self._drive.wheel_separation_m)
            self._monitor.begin()

    def _admit(self, name: str, time_s: float, age_s: float = 0.0) -> bool:
        self._lapse(time_s)  # Now, for after a freeze of this process the inputs come first.
        if age_s > self._settings.stale_after_s:
            self._too_old_s[name] = age_s
            return False
        self._too_old_s.pop(name, None)
        if name in self._arrived_s:
            self._arrived_s[name] = time_s
        return True

    def _lapse(self, time_s: float) -> None:
        if not self._order.live or not (problem := self._problem(time_s)):
            self._well_s = time_s
        elif time_s - self._well_s > self._settings.hiccup_s:
            self._order.end(f"the order lapsed: {problem}")

    def _is_stale(self, name: str, time_s: float) -> bool:
        return time_s - self._arrived_s[name] > self._settings.stale_after_s

    def _problem(self, time_s: float) -> str | None:
        return self._foreign if time_s - self._foreign_s < _FOREIGN_S else self.fault(time_s)

    def fault(self, time_s: float) -> str | None:
        """What is broken, if anything is."""
        if not len(self._track.poses):
            return self.link_problem or "no usable odometry"
        stale = [self._silence(name) for name in self._arrived_s if self._is_stale(name, time_s)]
        known = [self.link_problem, *self._hazards.values(), *stale, self._delay.problem]
        return next(filter(None, known), None) or self._monitor.problem(time_s)

    def _silence(self, name: str) -> str:
        if age_s := self._too_old_s.get(name):
            return f"no usable {name}: it arrives {age_s:.1f} s late, or its clock is that far off"
        return f"no usable {name}"

    def _safe(self, time_s: float, elapsed_s: float) -> Array:
        pose = self._track.poses[-1]
        wanted = self._drive.limited(np.array([max(self._wanted[0], 0.0), self._wanted[1]]))
        wanted = self._monitor.steer(pose, wanted, self._delay.delay_s)
        twist = self._drive.ramped(self._twist, wanted, elapsed_s)
        if self._centre_m is None or self._order.kind is Kind.GOAL:
            self._centre_m = pose[:2]
        now_m, fence_m = (
            dist(pose[:2], self._centre_m),
            self._settings.search_radius_m + _OVERSHOOT_M,
        )
        straying = now_m + twist[0] * _FENCE_LOOK_S > fence_m and (
            dist(advance(pose, twist, _FENCE_LOOK_S)[:2], self._centre_m) > max(now_m, fence_m)
        )
        age_s = time_s - self._track.end_s + self._delay.delay_s
        if twist[0] and (straying or not self._monitor.allows(time_s, pose, twist, age_s)):
            twist = twist * [0, 1]
        if self._monitor.blind:
            self._order.end(self._monitor.blind)
            return np.zeros(2)
        return twist
