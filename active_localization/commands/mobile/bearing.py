"""`bearing`: the direction of the main source in binaural files."""

import math
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from active_localization.commands.console import (
    add_channels,
    add_settings,
    complain,
    files_from,
    settings_from,
    show,
    unused_settings,
    warn,
)
from audition_core.errors import InputError

SUMMARY = "give the direction of the main source in binaural files"


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `bearing`."""
    command.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="both ears, left first, or --mics"
    )
    add_channels(command)
    add_settings(command)


def run(arguments: Namespace) -> int:
    """One line for each file. An unusable file does not stop the others."""
    from audition_core.audio.ear_files import ear_blocks, highest_hz, live_ears
    from audition_core.heads.files import load_head
    from binaural_frontend.array.faults import FaultTally
    from binaural_frontend.bearing.direction import main_bearing
    from binaural_frontend.settings import FrontendSettings

    settings = FrontendSettings.pick(settings_from(arguments))
    if not settings.mics:
        load_head(settings.head)
    for warning in unused_settings(arguments, FrontendSettings):
        warn(warning)
    status = 0
    for path in files_from(arguments):
        faults = FaultTally(len(settings.columns()))
        try:
            audio = live_ears(ear_blocks(path, settings.channel_map), path)
            blocks = (block.samples for block in audio)
            azimuths = main_bearing(
                blocks, replace(settings, high_hz=min(settings.high_hz, highest_hz(path))), faults
            )
        except InputError as error:
            complain(error)
            status = 2
            continue
        for fault in faults.warnings:
            warn(f"{path}: {fault}")
        if not azimuths:
            reason = "no sound with a direction stands out from the noise"
            show(
                arguments,
                {"file": str(path), "azimuth_deg": None, "reason": reason},
                f"{path}: {reason}",
            )
        else:
            degrees, *others = (round(math.degrees(azimuth), 2) + 0.0 for azimuth in azimuths)
            text = (
                f"{path}: " + " or ".join(f"{angle:+.1f}" for angle in (degrees, *others)) + " deg"
            )
            show(
                arguments,
                {"file": str(path), "azimuth_deg": degrees, "alternatives_deg": others},
                text,
            )
    return status
