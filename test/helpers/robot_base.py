"""A base for the robot's graph to drive over DDS."""

import sys
import time
from itertools import count

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from processes import running
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from active_localization.configuration.loading import configure
from active_localization.graph.description import robot_graph
from audition_core.audio_table import AudioBlock, audio_table
from audition_core.codec import stamp_s
from audition_core.drive import DriveSettings, advance
from audition_core.geometry import compose
from audition_core.geometry.scans import LidarSettings
from audition_core.pose_track import PoseTrack
from audition_core.ros.messages import header, pose_message, table_message
from audition_core.ros.node import LATCHED
from localizer.localizer import State
from localizer.outputs.particle_table import PARTICLE_ROW
from sim_bridge.simulator import Simulator
from sim_bridge.world import lidar
from sim_bridge.world.placement import Placement
from sim_bridge.world.plan import Plan

# A busy machine must not pass for a stale sensor.
PATIENT = {"stale_after_s": 2.0, "hiccup_s": 2.0}
ROOM_M = np.array([5.0, 4.5])
ROOM = Plan.room(ROOM_M)
NAMES = (f"tb{number}" for number in count())


class Robot:
    """A base that keeps its last command, with best-effort sensors, and the graph on it."""

    def __init__(self, ros, stack, wav, profile="turtlebot3_waffle", kind=TwistStamped):
        self.ros, self._stack, self.wav, self.profile, self.namespace = (
            ros,
            stack,
            wav,
            profile,
            next(NAMES),
        )
        self.values = configure("default", None, {"wav": str(wav), **PATIENT}, profile)
        self.pose, self.twist, self.commands = np.zeros(3), np.zeros(2), []
        self.clock_offset_s, self.silent, self._moved_s = 0.0, set(), time.monotonic()
        self._swept, self.track = None, PoseTrack()
        self.place, self.mount = np.append(ROOM_M / 2, 0), LidarSettings.pick(self.values).mount
        self.stuck, self.scan_delay_s = False, 0.0
        self.cmd_vel = self.topic(self.values.get("cmd_vel_topic", "cmd_vel"))
        self.listener = ros.create_subscription(kind, self.cmd_vel, self._on_command, 10)
        self._odometry = ros.create_publisher(
            Odometry, self.topic(self.values.get("odom_topic", "odom")), qos_profile_sensor_data
        )
        self._scan = ros.create_publisher(LaserScan, self.topic("scan"), qos_profile_sensor_data)
        ros.create_timer(0.04, self._tick)
        self.statuses = ros.record(DiagnosticStatus, self.topic("guard/status"))
        self.tasks = ros.record(DiagnosticStatus, self.topic("task/status"), LATCHED)
        self.sources = ros.record(DiagnosticStatus, self.topic("source/status"))

    def topic(self, name):
        return f"/{self.namespace}/{name}"

    def _on_command(self, message):
        twist = getattr(message, "twist", message)
        self.twist = np.array([twist.linear.x, twist.angular.z])
        age_s = time.time() + self.clock_offset_s - stamp_s(message) if twist is not message else 0
        self.commands.append([*self.twist, age_s])

    def _tick(self):
        elapsed_s, self._moved_s = time.monotonic() - self._moved_s, time.monotonic()
        twist = self.twist * (not self.stuck)
        self.pose, self.place = advance(np.array([self.pose, self.place]), twist, elapsed_s)
        if "base" in self.silent:
            return
        now_s = time.time() + self.clock_offset_s
        self.track.append(now_s, self.pose)
        odometry = Odometry(header=header(now_s, "odom"), child_frame_id="base_link")
        odometry.pose.pose = pose_message(self.pose * (np.nan if "odometry" in self.silent else 1))
        self._odometry.publish(odometry)
        if "scan" not in self.silent and now_s // 0.2 != self._swept:  # 5 Hz, as a TurtleBot 3's.
            self._swept = now_s // 0.2
            seen = lidar.scan(compose(self.place, self.mount), ROOM)
            ranges = [0.0] * 360 if "covered" in self.silent else seen.tolist()
            head = header(now_s - self.scan_delay_s, "lidar")
            sweep = {"angle_increment": np.radians(1), "range_max": 3.5, "ranges": ranges}
            self._scan.publish(LaserScan(header=head, **sweep))

    def _run(self, command):
        return self._stack.enter_context(running(command, start_new_session=True))

    def command_line(self, *arguments, command="robot"):
        settings = [f"--set={name}={value}" for name, value in PATIENT.items()]
        command = [sys.executable, "-m", "active_localization", command, "--profile", self.profile]
        ears = [] if "--audio-topic" in arguments else ["--wav", str(self.wav)]
        return self._run([*command, *ears, "--namespace", self.namespace, *settings, *arguments])

    def processes(self):
        return {
            spec.kind.name: self._run(spec.command())
            for spec in robot_graph(self.values, self.namespace)
        }

    def hear(self, scene, start, source):
        """Publish what is heard of `source` (3,) along the base's path, from the pose `start`."""
        world = Simulator(
            scene, DriveSettings(), Placement(source, source, source, start, start[:2])
        )
        audio = self.ros.create_publisher(PointCloud2, self.topic("ears/audio"), 100)
        zero_s = time.time()

        def render():
            while (now_s := zero_s + world.ticks / 10) + 0.1 < self.track.end_s:
                sensed = world.sense(compose(start, self.track.at(now_s + np.linspace(0, 0.1, 9))))
                block = AudioBlock(now_s, sensed.first_sample, sensed.ears)
                audio.publish(table_message(audio_table(block), now_s, "head"))

        self.ros.create_timer(0.05, render)

    def believe_in(self, place_m, **values):
        """Run only the planner and the guard, with a source that is found at `self.source_m`."""
        self.source_m, ros = np.array(place_m), self.ros
        heard = ros.create_publisher(Header, self.topic("ears/heard"), 10)
        beliefs = ros.create_publisher(PointCloud2, self.topic("source/particles"), 10)

        def tell():
            rows = np.array([(*self.source_m, 1.0, 1.0, State.FOUND)], PARTICLE_ROW)
            heard.publish(Header())
            beliefs.publish(table_message(rows, time.time(), "odom"))

        ros.create_timer(0.1, tell)
        specs = robot_graph(self.values | values, self.namespace)[-2:]
        processes = {spec.kind.name: self._run(spec.command()) for spec in specs}
        ros.wait_for(lambda: self.tasks and self.call("start").success)
        self.call("stop")
        self.wait_until_the_task_is("cancelled")
        return processes

    def call(self, service):
        client = self.ros.create_client(Trigger, self.topic(service))
        self.ros.wait_for(client.service_is_ready)
        reply = self.ros.ask(client.call_async, Trigger.Request())
        self.ros.destroy_client(client)
        return reply

    def wait_until_ready(self):
        self.ros.wait_for(
            lambda: self.statuses and self.sources and self.sources[-1].message == "searching"
        )

    def drive(self):
        self.wait_until_ready()
        self.ros.wait_for(lambda: self.call("start").success)
        self.ros.wait_for(self.twist_is_on)

    def twist_is_on(self):
        return self.twist.any()

    def wait_until_stopped(self, because):
        self.ros.wait_for(lambda: because in self.reason() and not self.twist.any())

    def reason(self):
        return self.statuses[-1].values[0].value if self.statuses else ""

    def wait_until_the_task_is(self, state, because=""):
        self.ros.wait_for(
            lambda: any(
                task.message == state and because in task.values[0].value
                for task in self.tasks[-1:]
            )
        )

    def stands_for(self, statuses=75):
        """Whether the base is told to move at no time in the next three seconds or so."""
        seen, commands = len(self.statuses), len(self.commands)
        self.ros.wait_for(lambda: len(self.statuses) > seen + statuses)
        return not self.twist.any() and not np.any([row[:2] for row in self.commands[commands:]])

    def repeat_goal(self, topic="goal_pose"):
        """As `ros2 topic pub` does."""
        goals = self.ros.create_publisher(PoseStamped, self.topic(topic), 1)
        goal = PoseStamped(header=header(0, "odom"), pose=pose_message(np.array([2.0, 0, 0])))
        return self.ros.create_timer(1.0, lambda: goals.publish(goal))

    def pass_time(self, reports=10):
        count = len(self.sources)
        self.ros.wait_for(lambda: len(self.sources) > count + reports)
