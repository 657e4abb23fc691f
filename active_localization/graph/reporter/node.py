"""The node that holds a simulation's estimate against its truth, and ends the run."""

import re
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from active_localization.configuration.settings import ReportSettings
from active_localization.graph.reporter.folder import RunFolder
from active_localization.graph.reporter.record import Moment, RunRecord
from audition_core.audio import RATE_HZ
from audition_core.audio_table import read_audio_message
from audition_core.codec import MalformedMessageError, decode_as, stamp_s
from audition_core.files import user_path
from audition_core.geometry.quaternions import planar_pose
from audition_core.microphones.settings import MicrophoneSettings
from audition_core.pose_track import PoseTrack
from audition_core.ros.node import SettingsNode
from audition_core.typing import Array
from localizer.belief import systematic_draw
from localizer.outputs.particle_table import PARTICLE_ROW, read_particle_table
from localizer.outputs.source_table import SOURCE_ROW
from mce_planner.settings import PlannerSettings
from sim_bridge.settings import RunSettings
from sim_bridge.source_table import TRUE_SOURCE_ROW

_TICK_S = 0.1
_DRAWN_PARTICLES = 500
_FARTHEST_M = 1e8


class ReporterNode(SettingsNode):
    """Messages are paired by stamp, so the result does not depend on their order of arrival."""

    def __init__(self, **options: Any) -> None:
        super().__init__("sim_reporter", **options)
        settings = self.settings(ReportSettings)
        self._last_tick_s = (self.settings(RunSettings).ticks - 0.5) * _TICK_S
        self._folder = (
            RunFolder(user_path(settings.out), settings.overwrite) if settings.out else None
        )
        goal_m = self.settings(PlannerSettings).first_goal_m()
        self.record = RunRecord(goal_m=np.array(goal_m) if goal_m else None)
        self._poses, self._truths, self._frames = (PoseTrack(200) for _ in range(3))
        self._estimates: deque[PoseWithCovarianceStamped] = deque(maxlen=200)
        self._clouds: deque[PointCloud2] = deque(maxlen=200)
        self._sources: deque[tuple[float, Array, Array]] = deque(maxlen=200)
        self._lists: deque[tuple[float, Array]] = deque(maxlen=200)
        self._audio_s = self._settled_s = 0.0
        self._rng = np.random.default_rng(0)
        self.subscribe(PointCloud2, "ears/audio", self._on_audio)
        self.subscribe(Odometry, "odom", self._on_odometry)
        self._columns = self.settings(MicrophoneSettings).columns()
        self.subscribe(PointStamped, "truth/source", self._on_truth)
        self.subscribe(PointCloud2, "truth/sources", self._on_sources)
        self.subscribe(MarkerArray, "truth/obstacles", self._on_obstacles)
        self.subscribe(PoseWithCovarianceStamped, "source/estimate", self._on_estimate)
        self.subscribe(PointCloud2, "source/particles", self._on_particles)
        self.subscribe(PointCloud2, "source/list", self._on_list)
        self.subscribe(DiagnosticStatus, "source/status", self._on_status)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 1)

    def close(self) -> None:
        """Say the result and write the folder, also when the run was cut short."""
        if self._folder:
            self._folder.finish(self.record)
        self.get_logger().info(self.record.summary())

    def _on_audio(self, message: PointCloud2) -> None:
        block = read_audio_message(message, self._columns)
        self._audio_s = block.next_sample / RATE_HZ
        if self._folder:
            self._folder.add_audio(block)
        self._settle()

    def _on_odometry(self, message: Odometry) -> None:
        time_s, pose = stamp_s(message), planar_pose(message.pose.pose)
        self._poses.append(time_s, pose)
        if self._folder:
            self._folder.add_pose(time_s, pose)
        self._settle()

    def _on_truth(self, message: PointStamped) -> None:
        self._truths.append(stamp_s(message), np.append(_places_m([message.point]), 0))
        self._settle()

    def _on_sources(self, message: PointCloud2) -> None:
        rows = decode_as(message, TRUE_SOURCE_ROW)
        places_m = _checked(np.c_[rows["x"], rows["y"]])
        self._sources.append((stamp_s(message), places_m, rows["sought"] > 0))
        self._settle()

    def _on_obstacles(self, message: MarkerArray) -> None:
        ends_m = {marker.ns: _places_m(marker.points) for marker in message.markers}
        if not ends_m or any(len(each) % 2 for each in ends_m.values()):
            raise MalformedMessageError("there are no lines, or one has a single end")
        first = message.markers[0]
        _places_m([first.pose.position])
        self._frames.append(stamp_s(first), planar_pose(first.pose))
        self.record.walls_m, self.record.furniture_m = (
            np.reshape(ends_m.get(name, []), (-1, 2, 2)) for name in ("walls", "obstacles")
        )
        self._settle()

    def _on_goal(self, message: PoseStamped) -> None:
        with suppress(MalformedMessageError):  # The planner says so.
            self.record.goal_m = _places_m([message.pose.position])[0]

    def _on_estimate(self, message: PoseWithCovarianceStamped) -> None:
        planar_pose(message.pose.pose)
        covariance = np.reshape(message.pose.covariance, (6, 6))[:2, :2]
        _check_covariance(covariance)
        self._estimates.append(message)
        self._settle()

    def _on_list(self, message: PointCloud2) -> None:
        """It is only drawn, so no result waits for it."""
        rows = decode_as(message, SOURCE_ROW)
        _checked(np.c_[rows["x"], rows["y"]])
        for covariance in rows["covariance"]:
            _check_covariance(covariance.reshape(2, 2))
        self._lists.append((stamp_s(message), rows))

    def _on_particles(self, message: PointCloud2) -> None:
        read_particle_table(decode_as(message, PARTICLE_ROW), 0.0)
        self._clouds.append(message)
        self._settle()

    def _on_status(self, message: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in message.values}
        if re.fullmatch(r"\d{1,10}(\.\d*)?", values.get("time_s", "")):
            record = self.record
            record.time_s, record.state, record.reason = (
                float(values["time_s"]),
                message.message,
                values.get("reason", ""),
            )
            if record.state == "found" and record.found_s is None:
                record.found_s = record.time_s
                if record.moments:
                    self.get_logger().info(
                        f"found; the true error is {record.moments[-1].error_m:.2f} m"
                    )
        self._settle()

    def _settle(self) -> None:
        """Record each belief whose estimate, pose and truth have all arrived."""
        sources_s = self._sources[-1][0] if self._sources else -np.inf
        known_s = min(self._poses.end_s, self._truths.end_s, self._frames.end_s, sources_s)
        while self._clouds and stamp_s(self._clouds[0]) <= known_s:
            cloud, time_s = self._clouds[0], stamp_s(self._clouds[0])
            while self._estimates and stamp_s(self._estimates[0]) < time_s:
                self._estimates.popleft()
            if cloud.width * cloud.height:
                if not self._estimates:
                    break
                self._record(time_s, self._estimates[0], decode_as(cloud, PARTICLE_ROW))
            self._settled_s = time_s
            self._clouds.popleft()
        # After lost audio the localizer's steps are out of phase with the ticks, and end earlier.
        end_s = self._last_tick_s - (0 if self.lockstep else _TICK_S)
        self.done = (
            min(self._settled_s, self.record.time_s) > end_s and self._audio_s > self._last_tick_s
        )

    def _record(self, time_s: float, estimate: PoseWithCovarianceStamped, particles: Array) -> None:
        _, particles_m, weights = read_particle_table(particles, 0.0)
        position_m = planar_pose(estimate.pose.pose)[:2]
        _, sources_m, sought = next(each for each in self._sources if each[0] >= time_s)
        lists = (rows for at_s, rows in reversed(self._lists) if at_s <= time_s)
        moment = Moment(
            time_s,
            pose=self._poses.at(np.array([time_s]))[0],
            frame=self._frames.at(np.array([time_s]))[0],
            truth_m=self._truth_m(time_s, position_m, sources_m[sought]),
            position_m=position_m,
            covariance=np.reshape(estimate.pose.covariance, (6, 6))[:2, :2],
            particles_m=particles_m[systematic_draw(weights, _DRAWN_PARTICLES, self._rng), :2],
            sources_m=sources_m,
            listed=next(lists, np.zeros(0, SOURCE_ROW)),
        )
        self.record.add(moment)

    def _truth_m(self, time_s: float, estimate_m: Array, talkers_m: Array) -> Array:
        """Of several talkers, the one who is nearest to the estimate."""
        if len(talkers_m) < 2:
            return self._truths.at(np.array([time_s]))[0, :2]
        return talkers_m[np.linalg.norm(talkers_m - estimate_m, axis=1).argmin()]


def _places_m(points: list[Any]) -> Array:
    return _checked(np.array([[point.x, point.y] for point in points]).reshape(-1, 2))


def _check_covariance(covariance: Array) -> None:
    if not (np.abs(covariance) < _FARTHEST_M**2).all() or covariance.trace() < 0:
        raise MalformedMessageError("the covariance is not finite, or is negative")


def _checked(places_m: Array) -> Array:
    if not (np.abs(places_m) < _FARTHEST_M).all():
        raise MalformedMessageError("the points are not finite")
    return places_m
