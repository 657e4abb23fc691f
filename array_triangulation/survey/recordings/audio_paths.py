"""The audio files that a file, a folder or a pattern stands for."""

import glob
import re
from pathlib import Path

from audition_core.audio.files import audio_files_in, is_audio
from audition_core.errors import InputError


def audio_paths(path: Path, folder: Path) -> list[Path]:
    """That file, those in that folder and below, or those that match it in any letter case.

    Nothing in `folder`, if `path` begins with it, is taken for a wildcard.
    """
    if path.is_file():
        return [path]
    if path.is_dir():
        return audio_files_in(path)
    root = folder if path.is_relative_to(folder) else Path(path.anchor)
    pattern = re.sub(r"\[[^]]*\]|[A-Za-z]", _any_case, str(path.relative_to(root)))
    found = [root / name for name in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
    if not (files := sorted(filter(is_audio, found))):
        raise InputError(f"{path}: no such file")
    return files


def _any_case(match: re.Match[str]) -> str:
    return f"[{match[0].lower()}{match[0].upper()}]" if len(match[0]) == 1 else match[0]
