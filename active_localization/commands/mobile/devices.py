"""`devices`: the audio inputs, and one's live levels."""

from __future__ import annotations

import dataclasses
import sys
import threading
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from active_localization.commands.console import MICS_HELP, add_channels, show

if TYPE_CHECKING:
    from audition_core.audio.devices import Device
    from audition_core.typing import Array

SUMMARY = "list the audio inputs and show their levels"
_METER_S = 0.2
_FLOOR_DB = -100.0


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `devices`."""
    add = command.add_argument
    add(
        "--device",
        default="",
        metavar="NAME",
        help="the input to listen to (default: the system's)",
    )
    add("--mics", default="", metavar="FILE|NAME", help=MICS_HELP)
    add_channels(command)
    add("--seconds", type=float, default=5.0, metavar="S", help="0 only lists (default: 5)")


def run(arguments: Namespace) -> int:
    """List the inputs, then listen to the chosen one for some seconds."""
    from audition_core.audio.devices import choose, list_inputs
    from binaural_frontend.settings import CaptureSettings

    settings = CaptureSettings(
        device=arguments.device, channels=arguments.channels or "", mics=arguments.mics
    )
    devices = list_inputs()
    lines = [
        f"{'*' if d.default else ' '} {d.name}: {d.channels} channels, {d.rate_hz} Hz"
        + f", at {d.port}" * bool(d.port)
        for d in devices
    ]
    result: dict[str, object] = {"devices": [dataclasses.asdict(device) for device in devices]}
    if not arguments.json:
        print("\n".join(lines) or "No audio inputs.", flush=True)
    text = ""
    if arguments.seconds > 0 and (settings.device or any(device.default for device in devices)):
        device = choose(devices, settings.device)
        levels_db, faults = _listen(device, settings.channel_map(), arguments.seconds)
        result |= {
            "device": device.name,
            "levels_db": levels_db.round(1).tolist(),
            "faults": faults,
        }
        text = f"{device.name}: {_meter(levels_db)}\n" + ("\n".join(faults) or "No fault found.")
    show(arguments, result, text)
    return 0


def _listen(device: Device, ears: list[int], duration_s: float) -> tuple[Array, list[str]]:
    """The loudest level of each ear or microphone, and what is wrong with them."""
    import numpy as np

    from audition_core.audio.devices import record
    from audition_core.audio.faults import EarStatistics

    statistics, loudest_db = EarStatistics(len(ears)), np.full(len(ears), _FLOOR_DB)
    held = np.empty((0, len(ears)))
    for samples, _ in record(device, max(ears) + 1, device.rate_hz, threading.Event()):
        statistics.add(samples[:, ears])
        held = np.vstack([held, samples[:, ears]])
        if len(held) >= min(_METER_S, duration_s) * device.rate_hz:
            levels_db = np.maximum(10 * np.log10(held.var(axis=0) + 1e-20), _FLOOR_DB)
            loudest_db, held = np.maximum(loudest_db, levels_db), held[:0]
            if sys.stderr.isatty():
                print(_meter(levels_db), end="\r", file=sys.stderr, flush=True)
        if statistics.count >= duration_s * device.rate_hz:
            break
    muted = "both ears are silent; is the input muted?" if loudest_db.max() == _FLOOR_DB else None
    return loudest_db, [
        fault for fault in (muted, statistics.fault(), statistics.clipping()) if fault
    ]


def _meter(levels_db: Array) -> str:
    import numpy as np

    if len(levels_db) > 2:
        return " ".join(f"{level:4.0f}" for level in levels_db) + " dB"
    return "  ".join(
        f"{side} {'#' * int(np.clip((level + 80) / 4, 0, 20)):.<20} {level:4.0f} dB"
        for side, level in zip(("left", "right"), levels_db, strict=True)
    )
