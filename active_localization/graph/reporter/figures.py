"""Pictures of a run: the map of the paper's Fig. 1, the error over time, and an animation."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Polygon
from matplotlib.path import Path as Outline
from PIL import Image

from active_localization.graph.reporter.record import Moment, RunRecord
from audition_core.files.outputs import atomic
from audition_core.geometry import to_local, to_world
from audition_core.geometry.ellipses import ellipse_outline, semi_major_m
from audition_core.typing import Array

_ANIMATION_FRAMES = 60
_BELIEF = "#d95f02"
_TRUTH = "#1f5fbf"
_OTHERS = "#1b9e77"
_ROBOT_M = np.array([[0.22, 0], [-0.14, 0.14], [-0.07, 0], [-0.14, -0.14]])


class MapView:
    """The plan seen from above, in its own frame. It can be set to any moment."""

    def __init__(self, axes: Axes, record: RunRecord) -> None:
        self._axes, self._record = axes, record
        axes.set_facecolor("0.93")
        air = Outline.make_compound_path(*map(Outline, _rings(record.walls_m)))
        axes.add_patch(
            PathPatch(air, facecolor="#fefefb", edgecolor="0.2", linewidth=1.5, zorder=0)
        )
        for ring_m in _rings(record.furniture_m):
            axes.add_patch(Polygon(ring_m, color="#d9cfc1", zorder=0.5))
        (self._particles,) = axes.plot([], [], ".", color="0.5", ms=2, alpha=0.5, label="particles")
        (self._path,) = axes.plot([], [], "k--", lw=1, label="path")
        (self._ellipse,) = axes.plot([], [], color=_BELIEF, lw=1.5, label="95% ellipse")
        (self._truth,) = axes.plot([], [], "^", color=_TRUTH, ms=7, label="true source")
        (self._estimate,) = axes.plot([], [], "+", color=_BELIEF, ms=8, mew=1.5, label="estimate")
        (self._others,) = axes.plot([], [], color=_OTHERS, lw=1)
        if any((moment.listed["main"] == 0).any() for moment in record.moments):
            self._others.set_label("other listed sources")
        self._robot = Polygon(_ROBOT_M, color="0.15", zorder=3)
        axes.add_patch(self._robot)
        if record.goal_m is not None:
            axes.plot(
                *to_local(record.moments[-1].frame, record.goal_m), "kx", ms=9, mew=2, label="goal"
            )
        ends_m = record.walls_m[:, 0]
        (left, bottom), (right, top) = ends_m.min(axis=0) - 0.3, ends_m.max(axis=0) + 0.3
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xlabel="x in the plan (m)")

    def show(self, moment: Moment) -> None:
        """Draw the belief at `moment` and the path up to it."""
        poses = np.array(
            [(m.frame, m.pose) for m in self._record.moments if m.time_s <= moment.time_s]
        )
        self._path.set_data(*to_local(poses[:, 0], poses[:, 1]).T)
        for line, points in (
            (self._particles, moment.particles_m),
            (self._ellipse, ellipse_outline(moment.position_m, moment.covariance)),
            (self._others, _outlines_m(moment.listed[moment.listed["main"] == 0])),
            (self._truth, moment.sources_m),
            (self._estimate, moment.position_m[None]),
        ):
            line.set_data(*to_local(moment.frame, points).T)
        self._robot.set_xy(to_local(moment.frame, to_world(moment.pose, _ROBOT_M)))
        self._axes.set_title(f"{moment.time_s:.1f} s: error {moment.error_m:.2f} m")

    def zoom(self, moment: Moment) -> None:
        """Close in on the source."""
        x, y = to_local(moment.frame, moment.truth_m)
        reach_m = max(3 * semi_major_m(moment.covariance), 1.3 * moment.error_m, 0.3)
        self._axes.set(xlim=(x - reach_m, x + reach_m), ylim=(y - reach_m, y + reach_m))
        self._axes.set_title("close-up")


def _outlines_m(listed: Array) -> Array:
    """The ellipses of `SOURCE_ROW`s as one line (points, 2), with a NaN after each."""
    rings_m = [
        ellipse_outline(np.array([row["x"], row["y"]]), row["covariance"].reshape(2, 2))
        for row in listed
    ]
    return np.reshape([np.vstack([ring_m, [np.nan] * 2]) for ring_m in rings_m], (-1, 2))


def _rings(sides_m: Array) -> list[Array]:
    """Closed outlines (points, 2), from their sides (n, 2, 2) in order."""
    starts = 1 + np.flatnonzero((sides_m[1:, 0] != sides_m[:-1, 1]).any(axis=1))
    return [np.vstack([ring[:, 0], ring[-1, 1]]) for ring in np.split(sides_m, starts) if len(ring)]


def draw_map(record: RunRecord, path: Path) -> None:
    """The belief soon after the first sound, at the end, and at the end from close by."""
    figure = Figure(figsize=(13, 4.4), layout="constrained")
    panels = figure.subplots(1, 3, width_ratios=[4, 4, 3])
    moments = record.moments
    early = next(
        (moment for moment in moments if moment.time_s > moments[0].time_s + 2), moments[0]
    )
    for axes, moment in zip(panels, [early, moments[-1], moments[-1]], strict=True):
        view = MapView(axes, record)
        view.show(moment)
    view.zoom(moments[-1])
    panels[0].set_ylabel("y in the plan (m)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="lower center", ncol=7, frameon=False)
    figure.set_layout_engine("constrained", rect=(0, 0.07, 1, 0.93))
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=110)


def draw_error(record: RunRecord, path: Path) -> None:
    """The error beside what the localizer said of it."""
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    times_s = [moment.time_s for moment in record.moments]
    claimed_m = [semi_major_m(moment.covariance) for moment in record.moments]
    axes.semilogy(times_s, claimed_m, color=_BELIEF, label="95% ellipse, long half-axis")
    axes.semilogy(
        times_s, [moment.error_m for moment in record.moments], color=_TRUTH, label="error"
    )
    if record.found_s is not None:
        axes.axvline(record.found_s, color="0.4", linestyle=":", label="found")
    axes.set(xlabel="time (s)", ylabel="metres", xlim=(0, None))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=110)


def animate(record: RunRecord, path: Path) -> None:
    """A GIF of the search."""
    figure = Figure(figsize=(6, 4.8), dpi=90)
    figure.subplots_adjust(0.07, 0.1, 0.98, 0.93)
    canvas = FigureCanvasAgg(figure)
    view = MapView(figure.subplots(), record)
    moving = [m for m in record.moments if not np.array_equal(m.pose, record.moments[-1].pose)]
    moments = moving[:: len(moving) // _ANIMATION_FRAMES + 1] + record.moments[-1:]
    frames = []
    for moment in moments:
        view.show(moment)
        canvas.draw()
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())).convert("RGB"))
    durations_ms = [150] * (len(frames) - 1) + [2500]
    with atomic(path) as scratch:
        frames[0].save(
            scratch, save_all=True, append_images=frames[1:], duration=durations_ms, loop=0
        )
