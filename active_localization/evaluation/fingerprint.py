"""Tells whether two installs would make the same runs."""

import ast
import hashlib
from importlib.resources import files
from pathlib import Path

from audition_core.head_files import BUNDLED_HEAD
from localizer.model_files import BUNDLED_MODEL

_PACKAGES = (
    "active_localization",
    "array_triangulation",
    "audition_core",
    "binaural_frontend",
    "localizer",
    "mce_planner",
    "sim_bridge",
)


def fingerprint() -> str:
    """Of the source, without its comments and layout, and of the bundled head and model."""
    digest = hashlib.sha256()
    for package in _PACKAGES:
        for path in sorted(Path(str(files(package))).rglob("*.py")):
            digest.update(ast.dump(ast.parse(path.read_bytes())).encode())
    for bundled in BUNDLED_HEAD, BUNDLED_MODEL:
        digest.update(bundled.read_bytes())
    return digest.hexdigest()[:16]
