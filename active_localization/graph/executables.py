"""The entry point of every node's executable. It imports little until it can be interrupted."""

import os
import signal
import sys
from pathlib import Path

from active_localization.configuration.missing import what_is_needed
from audition_core.errors import InputError


def main() -> None:
    """Run the nodes that this executable is named after."""
    run(Path(sys.argv[0]).name)


def run(executable: str) -> None:
    """Run on this process's ROS arguments. Unusable input exits 2."""
    # Loading takes seconds, in which there is nothing to close and no cause for a traceback.
    signal.signal(signal.SIGINT, lambda *_: os._exit(0))
    from active_localization.graph.standalone import run_executable

    try:
        run_executable(executable, sys.argv)
    except InputError as error:
        message = str(error)
    except ModuleNotFoundError as error:
        message = f"`{executable}` {what_is_needed(error)}"
    else:
        return
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)
