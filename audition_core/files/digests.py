"""Hashes that tell a file by its content."""

import hashlib
from pathlib import Path

_BLOCK_BYTES = 2**20


def digest(path: Path) -> str:
    """The SHA-256 of the whole file."""
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            hashed.update(block)
    return hashed.hexdigest()
