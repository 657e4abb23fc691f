"""Settings in and results out, the same way for every command."""

import glob
import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from active_localization.configuration.loading import DECLARATIONS, configure
from audition_core.errors import InputError


def settings_from(arguments: Namespace) -> dict[str, Any]:
    """The preset, then --config, then --set, then the flags that are named like a setting."""
    given: dict[str, object] = {}
    for assignment in arguments.set:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set needs NAME=VALUE, not {assignment!r}")
        given[name] = value
    flags = vars(arguments)
    given |= {name: flags[name] for name in DECLARATIONS if flags.get(name) is not None}
    return configure(flags.get("preset", "default"), arguments.config, given, flags.get("profile"))


def files_from(arguments: Namespace) -> Iterator[Path]:
    """`FILE...`, with the wildcards that Windows' shells leave to the program."""
    for path in arguments.files:
        matches = [] if path.exists() else sorted(glob.glob(str(path)))  # noqa: PTH207
        yield from map(Path, matches or [path])


def show(arguments: Namespace, result: Mapping[str, object], text: str) -> None:
    """Print one result to stdout."""
    print(json.dumps(result, allow_nan=False) if arguments.json else text, flush=True)


def warn(text: str) -> None:
    """Print what the user should know about a result."""
    print(f"active-localization: warning: {text}", file=sys.stderr)


def complain(error: object) -> None:
    """Print why something could not be done."""
    print(f"active-localization: error: {error}", file=sys.stderr)
