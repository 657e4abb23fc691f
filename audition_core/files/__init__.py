"""Reading tables and YAML as people save them, and writing results safely."""

import os
from pathlib import Path


def user_path(name: str | Path) -> Path:
    """With `~` spelt out. `~name` of no user stays as it is, where `Path.expanduser` raises."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
