"""The scenes: the `home` suite, and one hard condition at a time, searching or on a fixed loop."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from active_localization.evaluation.case import UNCHANGED, Case, Data, Values
from active_localization.evaluation.homes.trial import looped, searched
from active_localization.evaluation.suites.standard import DEAF, PAPER_ROWS
from active_localization.evaluation.trial import deaf

THIRDS = {"In sight": "in_sight", "Hidden": "hidden", "Another room": "other_room"}
_NO_GYRO = {"heading_from": "wheels"} | dict.fromkeys(
    ["gyro_bias_deg_s", "gyro_wander_deg_s", "gyro_noise_deg"], 0.0
)
_OTHER_MAKES = ("KU100", "LISTEN 1002")  # The estimator's head is a KEMAR.
LOOP_RADIUS_M = 1.1


def home_scene(data: Data, seed: int, settings: Values = UNCHANGED) -> dict[str, Any]:
    """The settings of one run. The robot reads none of them but the seed and its ears' height."""
    rng = np.random.default_rng([seed, 6])
    ceiling_m, talks = rng.uniform(2.4, 2.9), rng.random() < 2 / 3
    heads, events = [data.head(name) for name in _OTHER_MAKES], data.path("events")
    scene = {
        "seed": seed,
        "floor_plan": "flat",
        "source_place": list(THIRDS.values())[seed % len(THIRDS)],
        "room_height_m": ceiling_m,
        "t60_s": rng.uniform(0.3, 0.7),
        "ear_height_m": rng.uniform(0.3, 1.0),
        "true_head": heads[seed % len(heads)],
        "sounds": "speech" if talks else events,
        "directivity": "talker" if talks else "even",
        "source_height_m": rng.uniform(0.2, 1.8) if talks else rng.uniform(0.05, ceiling_m - 0.05),
        "lidar_noise_m": 0.01,
        "distance_drift": 0.01,
        "turn_drift": rng.uniform(0, 0.02),
        "wheel_mismatch": rng.uniform(0, 0.005),
        "wheel_noise": 0.002,
        "slips_per_m": 0.05,
        "heading_from": "gyro" if rng.random() < 0.5 else "wheels",
        "gyro_bias_deg_s": rng.uniform(-0.1, 0.1),
        "gyro_wander_deg_s": 0.02,
        "gyro_noise_deg": 0.02,
        **settings,
    }
    return scene | (_NO_GYRO if scene["heading_from"] == "wheels" else {})


def cases(
    data: Data, first_seed: int, runs: int = 200, settings: Values = UNCHANGED
) -> Iterator[Case]:
    """`runs` for each row, taking the thirds in turn. Every row meets the same scenes."""
    for seed in range(first_seed, first_seed + runs):
        scene, third = home_scene(data, seed, settings), list(THIRDS)[seed % len(THIRDS)]
        for row, (drive, changes) in ({"Default": ("search", {})} | PAPER_ROWS).items():
            arguments = {"values": scene | changes, "to_goal": drive == "goal"}
            yield Case("home", row, third, seed, searched, arguments)
        yield Case("home", DEAF, third, seed, deaf, {"values": scene})


def sweep_cases(
    data: Data, first_seed: int, runs: int = 20, settings: Values = UNCHANGED
) -> Iterator[Case]:
    """`runs` searches in each condition."""
    for seed in range(first_seed, first_seed + runs):
        for row, scene in _conditions(data, seed, settings).items():
            yield Case("home_sweeps", row, "", seed, searched, {"values": scene})


def loop_cases(
    data: Data, first_seed: int, runs: int = 25, settings: Values = UNCHANGED
) -> Iterator[Case]:
    """`runs` fixed loops in each condition."""
    for seed in range(first_seed, first_seed + runs):
        with_loop = {"loop_radius_m": LOOP_RADIUS_M, **settings}
        for row, scene in _conditions(data, seed, with_loop).items():
            yield Case("home_loops", row, "", seed, looped, {"values": scene})


def _conditions(data: Data, seed: int, settings: Values) -> dict[str, dict[str, Any]]:
    """A talker who sits or stands in sight at T60 0.5 s, made harder in one way at a time."""
    rng = np.random.default_rng([seed, 7])
    plain: dict[str, Any] = {
        "source_place": "in_sight",
        "t60_s": 0.5,
        "sounds": "speech",
        "directivity": "talker",
        "source_height_m": rng.uniform(1.1, 1.7),
    }
    plain = home_scene(data, seed, plain | dict(settings))
    changes: dict[str, dict[str, Any]] = {
        "Plain": {},
        "Facing away": {"source_faces": "away"},
        "Facing a wall": {"source_faces": "wall"},
        "Round a corner": {"source_place": "round_corner"},
        "Next room": {"source_place": "other_room", "rooms": 2},
        "Ceiling alarm": {
            "sounds": "smoke_alarm",
            "directivity": "even",
            "ear_height_m": 0.4,
            "source_height_m": plain["room_height_m"] - 0.05,
        },
        "Gyro bias": {
            "heading_from": "gyro",
            "gyro_bias_deg_s": 0.5 if rng.random() < 0.5 else -0.5,
        },
        "One slip": _NO_GYRO
        | {"slip_at_s": rng.uniform(3, 10), "slip_deg": 10.0, "slips_per_m": 0},
        "Steady tone": {"sounds": "alarm", "directivity": "even"},
    }
    return {row: plain | own for row, own in changes.items()}
