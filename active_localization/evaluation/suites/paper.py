"""The first paper's experiment (Section 4.2), and its published figures."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from active_localization.calibration.training import fit_models, room_samples
from active_localization.configuration.presets import PRESETS
from active_localization.evaluation.case import T60S_S, UNCHANGED, Case, Data, Values, room_name
from active_localization.evaluation.trial import deaf, simulated
from audition_core.heads.files import load_head
from localizer.paper.model_files import save_models

LAMBDAS = (0.0, 0.25, 0.5, 0.75, 1.0)
BEARING_ONLY = "A, λ = 0.25"
# Table 1: median errors in metres by room, and their average.
PUBLISHED_ERRORS_M = {
    "AD, λ = 0": (0.58, 0.72, 1.63, 2.82, 1.44),
    "AD, λ = 0.25": (0.51, 0.63, 0.70, 0.77, 0.65),
    "AD, λ = 0.5": (0.63, 0.67, 1.05, 1.29, 0.91),
    "AD, λ = 0.75": (0.87, 0.91, 1.18, 1.44, 1.10),
    "AD, λ = 1": (1.09, 1.08, 1.36, 1.37, 1.23),
    BEARING_ONLY: (0.82, 0.84, 0.87, 0.89, 0.86),
}
# Table 2: seconds to the goal, and the percentage of goals reached.
PUBLISHED_GOALS = {
    "AD, λ = 0.25": (38.31, 60),
    "AD, λ = 0.5": (14.49, 98),
    "AD, λ = 0.75": (9.94, 100),
    "AD, λ = 1": (9.44, 100),
}


def fold_model(folder: Path, t60_s: float) -> Path:
    """The model that is trained on every room but this one."""
    return folder / f"model_without_{1000 * t60_s:.0f}ms.json"


def train_folds(data: Data, folder: Path) -> None:
    """Make the four models, unless they are there."""
    if all(fold_model(folder, t60_s).exists() for t60_s in T60S_S):
        return
    head = load_head(data.head("CIPIC KEMAR"))
    samples = {t60_s: room_samples(head, t60_s, progress=True) for t60_s in T60S_S}
    for left_out in T60S_S:
        rooms = [t60_s for t60_s in T60S_S if t60_s != left_out]
        models = fit_models([samples[t60_s] for t60_s in rooms])
        save_models(models, {"head": "CIPIC KEMAR", "t60_s": rooms}, fold_model(folder, left_out))


def paper_scene(data: Data, seed: int, t60_s: float) -> dict[str, Any]:
    """The paper gives no room size or speed; 8 x 6 x 3 m and 0.5 m/s fit its time to goal."""
    head = data.head("CIPIC KEMAR")
    return {
        "seed": seed,
        "t60_s": t60_s,
        "head": head,
        "true_head": head,
        "sounds": data.path("events"),
        "source_place": "centre",
        "source_height_range_m": 0,
        "min_pause_s": 0,
        "max_pause_s": 0,
        "snr_db": 120,
        "max_speed_m_s": 0.5,
        "max_turn_rad_s": 3.5,
        "max_acceleration_m_s2": 100,
    }


def cases(
    data: Data, folder: Path, first_seed: int, runs: int = 50, settings: Values = UNCHANGED
) -> Iterator[Case]:
    """`runs` for each room and row; as in the paper, each room has the same starts and goals."""
    rows = {f"AD, λ = {weight:g}": PRESETS["paper"] | {"goal_weight": weight} for weight in LAMBDAS}
    rows |= {BEARING_ONLY: PRESETS["paper_bearing_only"], "Default preset": {}}
    for seed in range(first_seed, first_seed + runs):
        for t60_s in T60S_S:
            scene = paper_scene(data, seed, t60_s) | {"model": str(fold_model(folder, t60_s))}
            scene |= settings
            room = room_name(t60_s)
            for row, changes in rows.items():
                yield Case(
                    "paper",
                    row,
                    room,
                    seed,
                    simulated,
                    {"values": scene | changes, "drive": "goal"},
                )
            for prior, where in ("start", "round the robot"), ("room", "uniform in the room"):
                yield Case(
                    "paper",
                    f"Deaf, prior {where}",
                    room,
                    seed,
                    deaf,
                    {"values": scene, "prior": prior},
                )
