"""One run among several sources or a moving one, and what is measured of it."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from active_localization.evaluation.case import Metrics, Values
from active_localization.evaluation.closed_loop import ClosedLoop
from active_localization.evaluation.crowd.metrics import of_the_list, switches
from active_localization.evaluation.homes.trial import LOOP_M_S, WRONG_M
from audition_core.audio import RATE_HZ
from audition_core.typing import Array
from localizer.localizer import Report, State
from sim_bridge.acoustics.sounds import load_sounds
from sim_bridge.simulator import TICK_S

_FIRST_S, _AFTER_S = 5.0, 15.0
_LEFT_S = 5.0


def listed(values: Values, duration_s: float = 60.0, example: bool = False) -> Metrics:
    """Still sources, of which the first should be main. With `example`, a clip of it is given."""
    with tempfile.TemporaryDirectory() as folder:
        loop = ClosedLoop(_with_example(values, Path(folder)) if example else values)
    seconds = [now for tick, now in enumerate(_run(loop, duration_s), 1) if not tick % 10]
    return of_the_list(seconds) | {"bumps": loop.simulator.base.bumps}


def walked(values: Values, looking: bool = True) -> Metrics:
    """The main source while the talker walks, and 15 s after they stop."""
    loop, until_s, rows, ids = ClosedLoop(values), values["walk_until_s"], [], []
    for report, (truth_m,) in _run(loop, until_s + _AFTER_S, looking):
        error_m, bearing_deg, inside = np.inf, 180.0, False
        if belief := report.belief:
            seen, true = (complex(*(m - report.pose[:2])) for m in (belief.position_m, truth_m))
            error_m, inside = abs(seen - true), belief.covers(truth_m)
            bearing_deg = abs(np.angle(seen / true, deg=True))
        if _FIRST_S < report.time_s < until_s:
            rows.append((error_m, bearing_deg, inside))
        ids.append(report.main_id)
    walking_m, bearings_deg, helds = np.transpose(rows)
    return {
        "walking_m": np.median(walking_m),
        "bearing_deg": np.median(bearings_deg),
        "walking_held": helds.mean(),
        "switches": switches(ids),
        "stopped_m": error_m,
        "bumps": loop.simulator.base.bumps,
    }


def moved(values: Values, duration_s: float = 50.0) -> Metrics:
    """Whether it is ever `found` over 0.5 m from everywhere that the source was in the last 5 s."""
    loop, trail_m, stale = ClosedLoop(values), [], False
    for report, truths_m in _run(loop, duration_s):
        error_m = (
            np.linalg.norm(report.belief.position_m - truths_m[0]) if report.belief else np.inf
        )
        trail_m.append(loop.simulator.source_m[:2])
        recent_m = loop.simulator.in_odometry_frame(np.array(trail_m[-round(_LEFT_S / TICK_S) :]))
        if report.belief and report.state is State.FOUND:
            stale |= np.linalg.norm(recent_m - report.belief.position_m, axis=1).min() > WRONG_M
    return {"stale": bool(stale), "error_m": error_m, "bumps": loop.simulator.base.bumps}


def _with_example(values: Values, folder: Path) -> Values:
    """The first clip is the example, and nothing plays it if there are others."""
    first, *others = load_sounds(values["sounds"])
    soundfile.write(example := folder / "example.wav", 0.02 * first, RATE_HZ)
    (played := folder / "played").mkdir()
    for index, clip in enumerate(others or [first]):
        soundfile.write(played / f"{index}.wav", 0.02 * clip, RATE_HZ)
    tv = {"tv_sounds": str(played)} if values["sounds"] == "speech" else {}
    return {**values, "target_clip": str(example), "sounds": str(played), **tv}


def _run(
    loop: ClosedLoop, duration_s: float, looking: bool = True
) -> Iterator[tuple[Report, Array]]:
    """Each report, with the truth (n, 2). On a fixed loop there is neither a map nor a scan."""
    world, settings = loop.simulator, loop.simulator.settings
    radius_m, twist = settings.loop_radius_m, np.zeros(2)
    for _ in range(round(duration_s / TICK_S)):
        if radius_m:
            twist = LOOP_M_S * np.array([1, 1 / radius_m])
        tick = loop.step(twist, looking=looking and not radius_m)
        if not radius_m:
            twist = loop.command(tick)
        truths_m = tick.talkers_m[not settings.source_on :]
        if settings.second_source == "tv":
            tv_m = world.in_odometry_frame(world.placement.second_source_m[:2])
            truths_m = np.vstack([truths_m, tv_m])
        assert tick.report, "each tick completes one"
        yield tick.report, truths_m
