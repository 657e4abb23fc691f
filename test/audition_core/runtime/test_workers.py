import os
import subprocess
import sys
from functools import partial

import psutil
import pytest

from audition_core.errors import InputError
from audition_core.runtime.workers import in_order

ENDLESS = """
import os, threading
from audition_core.runtime.workers import in_order
def task():
    print(os.getpid(), flush=True)
    threading.Event().wait()
list(in_order([task], 2))
"""


def test_results_come_in_order_and_an_error_spoils_no_later_work():
    def refuse():
        raise InputError("no")

    with pytest.raises(InputError, match="no"):
        list(in_order([os.getpid, refuse], 2))
    *numbers, pid = in_order([*(partial(abs, -n) for n in range(30)), os.getpid], 2)
    assert numbers == list(range(30)) and pid != os.getpid()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
def test_busy_and_idle_workers_end_when_their_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE) as parent:
        busy = int(parent.stdout.readline())
        assert busy in [child.pid for child in psutil.Process(parent.pid).children()]
        parent.kill()
        parent.communicate(timeout=50)  # Each child holds the pipe open while it lives.
