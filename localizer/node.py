"""The localizer as a node: `ears/cues`, `odom`, `scan` and `map` in, the `source/` topics out."""

from dataclasses import replace
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid as GridMessage
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from audition_core.codec import decode_as, stamp_s
from audition_core.geometry.occupancy import UNKNOWN, OccupancyGrid
from audition_core.geometry.scans import Scan
from audition_core.heads.mount import MountSettings
from audition_core.position_table import POSITION_ROW
from audition_core.ros.frames import DefaultFrame, FrameListener, Frames
from audition_core.ros.messages import (
    grid_message,
    header,
    pose_message,
    status_message,
    table_message,
)
from audition_core.ros.node import LATCHED, SettingsNode
from audition_core.ros.pose_input import PoseInput
from audition_core.ros.scan_input import ScanInput
from audition_core.runtime.clocks import STARTED_OVER_S, Timeline
from audition_core.runtime.link import PoseSettings
from audition_core.typing import Array
from binaural_frontend.cue_table import read_cue_message
from localizer.belief import Belief, entropy, moments
from localizer.filter.hypotheses import HYPOTHESIS_ROW, hypotheses
from localizer.localizer import Localizer, Report, State
from localizer.outputs.display import Display
from localizer.outputs.particle_table import all_particles_table, particle_table
from localizer.outputs.source_messages import SourceMessages
from localizer.outputs.source_table import source_table
from localizer.reframing import positions_in
from localizer.settings import ChoiceSettings, LocalizerSettings
from localizer.tracking.choice import Choice

_NO_WALLS = OccupancyGrid(np.full((1, 1), UNKNOWN, np.int8), 0.05, np.zeros(3))


class LocalizerNode(SettingsNode):
    """Publishes every 100 ms of audio, stamped when that was heard.

    The belief is kept in the odometry's frame. With `map_frame`, only the results are moved.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__("localizer", **options)
        self._localizer = Localizer(self.settings(LocalizerSettings))
        self._choice = Choice.of(self.settings(ChoiceSettings))
        self._ear_height_m = self.settings(MountSettings).ear_height_m
        self._state = State.SILENT
        self._latest: Report | None = None
        self._heard = False
        self._timeline = Timeline()
        self._map: tuple[str, OccupancyGrid] | None = None
        self._grid: OccupancyGrid | None = None
        self._walls = self.create_publisher(GridMessage, "source/map", LATCHED)
        self._particles = self.publisher(PointCloud2, "source/particles")
        self._estimate = self.publisher(PoseWithCovarianceStamped, "source/estimate")
        self._hypotheses = self.publisher(PointCloud2, "source/hypotheses")
        self._faint = self.publisher(Header, "source/faint")
        self._tables = {
            self.publisher(PointCloud2, "source/list"): source_table,
            self.publisher(PointCloud2, "source/all_particles"): all_particles_table,
        }
        self._status = self.publisher(DiagnosticStatus, "source/status")
        self._display = Display(self, self.settings(MountSettings))
        self._messages = SourceMessages(self, self._ear_height_m)
        self._frames = Frames(self)
        self.subscribe(PointCloud2, "ears/cues", self._on_cues)
        self._map_frame = self.settings(PoseSettings).map_frame
        self._listener = FrameListener(self)
        if self._map_frame:
            self._listener.require(f"map_frame {self._map_frame!r}")
        mount = self.settings(MountSettings).head_poses(np.zeros(3))
        self._head = DefaultFrame(self, self._listener, "head", mount, self._ear_height_m)
        self._poses = PoseInput(
            self, self._on_pose, self._start_over, lambda: self._localizer.waiting_cues
        )
        ScanInput(self, self._poses, self._listener, self._on_scan)
        self.subscribe(GridMessage, "map", self._on_map, latched=True)
        self.subscribe(PointCloud2, "sources/positions", self._on_positions)
        self.create_service(Trigger, "reset", self._reset)
        self.every(1.0, self._diagnose)

    @property
    def _frame(self) -> str:
        return self._map_frame or self._poses.frame

    def on_settings(self) -> None:
        """The choice of the main source has changed."""
        choice = Choice.of(self.settings(ChoiceSettings))
        self._localizer.choose(choice)
        self._choice = choice
        self._choose()

    def _choose(self) -> None:
        """Places to ignore are in the results' frame, which may move."""
        if not (self._map_frame and len(self._choice.ignored)):
            self._localizer.choose(self._choice)
        elif (origin := self._origin(self._map_frame, self._poses.frame)) is not None:
            self._localizer.choose(self._choice.in_frame(origin))

    def _origin(self, frame: str, parent: str) -> Array | None:
        return self._listener.pose_of(frame, parent)

    def _on_cues(self, message: PointCloud2) -> None:
        cues = read_cue_message(message)
        if not self._timeline.admits(stamp_s(message)):
            return
        if stamp_s(message) < self._localizer.newest_cue_s - STARTED_OVER_S:
            self._start_over()
        self._localizer.add_cues(cues)
        self._heard = True
        self._advance()

    def _on_positions(self, message: PointCloud2) -> None:
        if (origin := self._origin(message.header.frame_id, self._poses.frame)) is not None:
            self._localizer.add_positions(positions_in(decode_as(message, POSITION_ROW), origin))
        else:
            self.get_logger().info(
                f"the arrays' positions are not used: their frame is {message.header.frame_id!r}, "
                f"and the robot's {self._frame!r}",
                throttle_duration_sec=600.0,
            )

    def _on_pose(self, time_s: float, pose: Array) -> None:
        self._localizer.track.append(time_s, pose)
        if self._localizer.waiting_cues:
            self._advance()

    def _on_scan(self, time_s: float, scan: Scan) -> None:
        self._localizer.surroundings.add_scan(time_s, scan)

    def _on_map(self, message: GridMessage) -> None:
        self._map = message.header.frame_id, OccupancyGrid.of(message)
        self._place_map()

    def _place_map(self) -> None:
        """AMCL and SLAM keep moving it. While TF does not place it, the scans serve."""
        if self._map and (origin := self._origin(self._map[0], self._poses.frame)) is not None:
            grid = self._map[1]
            self._localizer.surroundings.set_map(grid.in_frame(origin))

    def _start_over(self) -> None:
        self.get_logger().warning("the pose or the time has jumped; starting afresh")
        # The example clip may have gone since it was read.
        settings = replace(self.settings(LocalizerSettings), target_clip="")
        self._localizer = Localizer(settings, ids=self._localizer.ids)
        self._choose()
        self._display.clear()

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._localizer.forget()
        response.success, response.message = True, "the belief is cleared"
        return response

    def _advance(self) -> None:
        while report := self._localizer.step():
            if report.grid is not self._grid:
                self._grid, head = report.grid, header(report.time_s, self._poses.frame)
                self._walls.publish(grid_message(report.grid or _NO_WALLS, head))
            if self._map_frame:
                if (origin := self._origin(self._poses.frame, self._map_frame)) is None:
                    continue
                report = report.in_frame(origin)
            self._latest = report
            if report.belief:
                self._publish_estimate(report, report.belief)
            if self._hypotheses.get_subscription_count():
                self._publish_hypotheses(report)
            for publisher, table in self._tables.items():
                if publisher.get_subscription_count():
                    rows = table(report, self._ear_height_m)
                    publisher.publish(table_message(rows, report.time_s, self._frame))
            if report.faint:
                self._faint.publish(header(report.time_s, self._frame))
            rows = particle_table(report, self._ear_height_m)
            self._particles.publish(table_message(rows, report.time_s, self._frame))
            if self._status.get_subscription_count():
                self._status.publish(status_message("source", True, *_described(report)))
            self._display.show(report, self._frame)
            self._messages.show(report, self._frame)
            if report.state is not self._state:
                self._state = report.state
                self._announce(report)
            if report.warning:
                self.get_logger().warning(report.warning, throttle_duration_sec=30.0)

    def _announce(self, report: Report) -> None:
        place = ""
        if report.belief and report.state is State.FOUND:
            place = " at ({:.2f}, {:.2f}) m".format(*report.belief.position_m)
        self.get_logger().info(f"{report.state.name.lower()}{place}: {report.reason}")

    def _publish_estimate(self, report: Report, belief: Belief) -> None:
        mean, spread = moments(belief.particles_m, belief.weights)
        pose, height_m = np.append(belief.position_m, 0), self._ear_height_m + mean[2]
        covariance = np.zeros((6, 6))
        covariance[:2, :2], covariance[2, 2] = belief.covariance, spread[2, 2]
        message = PoseWithCovarianceStamped(header=header(report.time_s, self._frame))
        message.pose.pose, message.pose.covariance = (
            pose_message(pose, height_m),
            covariance.ravel(),
        )
        self._estimate.publish(message)
        self._frames.send(message.header, "sound_source", pose, height_m)

    def _publish_hypotheses(self, report: Report) -> None:
        rows = np.zeros(0, HYPOTHESIS_ROW)
        if report.belief:
            rows = hypotheses(report.belief.particles_m, report.belief.weights, report.pose[:2])
            rows["z"] += self._ear_height_m
        self._hypotheses.publish(table_message(rows, report.time_s, self._frame))

    def _diagnose(self) -> None:
        """Also says why there are no reports, which the reports cannot."""
        self._head.offer(self._poses.base_frame)
        self._place_map()
        self._choose()
        held = {
            "waiting_cues": self._localizer.waiting_cues,
            "kept_poses": len(self._localizer.track.times_s),
        }
        if self._latest:
            state, values = _described(self._latest)
            self.diagnose(not self._latest.warning, state, values | held)
        else:
            reason = (
                "no odometry for the time of the audio" if self._heard else "no cues on ears/cues"
            )
            if self._poses.frame and self._origin(self._poses.frame, self._frame) is None:
                reason = f"TF does not lead from {self._poses.frame!r} to {self._frame!r}"
            self._status.publish(
                self.diagnose(False, "silent", {"reason": reason, **held}, broken=True)
            )
        self._latest, self._heard = None, False


def _described(report: Report) -> tuple[str, dict[str, object]]:
    values: dict[str, object] = {"reason": report.reason, "time_s": f"{report.time_s:.3f}"}
    if report.belief:
        values["entropy_nats"] = f"{entropy(report.belief.covariance):.3f}"
    if report.last_heard_s is not None:
        values["last_heard_s"] = f"{report.last_heard_s:.3f}"
    return report.state.name.lower(), values
