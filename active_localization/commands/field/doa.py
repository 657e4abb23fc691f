"""`doa`: the directions of the sources in array recordings."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from active_localization.commands.console import (
    add_settings,
    complain,
    files_from,
    settings_from,
    show,
    warn,
)
from audition_core.errors import InputError

if TYPE_CHECKING:
    from array_triangulation.directions import Direction
    from array_triangulation.settings import ListenerSettings
    from audition_core.microphones import Microphones

SUMMARY = "give the directions of the sources in array recordings"
_BATCH = 10_000


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `doa`."""
    add = command.add_argument
    add(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="a channel for each microphone; or ODAS's .json, or a HARKBird result folder",
    )
    add(
        "--mics",
        dest="array_mics",
        type=Path,
        metavar="FILE|NAME",
        help="x,y,z in metres, HARK's XML or zip, or a name such as respeaker_usb",
    )
    add(
        "--channels",
        dest="array_channels",
        default="",
        metavar="LIST",
        help="the microphones' channels from 0, such as 1-4 (default: all)",
    )
    add_settings(command, head=False)


def run(arguments: Namespace) -> int:
    """One line for each file. An unusable file does not stop the others."""
    from array_triangulation.settings import ListenerSettings
    from audition_core.audio.channels import channel_list
    from audition_core.microphones.files import read_microphones

    settings = ListenerSettings.pick(settings_from(arguments))
    channels = channel_list(arguments.array_channels)
    microphones = read_microphones(arguments.array_mics) if arguments.array_mics else None
    status = 0
    for path in files_from(arguments):
        try:
            if path.is_dir() or path.suffix.lower() == ".json":
                found = _tracked(path)
            else:
                found = _heard(path, microphones, channels, settings)
        except InputError as error:
            complain(error)
            status = 2
            continue
        result: dict[str, object] = {"file": str(path), "sources": [*map(asdict, found)] or None}
        if not found:
            result["reason"] = "no sound with a direction stands out from the noise"
        show(arguments, result, f"{path}: {result.get('reason') or '; '.join(map(_words, found))}")
    return status


def _heard(
    path: Path,
    microphones: Microphones | None,
    channels: tuple[int, ...],
    settings: ListenerSettings,
) -> list[Direction]:
    from array_triangulation.directions import main_directions
    from array_triangulation.survey.recordings.channel_faults import LEFT_OUT, screened
    from array_triangulation.survey.recordings.channel_files import array_file
    from audition_core.audio.files import AudioFile

    if not microphones:
        raise InputError(f"{path}: a recording needs --mics FILE")
    whole = array_file([AudioFile.of(path)], microphones, channels)
    file, faults = screened(whole, 0, whole.duration_s)
    if not file:
        raise InputError(faults[0].removesuffix(LEFT_OUT))
    listener, rows = file.listen(settings, 0, file.duration_s)
    found = main_directions(rows, file.duration_s)
    if listener.live.sum() < 2 and not found:
        raise InputError(f"{path}: too many of its channels are dead to give a direction")
    for warning in *faults, *(f"{path}: {caveat}" for caveat in listener.caveats(file.channels)):
        warn(warning)
    return found


def _tracked(path: Path) -> list[Direction]:
    from array_triangulation.directions import main_directions
    from array_triangulation.importers.harkbird import HarkBirdFolder
    from array_triangulation.importers.odas import read_odas
    from array_triangulation.importers.tracks import as_doa_rows
    from array_triangulation.stft import STEP_S

    if path.is_dir():
        tracks = HarkBirdFolder.read(path).tracks
        duration_s = max(float(tracks["time_s"].max(initial=0)), 0) + STEP_S
    else:
        tracks, duration_s = read_odas(path)
    batches = (tracks[first : first + _BATCH] for first in range(0, len(tracks), _BATCH))
    return main_directions(map(as_doa_rows, batches), duration_s)


def _words(source: Direction) -> str:
    azimuth = f"{source.azimuth_deg:+.1f} ± {source.sigma_deg:.1f}"
    angles = f"azimuth {azimuth}, elevation {source.elevation_deg:+.0f} deg"
    return f"{angles}, {source.power:.0f} dB{', steady' * source.steady}"
