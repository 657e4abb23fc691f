"""A live site on odas_ros's own types, where they are installed."""

from itertools import count

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("odas_ros_msgs")
from odas_ros_msgs import msg as types
from sensor_msgs.msg import PointCloud2

from active_localization.graph.one_process import make_node
from active_localization.graph.site import site_graph
from audition_core.codec import decode
from audition_core.ros.messages import header

PLACES_M = {"a": (0, 0), "b": (6, 0), "c": (3, 5)}


def test_tracked_and_potential_sources_are_crossed(ros, tmp_path):
    entries = (
        f"- {{name: {name}, x_m: {x}, y_m: {y}, yaw_deg: 0}}" for name, (x, y) in PLACES_M.items()
    )
    (tmp_path / "site.yaml").write_text("\n".join(["arrays:", *entries]))
    (spec,) = site_graph({"site": str(tmp_path / "site.yaml")}, "odas")
    ros.spin_too(make_node(spec))
    positions, hops = ros.record(PointCloud2, "/odas/sources/positions"), []
    for name, place_m in PLACES_M.items():
        x, y = (offset_m := np.subtract((2, 1.5), place_m)) / np.linalg.norm(offset_m)
        kind, topic, source = (
            types.OdasSstArrayStamped,
            "sst",
            types.OdasSst(id=2, x=x, y=y, activity=1.0),
        )
        if name == "c":
            kind, topic, source = types.OdasSslArrayStamped, "ssl", types.OdasSsl(x=x, y=y, e=0.5)
        hops.append((ros.create_publisher(kind, f"/odas/{name}/{topic}", 10), kind, source))
    ticks = count()

    def publish():
        time_s = 50 + next(ticks) / 20
        for publisher, kind, source in hops:
            publisher.publish(
                kind(header=header(time_s, "odas"), sources=[source] * (time_s % 3 < 1.5))
            )

    def crossed():
        return [row for message in positions for row in decode(message) if row["arrays"] == 3]

    ros.create_timer(0.05, publish)
    ros.wait_for(crossed)
    assert [crossed()[0]["x"], crossed()[0]["y"]] == pytest.approx([2, 1.5], abs=0.1)
