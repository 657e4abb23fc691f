import os
import subprocess
import sys

import pytest

pytest.importorskip("rclpy")

SCRIPT = """
from threadpoolctl import threadpool_info, threadpool_limits

from audition_core.ros.process import run_nodes
from localizer.node import LocalizerNode

def watch(nodes):
    print(*{pool["num_threads"] for pool in threadpool_info()})
    nodes[0].done = True

threadpool_limits(4)
run_nodes([LocalizerNode], watch=watch)
"""


def test_a_node_keeps_blas_to_one_thread_whatever_the_environment_says():
    environment = os.environ | {"OMP_NUM_THREADS": "4", "OPENBLAS_NUM_THREADS": "4"}
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
    assert printed.split() == ["1"]


def test_parameters_are_served_while_a_node_is_never_idle(ros):
    from rcl_interfaces.srv import GetParameters

    from audition_core.ros.executor import LeanExecutor
    from audition_core.ros.node import SettingsNode

    node, executor = SettingsNode("busy", namespace=f"lean_{os.getpid()}"), LeanExecutor()
    node.every(1e-4, lambda: None)
    executor.add_node(node)
    client = ros.create_client(GetParameters, f"{node.get_fully_qualified_name()}/get_parameters")
    ros.wait_for(client.service_is_ready)
    spinning = ros.create_timer(0.001, lambda: executor.spin_once(0.1))
    for _ in range(3):  # The first wait has the chores in it anyway.
        reply = ros.ask(client.call_async, GetParameters.Request(names=["lockstep"]), timeout_s=30)
        assert len(reply.values) == 1
    ros.destroy_timer(spinning)
    executor.shutdown()
    node.destroy_node()
