"""The live graph, as separate processes."""

import subprocess
from contextlib import ExitStack
from itertools import count

import numpy as np
import pytest

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from active_localization.graph.one_process import make_node
from active_localization.graph.site import site_graph
from array_triangulation.doa_table import HARK_ROW
from audition_core.audio_table import AudioBlock, audio_table, numbered
from audition_core.codec import decode, stamp_s
from audition_core.errors import InputError
from audition_core.ros.messages import table_message


def said(reports, name):
    return [s.message for report in reports for s in report.status if s.name.endswith(name)]


def test_positions_keep_coming_when_an_array_is_killed(ros, field, tmp_path):
    site = field.site(tmp_path, [{"audio": None}] * 3)
    positions = ros.record(PointCloud2, "/wood/sources/positions")
    markers = ros.record(MarkerArray, "/wood/sources/markers")
    separated = ros.record(PointCloud2, "/wood/a/separated")
    reports = ros.record(DiagnosticArray, "/diagnostics")
    doas = [ros.record(PointCloud2, f"/wood/{name}/doa") for name in "abc"]
    audio = [ros.create_publisher(PointCloud2, f"/wood/{name}/audio", 50) for name in "abc"]

    def play(ticks, arrays):
        """Each block waits for the one before to be heard, so a slow machine loses nothing."""
        for tick in ticks:
            for array in arrays:
                block = AudioBlock(
                    50 + tick / 10, 3200 * tick, field.audio[3200 * tick :][:3200, array], 32_000
                )
                audio[array].publish(
                    table_message(audio_table(block, numbered(range(7))), block.start_s, "")
                )
            ros.wait_for(lambda: all(len(doas[array]) >= tick for array in arrays))  # noqa: B023

    def songs_found(after_s, before_s, arrays):
        rows = np.concatenate([decode(message) for message in positions])
        rows = rows[(rows["label"] == 0) & (rows["arrays"] == arrays)]
        return np.mean(
            [
                np.any(
                    (np.hypot(rows["x"] - x, rows["y"] - y) < 0.5)
                    & (abs(rows["start_s"] - 50 - at_s) < 1.5)
                )
                for at_s, (x, y, _), _ in field.songs
                if after_s < at_s < before_s
            ]
        )

    with ExitStack() as stack:
        processes = []
        for spec in site_graph({"site": str(site), "max_lag_s": 2.0}, "wood"):
            processes.append(stack.enter_context(subprocess.Popen(spec.command())))
            stack.callback(processes[-1].terminate)
        ros.wait_for(lambda: all(publisher.get_subscription_count() for publisher in audio))
        # Their reports show that the nodes have found this one, so have had time for each other.
        ros.wait_for(
            lambda: all(len(said(reports, n)) > 1 for n in ("_a", "_b", "_c", "multi_array"))
        )
        play(range(100), range(3))
        processes[-1].kill()
        play(range(100, 260), range(2))
        ros.wait_for(lambda: stamp_s(positions[-1]) > 73)
        ros.wait_for(lambda: "no directions from c" in said(reports, "multi_array")[-1])
        assert [process.poll() for process in processes] == [None, None, None, -9]
    assert songs_found(0, 9, arrays=3) > 0.7 and songs_found(10, 22, arrays=2) > 0.6
    assert decode(doas[0][8]).dtype.names[:7] == HARK_ROW.names
    assert max(decode(message)["samples"].std() for message in separated if message.width) > 1e-3
    assert any(marker.ns == "source" and marker.points for m in markers for marker in m.markers)


def test_harks_fields_alone_will_do_and_malformed_messages_do_no_harm(
    ros, field, triangle, sung, tmp_path
):
    site = field.site(tmp_path, [{"audio": None}] * 3)
    ros.spin_too(make_node(site_graph({"site": str(site), "run_here": "multi_array"}, "")[0]))
    positions = ros.record(PointCloud2, "sources/positions")
    publishers = [ros.create_publisher(PointCloud2, f"{name}/doa", 50) for name in "abc"]
    ros.wait_for(lambda: all(publisher.get_subscription_count() for publisher in publishers))
    rows = [
        sung(triangle, a, (1, 2), None)[list(HARK_ROW.names)][:1].astype(HARK_ROW) for a in range(3)
    ]
    broken = rows[0].copy()
    broken["azimuth"] = np.nan
    for junk in broken, np.zeros(2, [("x", "f4")]), np.repeat(rows[0], 99):
        publishers[0].publish(table_message(junk, 10.0, ""))
    for step in range(12):
        for publisher, own in zip(publishers, rows, strict=True):
            publisher.publish(table_message(own, 10 + step / 10, ""))
    ros.wait_for(lambda: any(message.width for message in positions))
    row = next(decode(message)[0] for message in positions if message.width)
    assert [row["x"], row["y"], row["by_sound"]] == pytest.approx([1, 2, 0], abs=0.01)


def test_it_names_the_arrays_whose_sound_it_cannot_compare(ros, field, triangle, sung, tmp_path):
    site = field.site(tmp_path, [{"audio": None}] * 3)
    ros.spin_too(make_node(site_graph({"site": str(site), "run_here": "multi_array"}, "")[0]))
    reports = ros.record(DiagnosticArray, "/diagnostics")
    publisher = ros.create_publisher(PointCloud2, "c/doa", 50)

    def says(words, voice):
        publisher.publish(table_message(sung(triangle, 2, (1, 2), voice)[:1], 10.0, ""))
        return any(message.endswith(words) for message in said(reports[-1:], "multi_array"))

    ros.wait_for(lambda: says("matching c by geometry and timing alone", voice=None))
    ros.wait_for(lambda: says("matching by sound", voice=1))


def test_diagnostics_reach_error_when_nothing_can_be_placed(ros, field, tmp_path):
    site = field.site(tmp_path, [{"audio": None}] * 3)
    for spec in site_graph({"site": str(site), "run_here": "a,b,multi_array"}, ""):
        ros.spin_too(make_node(spec))
    reports, ticks = ros.record(DiagnosticArray, "/diagnostics"), count()
    audio = [ros.create_publisher(PointCloud2, f"{name}/audio", 5) for name in "ab"]
    hiss = np.random.default_rng(0).normal(0, 0.01, (1600, 7))

    def newest():
        return {status.name: status for report in reports for status in report.status}

    def are(*levels):
        names = "/array_a", "/multi_array"
        return [getattr(newest().get(name), "level", None) for name in names] == list(levels)

    def play():
        block = AudioBlock((tick := next(ticks)) / 10, 1600 * tick, hiss)
        for publisher in audio:
            publisher.publish(table_message(audio_table(block, numbered(range(7))), tick / 10, ""))

    ros.wait_for(lambda: are(DiagnosticStatus.ERROR, DiagnosticStatus.ERROR))
    ros.create_timer(0.1, play)
    ros.wait_for(lambda: are(DiagnosticStatus.OK, DiagnosticStatus.WARN))
    values = {pair.key: float(pair.value) for pair in newest()["/array_a"].values}
    assert [values["level_db"], values["noise_floor_db"]] == pytest.approx([-40, -40], abs=0.3)
    assert values["real_time_factor"] > 0


def test_an_array_may_not_take_the_name_of_multi_array(field, tmp_path):
    site = field.site(tmp_path, [{"audio": None}, {"audio": None, "name": "multi_array"}])
    with pytest.raises(InputError, match="no array may be named multi_array"):
        site_graph({"site": str(site)}, "")


def test_the_simulated_site_sings_where_it_says(ros):
    for spec in site_graph({"birds": 1, "heading_error_deg": 0.0}, "marsh"):
        ros.spin_too(make_node(spec))
    positions = ros.record(PointCloud2, "/marsh/sources/positions")
    truth = ros.record(PointCloud2, "/marsh/truth/birds")

    def rows():
        return [row for message in positions for row in decode(message) if row["label"] == 0]

    ros.wait_for(lambda: rows() and any(message.width for message in truth))
    bird = next(decode(message)[0] for message in truth if message.width)
    assert [rows()[0]["x"], rows()[0]["y"]] == pytest.approx([bird["x"], bird["y"]], abs=0.5)
