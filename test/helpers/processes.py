"""Nodes in processes of their own, for as long as a test needs them."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress

_PATIENCE_S = 20


@contextmanager
def running(command, **options):
    """The process is asked to end before it is killed.

    A killed one leaves its shared-memory ports behind, and Fast DDS can lose the link between two
    later processes while it clears them away (eProsima/Fast-DDS, pull request 4737).
    """
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_PATIENCE_S)
            process.kill()
            if options.get("start_new_session"):
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
