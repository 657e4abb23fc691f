"""One HTML page with a survey's map, timeline and sounds, which needs no other file."""

import base64
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from joblib import Parallel, delayed

from array_triangulation.survey.exports.records import records
from array_triangulation.survey.exports.separation import Excerpt
from array_triangulation.survey.report.clips import LONGEST_S, Clip, make_clip
from array_triangulation.survey.survey import Result
from audition_core.geometry import wrap
from audition_core.position_table import GHOST, LABELS, NOISE
from audition_core.typing import Array

MAX_EVENTS = 5000
_BATCH = 40


def write_report(result: Result, path: Path, clips_mb: float, jobs: int = 1) -> None:
    """If not all fits, steady sounds come first, then sources and last ghosts, each by score."""
    events = result.events
    rank = (events["label"] == LABELS.index(GHOST)) * 2 - (events["label"] == LABELS.index(NOISE))
    shown = np.argsort(rank - events["score"], kind="stable")[:MAX_EVENTS]
    clips = dict(_clips(result, shown, clips_mb * 1e6, jobs))
    shown = np.sort(shown).tolist()
    data = {
        "events": [
            record | {"number": index + 1} | clips.get(index, {})
            for index, record in zip(shown, records(result, shown), strict=True)
        ],
        "arrays": list(_arrays(result)),
        "north": bool(result.site.origin),
    }
    page = resources.files(__package__).joinpath("data/report.html").read_text(encoding="utf-8")
    jinja2.Template(page, autoescape=True, undefined=jinja2.StrictUndefined).stream(
        data=data, result=result, counts=result.counts(), shown=len(shown), clips=len(clips)
    ).dump(str(path), errors="replace")


def _clips(
    result: Result, wanted: Array, room: float, jobs: int
) -> Iterator[tuple[int, dict[str, Any]]]:
    with Parallel(jobs) as parallel:
        for first in range(0, len(wanted) if room else 0, _BATCH):
            work = {
                index: delayed(make_clip)(excerpt, float(result.events["high_hz"][index]))
                for index in wanted[first : first + _BATCH].tolist()
                if (excerpt := Excerpt.of(result, index, LONGEST_S))
            }
            for index, clip in zip(work, parallel(work.values()), strict=True):
                if clip:
                    room -= (len(clip.mp3) + len(clip.jpeg)) * 4 / 3
                    if room < 0:
                        return
                    yield index, _embedded(clip)


def _embedded(clip: Clip) -> dict[str, Any]:
    return {
        "audio": "data:audio/mpeg;base64," + base64.b64encode(clip.mp3).decode(),
        "picture": "data:image/jpeg;base64," + base64.b64encode(clip.jpeg).decode(),
        "clip_s": round(clip.duration_s, 1),
        "top_hz": clip.top_hz,
    }


def _arrays(result: Result) -> Iterator[dict[str, Any]]:
    given, poses = result.site.poses, result.refinement.poses
    for index, name in enumerate(result.site.names):
        spans_s, clock = result.timeline.spans_s[index], result.timeline.clocks[index]
        breaks = np.flatnonzero(spans_s[1:, 0] - spans_s[:-1, 1] > 1)
        yield {
            "name": name,
            "x_m": poses.places_m[index, 0],
            "y_m": poses.places_m[index, 1],
            "yaw_deg": np.degrees(wrap(poses.yaws[index])),
            "turned_deg": np.degrees(wrap(poses.yaws[index] - given.yaws[index])),
            "moved_m": np.linalg.norm(poses.places_m[index] - given.places_m[index]),
            "yaw_sigma_deg": np.degrees(poses.sigmas[index, 2]),
            "sigma_m": poses.sigmas[index, :2].max(),
            "offsets_s": np.sort(clock.offsets_s)[[0, -1]].tolist() if len(spans_s) else [],
            "spans_s": np.c_[
                spans_s[np.r_[0, breaks + 1], 0], spans_s[np.r_[breaks, -1], 1]
            ].tolist()
            if len(spans_s)
            else [],
        }
