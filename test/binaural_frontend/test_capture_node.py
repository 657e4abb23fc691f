"""The capture node, recording through PortAudio from a private PulseAudio server."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

from active_localization.graph import CAPTURE, NodeSpec
from audition_core.audio_table import read_audio_message
from binaural_frontend.bearing import main_bearing
from binaural_frontend.settings import FrontendSettings

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import PointCloud2

pytestmark = pytest.mark.skipif(
    not (shutil.which("pulseaudio") or os.environ.get("CI")),
    reason="needs pulseaudio, pulseaudio-utils, libasound2-plugins and libportaudio2",
)


class Studio:
    """A server whose only input hears what is played, and the processes that use it."""

    def __init__(self, ros, stack):
        self._ros, self._stack = ros, stack
        # Not tmp_path, which can be too long for a socket's name.
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        socket, home = self._folder / "socket", str(self._folder)
        self.env = os.environ | {
            "PULSE_SERVER": f"unix:{socket}",
            "HOME": home,
            "XDG_RUNTIME_DIR": home,
        }
        self.audio = ros.record(PointCloud2, "/studio/ears/audio")
        self._diagnostics = ros.record(DiagnosticArray, "/studio/diagnostics")

    def run(self, *command):
        process = subprocess.Popen(command, env=self.env)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process

    def plug_in(self, ears, rate_hz):
        """Start the server, and play `ears`, given at 16 kHz, for the next minutes."""
        channels = ears.shape[1]
        layout = ",".join(["front-left", "front-right", "rear-left", "rear-right"][:channels])
        server = self.run(
            *("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"),
            f"-Lmodule-native-protocol-unix socket={self._folder}/socket auth-anonymous=1",
            f"-Lmodule-null-sink norewinds=1 rate={rate_hz} "
            f"channels={channels} channel_map={layout}",
        )
        self._ros.wait_for(
            lambda: (
                not subprocess.run(
                    ["pactl", "info"], env=self.env, capture_output=True, check=False
                ).returncode
            )
        )
        path = self._folder / f"{server.pid}.wav"
        soundfile.write(
            path, np.tile(signal.resample_poly(ears, rate_hz, 16_000), (40, 1)), rate_hz
        )
        self.run("paplay", f"--channel-map={layout}", str(path))
        return server

    def capture(self, **values):
        spec = NodeSpec.of(
            CAPTURE, "studio", {"device": "pulse", **values}, [("/diagnostics", "diagnostics")]
        )
        self.run(*spec.command())

    def bearing_deg(self):
        """Of the next four seconds."""
        first = len(self.audio)
        self._ros.wait_for(lambda: len(self.audio) > first + 40)
        ears = np.vstack([read_audio_message(message).samples for message in self.audio[first:]])
        return np.degrees(main_bearing([ears], FrontendSettings())[0])

    def status(self):
        return self._diagnostics[-1].status[0] if self._diagnostics else None

    def wait_until_it_says(self, *words):
        self._ros.wait_for(
            lambda: self.status() and any(word in self.status().message for word in words)
        )


@pytest.fixture
def studio(ros):
    with ExitStack() as stack:
        yield Studio(ros, stack)


@pytest.mark.parametrize("rate_hz", [48_000, 44_100])
def test_sound_arrives_at_its_bearing_and_again_after_an_unplug(studio, anechoic, speech, rate_hz):
    server = studio.plug_in(anechoic(speech, 35), rate_hz)
    studio.capture(
        device_rate_hz=48_000 * (rate_hz == 48_000)
    )  # PortAudio gives 44.1 kHz as its own.
    assert studio.bearing_deg() == pytest.approx(35, abs=3)

    server.kill()
    studio.wait_until_it_says("'pulse'")
    last = read_audio_message(studio.audio[-1])
    count = len(studio.audio)
    studio.plug_in(anechoic(speech, -50), rate_hz)
    assert studio.bearing_deg() == pytest.approx(-50, abs=3)
    resumed = read_audio_message(studio.audio[count + 1])
    assert resumed.first_sample > last.next_sample and resumed.start_s > last.start_s
    studio.wait_until_it_says("capturing")
    assert int(studio.status().values[0].value) >= 1


def test_the_channel_map_picks_and_orders_the_ears(studio, anechoic, speech):
    studio.plug_in(np.pad(anechoic(speech, 35), ((0, 0), (2, 0))), 44_100)
    studio.capture(channels="3,2")
    assert studio.bearing_deg() == pytest.approx(-35, abs=3)


def test_a_dead_ear_is_named_and_withheld(studio, anechoic, speech):
    studio.plug_in(anechoic(speech, 35, noise=0.1) * [1, 0], 44_100)
    studio.capture()
    studio.wait_until_it_says("the right ear is dead")
    assert not any(read_audio_message(message).samples.any() for message in studio.audio)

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
