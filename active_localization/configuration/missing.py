"""What to install when a library that only some commands and nodes need is not there."""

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
    "xstatic": "needs Leaflet for its map: run `pip install xstatic-leaflet`",
    "distributed": 'needs Dask for --dask: run `pip install ".[dask]"` in the checkout',
}


def what_is_needed(error: ModuleNotFoundError) -> str:
    """The rest of a sentence about what failed. The error of any other module is raised again."""
    package = (error.name or "").partition(".")[0]
    if need := _ROS if package.endswith(("_msgs", "_srvs")) else _MISSING.get(package):
        return need
    raise error
