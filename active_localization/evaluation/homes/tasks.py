"""The `tasks` suite: come to a caller, and follow one, in the flats of the `home` suite."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from active_localization.evaluation.case import UNCHANGED, Case, Data, Metrics, Values
from active_localization.evaluation.closed_loop import ClosedLoop
from active_localization.evaluation.homes.cases import THIRDS, home_scene
from active_localization.evaluation.report.cells import Runs, markdown
from audition_core.drive import DriveSettings
from audition_core.geometry import azimuth_and_distance
from mce_planner.guard.state import Kind
from mce_planner.task import TaskState
from sim_bridge.simulator import TICK_S
from sim_bridge.world.walker import LEG_RADIUS_M

CALLING, ONE_CALL, FOLLOWING = "Keeps calling", "One call", "Following"
_NO_LEGS = ", unseen"
_CALL_ENDS_S = 2.5  # The simulator's first sound begins at 0.5 s.
_STOOD_S = 8.0
_CATCH_UP_S, _FOLLOW_S = 40.0, 60.0
_OFF_M, _OFF_RAD, _NEAR_M, _WITH_M = 0.25, np.radians(15), 1.5, 2.0


class _Moment(NamedTuple):
    """The caller from the base's centre, and their legs from its rim if it drove at them."""

    azimuth: float
    distance_m: float
    gap_m: float


def cases(
    data: Data, first_seed: int, runs: int = 100, settings: Values = UNCHANGED
) -> Iterator[Case]:
    """`runs` for each row. The lidar sees the caller's legs, except in the rows marked unseen."""
    for seed in range(first_seed, first_seed + runs):
        height_m = np.random.default_rng([seed, 8]).uniform(1.2, 1.8)
        person = {"sounds": "speech", "directivity": "talker", "source_height_m": height_m}
        third, half = list(THIRDS)[seed % 3], list(THIRDS)[seed % 2]
        once = {"sound_until_s": _CALL_ENDS_S}
        rows: dict[str, tuple[str, Callable[[Values], Metrics], Values]] = {
            CALLING: (third, approached, {"source_legs": True}),
            ONE_CALL: (half, approached, once | {"source_legs": True}),
            FOLLOWING: ("In sight", followed, {"walk_m_s": 0.15}),
            CALLING + _NO_LEGS: (third, approached, {}),
            ONE_CALL + _NO_LEGS: (half, approached, once),
        }
        for row, (column, trial, own) in rows.items():
            scene = {**person, "source_place": THIRDS[column], **own, **settings}
            yield Case("tasks", row, column, seed, trial, {"values": home_scene(data, seed, scene)})


def approached(values: Values) -> Metrics:
    """One `approach`, until it ends, or the robot has long stood since the last call."""
    loop = ClosedLoop(values)
    settings = loop.planner.settings
    moments = list(_moments(loop, values, Kind.APPROACH, (settings.time_limit_s or 600) + 1))
    azimuth, distance_m, _ = moments[-1]
    arrived = loop.controller.task.state is TaskState.ARRIVED
    placed = abs(distance_m - settings.stand_off_m) <= _OFF_M and abs(azimuth) <= _OFF_RAD
    return _common(loop, moments) | {
        "arrived": arrived,
        "well": arrived and placed,
        "near": distance_m <= _NEAR_M,
        "wrongly_arrived": arrived and distance_m > _NEAR_M,
    }


def followed(values: Values) -> Metrics:
    """`follow`, for a minute from when the robot has caught up. If it never does, it scores 0."""
    loop, moments, caught = (
        ClosedLoop({**values, "time_limit_s": 0}),
        [],
        round(_CATCH_UP_S / TICK_S),
    )
    ticks = round(_FOLLOW_S / TICK_S)
    for tick, moment in enumerate(_moments(loop, values, Kind.FOLLOW, _CATCH_UP_S + _FOLLOW_S)):
        moments.append(moment)
        caught = min(caught, tick) if moment.distance_m <= _WITH_M else caught
        if tick + 1 == caught + ticks:
            break
    near = np.array([moment.distance_m <= _WITH_M for moment in moments])
    return _common(loop, moments) | {
        "with": near[caught:].sum() / ticks,
        "with_from_start": near[:ticks].sum() / ticks,
    }


def _moments(loop: ClosedLoop, values: Values, kind: Kind, duration_s: float) -> Iterator[_Moment]:
    world, radius_m = loop.simulator, DriveSettings.pick(values).footprint_radius_m
    loop.command(loop.step(np.zeros(2)))
    loop.controller.start(kind)
    busy_s = values.get("sound_until_s") or np.inf
    for tick in loop.run(duration_s):
        busy_s = max(busy_s, tick.sensed.time_s * world.base.twist.any())
        seen = len(world.legs_m) > 0
        azimuths, gaps_m = azimuth_and_distance(
            world.base.pose, world.legs_m if seen else world.source_m[None, :2]
        )
        closing = world.base.twist[0] * np.cos(azimuths) > 0.005
        gap_m = gaps_m[closing].min(initial=np.inf) - radius_m - LEG_RADIUS_M * seen
        azimuth, distance_m = azimuth_and_distance(world.base.pose, world.source_m[:2])
        yield _Moment(float(azimuth), float(distance_m), float(gap_m))
        if not loop.controller.task.active or tick.sensed.time_s > busy_s + _STOOD_S:
            return


def _common(loop: ClosedLoop, moments: list[_Moment]) -> Metrics:
    azimuths, distances_m, gaps_m = np.array(moments).T
    return {
        "distance_m": distances_m[-1],
        "azimuth_deg": np.degrees(azimuths[-1]),
        "nearest_m": distances_m.min(),
        "gap_m": gaps_m.min(),
        "bumps": loop.simulator.base.bumps,
        "duration_s": len(moments) * TICK_S,
        "reason": loop.controller.task.reason,
    }


def tables(runs: Runs) -> str:
    """Any of the rows may be missing."""
    rows = runs.split("row")
    comings: dict[str, Runs] = {}
    for name, own in rows.items():
        if len(own.values("arrived")):
            thirds = {f"{name}: {third.lower()}": own.where(column=third) for third in THIRDS}
            comings |= {name: own} | {label: part for label, part in thirds.items() if part.runs}
    coming = markdown(
        "Tasks: approach",
        [
            *("", "Runs", "`arrived` (%)", "And at the stand-off, facing (%)"),
            *("Ended within 1.5 m (%)", "`arrived` farther off (runs)", "Time (s)"),
        ],
        (
            [
                *(name, str(len(own.runs)), *map(own.percent, ("arrived", "well", "near"))),
                *(f"{own.values('wrongly_arrived').sum():.0f}", own.median("duration_s", 0)),
            ]
            for name, own in comings.items()
        ),
    )
    following = markdown(
        "Tasks: follow",
        ["", "Runs", "Time within 2 m, once caught up (%)", "The same from the start (%)"],
        (
            [name, str(len(own.runs)), *map(own.percent, ("with", "with_from_start"))]
            for name, own in rows.items()
            if len(own.values("with"))
        ),
    )
    safety = markdown(
        "Tasks: keeping off",
        [
            *("", "Touched something (runs)", "Least distance between centres (m)"),
            *("Least gap that it drove to (m)", "Gap under 0.3 m (runs)"),
        ],
        (
            [
                *(name, f"{np.count_nonzero(own.values('bumps'))} of {len(own.runs)}"),
                *(f"{own.values(metric).min():.2f}" for metric in ("nearest_m", "gap_m")),
                str(np.count_nonzero(own.values("gap_m") < 0.3)),
            ]
            for name, own in rows.items()
        ),
    )
    return coming + following + safety
