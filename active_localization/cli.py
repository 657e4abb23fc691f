"""`active-localization COMMAND`."""

import importlib
import io
import os
import sys
from collections.abc import Sequence

from active_localization.arguments import parser
from audition_core.errors import InputError

_ROS = (
    "needs ROS 2: source your ROS install, or on x86-64 Linux run "
    '`pip install ".[ros]"` in the checkout'
)
_MISSING = {
    "rclpy": _ROS,
    "builtin_interfaces": _ROS,
    "rcl_interfaces": _ROS,
    **{  # rosdep cannot install these.
        name: f"needs {name}: run `pip install {name}`; beside ROS, see docs/install.md"
        for name in ("pyroomacoustics", "rosbags", "sounddevice")
    },
    "distributed": 'needs Dask for --dask: run `pip install ".[dask]"` in the checkout',
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Unusable input exits 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Redirected on Windows, it has no λ or σ.
        sys.stdout.reconfigure(errors="backslashreplace")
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
