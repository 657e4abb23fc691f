"""The scenes: one furnished room, heard by a head of another make."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from active_localization.evaluation.case import T60S_S, UNCHANGED, Case, Data, Values
from active_localization.evaluation.crowd.reference import looped
from active_localization.evaluation.crowd.trial import listed, moved, walked
from active_localization.evaluation.homes.cases import home_scene
from active_localization.evaluation.suites.standard import standard_scene

THREE = "Three talkers"
WALKER = "A walker, with the lidar"
_MOVED_IN_THE_OPEN = "Moved by 2 m at 30 s, standard scene"
_REFERENCE: dict[str, dict[str, Any]] = {
    "Three talkers, fixed loop, by pyroomacoustics": {"talkers": 3},
    "One talker and a ReSpeaker, fixed loop, by pyroomacoustics": {
        "talkers": 1,
        "mics": "respeaker_usb",
    },
}


def room(data: Data, seed: int, settings: Values = UNCHANGED) -> dict[str, Any]:
    """A talker who sits or stands anywhere, and faces anywhere."""
    rng = np.random.default_rng([seed, 8])
    own = {
        "rooms": 1,
        "source_place": "random",
        "t60_s": rng.uniform(0.3, 0.75),
        "sounds": "speech",
        "directivity": "talker",
        "source_height_m": rng.uniform(1.1, 1.7),
    }
    return home_scene(data, seed, own | dict(settings))


def cases(
    data: Data, first_seed: int, runs: int = 20, settings: Values = UNCHANGED
) -> Iterator[Case]:
    """`runs` for each row, and five times that for a move in the standard scene."""
    three, loop = {"more_talkers": 2, "listen_for": "all"}, {"loop_radius_m": 1.0}
    quiet, loud = ({"second_source": "tv", "second_source_db": db} for db in (-10, 10))
    alarm, noisy = {"sounds": "smoke_alarm", "directivity": "even"}, {"own_noise": True}
    walks = {"walk_m_s": 0.5, "walk_until_s": 40}
    rows: dict[str, tuple[Any, dict[str, Any], dict[str, Any]]] = {
        THREE: (listed, three, {}),
        "Three talkers, fixed loop": (listed, three | loop, {"duration_s": 40}),
        "One talker, own noise": (listed, noisy, {"duration_s": 40}),
        "No source, own noise": (listed, noisy | {"source_on": False}, {"duration_s": 30}),
        "A talker, a TV 10 dB below": (listed, quiet, {"duration_s": 40}),
        "An alarm, a TV 10 dB below": (listed, quiet | alarm, {"duration_s": 40}),
        "A talker, a TV 10 dB above": (listed, loud, {"duration_s": 40, "example": True}),
        "An alarm, a TV 10 dB above": (listed, loud | alarm, {"duration_s": 40, "example": True}),
        WALKER: (walked, walks, {}),
        "A walker, without the lidar": (walked, walks, {"looking": False}),
        "Moved by 2 m at 30 s": (moved, {"move_at_s": 30}, {}),
        "Drifts at 0.05 m/s": (moved, {"walk_m_s": 0.05}, {}),
    }
    for seed in range(first_seed, first_seed + runs):
        for row, (trial, changes, arguments) in rows.items():
            values = room(data, seed, changes | dict(settings))
            yield Case("crowd", row, "", seed, trial, {"values": values, **arguments})
        for row, scene in _REFERENCE.items():
            yield Case(
                "crowd", row, "", seed, looped, {**scene, "seed": seed, "values": dict(settings)}
            )
    for seed in range(first_seed, first_seed + 5 * runs):
        values = standard_scene(data, seed, T60S_S[seed % len(T60S_S)]) | {"move_at_s": 30}
        yield Case(
            "crowd", _MOVED_IN_THE_OPEN, "", seed, moved, {"values": values | dict(settings)}
        )
