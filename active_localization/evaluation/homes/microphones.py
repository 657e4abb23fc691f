"""The suite `microphones`: a ReSpeaker low on a robot, beside the best two of its microphones."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from active_localization.evaluation.case import UNCHANGED, Case, Data, Values
from active_localization.evaluation.homes.cases import LOOP_RADIUS_M, home_scene
from active_localization.evaluation.homes.trial import looped, searched
from active_localization.evaluation.report.cells import Runs, markdown

ARRAY = "ReSpeaker"
# Two opposite ones, turned across the robot, free of faults, and told to expect a tall source.
_PAIR = {"head": "pair:0.0646", "true_head": "pair:0.0646", "mics": "", "height_sigma_m": 1.5}
_SEARCH_S = 60.0


def scene(data: Data, seed: int, settings: Values = UNCHANGED) -> dict[str, Any]:
    """A talker who stands in sight in one furnished room, with the `home` suite's odometry."""
    rng = np.random.default_rng([seed, 8])
    own = {
        "rooms": 1,
        "source_place": "in_sight",
        "loop_radius_m": LOOP_RADIUS_M,
        "t60_s": rng.uniform(0.3, 0.75),
        "sounds": "speech",
        "directivity": "talker",
        "source_height_m": rng.uniform(1.45, 1.75),
        "ear_height_m": 0.3,
        "mics": "respeaker_usb",
        "mic_gain_sigma_db": 1.0,
        "mic_place_sigma_m": 0.0003,
    }
    return home_scene(data, seed, own | dict(settings))


def cases(
    data: Data, first_seed: int, runs: int = 20, settings: Values = UNCHANGED
) -> Iterator[Case]:
    """`runs` searches and as many fixed loops of each kind for each row, all in the same rooms."""
    for seed in range(first_seed, first_seed + runs):
        array = scene(data, seed, settings)
        for row, values in {ARRAY: array, "Its best pair": array | _PAIR}.items():
            arguments = {"values": values, "duration_s": _SEARCH_S}
            yield Case("microphones", row, "Searching", seed, searched, arguments)
            for column, mapped in ("Fixed loop", False), ("Fixed loop with the map", True):
                arguments = {"values": values, "mapped": mapped}
                yield Case("microphones", row, column, seed, looped, arguments)


def table(runs: Runs) -> str:
    """A line for each drive and row."""
    return markdown(
        "Microphones: a standing talker, heard from 0.3 m above the floor",
        [
            "",
            "Runs",
            "Final error (m)",
            "Within 0.3 m (%)",
            "Within 0.5 m for good (s)",
            "The ellipse holds the truth (%)",
        ],
        (
            [
                f"{row}, {column.lower()}",
                str(len(own.runs)),
                own.median("error_m", 3),
                own.percent("near"),
                own.median("right_s", 1),
                own.percent("covered"),
            ]
            for column, drives in runs.split("column").items()
            for row, own in drives.split("row").items()
        ),
    )
