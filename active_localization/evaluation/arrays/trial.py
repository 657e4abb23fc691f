"""A survey of one simulated site, from files as a user's, scored song by song."""

import tempfile
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from active_localization.configuration.presets import PRESETS
from active_localization.evaluation.arrays.roc import curves
from active_localization.evaluation.case import Metrics
from array_triangulation.settings import SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.survey.survey import Survey
from audition_core.geometry.ellipses import CHI2_95
from audition_core.position_table import GHOST, LABELS, NOISE, SOURCE
from audition_core.typing import Array
from sim_bridge.site import reference
from sim_bridge.site.birds import Song
from sim_bridge.site.files import write_site
from sim_bridge.site.layout import RIVER_M
from sim_bridge.site.scene import SiteScene
from sim_bridge.site.settings import SiteSceneSettings

HIT_M = 1.0
CHORUS_M = 30.0
METHODS: dict[str, dict[str, object]] = {
    "Same sound (default)": {},
    "Geometry and timing": {"outlier_filter": "geometry"},
    "The paper's method": PRESETS["paper"],
    "RANSAC": PRESETS["paper"] | {"outlier_filter": "ransac"},
}
_RIVER_M = 6.0


def surveyed(
    values: Mapping[str, Any],
    duration_s: int = 150,
    others: bool = False,
    unrefined: bool = False,
    by_reference: bool = False,
) -> Metrics:
    """With the defaults; and perhaps with the `others`, or with the poses left `unrefined`."""
    propagate = reference.heard_outdoors if by_reference else None
    scene = SiteScene(SiteSceneSettings.pick(values), propagate)
    songs = scene.songs_before(duration_s)
    with tempfile.TemporaryDirectory() as folder:
        site = Site.read(write_site(scene, Path(folder), duration_s))

        def survey(changes: Mapping[str, object]) -> Survey:
            return Survey(site, SurveySettings.pick(changes), Path(folder, "heard"))

        result = survey({}).run()
        metrics = scored(result.events, songs, duration_s)
        metrics["flagged"] = bool(result.warnings)
        metrics["bearing_sigma_deg"] = float(np.degrees(result.refinement.poses.lasting().mean()))
        if unrefined:
            events = survey({"refine_poses": False}).run().events
            metrics["unrefined"] = scored(events, songs, duration_s)
        if others:
            metrics["methods"], fixes = {}, {}
            separated = survey({"separate_sounds": True, "refine_poses": False}).run().timeline
            for name, changes in METHODS.items():
                own, poses = survey(changes), result.refinement.poses
                batches = list(
                    own.fixes(separated if "separate_sounds" in changes else result.timeline, poses)
                )
                metrics["methods"][name] = scored(own.events(batches, poses), songs, duration_s)
                fixes[name] = list(chain.from_iterable(batches))
            metrics["roc"] = curves(fixes, songs)
    return metrics


def scored(
    events: Array, songs: Sequence[Song], duration_s: float, hit_m: float = HIT_M
) -> Metrics:
    """A song and a source are a hit if they overlap in time within `hit_m`; each counts once."""
    # An inconsistent site's sources, which come after the labels, are scored too.
    labels = np.array([*LABELS, SOURCE])[events["label"]]
    points_m = np.column_stack([events["x"], events["y"]])
    by_river = np.linalg.norm(points_m - RIVER_M.mean(axis=0)[:2], axis=1) < _RIVER_M
    lengths_s = events["end_s"] - events["start_s"]
    sources, points_m = events[labels == SOURCE], points_m[labels == SOURCE]
    truths = np.reshape([[song.start_s, song.end_s, *song.position_m] for song in songs], (-1, 5))
    offsets_m = points_m[:, None] - truths[:, 2:4]
    together = (sources["start_s"][:, None] < truths[:, 1]) & (
        sources["end_s"][:, None] > truths[:, 0]
    )
    distances_m = np.where(together, np.linalg.norm(offsets_m, axis=2), np.inf)
    hit, _ = _matched(distances_m, hit_m)
    # Errors are taken over far looser matches, or they could never exceed a hit's.
    found, sung = _matched(distances_m, 10.0)
    misses_m, covariances = offsets_m[found, sung], sources["covariance"][found].reshape(-1, 2, 2)
    squares = np.einsum("ni,nij,nj->n", misses_m, np.linalg.pinv(covariances), misses_m)
    return {
        "songs": len(songs),
        "sources": len(sources),
        "far_sources": int(np.sum(np.linalg.norm(points_m, axis=1) > CHORUS_M)),
        "ghosts": int(np.sum(labels == GHOST)),
        "hits": len(hit),
        "errors_m": distances_m[found, sung].round(3).tolist(),
        "heights_m": np.abs(sources["z"][found] - truths[sung, 4]).round(2).tolist(),
        "covered": int(np.sum(squares <= CHI2_95)),
        "river_noise": float(lengths_s[by_river & (labels == NOISE)].sum() / duration_s),
    }


def _matched(distances_m: Array, within_m: float) -> tuple[Array, Array]:
    rows, columns = linear_sum_assignment(np.where(distances_m < within_m, distances_m, 1e3))
    near = distances_m[rows, columns] < within_m
    return rows[near], columns[near]
