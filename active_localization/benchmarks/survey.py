"""`survey` on two cores, from a site's files to its events, against the recordings' length."""

import tempfile
import time
from collections.abc import Callable
from itertools import islice, product
from pathlib import Path

import numpy as np
import soundfile
import yaml

from active_localization.benchmarks.table import Check, Line, figure
from active_localization.evaluation.arrays.trial import scored
from array_triangulation.settings import SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.survey.survey import Survey
from sim_bridge.site.birds import Song, songs_before, songs_of
from sim_bridge.site.files import write_layout, write_site
from sim_bridge.site.layout import MICROPHONES_M, RATE_HZ
from sim_bridge.site.propagation import heard
from sim_bridge.site.scene import SiteScene
from sim_bridge.site.settings import SiteSceneSettings
from sim_bridge.site.voices import repertoires

_JOBS = 2
_STEPS_M = np.linspace(-150, 150, 6).tolist()
_NOISE, _SONG = 2e-4, 0.15  # The song's level at 1 m, so that every array hears every bird.


def measure(small_s: int = 360, large_s: int = 30) -> list[Line]:
    """By the clock, so the machine must be idle. The first includes the workers' start."""
    return [
        _line("survey_3", "3 arrays", three_arrays, small_s, at_least=25),
        _line("survey_32", "32 arrays over 300 m", many_arrays, large_s, at_least=1),
    ]


def _line(
    key: str, what: str, write: Callable[[Path, int], list[Song]], duration_s: int, at_least: float
) -> Line:
    with tempfile.TemporaryDirectory() as name:
        songs = write(folder := Path(name), duration_s)
        start_s = time.perf_counter()
        survey = Survey(Site.read(folder / "site.yaml"), SurveySettings(), folder / "heard")
        events = survey.run(_JOBS).events
        wall_s = time.perf_counter() - start_s
    missed = 1 - len(scored(events, songs, duration_s)["errors_m"]) / len(songs)
    return Line(
        key,
        f"`survey` of {what}, against real time",
        duration_s / wall_s,
        "×",
        f"{figure(wall_s, 's')} for {duration_s} s, in {_JOBS} processes",
        [Check("songs missed", 100 * missed, 20, "%")],
        at_least=at_least,
    )


def three_arrays(folder: Path, duration_s: int) -> list[Song]:
    """Write the simulated site with three birds, and give their songs."""
    scene = SiteScene(SiteSceneSettings(birds=3))
    write_site(scene, folder, duration_s)
    return scene.songs_before(duration_s)


def many_arrays(folder: Path, duration_s: int) -> list[Song]:
    """The same for 32 of its arrays, 60 m apart on open ground."""
    rng, arrays = np.random.default_rng(0), []
    birds = SiteSceneSettings(birds=3, farthest_m=max(_STEPS_M))
    songs = songs_before(songs_of(birds, repertoires("", rng)), duration_s)
    for number, (x, y) in enumerate(islice(product(_STEPS_M, _STEPS_M), 32)):
        audio = _NOISE * rng.standard_normal((duration_s * RATE_HZ, len(MICROPHONES_M)), np.float32)
        for song in songs:
            part = audio[int(song.start_s * RATE_HZ) :]
            sound = heard(song.sound, song.position_m, MICROPHONES_M + np.array([x, y, 1.2]))
            part[: len(sound)] += _SONG * sound[: len(part)]
        soundfile.write(folder / f"a{number}.wav", audio.clip(-1, 1), RATE_HZ)
        arrays.append({"name": f"a{number}", "x_m": x, "y_m": y, "z_m": 1.2, "yaw_deg": 0})
    write_layout(folder / "site.yaml", folder / "mics.csv")
    content = {"mics": "mics.csv", "audio": "{name}.wav", "arrays": arrays}
    (folder / "site.yaml").write_text(yaml.safe_dump(content), "utf-8")
    return songs
