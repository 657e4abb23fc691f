"""The capture node, recording through PortAudio from a private PulseAudio server."""

import json
import subprocess
import sys

import numpy as np
import pytest

from active_localization.configuration.nodes import CAPTURE
from active_localization.graph.description import NodeSpec
from audition_core.audio_table import read_audio_message
from binaural_frontend.bearing.direction import main_bearing
from binaural_frontend.settings import FrontendSettings

pytest.importorskip("rclpy")
from sensor_msgs.msg import PointCloud2


@pytest.fixture
def audio(ros):
    return ros.record(PointCloud2, "/studio/ears/audio")


def capture(studio, **values):
    studio.start(NodeSpec.of(CAPTURE, "studio", {"device": "pulse", **values}, []))


def bearing_deg(ros, audio):
    """Of the next four seconds."""
    first = len(audio)
    ros.wait_for(lambda: len(audio) > first + 40)
    ears = np.vstack([read_audio_message(message).samples for message in audio[first:]])
    return np.degrees(main_bearing([ears], FrontendSettings())[0])


@pytest.mark.parametrize("rate_hz", [48_000, 44_100])
def test_sound_arrives_at_its_bearing_and_again_after_an_unplug(
    ros, studio, audio, anechoic, speech, rate_hz
):
    server = studio.plug_in(anechoic(speech, 35), rate_hz)
    # PortAudio gives 44.1 kHz as its own.
    capture(studio, device_rate_hz=48_000 * (rate_hz == 48_000))
    assert bearing_deg(ros, audio) == pytest.approx(35, abs=3)

    server.kill()
    studio.wait_until_it_says("'pulse'")
    last = read_audio_message(audio[-1])
    count = len(audio)
    studio.plug_in(anechoic(speech, -50), rate_hz)
    assert bearing_deg(ros, audio) == pytest.approx(-50, abs=3)
    resumed = read_audio_message(audio[count + 1])
    assert resumed.first_sample > last.next_sample and resumed.start_s > last.start_s
    studio.wait_until_it_says("capturing")
    assert int(studio.status().values[0].value) >= 1


def test_the_channel_map_picks_and_orders_the_ears(ros, studio, audio, anechoic, speech):
    studio.plug_in(np.pad(anechoic(speech, 35), ((0, 0), (2, 0))), 44_100)
    capture(studio, channels="3,2")
    assert bearing_deg(ros, audio) == pytest.approx(-35, abs=3)


def test_muted_microphones_are_named_and_withheld(studio, audio):
    studio.plug_in(np.zeros((16_000, 2)), 44_100)
    capture(studio)
    studio.wait_until_it_says("muted")
    assert not audio and studio.status().level == studio.status().ERROR


def test_a_dead_ear_is_named_and_withheld(studio, audio, anechoic, speech):
    studio.plug_in(anechoic(speech, 35, noise=0.1) * [1, 0], 44_100)
    capture(studio)
    studio.wait_until_it_says("the right ear is dead")
    assert not any(read_audio_message(message).samples.any() for message in audio)

    command = [
        sys.executable,
        "-m",
        "active_localization",
        "devices",
        "--device",
        "pulse",
        "--seconds",
        "3",
        "--json",
    ]
    result = json.loads(
        subprocess.run(command, env=studio.env, capture_output=True, check=True).stdout
    )
    assert "pulse" in [device["name"] for device in result["devices"]]
    assert result["faults"] == ["the right ear is dead"] and result["levels_db"][0] > -45
