"""Every way in runs the same pipeline."""

import json

import numpy as np
import pytest
import soundfile

from active_localization.configuration.loading import configure
from active_localization.configuration.nodes import FRONTEND, LOCALIZER
from active_localization.graph.description import NodeSpec
from active_localization.offline import reports
from audition_core.audio_table import AudioBlock, audio_table
from audition_core.codec import stamp_s
from audition_core.drive import DriveSettings
from audition_core.files.poses import write_poses
from audition_core.pose_track import PoseTrack
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import Simulator

# None is a default, so a way in that dropped one would give another answer.
SETTINGS = {"seed": 5, "particles": 400, "head_x_m": 0.05, "swap_ears": True, "high_hz": 5000.0}


def test_the_graph_the_command_and_the_api_give_one_answer(ros, cli, tmp_path):
    from geometry_msgs.msg import PoseWithCovarianceStamped
    from nav_msgs.msg import Odometry
    from rclpy.qos import DurabilityPolicy, QoSProfile
    from sensor_msgs.msg import PointCloud2

    from active_localization.graph.one_process import make_node
    from audition_core.ros.messages import table_message
    from sim_bridge.outputs import odometry_message

    world = Simulator(SceneSettings(seed=1, t60_s=0.2, head_x_m=0.05), DriveSettings())
    ticks = [world.step(np.array([0.23, 0.2])) for _ in range(150)]
    rows = np.array([[0, 0, 0, 0], *([tick.time_s, *tick.odometry] for tick in ticks)]).round(6)
    ears = np.vstack([tick.ears for tick in ticks])[:, ::-1].astype(np.float32)
    blocks = [AudioBlock(i / 16_000, i, ears[i : i + 1600]) for i in range(0, len(ears), 1600)]

    *_, api = reports(blocks, PoseTrack.of(rows[:, 0], rows[:, 1:]), SETTINGS)
    truth_m = world.in_odometry_frame(world.talkers_m[0, :2])
    assert np.linalg.norm(api.belief.position_m - truth_m) < 0.3

    soundfile.write(tmp_path / "ears.wav", ears, 16_000, "FLOAT")
    write_poses(tmp_path / "poses.csv", rows)
    flags = [f"--set={name}={value}" for name, value in SETTINGS.items()]
    _, out, _ = cli(
        "locate", tmp_path / "ears.wav", "--poses", tmp_path / "poses.csv", "--json", *flags
    )
    command = json.loads(out)

    values = configure("default", None, SETTINGS | {"simulated": True, "lockstep": True})
    for kind in FRONTEND, LOCALIZER:
        ros.spin_too(make_node(NodeSpec.of(kind, "one", values, [])))
    latched = QoSProfile(depth=50, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # Nothing is lost.
    estimates = ros.record(PoseWithCovarianceStamped, "/one/source/estimate", latched)
    cues = ros.record(PointCloud2, "/one/ears/cues", latched)
    audio = ros.create_publisher(PointCloud2, "/one/ears/audio", latched)
    odometry = ros.create_publisher(Odometry, "/one/odom", latched)
    ros.wait_for(lambda: audio.get_subscription_count() and odometry.get_subscription_count())
    odometry.publish(odometry_message(0.0, "odom", rows[0, 1:], np.zeros(2)))
    for count, (block, row) in enumerate(zip(blocks, rows[1:], strict=True)):
        odometry.publish(odometry_message(row[0], "odom", row[1:], np.zeros(2)))
        audio.publish(table_message(audio_table(block), block.start_s, "head"))
        ros.wait_for(lambda count=count: len(cues) > count)
    ros.wait_for(lambda: estimates and stamp_s(estimates[-1]) > api.time_s - 0.01)
    graph = estimates[-1].pose

    position_m, covariance = api.belief.position_m, api.belief.covariance
    assert [command["x_m"], command["y_m"]] == pytest.approx(position_m, abs=1e-4)
    assert [graph.pose.position.x, graph.pose.position.y] == pytest.approx(position_m, abs=1e-4)
    assert np.array(command["covariance"]) == pytest.approx(covariance, abs=1e-5)
    assert graph.covariance.reshape(6, 6)[:2, :2] == pytest.approx(covariance, abs=1e-5)
    assert command["status"] == api.state.name.lower()
