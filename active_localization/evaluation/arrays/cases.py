"""The scenes. The defaults were chosen on the robin and the wren, and never on the titmouse."""

from collections.abc import Iterator
from typing import Any

from active_localization.evaluation.arrays import bearing_errors
from active_localization.evaluation.arrays.helped_robot import helped
from active_localization.evaluation.arrays.separation import separated
from active_localization.evaluation.arrays.trial import surveyed
from active_localization.evaluation.case import Case, Data
from active_localization.evaluation.suites.standard import standard_scene

HEADINGS = "Headings off by σ 5°"
_SMALL_RUNS = 6  # For each run of a scene.


def cases(data: Data, first_seed: int, runs: int = 2) -> Iterator[Case]:
    """`runs` of 150 s for each scene."""
    titmouse = data.path("nature/birds/oak_titmouse.mp3")
    mixed = {"songs": data.path("nature/birds")}
    usual = {
        "songs": titmouse,
        "river": data.path("nature/stream.ogg"),
        "birds": 3,
        "song_snr_db": 10,
    }
    scenes: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "1 titmouse, 10 dB": ({"birds": 1}, {}),
        "3 titmice, 10 dB": ({}, {"others": True}),
        "3 species, 10 dB": (mixed, {}),
        "6 titmice, 10 dB": ({"birds": 6}, {"others": True}),
        "3 titmice, 0 dB": ({"song_snr_db": 0}, {}),
        HEADINGS: ({"heading_error_deg": 5}, {"unrefined": True}),
        "Wind": ({"wind": data.path("nature/wind.ogg")}, {}),
        "Chorus at 60 m": ({"chorus": data.path("nature/bird_chorus.ogg")}, {}),
        "Birds 10 to 30 m out": ({"nearest_m": 10, "farthest_m": 30}, {}),
        "Housings off by 10°": ({"housing_error_deg": 10}, {}),
        "Open ground, by pyroomacoustics": ({}, {"by_reference": True}),
    }
    for seed in range(first_seed, first_seed + runs):
        for number, (row, (changes, options)) in enumerate(scenes.items()):
            # Each row has perches and heading errors of its own.
            values = usual | changes | {"site_seed": (len(scenes) * seed + number) % 2**31}
            yield Case("arrays", row, "", seed, surveyed, {"values": values, **options})
        yield from bearing_errors.cases(seed)
    for seed in range(first_seed, first_seed + _SMALL_RUNS * runs):
        for row, songs in ("2 titmice", titmouse), ("2 species", mixed["songs"]):
            yield Case("separation", row, "", seed, separated, {"songs": songs, "seed": seed})
        yield Case("helped", "", "", seed, helped, {"values": standard_scene(data, seed, 0.5)})
