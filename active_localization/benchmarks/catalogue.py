"""The benchmarks by name. Each is imported when it runs, since some need what may be missing."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from active_localization.benchmarks.line import Line
from audition_core.errors import InputError

NAMES = ("room", "music", "gammatone", "locate", "planning", "live", "help", "closed_loop")


def chosen(names: Sequence[str]) -> list[str]:
    """Each of `names` once, or all for none."""
    for name in names:
        if name not in NAMES:
            raise InputError(f"there is no benchmark {name!r}; choose from {', '.join(NAMES)}")
    return list(dict.fromkeys(names or NAMES))


def lacks(name: str) -> str | None:
    """Why the benchmark cannot run here, if it cannot."""
    if name == "gammatone" and not importlib.util.find_spec("gammatone"):
        return "needs the gammatone package, from the `bench` extra"
    if name == "live" and not (sys.platform == "linux" and importlib.util.find_spec("rclpy")):
        return "needs ROS 2 on Linux, from a sourced install or the `ros` extra"
    return None


def measure(name: str) -> list[Line]:
    """Run a benchmark on one thread."""
    module = importlib.import_module(f"{__package__}.{name}")
    with threadpool_limits(1):  # After the import: it limits only the libraries that are loaded.
        return module.measure()
