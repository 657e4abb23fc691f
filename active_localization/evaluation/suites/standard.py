"""The standard suite: unknown rooms, another head, noise, pauses and drift."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from active_localization.configuration.presets import PRESETS
from active_localization.evaluation.case import T60S_S, Case, Data, room_name
from active_localization.evaluation.trial import deaf, simulated

DEAF = "Deaf control"
# Both of the paper's models, each as it only listens (λ = 0) and at its best published λ, 0.25,
# which needs a goal. We are compared with whichever does best.
PAPER_ROWS = {
    "Paper preset": ("search", PRESETS["paper"]),
    "Paper preset, to a goal": ("goal", PRESETS["paper"]),
    "Paper preset, bearing-only": ("search", PRESETS["paper_bearing_only"]),
    "Paper preset, bearing-only, to a goal": ("goal", PRESETS["paper_bearing_only"]),
}
# Each row's drive, and its departures from the standard scene.
_ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "Default": ("search", {}),
    **PAPER_ROWS,
    "One-step planner": ("search", {"strategy": "one_step"}),
    "Fixed spiral": ("spiral", {}),
    "Never moves": ("still", {}),
    "Matching heads, no drift": ("search", {"true_head": "", "distance_drift": 0, "turn_drift": 0}),
    "Source moved at 30 s": ("search", {"move_at_s": 30}),
    "To a goal": ("goal", {}),
}


def standard_scene(data: Data, seed: int, t60_s: float) -> dict[str, Any]:
    """The settings of one run. The estimator reads none of them but the seed."""
    length_m, width_m = np.random.default_rng([seed, 4]).uniform([4, 4], [10, 8]).tolist()
    return {
        "seed": seed,
        "t60_s": t60_s,
        "room_length_m": length_m,
        "room_width_m": width_m,
        "true_head": data.head("CIPIC KEMAR"),
        "sounds": data.path("events"),
        "distance_drift": 0.01,
        "turn_drift": 0.02,
    }


def cases(data: Data, first_seed: int, runs: int = 50) -> Iterator[Case]:
    """`runs` for each room and row. Every row meets the same scenes."""
    for seed in range(first_seed, first_seed + runs * len(T60S_S)):
        t60_s = T60S_S[seed % len(T60S_S)]
        scene = standard_scene(data, seed, t60_s)
        for row, (drive, changes) in _ROWS.items():
            arguments = {"values": scene | changes, "drive": drive}
            yield Case("standard", row, room_name(t60_s), seed, simulated, arguments)
        yield Case("standard", DEAF, room_name(t60_s), seed, deaf, {"values": scene})
