"""`locate`: a source's position from a recorded drive."""

from argparse import Namespace
from collections.abc import Iterator

from tqdm import tqdm

from active_localization.commands.console import settings_from, show
from active_localization.offline import last_report
from active_localization.recordings import Recording, open_recording
from audition_core.acoustics import RATE_HZ
from audition_core.audio_table import AudioBlock
from audition_core.ear_files import highest_hz
from audition_core.ellipses import semi_major_m
from binaural_frontend.settings import FrontendSettings
from localizer.hypotheses import hypotheses


def run(arguments: Namespace) -> int:
    """Print the estimate at the end of the recording, in the poses' frame."""
    values = settings_from(arguments)
    recording = open_recording(arguments.recording, arguments.poses)
    if arguments.poses:
        values["high_hz"] = min(
            FrontendSettings.pick(values).high_hz, highest_hz(arguments.recording)
        )
    report = last_report(_with_progress(recording), recording.track, values)
    if not (report and report.belief):
        reason = report.reason if report else "the recording is too short"
        result = {"x_m": None, "y_m": None, "covariance": None, "reason": reason}
        result |= {"status": "silent", "last_heard_s": None}
        show(arguments, result, f"No source: {reason}.")
        return 0
    belief, status = report.belief, report.state.name.lower()
    (x_m, y_m), spread_m = belief.position_m.tolist(), semi_major_m(belief.covariance)
    modes = [
        {"x_m": float(mode["x"]), "y_m": float(mode["y"]), "weight": float(mode["weight"])}
        for mode in hypotheses(belief.particles_m, belief.weights, report.pose[:2])
    ]
    show(
        arguments,
        {
            "x_m": x_m,
            "y_m": y_m,
            "covariance": belief.covariance.tolist(),
            "semi_major_m": spread_m,
            "hypotheses": modes,
            "status": status,
            "reason": report.reason,
            "last_heard_s": report.last_heard_s,
        },
        f"Source at ({x_m:.2f}, {y_m:.2f}) m, within {spread_m:.2f} m at 95%.\n"
        f"Status: {status}; last heard at {report.last_heard_s:.1f} s.",
    )
    return 0


def _with_progress(recording: Recording) -> Iterator[AudioBlock]:
    with tqdm(
        total=round(recording.duration_s), unit="s", unit_scale=True, delay=2, leave=False
    ) as bar:
        for block in recording.blocks:
            yield block
            bar.update(min(len(block.samples) / RATE_HZ, round(recording.duration_s) - bar.n))
