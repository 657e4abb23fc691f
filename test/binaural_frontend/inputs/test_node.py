"""The front end on other nodes' audio and bearings. Types that are not installed are skipped."""

import numpy as np
import pytest
import soundfile
from open_arrays import RESPEAKER_M, plane_wave

from active_localization.graph.description import robot_graph
from array_triangulation.doa_table import HARK_ROW
from audition_core.audio_table import AudioBlock, audio_table, numbered
from audition_core.codec import decode
from audition_core.errors import InputError
from binaural_frontend.bearing.direction import peak_azimuth

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, String

from active_localization.graph.one_process import make_node
from audition_core.ros.messages import header, table_message


class Graph:
    """The front end, in this process, and a publisher on its `audio_topic`."""

    def __init__(self, ros, kind, qos=100, **values):
        self.ros, values = ros, {"audio_topic": "mic/audio", **values}
        ros.spin_too(make_node(robot_graph(values, "other")[0]))
        self.cues = ros.record(PointCloud2, "/other/ears/cues")
        self.heard = ros.record(Header, "/other/ears/heard")
        self._reports = ros.record(DiagnosticArray, "/diagnostics")
        self.publisher = ros.create_publisher(kind, "/other/mic/audio", qos)

    def play(self, message_at):
        """A message for each tick of 100 ms, over and over, in real time."""
        ticks, zero_s = iter(range(10**6)), self.ros.get_clock().now().nanoseconds * 1e-9

        def publish():
            tick = next(ticks)
            self.publisher.publish(message_at(tick, zero_s + tick / 10))

        self.ros.create_timer(0.1, publish)

    def azimuth_deg(self):
        def rows():
            return np.concatenate([decode(message) for message in self.cues])

        self.ros.wait_for(lambda: self.cues and self.heard and rows()["onset_weight"].sum() > 100)
        return np.degrees(peak_azimuth(rows()["onset_evidence"].sum(axis=0)))

    def wait_until_it_says(self, words):
        def said():
            return [status.message for report in self._reports for status in report.status]

        self.ros.wait_for(lambda: any(words in text for text in said()))


@pytest.fixture
def six_channels(speech):
    """Each tick's 100 ms of a ReSpeaker, whose third microphone is dead."""
    audio = np.pad(plane_wave(speech[:48_000], RESPEAKER_M, 125) * [1, 1, 0, 1], ((0, 0), (1, 1)))
    return lambda tick: audio[tick % 30 * 1600 :][:1600]


def test_with_an_audio_topic_nothing_is_captured():
    assert robot_graph({}, "")[0].executable()[0] == "ears"
    listener = robot_graph({"audio_topic": "audio"}, "")[0]
    assert listener.executable() == ("binaural_frontend", {"audio_topic": "audio"})
    with pytest.raises(InputError, match="either audio_topic or device"):
        robot_graph({"audio_topic": "audio", "device": "USB"}, "")


def own_table(samples_at):
    def message(tick, time_s):
        block = AudioBlock(time_s, 1600 * tick, samples_at(tick))
        return table_message(audio_table(block, numbered(range(6))), time_s, "")

    return message


def test_a_best_effort_table_is_heard_and_its_dead_microphone_is_named(ros, six_channels):
    graph = Graph(ros, PointCloud2, qos_profile_sensor_data, mics="respeaker_usb")
    graph.play(own_table(six_channels))
    assert graph.azimuth_deg() == pytest.approx(125, abs=3)
    graph.wait_until_it_says("microphone 3 is silent")


@pytest.mark.parametrize(
    ("values", "gain", "words"), [({}, 1, "--mics"), ({"mics": "respeaker_usb"}, 0, "muted")]
)
def test_audio_that_is_of_no_use_is_named_and_never_heard(ros, six_channels, values, gain, words):
    graph = Graph(ros, PointCloud2, **values)
    graph.play(own_table(lambda tick: gain * six_channels(tick)))
    graph.wait_until_it_says(words)
    assert not graph.heard and not graph.cues


def test_another_type_is_named(ros):
    Graph(ros, String).wait_until_it_says("has the type std_msgs/msg/String")


def test_a_file_of_an_array_is_captured_in_the_order_of_its_microphones(
    ros, tmp_path, six_channels
):
    soundfile.write(tmp_path / "six.wav", six_channels(10), 16_000, "FLOAT")
    values = {"wav": str(tmp_path / "six.wav"), "mics": "respeaker_usb", "publish_audio": True}
    audio = ros.record(PointCloud2, "/other/ears/audio")
    ros.spin_too(capture := make_node(robot_graph(values, "other")[0].capture))
    try:
        ros.wait_for(lambda: audio)
    finally:
        capture.close()
    (row,) = decode(audio[0])
    assert np.c_[tuple(row[f"mic{n}"] for n in range(4))] == pytest.approx(six_channels(10)[:, 1:5])


def test_a_doa_table_stands_in_for_audio(ros):
    rows = np.zeros(1, HARK_ROW)
    rows["azimuth"] = -100
    graph = Graph(ros, PointCloud2)
    graph.play(lambda _, time_s: table_message(rows, time_s, ""))
    assert graph.azimuth_deg() == pytest.approx(-100, abs=1)


@pytest.mark.parametrize("name", ["OdasSst", "OdasSsl"])
def test_so_does_odas_ros(ros, name):
    types = pytest.importorskip("odas_ros_msgs.msg")
    own = {"id": 3, "activity": 0.9} if name == "OdasSst" else {"e": 0.5}
    source, kind = getattr(types, name)(y=0.8, z=0.6, **own), getattr(types, f"{name}ArrayStamped")
    graph = Graph(ros, kind)
    graph.play(lambda _, time_s: kind(header=header(time_s, "odas"), sources=[source]))
    assert graph.azimuth_deg() == pytest.approx(90, abs=1)


@pytest.mark.parametrize("name", ["AudioData", "AudioDataStamped", "AudioStamped"])
def test_audio_commons_pcm(ros, six_channels, name):
    types = pytest.importorskip("audio_common_msgs.msg")
    if hasattr(types, "AudioStamped") != (name == "AudioStamped"):
        pytest.skip("that type is the other audio_common's")

    def message(tick, time_s):
        samples, head = (2**15 * six_channels(tick)).astype("<i2").ravel(), header(time_s, "")
        if name == "AudioStamped":
            info = types.AudioInfo(format=8, channels=6, rate=16_000, chunk=1600)
            data = types.AudioData(int16_data=samples.tolist())
            return types.AudioStamped(header=head, audio=types.Audio(audio_data=data, info=info))
        data = types.AudioData(data=samples.tobytes())
        return data if name == "AudioData" else types.AudioDataStamped(header=head, audio=data)

    graph = Graph(ros, getattr(types, name), qos_profile_sensor_data, mics="respeaker_usb")
    graph.play(message)
    if name != "AudioStamped":
        graph.wait_until_it_says("waiting for audio_info")
        info = types.AudioInfo(
            channels=6, sample_rate=16_000, sample_format="S16LE", coding_format="wave"
        )
        publisher = ros.create_publisher(types.AudioInfo, "/other/mic/audio_info", 1)
        ros.create_timer(0.5, lambda: publisher.publish(info))
    assert graph.azimuth_deg() == pytest.approx(125, abs=3)
