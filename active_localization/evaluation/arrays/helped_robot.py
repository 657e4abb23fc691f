"""What a robot gains from three arrays round its room."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from active_localization.evaluation.case import Metrics
from active_localization.evaluation.closed_loop import ClosedLoop
from array_triangulation.fusion.fusion import Fusion
from array_triangulation.listener import Listener
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from audition_core.audio import RATE_HZ
from audition_core.geometry import to_local, to_world
from audition_core.microphones import Microphones
from audition_core.position_table import POSITION_ROW
from audition_core.typing import Array
from sim_bridge.acoustics.sounds import Playlist, load_sounds
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import TICK_S
from sim_bridge.site.layout import MICROPHONES_M
from sim_bridge.site.reference import heard_indoors
from sim_bridge.world.layout import Layout, random_stream

DRIVES = ("Standing", "Searching")
_DURATION_S = 20
_HEADING_ERROR = np.radians(1)
_HEIGHT_M, _OFF_WALL_M = 1.2, 1.0


def helped(values: Mapping[str, Any]) -> Metrics:
    """The same runs with and without. Odometry is exact, so that both share one frame."""
    values = {**values, "distance_drift": 0, "turn_drift": 0}
    positions = list(_positions(SceneSettings.pick(values)))
    metrics: Metrics = {}
    for drive in DRIVES:
        for arrays in False, True:
            loop, twist, errors_m = ClosedLoop(values), np.zeros(2), []
            for rows in positions:
                if arrays:
                    loop.localizer.add_positions(rows)
                tick = loop.step(twist)
                belief = tick.report.belief if tick.report else None
                errors_m.append(
                    np.linalg.norm(tick.talkers_m[0] - (belief.position_m if belief else 0))
                )
                twist = loop.command(tick) if drive == "Searching" else twist
            metrics |= {
                f"{drive} {arrays} 5 s": errors_m[round(5 / TICK_S)],
                f"{drive} {arrays} end": errors_m[-1],
                f"{drive} {arrays} covered": bool(belief and belief.covers(tick.talkers_m[0])),
            }
    return metrics


def _positions(scene: SceneSettings) -> Iterator[Array]:
    """What `sources/positions` has brought before each tick, in the frame of the robot's start."""
    layout, rng = Layout(scene), np.random.default_rng([scene.seed, 8])
    size_m = np.array([scene.room_length_m, scene.room_width_m, scene.room_height_m])
    length_m, width_m = size_m[:2] - _OFF_WALL_M
    places_m = np.array([[_OFF_WALL_M] * 2, [length_m, _OFF_WALL_M], [size_m[0] / 2, width_m]])
    true = np.column_stack([places_m, _HEADING_ERROR * rng.standard_normal(3)])
    microphones_m = np.insert(to_world(true[:, None], MICROPHONES_M), 2, _HEIGHT_M, axis=2)
    pause_s = scene.min_pause_s, scene.max_pause_s
    playlist = Playlist(load_sounds(scene.sounds), pause_s, random_stream(scene, "sounds"))
    sound = playlist.read(_DURATION_S * RATE_HZ)
    audio = heard_indoors(sound, layout.source_m, microphones_m.reshape(-1, 3), size_m, scene.t60_s)
    audio += audio.std() * 10 ** (-scene.snr_db / 20) * rng.standard_normal(audio.shape, np.float32)

    start, settings = layout.placement.start, FusionSettings()
    seen_m = np.insert(to_local(start, places_m), 2, _HEIGHT_M, axis=1)
    poses = Poses.measured(seen_m, np.full(3, -start[2]), np.array(0.05), np.array(_HEADING_ERROR))
    listeners = [Listener(Microphones(MICROPHONES_M), RATE_HZ, settings) for _ in range(3)]
    fusion = Fusion(poses, settings)
    rows: list[tuple[object, ...]] = []
    for tick, block in enumerate(audio[: len(sound)].reshape(-1, round(TICK_S * RATE_HZ), 3, 7)):
        yield np.array(rows, POSITION_ROW)
        for array, listener in enumerate(listeners):
            for step in listener.push(block[:, array]):
                fusion.add(array, step.rows)
        rows = [fix.row(settings.threshold) for fix in fusion.fixes(tick * TICK_S)]
