"""The standard scene at T60 0.5 s, made harder in one way at a time."""

from collections.abc import Iterator
from typing import Any

from active_localization.evaluation.case import HEADS, UNCHANGED, Case, Data, Values
from active_localization.evaluation.suites.standard import DEAF, standard_scene
from active_localization.evaluation.trial import deaf, simulated


def cases(
    data: Data, first_seed: int, runs: int = 15, settings: Values = UNCHANGED
) -> Iterator[Case]:
    """`runs` for each row."""
    rows: dict[str, dict[str, Any]] = {
        "Standard scene": {},
        **{f"SNR {snr_db} dB": {"snr_db": snr_db} for snr_db in (10, 5, 0)},
        "T60 1 s": {"t60_s": 1.0},
        "Steady noise source, 10 dB below": {"second_source": "noise", "second_source_db": -10},
        "Steady noise source, as loud": {"second_source": "noise"},
        "Two talkers": {"second_source": "talker", "sounds": "speech"},
        "A beep every 10 s": {"sounds": "beep", "min_pause_s": 9.75, "max_pause_s": 9.75},
        "Ears at 0.4 m, source up to 1.3 m higher": {
            "ear_height_m": 0.4,
            "source_height_range_m": 1.3,
        },
        "Steady alarm": {"sounds": "alarm"},
        **{f"Head: {name}": {"true_head": data.head(name)} for name in list(HEADS)[1:]},
    }
    for seed in range(first_seed, first_seed + runs):
        scene = standard_scene(data, seed, 0.5) | dict(settings)
        for row, changes in rows.items():
            yield Case("sweeps", row, "", seed, simulated, {"values": scene | changes})
        passing = scene | {"room_length_m": 8, "room_width_m": 6, "sounds": "speech"}
        weave = {"values": passing, "drive": "weave", "duration_s": 14}
        yield Case("sweeps", "14 s weave past a talker, no planner", "", seed, simulated, weave)
        yield Case("sweeps", DEAF, "", seed, deaf, {"values": scene})
