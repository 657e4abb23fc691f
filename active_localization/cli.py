"""`active-localization COMMAND`."""

import importlib
import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from audition_core.errors import InputError

COMMANDS = (
    "sim",
    "robot",
    "devices",
    "calibrate",
    "bearing",
    "locate",
    "doa",
    "survey",
    "arrays",
    "train",
    "evaluate",
    "bench",
    "soak",
)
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
    "xstatic": "needs Leaflet for its report: run `pip install xstatic-leaflet`",
    "distributed": 'needs Dask for --dask: run `pip install ".[dask]"` in the checkout',
}


def parser() -> ArgumentParser:
    """The command line's grammar, gathered from the modules in `commands`."""
    top = ArgumentParser(prog="active-localization", description="Tells where a sound is.")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f"active_localization.commands.{name}")
        description = f"{module.SUMMARY[0].upper()}{module.SUMMARY[1:]}."
        command = commands.add_parser(name, help=module.SUMMARY, description=description)
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print results as JSON")
        command.set_defaults(run=module.run)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Unusable input exits 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Redirected on Windows, it has no λ or σ.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parser().parse_args(argv)
    for variable in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS":  # The matrices are small.
        os.environ.setdefault(variable, "1")
    try:
        return int(arguments.run(arguments))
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
