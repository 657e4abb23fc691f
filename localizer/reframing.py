"""The filter works in the odometry's frame, which never jumps. These carry things across."""

from dataclasses import replace

import numpy as np

from audition_core.geometry import compose, to_world
from audition_core.typing import Array
from localizer.localizer import Report


def report_in(report: Report, origin: Array) -> Report:
    """The report in a frame in which its own has the pose `origin`."""
    belief = report.belief and replace(
        report.belief,
        particles_m=np.c_[
            to_world(origin, report.belief.particles_m[:, :2]), report.belief.particles_m[:, 2]
        ],
        position_m=to_world(origin, report.belief.position_m),
        covariance=_turned(report.belief.covariance, origin[2]),
    )
    return replace(report, pose=compose(origin, report.pose), belief=belief)


def positions_in(rows: Array, origin: Array) -> Array:
    """The same for the arrays' `POSITION_ROW`s."""
    rows = rows.copy()
    rows["x"], rows["y"] = to_world(origin, np.c_[rows["x"], rows["y"]]).T
    rows["covariance"] = _turned(rows["covariance"].reshape(-1, 2, 2), origin[2]).reshape(-1, 4)
    return rows


def _turned(covariances: Array, yaw: float) -> Array:
    rotation = np.array([[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]])
    return rotation @ covariances @ rotation.T
