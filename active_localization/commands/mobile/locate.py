"""`locate`: the sources' positions from a recorded drive."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from active_localization.commands.console import (
    add_channels,
    add_estimation,
    add_poses,
    add_topic,
    recording_from,
    settings_from,
    show,
    unused_settings,
    warn,
)
from audition_core.errors import InputError
from audition_core.files import user_path

if TYPE_CHECKING:
    from active_localization.recordings.recording import Recording
    from active_localization.recordings.tracks import Tracks
    from audition_core.geometry.occupancy import OccupancyGrid
    from binaural_frontend.stream import Heard
    from localizer.localizer import Report
    from localizer.tracking.ear_order import EarOrder

SUMMARY = "give the sources' positions from a recorded drive"
_HOP = (
    "{}: ODAS counts hops, taken as 128 samples at 16 kHz, which makes {:.1f} s; "
    "for another hopSize or fS, add `--set odas_hop_s=SECONDS`"
)


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `locate`."""
    command.add_argument(
        "recording", type=Path, metavar="EARS|BAG", help="audio, ODAS's JSON output, or a ROS 2 bag"
    )
    add_poses(command)
    add_channels(command)
    add_topic(command)
    command.add_argument(
        "--map",
        dest="walls",
        type=Path,
        metavar="YAML",
        help="a map_server map, in the poses' frame",
    )
    command.add_argument("--namespace", default="", help="the robot's, if a bag holds several")
    command.add_argument(
        "--tracks", type=Path, metavar="CSV", help="write each source's position over time"
    )
    command.add_argument("--overwrite", action="store_true", help="replace that file if it exists")
    add_estimation(command)


def run(arguments: Namespace) -> int:
    """Print the estimate at the end of the recording, in the poses' frame."""
    from active_localization.recordings.recording import is_odas
    from active_localization.recordings.tracks import check_target
    from audition_core.audio.ear_files import highest_hz
    from audition_core.files.maps import read_map
    from audition_core.geometry.scans import LidarSettings
    from binaural_frontend.settings import FrontendSettings
    from localizer.settings import LocalizerSettings
    from localizer.tracking.ear_order import EarOrder

    values = settings_from(arguments)
    if arguments.tracks:
        inputs = [arguments.recording, arguments.poses, arguments.walls, arguments.config]
        named = (values.get(name) for name in ("mics", "head", "target_clip", "model"))
        inputs += [user_path(name) for name in named if name]
        check_target(arguments.tracks, arguments.overwrite, [each for each in inputs if each])
    grid = read_map(arguments.walls) if arguments.walls else None
    if arguments.poses and not is_odas(arguments.recording):
        values["high_hz"] = min(
            FrontendSettings.pick(values).high_hz, highest_hz(arguments.recording)
        )
    with recording_from(arguments, values) as recording:
        unused = unused_settings(arguments, FrontendSettings, LocalizerSettings, LidarSettings)
        warnings = [*unused, *recording.warnings]
        if is_odas(arguments.recording) and "odas_hop_s" not in values:
            warnings.append(_HOP.format(arguments.recording, recording.duration_s))
        if grid and arguments.poses:
            warnings += _off_the_map(grid, recording, arguments.walls)
        for warning in warnings:
            warn(warning)
        report, tracks, faults = _replayed(recording, values, grid)
    for fault in faults:
        warnings.append(f"{arguments.recording}: {fault}")
        warn(warnings[-1])
    ear_order = report.ear_order if report else EarOrder.UNCHECKED
    if ear_order not in (EarOrder.CONFIRMED, EarOrder.UNCHECKED):
        warnings.append(_about_the_ears(ear_order, arguments.recording, values))
        warn(warnings[-1])
    if ear_order is EarOrder.SWAPPED:
        values["swap_ears"] = not values.get("swap_ears")
        with recording_from(arguments, values) as recording:
            report, tracks, _ = _replayed(recording, values, grid)
        if not report or report.ear_order is not EarOrder.CONFIRMED:
            raise InputError(
                f"{arguments.recording}: neither order of the ears fits this head and these "
                "poses; run `calibrate`"
            )
    if arguments.tracks:
        tracks.write(arguments.tracks)
    result = _result(report, float(recording.start_s), LocalizerSettings.pick(values).ear_height_m)
    result |= {"ear_order": ear_order.value, "warnings": warnings}
    show(arguments, result, _in_words(result))
    return 0


def _off_the_map(grid: OccupancyGrid, recording: Recording, path: Path) -> list[str]:
    """Walls in the wrong place would give a wrong source, so poses in another frame are refused."""
    cells = grid.at(recording.track.poses[:, :2])
    astray = float(((cells < 0) | (cells > 50)).mean())
    text = f"{path}: {astray:.0%} of the poses are not on the map's free floor"
    if astray > 0.25:
        raise InputError(f"{text}; they must be in the map's frame, as AMCL's or SLAM's poses are")
    return [text] * (astray > 0.02)


def _about_the_ears(ear_order: EarOrder, path: Path, values: Mapping[str, object]) -> str:
    """A warning. Where the result may be far off, the user must vouch for the ears."""
    from localizer.tracking.ear_order import EarOrder

    given, other = ("true", "false") if values.get("swap_ears") else ("false", "true")
    fix = f"`--set swap_ears={other}`"
    if ear_order is EarOrder.SWAPPED:
        return (
            "the bearings diverge as the robot drives, so the ears are swapped, unless the source "
            f"moved along with it. The result is with them swapped back, as by {fix}; on the "
            "robot, set that or run `calibrate`"
        )
    if ear_order is EarOrder.DOUBTFUL:
        return f"the ears may be swapped; compare with {fix}, or record a longer drive"
    cause = f"the bearings diverge as the robot drives. The ears seem to be swapped: add {fix}"
    if "swap_ears" not in values:
        raise InputError(
            f"{path}: {cause}. If they are not, and the source moved, add `--set swap_ears={given}`"
        )
    return f"{cause}, unless the source moved"


def _replayed(
    recording: Recording, values: Mapping[str, object], grid: OccupancyGrid | None
) -> tuple[Report | None, Tracks, list[str]]:
    """The last report, the tracks, and warnings about the microphones."""
    from active_localization.offline import replay
    from active_localization.recordings.tracks import Tracks
    from audition_core.geometry.scans import LidarSettings

    sights = recording.sights(LidarSettings.pick(values), grid)
    by_the_paper = values.get("estimator") in ("regression", "bearing_only")
    blocks = _with_progress(recording, recording.audio() if by_the_paper else recording.blocks)
    report, tracks = None, Tracks(float(recording.start_s))
    faults: list[str] = []
    for report in replay(blocks, recording.track, values, sights, faults.append):
        tracks.note(report)
    if report:
        tracks.note(report, last=True)
    return report, tracks, faults


def _result(report: Report | None, start_s: float, ear_height_m: float) -> dict[str, Any]:
    from audition_core.geometry.ellipses import semi_major_m
    from localizer.filter.hypotheses import hypotheses

    result = {
        **dict.fromkeys(["x_m", "y_m", "covariance", "semi_major_m", "last_heard_s"]),
        "hypotheses": [],
        "status": report.state.name.lower() if report else "silent",
        "reason": report.reason if report else "the recording is too short",
        "id": report.main_id or None if report else None,
        "sources": [
            {
                "id": source.id,
                "x_m": float(source.belief.position_m[0]),
                "y_m": float(source.belief.position_m[1]),
                "z_m": ear_height_m + source.belief.height_m,
                "covariance": source.belief.covariance.tolist(),
                "semi_major_m": semi_major_m(source.belief.covariance),
                "status": source.state.name.lower(),
                "walking": source.walking,
                "level_db": round(source.level_db, 1),
                "first_s": round(source.first_s - start_s, 3),
                "last_s": round(source.last_s - start_s, 3),
            }
            for source in (report.sources if report else ())
        ],
    }
    if not (report and report.belief) or report.last_heard_s is None:
        return result
    belief = report.belief
    return result | {
        "x_m": float(belief.position_m[0]),
        "y_m": float(belief.position_m[1]),
        "covariance": belief.covariance.tolist(),
        "last_heard_s": round(report.last_heard_s - float(start_s), 3),
        "semi_major_m": semi_major_m(belief.covariance),
        "hypotheses": [
            {"x_m": float(mode["x"]), "y_m": float(mode["y"]), "weight": float(mode["weight"])}
            for mode in hypotheses(belief.particles_m, belief.weights, report.pose[:2])
        ],
    }


def _in_words(result: dict[str, Any]) -> str:
    others = [
        "Also source {id} at ({x_m:.2f}, {y_m:.2f}) m, within {semi_major_m:.2f} m; {status}, "
        "last heard at {last_s:.1f} s.".format(**source)
        for source in result["sources"]
        if source["id"] != result["id"]
    ]
    if result["x_m"] is None:
        return "\n".join(["No source: {reason}.", "Status: {status}.", *others]).format(**result)
    lines = [
        "Source at ({x_m:.2f}, {y_m:.2f}) m, within {semi_major_m:.2f} m at 95%.",
        "Status: {status}; last heard at {last_heard_s:.1f} s.",
        *others,
    ]
    if "moving" in result["reason"] or "unknown" in result["reason"]:
        lines[1] = "Status: {status}, {reason}; last heard at {last_heard_s:.1f} s."
    if result["ear_order"] == "unchecked":
        lines.append("This drive cannot confirm which ear is the left one: the result assumes it.")
    return "\n".join(lines).format(**result)


def _with_progress(recording: Recording, blocks: Iterable[Heard]) -> Iterator[Heard]:
    from tqdm import tqdm

    total_s = round(recording.duration_s)
    with tqdm(total=total_s, unit="s", unit_scale=True, delay=2, leave=False) as bar:
        for block in blocks:
            yield block
            bar.update(min(block.end_s - block.start_s, total_s - bar.n))
