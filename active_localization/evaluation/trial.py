"""One simulated run, and what is measured of it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import shapely

from active_localization.evaluation.case import Metrics
from active_localization.evaluation.closed_loop import ClosedLoop, Tick
from audition_core.drive import DriveSettings
from audition_core.geometry import to_local
from audition_core.geometry.ellipses import semi_major_m
from audition_core.typing import Array
from localizer.localizer import State
from mce_planner.strategies.rollouts import travel_time_s
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import TICK_S
from sim_bridge.world.layout import Layout
from sim_bridge.world.placement import Placement
from sim_bridge.world.routes import reachable

NEAR_M = 0.3
_EARLY_TICKS = 100


def _spiral(time_s: float) -> Array:
    """Outwards from the start, about 0.5 m wider with each turn."""
    return np.array([0.26, 0.26 / np.sqrt(0.3**2 + 0.5 * 0.26 * time_s / np.pi)])


# Drives that do not listen, as twists over time.
_FIXED: dict[str, Callable[[float], Array]] = {
    "still": lambda _: np.zeros(2),
    "spiral": _spiral,
    "weave": lambda time_s: np.array([0.22, 0.6 * np.cos(2 * np.pi * time_s / 5)]),
}


def simulated(
    values: Mapping[str, Any],
    drive: str = "search",
    duration_s: float = 60.0,
    assumed: Mapping[str, Any] | None = None,
) -> Metrics:
    """Drive by `search`, to a `goal`, or on one of the fixed paths. A goal ends the run.

    Until there is a belief the estimate is the prior's mean, which is the start.
    """
    loop = ClosedLoop(values, _beside_the_path(values) if drive == "weave" else None, assumed)
    metrics: Metrics = {}
    if drive == "goal":
        goal_m = loop.simulator.in_odometry_frame(loop.simulator.placement.goal_m)
        loop.controller.set_goal(goal_m)
        tolerance_m = loop.planner.settings.goal_tolerance_m
        straight_s = float(
            travel_time_s(DriveSettings.pick(values), np.zeros(3), goal_m, tolerance_m)
        )
    rows: list[tuple[float, ...]] = []
    twist = np.zeros(2)
    while len(rows) < round(duration_s / TICK_S) and not loop.planner.arrived:
        tick = loop.step(twist)
        rows.append(_measure(tick))
        twist = _FIXED[drive](tick.sensed.time_s) if drive in _FIXED else loop.command(tick)
    error_m, covered, spread_m, apart_m, found = np.array(rows).T

    if drive == "goal":
        world = loop.simulator
        radius_m = DriveSettings.pick(values).footprint_radius_m + loop.planner.settings.clearance_m
        area = reachable(world.plan, world.placement.start[:2], radius_m)
        if not world.plan.furniture or shapely.contains_xy(area, *world.placement.goal_m):
            metrics["reached"] = loop.planner.arrived
        if loop.planner.arrived:
            metrics |= {"goal_s": len(rows) * TICK_S, "goal_ratio": len(rows) * TICK_S / straight_s}
    if len(rows) > _EARLY_TICKS:
        metrics["covered_10"] = bool(covered[_EARLY_TICKS - 1])
    if moved_s := values.get("move_at_s"):
        metrics["recovery_s"] = _settled_s(error_m[round(moved_s / TICK_S) :])
    return (
        _errors(error_m)
        | metrics
        | {
            "covered": bool(covered[-1]),
            "semi_major_m": spread_m[-1],
            "found": bool(found[-1]),
            "nearest_m": apart_m.min(),
            "reported": bool(tick.report and tick.report.belief),
            "bumps": loop.simulator.base.bumps,
        }
    )


def deaf(values: Mapping[str, Any], prior: str = "start") -> Metrics:
    """A robot that keeps its prior, whose mean is its `start` or the `room`'s centre."""
    world = Layout(SceneSettings.pick(values))
    guess_m = world.placement.start[:2] if prior == "start" else world.plan.corners_m.mean(axis=0)
    return _errors(np.full(600, np.linalg.norm(world.talkers_m[:, :2] - guess_m, axis=1).min()))


def _measure(tick: Tick) -> tuple[float, bool, float, float, bool]:
    """Against the nearer talker, if there are two."""
    belief = tick.report.belief if tick.report else None
    offsets_m = tick.talkers_m - (belief.position_m if belief else 0)
    nearer = np.linalg.norm(offsets_m, axis=1).argmin()
    return (
        float(np.linalg.norm(offsets_m[nearer])),
        bool(belief and belief.covers(tick.talkers_m[nearer])),
        semi_major_m(belief.covariance) if belief else np.inf,
        float(np.linalg.norm(to_local(tick.sensed.odometry, tick.talkers_m), axis=1).min()),
        bool(tick.report and tick.report.state is State.FOUND),
    )


def _errors(error_m: Array) -> Metrics:
    metrics = {
        "error_m": error_m[-1],
        "near": bool(error_m[-1] <= NEAR_M),
        "rmse_m": np.sqrt(np.mean(error_m**2)),
        "settled_s": _settled_s(error_m),
        "curve_m": error_m[9::10].round(4).tolist(),
    }
    if len(error_m) > _EARLY_TICKS:
        metrics["rmse_10_m"] = np.sqrt(np.mean(error_m[_EARLY_TICKS:] ** 2))
    return metrics


def _settled_s(error_m: Array) -> float:
    """When the error gets within `NEAR_M` for good; the run's length if it never does."""
    return float(np.flatnonzero(np.append(True, error_m > NEAR_M))[-1] * TICK_S)


def _beside_the_path(values: Mapping[str, Any]) -> Placement:
    """A start from which the weave passes the talker at 2 m, halfway."""
    scene = SceneSettings.pick(values)
    rng = np.random.default_rng([scene.seed, 3])
    side = rng.choice([-1, 1])
    start = np.array(
        [rng.uniform(0.8, scene.room_length_m - 3.8), scene.room_width_m / 2 - side, 0]
    )
    height_m = scene.ear_height_m + scene.source_height_range_m * rng.uniform(-1, 1)
    source_m = np.array([start[0] + 1.45, start[1] + 2 * side, height_m])
    return Placement(source_m, source_m, source_m, start, start[:2])
