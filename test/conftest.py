import inspect
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from ctypes.util import find_library
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import settings
from processes import running
from scipy import signal
from threadpoolctl import threadpool_limits

from active_localization.cli import main
from active_localization.commands.measuring.evaluate import DATA_VARIABLE
from audition_core.geometry import unit_vectors
from audition_core.heads.files import load_head
from sim_bridge.acoustics.sounds import load_sounds

DOMAINS = range(70, 102)  # Higher ones reach into Linux's ephemeral ports.
ASK_AGAIN_S = 10
ASKS_FOR_RCLPY = 'pytest.importorskip("rclpy"'

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def claim_domain(lock):
    """A domain that no other test process has, for as long as the socket `lock` is open."""
    for offset in range(len(DOMAINS)):
        # Not always the first, where the nodes of a run that was killed may linger.
        domain = DOMAINS[(os.getpid() + offset) % len(DOMAINS)]
        try:
            lock.bind(("127.0.0.1", 7400 + 250 * domain))  # DDS uses this port for UDP only.
        except OSError:
            continue
        return domain
    raise pytest.UsageError("every ROS domain for tests is taken; use fewer workers")


def pytest_configure(config):
    config.addinivalue_line("markers", "nodes: needs rclpy; set by conftest.py")
    config.addinivalue_line("markers", "audio: needs PortAudio and PulseAudio; set by conftest.py")
    config.addinivalue_line("markers", "browser: needs Chromium; set by conftest.py")
    lock = socket.socket()
    config.add_cleanup(lock.close)
    # Set before rclpy starts, here and in every child process.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(claim_domain(lock))
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    threadpool_limits(1)


def pytest_itemcollected(item):
    if (
        "ros" in item.fixturenames
        or ASKS_FOR_RCLPY in inspect.getsource(item.function)
        or f"\n{ASKS_FOR_RCLPY}" in item.path.read_text(encoding="utf-8")  # For the whole file.
    ):
        item.add_marker("nodes")
    if "audio_packages" in item.fixturenames:
        item.add_marker("audio")
    if "browser_installed" in item.fixturenames:
        item.add_marker("browser")


@pytest.fixture(scope="session")
def data():
    """The public heads, rooms and sounds."""
    if not os.environ.get(DATA_VARIABLE):
        pytest.skip(f"set {DATA_VARIABLE} to the public recordings; see docs/evaluation.md")
    root = Path(os.environ[DATA_VARIABLE])
    assert (root / "events").is_dir(), f"{DATA_VARIABLE} does not point at the recordings"
    return root


@pytest.fixture(scope="session")
def speech():
    return np.concatenate([np.zeros(8000, np.float32), load_sounds("speech")[0]])


@pytest.fixture(scope="session")
def anechoic():
    """Ear signals (samples, 2) of a sound from an azimuth in degrees, with a little noise."""

    def render(sound, azimuth_deg, head="", noise=0.003):
        spectra = load_head(head).spectra(unit_vectors([np.radians(azimuth_deg)]), 128)[0]
        ears = signal.fftconvolve(sound[None], np.fft.irfft(spectra), axes=1).T
        return 0.02 * (ears + noise * np.random.default_rng(0).standard_normal(ears.shape))

    return render


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, and gives its status, stdout and stderr."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


def graph_of(node):
    """Each topic's publishers and subscribers, which shows where a chain of nodes is broken."""
    ends = node.get_publishers_info_by_topic, node.get_subscriptions_info_by_topic
    return "\n".join(
        "{}: {} -> {}".format(topic, *([each.node_name for each in end(topic)] for end in ends))
        for topic, _ in node.get_topic_names_and_types()
    )


@pytest.fixture
def ros():
    """A node of the test's own, with `wait_for(condition)`, which spins until that holds."""
    rclpy = pytest.importorskip("rclpy")
    import time

    from rclpy.executors import SingleThreadedExecutor
    from rclpy.task import Future

    rclpy.init()
    node, executor = rclpy.create_node("observer"), SingleThreadedExecutor()
    executor.add_node(node)

    def wait_for(condition, timeout_s=180):
        deadline = time.monotonic() + timeout_s  # Only a hang gets this far.
        while not condition():
            assert time.monotonic() < deadline, f"timed out, with these in sight:\n{graph_of(node)}"
            executor.spin_once(timeout_sec=0.02)

    def ask(call, *arguments, **limit):
        """The reply to a call. Fast DDS drops one to a client that it has not yet discovered."""
        replies, asked_s = [], -np.inf

        def answered():
            nonlocal asked_s
            if time.monotonic() > asked_s + ASK_AGAIN_S and not any(map(Future.done, replies)):
                asked_s = time.monotonic()
                replies.append(call(*arguments))
            return any(map(Future.done, replies))

        wait_for(answered, **limit)
        return next(filter(Future.done, replies)).result()

    def record(kind, topic, qos=1000):
        messages = []
        node.create_subscription(kind, topic, messages.append, qos)
        return messages

    node.wait_for, node.ask, node.record, node.spin_too = wait_for, ask, record, executor.add_node
    yield node
    for each in executor.get_nodes():
        each.destroy_node()
    rclpy.shutdown()


class Studio:
    """A PulseAudio server whose only input hears what is played, and the processes that use it."""

    def __init__(self, ros, stack):
        from diagnostic_msgs.msg import DiagnosticArray

        self._ros, self._stack = ros, stack
        # Not tmp_path, which can be too long for a socket's name.
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address, home = self._folder / "socket", str(self._folder)
        self.env = os.environ | {
            "PULSE_SERVER": f"unix:{address}",
            "HOME": home,
            "XDG_RUNTIME_DIR": home,
        }
        self._diagnostics = ros.record(DiagnosticArray, "/studio/diagnostics")

    def run(self, *command):
        return self._stack.enter_context(running(command, env=self.env))

    def plug_in(self, sound, rate_hz):
        """Start the server, and play `sound`, given at 16 kHz, for the next minutes."""
        channels = sound.shape[1]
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
            path, np.tile(signal.resample_poly(sound, rate_hz, 16_000), (40, 1)), rate_hz
        )
        self.run("paplay", f"--channel-map={layout}", str(path))
        return server

    def start(self, spec):
        """A node, which must be in the namespace `studio`."""
        spec.remappings.append(("/diagnostics", "diagnostics"))
        self.run(*spec.command())

    def status(self):
        return self._diagnostics[-1].status[0] if self._diagnostics else None

    def wait_until_it_says(self, *words):
        self._ros.wait_for(
            lambda: self.status() and any(word in self.status().message for word in words)
        )


@pytest.fixture(scope="session")
def audio_packages():
    """For every test that opens PortAudio: `make test` must pass on a machine that lacks it."""
    there = all(map(shutil.which, ("pulseaudio", "pactl", "paplay"))) and find_library("portaudio")
    plugin = any(Path("/usr").glob("lib/*/alsa-lib/libasound_module_pcm_pulse.so"))
    if not ((there and plugin) or os.environ.get("CI")):
        pytest.skip("needs pulseaudio, pulseaudio-utils, libasound2-plugins and libportaudio2")


@pytest.fixture(scope="session")
def browser_installed():
    """`make test` must pass on a machine that lacks it."""
    if not (shutil.which("chromium") or os.environ.get("CI")):
        pytest.skip("needs chromium")


@pytest.fixture
def studio(audio_packages, ros):
    with ExitStack() as stack:
        yield Studio(ros, stack)
