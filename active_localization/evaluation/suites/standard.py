"""The standard suite: unknown rooms, another head, noise, pauses and drift; and its quick form."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

import numpy as np

from active_localization.configuration.presets import PRESETS
from active_localization.evaluation.case import T60S_S, UNCHANGED, Case, Data, Values, room_name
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
    "One-step planner": ("search", {"strategy": "one_step", "search_other_rooms": False}),
    "Fixed spiral": ("spiral", {}),
    "Never moves": ("still", {}),
    "Matching heads, no drift": ("search", {"true_head": "", "distance_drift": 0, "turn_drift": 0}),
    "Source moved at 30 s": ("search", {"move_at_s": 30}),
    "To a goal": ("goal", {}),
}
_QUICK_ROWS = ("Default", *PAPER_ROWS, "One-step planner", "To a goal")


def bundled_scene(seed: int, t60_s: float) -> dict[str, Any]:
    """The settings of one run. The estimator reads none of them but the seed."""
    length_m, width_m = np.random.default_rng([seed, 4]).uniform([4, 4], [10, 8]).tolist()
    return {
        "seed": seed,
        "t60_s": t60_s,
        "room_length_m": length_m,
        "room_width_m": width_m,
        "distance_drift": 0.01,
        "turn_drift": 0.02,
    }


def standard_scene(data: Data, seed: int, t60_s: float) -> dict[str, Any]:
    """The same with the public sounds, heard by another head than the estimator's."""
    recorded = {"true_head": data.head("CIPIC KEMAR"), "sounds": data.path("events")}
    return bundled_scene(seed, t60_s) | recorded


def cases(
    data: Data, first_seed: int, runs: int = 50, settings: Values = UNCHANGED
) -> Iterator[Case]:
    """`runs` for each room and row. Every row meets the same scenes."""
    return _cases("standard", partial(standard_scene, data), _ROWS, first_seed, runs, settings)


def quick_cases(first_seed: int, runs: int = 4, settings: Values = UNCHANGED) -> Iterator[Case]:
    """Our method and the paper's, on the bundled head and speech."""
    return _cases("quick", bundled_scene, _QUICK_ROWS, first_seed, runs, settings)


def _cases(
    table: str,
    scene_of: Callable[[int, float], dict[str, Any]],
    rows: Collection[str],
    first_seed: int,
    runs: int,
    settings: Values,
) -> Iterator[Case]:
    for seed in range(first_seed, first_seed + runs * len(T60S_S)):
        t60_s = T60S_S[seed % len(T60S_S)]
        scene = scene_of(seed, t60_s) | dict(settings)
        for row in rows:
            drive, changes = _ROWS[row]
            arguments = {"values": scene | changes, "drive": drive}
            yield Case(table, row, room_name(t60_s), seed, simulated, arguments)
        yield Case(table, DEAF, room_name(t60_s), seed, deaf, {"values": scene})
