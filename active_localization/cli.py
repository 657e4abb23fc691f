"""`active-localization COMMAND`."""

import importlib
import os
import sys
from collections.abc import Sequence

from active_localization.arguments import parser
from audition_core.errors import InputError

_ROS = 'needs ROS 2: source your ROS install, or run `pip install ".[ros]"` in the checkout'
_MISSING = {
    "rclpy": _ROS,
    "builtin_interfaces": _ROS,
    "pyroomacoustics": "needs pyroomacoustics from pip; see docs/install.md",
    "sounddevice": "needs sounddevice from pip; see docs/install.md",
    "rosbags": "needs rosbags from pip; see docs/install.md",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Unusable input exits 2."""
    arguments = parser().parse_args(argv)
    for variable in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS":  # The matrices are small.
        os.environ.setdefault(variable, "1")
    try:
        command = importlib.import_module(f"active_localization.commands.{arguments.command}")
        return int(command.run(arguments))
    except InputError as error:
        message = str(error)
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        need = _ROS if package.endswith(("_msgs", "_srvs")) else _MISSING.get(package)
        if need is None:
            raise
        message = f"`{arguments.command}` {need}"
    except KeyboardInterrupt:
        return 130
    print(f"active-localization: error: {message}", file=sys.stderr)
    return 2
