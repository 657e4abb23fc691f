"""`calibrate`: a head file for this robot, from a short drive or a recording of one."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from active_localization.commands.console import (
    add_base,
    add_poses,
    add_settings,
    recording_from,
    settings_from,
    show,
    unused_settings,
    warn,
)
from audition_core.errors import InputError

if TYPE_CHECKING:
    from active_localization.calibration.array_calibration import ArrayCalibration
    from active_localization.calibration.calibration import Calibration
    from active_localization.recordings.recording import Recording

SUMMARY = "learn the robot's head, or its array's mount, from a loudspeaker a metre ahead"
_LONGEST_S = 600.0
_NOTABLE = {"gain_db": 2.0, "head_yaw_deg": 3.0, "audio_delay_s": 0.03}


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `calibrate`."""
    add = command.add_argument
    add("recording", type=Path, nargs="?", metavar="EARS|BAG", help="use this, and do not drive")
    add_poses(command)
    add_base(command, required=False)
    add(
        "--out",
        dest="head_file",
        type=Path,
        default=Path("head.npz"),
        metavar="FILE",
        help="(default: head.npz)",
    )
    add("--overwrite", action="store_true", help="replace FILE and its plot")
    add_settings(command)


def run(arguments: Namespace) -> int:
    """Write the head and its plot, and say what was found."""
    import numpy as np

    from audition_core.files.outputs import Outputs
    from audition_core.heads.files import head_settings

    values, out = settings_from(arguments), arguments.head_file
    if bool(arguments.recording) == bool(arguments.profile):
        raise InputError("give either --profile, to drive the robot, or a recording")
    use = "a drive" if arguments.recording else "a recording"
    for flag in ("device", "wav") if arguments.recording else ("poses", "audio_start"):
        if getattr(arguments, flag) is not None:
            raise InputError(f"--{flag.replace('_', '-')} is only for {use}")
    if out.suffix.lower() != ".npz":
        raise InputError(f"{out}: a calibrated head must end in .npz")
    plot = out.with_suffix(".png")

    def earlier_calibration(_: Path) -> list[str]:
        return [out.name, plot.name] if head_settings(str(out)) else []

    with Outputs(out.parent, f"{out.stem}.calibrate", earlier_calibration) as outputs:
        outputs.claim([out.name, plot.name], arguments.overwrite)
        result, warnings = _learn(arguments, values)
        with outputs.writing() as stage:
            result.save(stage / out.name)
            result.draw(stage / plot.name)
    facts = result.rig.settings | result.facts
    facts["quality_deg"] = round(float(np.median(result.misses_deg)), 2)
    show(
        arguments,
        {"file": str(out), "plot": str(plot), "warnings": warnings} | facts,
        _in_words(facts) + f"\nWrote {out} and {plot}.",
    )
    return 0


def _learn(
    arguments: Namespace, values: dict[str, Any]
) -> tuple[Calibration | ArrayCalibration, list[str]]:
    """The warnings are printed first, since they may be why the calibration fails."""
    from binaural_frontend.settings import InputSettings

    mics = values.get("mics", "")
    if not arguments.recording:
        from active_localization.graph.on_robot import record_calibration  # Only this needs ROS.

        return _calibrated(record_calibration(values, arguments.namespace), "the drive", mics), []
    with recording_from(arguments, values) as recording:
        warnings = [*unused_settings(arguments, InputSettings), *recording.warnings]
        for warning in warnings:
            warn(warning)
        return _calibrated(recording, arguments.recording, mics), warnings


def _calibrated(recording: Recording, name: object, mics: str) -> Calibration | ArrayCalibration:
    from active_localization.calibration.array_calibration import calibrate_array
    from active_localization.calibration.calibration import calibrate

    if recording.duration_s > _LONGEST_S:
        raise InputError(f"{name}: is longer than a calibration, {_LONGEST_S:.0f} s at most")
    try:
        if mics:
            return calibrate_array(recording.audio(), recording.track, mics)
        return calibrate(recording.audio(), recording.track)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name}: {error}") from error


def _in_words(facts: dict[str, Any]) -> str:
    notable = {name for name, least in _NOTABLE.items() if abs(facts[name]) > least}
    array = facts["kind"] == "array"
    findings = [
        (facts["swap_ears"], "The array is mirrored." if array else "The ears are swapped."),
        (facts["inverted"], "One ear's polarity is inverted."),
        ("gain_db" in notable, "The left ear's gain is {gain_db:+.1f} dB from the right's."),
        ("head_yaw_deg" in notable, "The head is turned {head_yaw_deg:+.1f} deg to the left."),
        (
            "audio_delay_s" in notable,
            "The audio is stamped {audio_delay_s:+.3f} s after the odometry.",
        ),
    ]
    lines = [f"{text} This is allowed for." for found, text in findings if found]
    quality = "Half of the onsets fit within {quality_deg:.1f} deg."
    quality += "" if array else " The head is most like a {kind}."
    return "\n".join([*lines, quality]).format(**facts)
