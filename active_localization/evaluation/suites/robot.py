"""What a real robot adds: obstacles, its own noise, and a head that has to be calibrated."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from active_localization.calibration.calibration import calibrate
from active_localization.calibration.routine import Routine
from active_localization.evaluation.case import T60S_S, UNCHANGED, Case, Data, Metrics, Values
from active_localization.evaluation.suites.standard import DEAF, standard_scene
from active_localization.evaluation.trial import deaf, simulated
from audition_core.audio_table import AudioBlock
from audition_core.drive import DriveSettings
from audition_core.geometry import to_world, unit_vectors
from audition_core.heads.files import save_head
from audition_core.pose_track import PoseTrack
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import TICK_S, Simulator
from sim_bridge.world.placement import Placement

OBSTACLES = "To a goal among 8 boxes"
NO_SOURCE = "Own noise, no source"
_MOUNT = {"head_x_m": -0.08, "head_y_m": 0.04, "head_yaw_deg": 7.0}
_UNKNOWN_MOUNT = dict.fromkeys(_MOUNT, 0.0)


def cases(
    data: Data, first_seed: int, runs: int = 12, settings: Values = UNCHANGED
) -> Iterator[Case]:
    """`runs` for each row, over the four rooms, and about eight times that among obstacles."""
    heads = {name: data.head(name) for name in ("KU100", "LISTEN 1002")} | {
        "Bare pair": "pair:0.15"
    }
    for seed in range(first_seed, first_seed + runs * 100 // 12):
        scene = standard_scene(data, seed, T60S_S[seed % len(T60S_S)]) | dict(settings)
        among = {"values": scene | {"obstacles": 8}, "drive": "goal", "duration_s": 90}
        yield Case("robot", OBSTACLES, "", seed, simulated, among)
        if seed >= first_seed + runs:
            continue
        noisy = scene | {"own_noise": True}
        yield Case("robot", "Own noise", "", seed, simulated, {"values": noisy})
        yield Case(
            "robot",
            NO_SOURCE,
            "",
            seed,
            simulated,
            {"values": noisy | {"source_on": False}, "duration_s": 20},
        )
        for name, head in heads.items():
            values = scene | _MOUNT | {"true_head": head}
            yield Case(
                "robot",
                f"{name}, before",
                "",
                seed,
                simulated,
                {"values": values, "assumed": _UNKNOWN_MOUNT},
            )
            yield Case(
                "robot", f"{name}, after `calibrate`", "", seed, calibrated, {"values": values}
            )
        yield Case("robot", DEAF, "", seed, deaf, {"values": scene})


def calibration_drive(values: Mapping[str, Any]) -> tuple[list[AudioBlock], PoseTrack]:
    """The routine in a room of its own at T60 0.5 s, with speech from 10 cm off the mark."""
    own_room = {
        "room_length_m": 6,
        "room_width_m": 5,
        "t60_s": 0.5,
        "sounds": "speech",
        "min_pause_s": 0.1,
        "max_pause_s": 0.3,
    }
    scene = SceneSettings.pick({**values, **own_room})
    rng = np.random.default_rng([scene.seed, 5])
    start = rng.uniform([2, 2, -np.pi], [4, 3, np.pi])
    off_mark_m = 0.1 * unit_vectors(rng.uniform(-np.pi, np.pi))[:2]
    source_m = np.append(to_world(start, np.array([1, 0]) + off_mark_m), scene.ear_height_m)
    world = Simulator(
        scene, DriveSettings(), Placement(source_m, source_m, source_m, start, start[:2])
    )
    routine, blocks, track = Routine(), [], PoseTrack()
    track.append(0.0, world.base.odometry)
    while (twist := routine.command(world.base.odometry)) is not None:
        sensed = world.step(twist)
        blocks.append(AudioBlock(sensed.time_s - TICK_S, sensed.first_sample, sensed.ears))
        track.append(sensed.time_s, sensed.odometry)
    return blocks, track


def calibrated(values: Mapping[str, Any]) -> Metrics:
    """Calibrate, and then search in the room of `values`."""
    result = calibrate(*calibration_drive(values))
    with tempfile.TemporaryDirectory() as folder:
        save_head(result.head, path := Path(folder, "head.npz"))
        return simulated(values, assumed=result.rig.settings | {"head": str(path)})
