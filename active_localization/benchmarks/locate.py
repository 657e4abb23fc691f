"""`locate`, from its two files to its answer, against the recording's own length."""

import io
import json
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from active_localization.benchmarks.drive import recorded_drive
from active_localization.benchmarks.line import Line, figure
from active_localization.benchmarks.timing import medians_s
from active_localization.cli import parser
from active_localization.commands import locate
from audition_core.files.poses import write_poses


def measure(duration_s: float = 60.0, rounds: int = 3) -> list[Line]:
    """Python's start and the imports are left out: they do not grow with the recording."""
    drive = recorded_drive(duration_s)
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()) as printed:
        ears, poses = drive.write_ears(Path(folder)), Path(folder, "poses.csv")
        write_poses(poses, np.column_stack([drive.track.times_s, drive.track.poses]))
        arguments = parser().parse_args(["locate", str(ears), "--poses", str(poses), "--json"])
        (cpu_s,) = medians_s(rounds, lambda: locate.run(arguments))
    answer = json.loads(printed.getvalue().splitlines()[-1])
    return [
        Line(
            "locate",
            "`locate`, against real time",
            duration_s / cpu_s,
            "×",
            f"{figure(cpu_s, 's')} for a drive of {duration_s:g} s",
            [drive.check(np.array([answer["x_m"], answer["y_m"]], float))],
            at_least=50,
        )
    ]
