import os
import re
import socket
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from scipy import signal
from threadpoolctl import threadpool_limits

from active_localization.arguments import DATA_VARIABLE
from active_localization.cli import main
from audition_core.geometry import unit_vectors
from audition_core.head_files import load_head
from sim_bridge.sounds import load_sounds

DOMAINS = range(70, 102)  # Higher ones reach into Linux's ephemeral ports.
NEEDS_RCLPY = re.compile(r'^pytest\.importorskip\("rclpy"', re.MULTILINE)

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
    lock = socket.socket()
    config.add_cleanup(lock.close)
    # Set before rclpy starts, here and in every child process.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(claim_domain(lock))
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    threadpool_limits(1)


def pytest_itemcollected(item):
    if "ros" in item.fixturenames or NEEDS_RCLPY.search(item.path.read_text(encoding="utf-8")):
        item.add_marker("nodes")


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


@pytest.fixture
def ros():
    """A node of the test's own, with `wait_for(condition)`, which spins until that holds."""
    rclpy = pytest.importorskip("rclpy")
    import time

    from rclpy.executors import SingleThreadedExecutor

    rclpy.init()
    node, executor = rclpy.create_node("observer"), SingleThreadedExecutor()
    executor.add_node(node)

    def wait_for(condition, timeout_s=180):
        deadline = time.monotonic() + timeout_s  # Only a hang gets this far.
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            executor.spin_once(timeout_sec=0.02)

    def record(kind, topic, qos=1000):
        messages = []
        node.create_subscription(kind, topic, messages.append, qos)
        return messages

    node.wait_for, node.record, node.spin_too = wait_for, record, executor.add_node
    yield node
    for each in executor.get_nodes():
        each.destroy_node()
    rclpy.shutdown()
