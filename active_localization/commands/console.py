"""Flags and settings in and results out, the same way for every command."""

from __future__ import annotations

import glob
import json
import sys
from argparse import ArgumentParser, Namespace, _ActionsContainer
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from active_localization.configuration.presets import PRESETS
from active_localization.configuration.profiles import PROFILES
from audition_core.errors import InputError

if TYPE_CHECKING:
    from active_localization.recordings.recording import Recording
    from audition_core.settings import Settings

HEAD_HELP = "SOFA, CIPIC .mat, .npz, sphere:METRES or pair:METRES (default: MIT KEMAR)"
MICS_HELP = "an open array in place of a head: a table of x,y,z, or a name such as respeaker_usb"


def add_settings(command: ArgumentParser, head: bool = True) -> None:
    """The flags that `settings_from` reads."""
    if head:
        command.add_argument("--head", metavar="FILE", help=HEAD_HELP)
        command.add_argument("--mics", metavar="FILE|NAME", help=MICS_HELP)
    command.add_argument("--config", type=Path, metavar="YAML", help="a file of settings")
    command.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any setting; may be repeated",
    )


def add_preset(command: ArgumentParser) -> None:
    """--preset."""
    command.add_argument("--preset", choices=PRESETS, default="default", help="whose method to use")


def add_estimation(command: ArgumentParser) -> None:
    """The flags of a command that runs the localizer."""
    add_preset(command)
    command.add_argument(
        "--model", metavar="FILE", help="a model from `train`, for the paper's presets"
    )
    command.add_argument(
        "--seed", type=int, metavar="N", help="chooses all that is random (default: 0)"
    )
    add_settings(command)


def add_base(command: ArgumentParser, required: bool) -> None:
    """The flags of a command that may drive a real base."""
    add = command.add_argument
    add("--profile", choices=PROFILES, required=required, help="the base")
    source = command.add_mutually_exclusive_group()
    source.add_argument("--device", metavar="NAME", help="the audio input (default: the system's)")
    source.add_argument("--wav", metavar="FILE", help="play this in place of the microphones")
    add_topic(source)
    add_channels(command)
    add("--namespace", default="", help="the base's namespace")


def add_topic(command: _ActionsContainer) -> None:
    """--audio-topic."""
    command.add_argument(
        "--audio-topic",
        "--bearing-topic",
        metavar="NAME",
        help="listen to this: our audio table, audio_common's PCM, odas_ros or a `doa` table",
    )


def add_channels(command: ArgumentParser) -> None:
    """--channels."""
    command.add_argument(
        "--channels",
        metavar="LIST",
        help="the ears' or microphones' channels, from 0 (default: 0,1, or those of --mics)",
    )


def add_poses(command: ArgumentParser) -> None:
    """The flags that `recording_from` reads."""
    add = command.add_argument
    add("--poses", type=Path, metavar="CSV", help="for EARS: time,x,y,yaw in s, m and rad, or TUM")
    add(
        "--audio-start",
        metavar="TIME",
        help="when EARS begins on the poses' clock: seconds, or ISO 8601 (default: 0)",
    )


def assignments(texts: Iterable[str], flag: str) -> dict[str, object]:
    """Each NAME=VALUE that was given to `flag`."""
    given: dict[str, object] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{flag} needs NAME=VALUE, not {text!r}")
        given[name.strip().lower()] = value
    return given


def settings_from(arguments: Namespace) -> dict[str, Any]:
    """The preset, then --config, then --set, then the flags that are named like a setting."""
    from active_localization.configuration.loading import DECLARATIONS, configure

    given, flags = assignments(arguments.set, "--set"), vars(arguments)
    given |= {name: flags[name] for name in DECLARATIONS if flags.get(name) is not None}
    return configure(flags.get("preset", "default"), arguments.config, given, flags.get("profile"))


def recording_from(
    arguments: Namespace, values: Mapping[str, object]
) -> AbstractContextManager[Recording]:
    """Open the recording that the command line names."""
    from active_localization.configuration.settings import RobotSettings
    from active_localization.recordings.recording import open_recording
    from binaural_frontend.settings import InputSettings

    return open_recording(
        arguments.recording,
        arguments.poses,
        audio_start=arguments.audio_start,
        odom_topic=RobotSettings.pick(values).odom_topic,
        namespace=arguments.namespace,
        settings=InputSettings.pick(values),
    )


def unused_settings(arguments: Namespace, *kinds: type[Settings]) -> list[str]:
    """Warnings of each `--set` outside `kinds`. A `--config` file may serve other commands too."""
    used = {name for kind in kinds for name in kind.declarations()}
    if "poses" in arguments and not arguments.poses:
        used.add("odom_topic")
    return [
        f"the setting {name} has no effect on `{arguments.command}` of a recording"
        for name in assignments(arguments.set, "--set")
        if name not in used
    ]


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
