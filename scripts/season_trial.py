"""Survey a simulated season once clean and once with each mishap, and compare.

python scripts/season_trial.py SEED... [--songs FOLDER] [--only MISHAP...]
"""

import argparse
import tempfile
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import yaml

from array_triangulation.settings import SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.survey.result import Result
from array_triangulation.survey.survey import Survey
from audition_core.geometry import to_world, unit_vectors
from audition_core.typing import Array
from sim_bridge.site.layout import ARRAYS_M, MICROPHONES_M, NAMES, RATE_HZ, YAWS_DEG
from sim_bridge.site.propagation import heard
from sim_bridge.site.voices import repertoires

DAYS, DAYS_APART, MORNING_S, PERCHES = 12, 3, 12, 20
DAWN = datetime(2026, 5, 1, 5, 30)
SQUARE_M = 0.032 * unit_vectors(np.arange(4) * np.pi / 2)


@dataclass(frozen=True)
class Mishap:
    """What is different for one array from one morning on, and the `kind` that should be named."""

    kind: str = ""
    turn_deg: float = 0.0
    move_m: float = 0.0
    clock_s: float = 0.0
    order: dict[int, int] = field(default_factory=dict)
    upside_down: bool = False
    mornings: int = DAYS


MISHAPS = {
    "clean": Mishap(),
    "turned 25°": Mishap("turned", turn_deg=25),
    "turned 25° for one morning": Mishap("turned", turn_deg=25, mornings=1),
    "moved 3 m": Mishap("moved", move_m=3),
    "moved 3 m and turned 70°": Mishap("moved", turn_deg=70, move_m=3),
    "two channels exchanged": Mishap("rewired", order={1: 2, 2: 1}),
    "upside down": Mishap("mirrored", upside_down=True),
    "cards swapped": Mishap("swapped"),
    "clock 8 s ahead": Mishap("clock", clock_s=8),
    "summer time": Mishap("clock", clock_s=3600),
    "clock reset to 2000": Mishap("clock", clock_s=-8.3e8),
    "2 m off all season": Mishap("moved", move_m=2, mornings=0),
}


class Season:
    """Two birds, each with its perches. Even seeds have four microphones, and odd ones seven."""

    def __init__(self, seed: int, songs: str) -> None:
        rng, self._seed = np.random.default_rng(seed), seed
        self.microphones_m = MICROPHONES_M if seed % 2 else SQUARE_M
        self.array, self.day = seed % 3, int(rng.integers(3, DAYS - 2))
        self._way = unit_vectors(rng.uniform(0, 2 * np.pi))[:2]
        self._poses = np.c_[ARRAYS_M[:, :2], np.radians(YAWS_DEG)]
        self._poses += rng.normal(0, [0.05, 0.05, np.radians(2)], (3, 3))
        self._built_m = self.microphones_m + rng.normal(0, 5e-4, (3, *self.microphones_m.shape))
        self._gains = 10 ** rng.normal(0, 0.05, self._built_m.shape[:2])
        self._offsets_s, self._drifts = rng.uniform(-20, 20, 3), rng.uniform(-3e-5, 3e-5, 3)
        around = unit_vectors(rng.uniform(0, 2 * np.pi, PERCHES))[:, :2]
        perches_m = np.c_[10 * rng.random((PERCHES, 1)) ** 0.5 * around, rng.uniform(2, 6, PERCHES)]
        self._usual = cache(lambda array, day: self._audio(array, day, Mishap()))
        self.songs = []
        for bird, repertoire in enumerate(repertoires(songs, rng)[:2]):
            calls = [call[: 2 * RATE_HZ] for call in repertoire]
            for day in range(DAYS):
                at_s = rng.uniform(1, 3)
                while at_s < MORNING_S - 3:
                    perch_m = rng.choice(perches_m[bird::2]) + rng.normal(0, 0.05, 3)
                    self.songs.append((day, at_s, perch_m, call := calls[rng.integers(len(calls))]))
                    at_s += len(call) / RATE_HZ + rng.uniform(1, 3)

    def write(self, mishap: Mishap, folder: Path) -> Path:
        """The recorders begin together, and name each file by their own clock."""
        for array, day in np.ndindex(3, DAYS):
            late = not mishap.mornings or self.day <= day < self.day + mishap.mornings
            own = mishap if late and array == self.array else Mishap()
            pair = [self.array, (self.array + 1) % 3]
            card = (
                sum(pair) - array if late and mishap.kind == "swapped" and array in pair else array
            )
            since_s = day * DAYS_APART * 86_400
            named_s = since_s * (1 + self._drifts[array]) + self._offsets_s[array] + own.clock_s
            path = folder / NAMES[card] / f"{DAWN + timedelta(seconds=named_s):%Y%m%d_%H%M%S}.wav"
            path.parent.mkdir(exist_ok=True)
            usual = replace(own, kind="", clock_s=0) == Mishap()
            audio = self._usual(array, day) if usual else self._audio(array, day, own)
            soundfile.write(path, audio, RATE_HZ)
        np.savetxt(folder / "mics.csv", self.microphones_m, delimiter=",", header="x,y,z")
        arrays = [
            {"name": name, "x_m": x, "y_m": y, "z_m": z, "yaw_deg": yaw_deg}
            for name, (x, y, z), yaw_deg in zip(
                NAMES, ARRAYS_M.tolist(), YAWS_DEG.tolist(), strict=True
            )
        ]
        site = {"mics": "mics.csv", "audio": "{name}", "arrays": arrays}
        (folder / "site.yaml").write_text(yaml.safe_dump(site), encoding="utf-8")
        return folder / "site.yaml"

    def _audio(self, array: int, day: int, mishap: Mishap) -> Array:
        pose = self._poses[array] + [*mishap.move_m * self._way, np.radians(mishap.turn_deg)]
        built_m = self._built_m[array] * ([1, -1, -1] if mishap.upside_down else 1)
        places_m = np.c_[to_world(pose, built_m), built_m[:, 2] + ARRAYS_M[array, 2]]
        noise = np.random.default_rng([self._seed, array, day])
        audio = 0.02 * noise.standard_normal((MORNING_S * RATE_HZ, len(places_m)), np.float32)
        for _, at_s, perch_m, call in (song for song in self.songs if song[0] == day):
            song = heard(call, perch_m, places_m)
            audio[round(at_s * RATE_HZ) :][: len(song)] += song
        order = [mishap.order.get(n, n) for n in range(len(places_m))]
        return (0.05 * audio * self._gains[array])[:, order]

    def morning(self, result: Result, at_s: float) -> int:
        """Which one a time of the survey lies in."""
        time = result.time_at(at_s)
        assert time
        return round((time - DAWN) / timedelta(days=DAYS_APART))

    def errors_m(self, result: Result) -> Array:
        """Of each song, to the nearest source at that time; infinite if there is none."""
        sources, spans_s = result.events[result.events["label"] == 0], result.timeline.spans_s[0]
        starts_s = {self.morning(result, start_s): start_s for start_s in spans_s[:, 0]}
        errors_m = []
        for day, at_s, perch_m, call in self.songs:
            start_s = starts_s.get(day, np.inf) + at_s
            then = (sources["end_s"] > start_s) & (
                sources["start_s"] < start_s + len(call) / RATE_HZ
            )
            apart_m = np.hypot(sources["x"] - perch_m[0], sources["y"] - perch_m[1])
            errors_m.append(apart_m[then].min(initial=np.inf))
        return np.array(errors_m)

    def is_named(self, mishap: Mishap, result: Result) -> bool:
        """With the right array, kind and morning, and nothing else."""
        days = [self.day, self.day + mishap.mornings] if mishap.mornings else [0]
        arrays = [self.array, (self.array + 1) % 3][: 1 + (mishap.kind == "swapped")]
        wanted = {(a, d, mishap.kind) for a in arrays for d in days if d < DAYS and mishap.kind}
        found = {(c.array, self.morning(result, c.at_s), c.kind) for c in result.changes}
        # Each card has its recorder's clock, so swapped ones also seem to have been set.
        return wanted == {one for one in found if (mishap.kind, one[2]) != ("swapped", "clock")}


def main() -> None:
    """A line for each seed and mishap."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--songs", default="", help="a folder of birds' recordings")
    parser.add_argument("--only", nargs="+", default=list(MISHAPS), choices=MISHAPS)
    arguments = parser.parse_args()
    for seed in arguments.seeds:
        season = Season(seed, arguments.songs)
        with tempfile.TemporaryDirectory() as heard_folder:
            for name in arguments.only:
                with tempfile.TemporaryDirectory() as folder:
                    site = Site.read(season.write(MISHAPS[name], Path(folder)))
                    result = Survey(site, SurveySettings(), Path(heard_folder)).run()
                errors_m, named = season.errors_m(result), season.is_named(MISHAPS[name], result)
                print(
                    f"{seed} {name}: median {np.median(errors_m):.3f} m, "
                    f"{np.mean(errors_m < 1):.0%} of {len(errors_m)} songs within 1 m, "
                    + ("rightly named" if named else f"wrongly named: {result.warnings}"),
                    flush=True,
                )


if __name__ == "__main__":
    main()
