"""The recordings that a file, a folder or a pattern stands for."""

import glob
import re
from collections.abc import Callable
from pathlib import Path

from audition_core.audio.files import files_in
from audition_core.errors import InputError


def paths_of(path: Path, folder: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    """That file, or what is `wanted` in that folder and below, or of what matches in any case.

    Nothing in `folder`, if `path` begins with it, is taken for a wildcard.
    """
    if path.is_file() or wanted(path):
        return [path]
    if path.is_dir():
        return files_in(path, wanted)
    root = folder if path.is_relative_to(folder) else Path(path.anchor)
    pattern = re.sub(r"\[[^]]*\]|[A-Za-z]", _any_case, str(path.relative_to(root)))
    found = [root / name for name in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
    paths = sorted(filter(wanted, found))
    paths = paths or sorted({one for own in found for one in files_in(own, wanted)})
    if not paths:
        raise InputError(f"{path}: no such file")
    return paths


def _any_case(match: re.Match[str]) -> str:
    return f"[{match[0].lower()}{match[0].upper()}]" if len(match[0]) == 1 else match[0]
