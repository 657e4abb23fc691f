"""Tells whether two installs would make the same runs."""

import ast
import hashlib
from importlib.resources import files
from pathlib import Path

_DATA = (".npz", ".json", ".flac")  # The head, the model and the speech.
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
    """Of the source, without its comments and layout, and of the bundled data that runs use."""
    digest = hashlib.sha256()
    for package in _PACKAGES:
        for path in sorted(Path(str(files(package))).rglob("*")):
            if path.suffix == ".py":
                digest.update(ast.dump(ast.parse(path.read_bytes())).encode())
            elif path.suffix in _DATA:
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
