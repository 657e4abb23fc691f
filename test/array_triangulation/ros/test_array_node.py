"""An array's node, recording through PortAudio from a private PulseAudio server."""

import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2

from active_localization.graph.site import site_graph
from array_triangulation.directions import main_directions
from array_triangulation.doa_table import read_doa_message
from array_triangulation.fingerprints import BANDS
from audition_core.audio_table import numbered, read_audio_message
from audition_core.codec import stamp_s
from audition_core.geometry import unit_vectors

MICROPHONES_M = 0.04 * unit_vectors(np.radians([0, 120, 240]))
CHANNELS = [3, 1, 2]


def from_azimuth(sound, azimuth_deg):
    """Four channels at 16 kHz, of which the first is no microphone's."""
    leads_s = MICROPHONES_M @ unit_vectors(np.radians(azimuth_deg)) / 343
    turns = np.exp(2j * np.pi * np.outer(np.fft.rfftfreq(len(sound), 1 / 16_000), leads_s))
    audio = 0.003 * np.random.default_rng(0).standard_normal((len(sound), 4))
    audio[:, CHANNELS] += np.fft.irfft(np.fft.rfft(sound)[:, None] * turns, len(sound), axis=0)
    return 0.02 * audio


def azimuth_deg(ros, doa):
    """Of the next sounds. Not of a steady one: the background outlasts an unplugging."""
    first = len(doa)

    def passing():
        return [rows[rows["steady"] == 0] for rows in map(read_doa_message, doa[first:])]

    ros.wait_for(lambda: sum(map(len, passing())) > 15)
    return main_directions(passing(), 1)[0].azimuth_deg


def test_a_device_gives_directions_and_audio_and_again_after_an_unplug(
    ros, studio, speech, tmp_path
):
    np.savetxt(tmp_path / "mics.csv", MICROPHONES_M, delimiter=",", header="x,y,z", comments="")
    own = {"mics": "mics.csv", "device": "pulse", "channels": "3,1,2", "rate_hz": 48_000}
    arrays = [{"name": n, "x_m": x, "y_m": 0, "yaw_deg": 20} for x, n in enumerate("ab")]
    (tmp_path / "site.yaml").write_text(yaml.safe_dump({"arrays": [arrays[0] | own, arrays[1]]}))
    doa, audio = (ros.record(PointCloud2, f"/studio/a/{topic}") for topic in ("doa", "audio"))

    began_s = ros.get_clock().now().nanoseconds * 1e-9
    server = studio.plug_in(from_azimuth(speech, 35), 48_000)
    values = {"site": tmp_path / "site.yaml", "run_here": "a", "publish_audio": True}
    studio.start(*site_graph(values, "studio"))
    assert azimuth_deg(ros, doa) == pytest.approx(35, abs=3)
    assert began_s < stamp_s(doa[-1]) < ros.get_clock().now().nanoseconds * 1e-9
    ros.wait_for(lambda: audio)
    block = read_audio_message(audio[-1], numbered(CHANNELS), any_rate=True)
    assert (block.rate_hz, block.samples.shape) == (48_000, (4800, 3)) and block.samples.any()

    server.kill()
    studio.wait_until_it_says("'pulse'")
    studio.plug_in(from_azimuth(speech, -110), 48_000)
    assert azimuth_deg(ros, doa) == pytest.approx(-110, abs=3)
    studio.wait_until_it_says("listening")
    assert int(studio.status().values[0].value) >= 1


def test_two_devices_in_one_process_come_and_go_and_keep_their_sound_to_themselves(
    ros, studio, speech, tmp_path
):
    studios = {"a": studio, "b": type(studio)(ros, studio._stack)}
    Path(studio.env["HOME"], ".asoundrc").write_text(
        "".join(
            f'pcm.mics_{name} {{ type pulse server "{own.env["PULSE_SERVER"]}" }}\n'
            for name, own in studios.items()
        )
    )
    table = np.c_[CHANNELS, MICROPHONES_M]
    np.savetxt(tmp_path / "mics.csv", table, delimiter=",", header="channel,x,y,z", comments="")
    arrays = [{"name": n, "x_m": x, "device": f"mics_{n}"} for x, n in enumerate(studios)]
    common = {"y_m": 0, "yaw_deg": 0, "mics": "mics.csv", "channels": "1-3", "rate_hz": 16_000}
    (site := tmp_path / "site.yaml").write_text(yaml.safe_dump({"arrays": arrays, **common}))
    a, b = (ros.record(PointCloud2, f"/studio/{name}/doa") for name in studios)
    sounds = [ros.record(PointCloud2, f"/studio/a/{topic}") for topic in ("audio", "separated")]
    reports = ros.record(DiagnosticArray, "/diagnostics")

    def says(name, words):
        assert process.poll() is None
        statuses = [s for report in reports for s in report.status if s.name.endswith(f"_{name}")]
        return statuses and words in statuses[-1].message

    first = studio.plug_in(from_azimuth(speech, 35), 16_000)
    command = "-m", "active_localization", "arrays", site, "--namespace", "studio"
    process = studio.run(sys.executable, *command)
    ros.wait_for(lambda: says("a", "listening") and says("b", "no input matches 'mics_b'"))
    studios["b"].plug_in(from_azimuth(speech, -110), 16_000)  # PortAudio must restart to see it.
    ros.wait_for(lambda: says("b", "listening"))
    assert [azimuth_deg(ros, a), azimuth_deg(ros, b)] == pytest.approx([35, -110], abs=3)

    client = ros.create_client(SetParameters, "/studio/array_a/set_parameters")
    ros.wait_for(client.service_is_ready)
    wish = Parameter("publish_audio", value=True).to_parameter_msg()
    answer = ros.ask(client.call_async, SetParameters.Request(parameters=[wish]))
    assert not answer.results[0].successful

    first.kill()
    ros.wait_for(lambda: says("a", "'mics_a'"))
    studio.plug_in(np.zeros((16_000, 4)), 16_000)
    ros.wait_for(lambda: says("a", "muted") and says("b", "listening"))
    assert sounds == [[], []] and not ros.count_publishers("/studio/a/audio")
    rows = np.concatenate([read_doa_message(message) for message in a])
    assert rows["print"].reshape(-1, BANDS).any(axis=0).tolist() == [True] + [False] * (BANDS - 1)
    assert not np.ptp(rows["spectrum"], axis=1).any()
