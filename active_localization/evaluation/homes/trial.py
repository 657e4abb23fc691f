"""One run in a home, and what is measured of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from active_localization.evaluation.case import Metrics, Values
from active_localization.evaluation.closed_loop import ClosedLoop, Tick
from active_localization.evaluation.trial import NEAR_M
from audition_core.drive import DriveSettings
from audition_core.geometry import to_local
from audition_core.geometry.ellipses import CHI2_95, semi_major_m
from localizer.localizer import State
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import TICK_S
from sim_bridge.world.layout import Layout
from sim_bridge.world.routes import shortest_drive_m

WRONG_M = 0.5
MOMENTS = {"_10": "At 10 s", "_30": "At 30 s", "": "At the end"}  # By the metrics' endings.
_STOOD_TICKS = 100
LOOP_M_S = 0.22


class _Reading(NamedTuple):
    """`chi2` is the truth's squared Mahalanobis distance. With no belief it is infinite."""

    error_m: float
    chi2: float
    semi_major_m: float
    found: bool


def searched(values: Values, to_goal: bool = False, duration_s: float = 120.0) -> Metrics:
    """The robot drives, with no map. It ends at its goal, or once it has stood `found` for 10 s."""
    if to_goal:
        at = Layout(SceneSettings.pick(values)).placement
        values = {**values, "goal": "{:.3f},{:.3f}".format(*to_local(at.start, at.goal_m))}
    loop, readings, stood = ClosedLoop(values), [], 0
    world, drive = loop.simulator, DriveSettings.pick(values)
    for tick in loop.run(duration_s):
        readings.append(_read(tick))
        stood = stood + 1 if readings[-1].found and not world.base.twist.any() else 0
        if stood == _STOOD_TICKS or (to_goal and loop.planner.arrived):
            break
    metrics = _metrics(readings, duration_s) | {"bumps": world.base.bumps}
    ends_m = world.placement.start[:2], world.placement.source_m[:2]
    drive_s = shortest_drive_m(world.plan, *ends_m, drive.footprint_radius_m) / drive.max_speed_m_s
    if 0 < drive_s < np.inf:
        metrics |= {"drive_s": drive_s, "drive_ratio": metrics["right_s"] / drive_s}
    return metrics


def looped(values: Values, duration_s: float = 30.0, mapped: bool = True) -> Metrics:
    """The robot is driven round a circle, whatever it hears. It has no scans."""
    loop = ClosedLoop(values)
    if mapped:
        loop.perception.see_map(loop.simulator.map())
    twist = LOOP_M_S * np.array([1, 1 / values["loop_radius_m"]])
    readings = [_read(loop.step(twist, looking=False)) for _ in range(round(duration_s / TICK_S))]
    return _metrics(readings, duration_s) | {"bumps": loop.simulator.base.bumps}


def _read(tick: Tick) -> _Reading:
    """Until there is a belief, the estimate is the start."""
    if not (tick.report and (belief := tick.report.belief)):
        return _Reading(float(np.linalg.norm(tick.talkers_m, axis=1).min()), np.inf, np.inf, False)
    offset_m = min(tick.talkers_m - belief.position_m, key=lambda each: float(each @ each))
    return _Reading(
        float(np.linalg.norm(offset_m)),
        float(offset_m @ np.linalg.solve(belief.covariance, offset_m)),
        semi_major_m(belief.covariance),
        tick.report.state is State.FOUND,
    )


def _metrics(readings: Sequence[_Reading], duration_s: float) -> Metrics:
    """The last reading of a run that ended early stands for the rest of its time."""
    rest = [readings[-1]] * (round(duration_s / TICK_S) - len(readings))
    error_m, chi2, spread_m, found = np.array([*readings, *rest]).T
    wrong = error_m > WRONG_M
    metrics: Metrics = {
        "error_m": error_m[-1],
        "near": bool(error_m[-1] <= NEAR_M),
        "right": not wrong[-1],
        "right_s": float(np.flatnonzero(np.append(True, wrong))[-1] * TICK_S),
        "semi_major_m": spread_m[-1],
        "found": bool(found[-1]),
        "wrongly_found": bool(found[wrong].any()),
        "duration_s": len(readings) * TICK_S,
        "curve_m": error_m[9::10].round(4).tolist(),
    }
    for ending in MOMENTS:
        tick = round(float(ending[1:] or duration_s) / TICK_S) - 1
        if tick < len(chi2):
            metrics[f"chi2{ending}"] = chi2[tick]
            metrics[f"covered{ending}"] = bool(chi2[tick] <= CHI2_95)
    return metrics
