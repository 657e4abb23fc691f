"""Tells whether two installs, plug-ins or sets of recordings would make the same runs."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from audition_core.files.outputs import digest

PLUGINS = ("estimator", "strategy")  # The settings that may name one.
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
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def fingerprint() -> str:
    """Of the source, without its comments and layout, and of the bundled data that runs use."""
    paths = (path for name in _PACKAGES for path in sorted(Path(str(files(name))).rglob("*")))
    return _joined(_content(path) for path in paths if path.suffix in (".py", *_DATA))


def file_fingerprint(path: Path) -> str:
    """Of a file, or of a folder's visible files with their names."""
    if not path.is_dir():
        return _joined([digest(path)])
    inside = sorted(each for each in path.rglob("[!.]*") if each.is_file())
    return _joined(each.relative_to(path).as_posix() + digest(each) for each in inside)


def plugin_fingerprints(values: Mapping[str, Any]) -> dict[str, str]:
    """Of each plug-in among these settings, by the setting's name."""
    return {
        name: _joined(map(_content, _plugin_files(values[name])))
        for name in PLUGINS
        if ":" in values.get(name, "")
    }


def _plugin_files(target: str) -> Iterator[Path]:
    """Its module or package, and whatever that imports but for installed libraries."""
    names = [target.replace(":", ".").partition(".")[0]]
    for name in names:  # The list grows.
        for path in _files_of(name):
            yield path
            for new in sorted(_imports(path) - {*names, *_PACKAGES, *sys.stdlib_module_names}):
                first = next(_files_of(new), None)
                if first and not _LIBRARY_FOLDERS.intersection(first.parts):
                    names.append(new)


def _files_of(module: str) -> Iterator[Path]:
    if module != "__main__" and (spec := find_spec(module)):
        if spec.origin and Path(spec.origin).is_file():
            yield Path(spec.origin)
        for folder in spec.submodule_search_locations or ():
            yield from sorted(p for p in Path(folder).rglob("*") if p.suffix in (".py", ".so"))


def _imports(path: Path) -> set[str]:
    names = []
    for node in ast.walk(_syntax(path.read_bytes()) or ast.Pass()):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _syntax(source: bytes) -> ast.AST | None:
    with suppress(SyntaxError, ValueError):
        return ast.parse(source)
    return None


@cache
def _normalised(source: bytes) -> str:
    return _joined([ast.dump(tree) if (tree := _syntax(source)) else source.hex()])


def _content(path: Path) -> str:
    return _normalised(path.read_bytes()) if path.suffix == ".py" else digest(path)


def _joined(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
