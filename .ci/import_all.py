"""Imports every installed module, and every entry point's function."""

from importlib import import_module
from importlib.metadata import distribution

package = distribution("active_localization")
for file in package.files:
    # `__main__` would run, and the launch modules need launch_ros, which is not on PyPI.
    if (
        file.suffix == ".py"
        and file.parts[0] != ".."
        and file.stem not in ("__main__", "launch_arguments", "launch_actions")
    ):
        import_module(".".join(file.with_suffix("").parts).removesuffix(".__init__"))
for entry in package.entry_points:
    entry.load()
