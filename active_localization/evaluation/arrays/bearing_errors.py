"""Refinement and triangulation of bearings with large errors, against plain least squares."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from active_localization.evaluation.case import Case, Metrics
from active_localization.evaluation.report.cells import Runs, markdown
from array_triangulation.fusion.bearings import BEARING, azimuth_sigmas
from array_triangulation.fusion.triangulation import Rays
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.refinement import SiteCheck, refine
from audition_core.geometry import azimuth_and_distance, unit_vectors
from audition_core.geometry.ellipses import CHI2_95
from audition_core.typing import Array

_TAILS = 3
_SITES = 24  # In a run.


def cases(seed: int) -> Iterator[Case]:
    """For each error and width."""
    for error_deg, width_m in product((1, 5, 10), (3, 10, 40)):
        arguments = {"error_deg": error_deg, "width_m": width_m, "seed": seed}
        yield Case("bearing_errors", f"{error_deg}°", f"{width_m} m", seed, crossed, arguments)


def crossed(error_deg: float, width_m: float, seed: int, sites: int = _SITES) -> Metrics:
    """Sites of three or four arrays. Half have exact poses, and half the errors that they state."""
    runs = [
        _site(np.radians(error_deg), width_m, 3 + site // 2 % 2, site % 2, rng)
        for site, rng in enumerate(
            np.random.default_rng([seed, int(error_deg), int(width_m)]).spawn(sites)
        )
    ]
    return {key: [value for run in runs for value in run[key]] for key in runs[0]}


def _site(
    error: float, width_m: float, count: int, rough: int, rng: np.random.Generator
) -> Metrics:
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.15, 0.15, count)) / count
    truth = np.c_[width_m / 2 * unit_vectors(angles)[:, :2], rng.uniform(-3, 3, count)]
    stated = truth + rough * rng.normal(0, [0.1, 0.1, np.radians(5)], truth.shape)
    given = Poses.measured(stated * [1, 1, 0], stated[:, 2], np.array(0.1), np.radians(5))
    places = rng.integers(6, 40)
    birds_m = (
        0.75
        * width_m
        * np.sqrt(rng.random((places, 1)))
        * unit_vectors(rng.uniform(0, 7, places))[:, :2]
    )
    azimuths = azimuth_and_distance(truth, birds_m[:, None])[0]
    # Arrays differ. Each has a share of its error in common within sectors, as behind a trunk.
    sectors = rng.standard_t(_TAILS, (8, count))[
        (azimuths * 4 / np.pi % 8).astype(int), range(count)
    ]
    shared = rng.uniform(0, 0.7)
    errors = np.sqrt(shared) * sectors + np.sqrt(1 - shared) * rng.standard_t(
        _TAILS, azimuths.shape
    )
    azimuths += error * rng.uniform(0.7, 1.3, count) * errors * np.sqrt(2 / _TAILS)
    bearings, settings = np.zeros(azimuths.shape, BEARING), FusionSettings()
    bearings["array"], bearings["azimuth"], bearings["votes"] = range(count), azimuths, 100
    sigmas = azimuth_sigmas(bearings, np.radians(settings.doa_sigma_deg))
    refinement = refine(given, "abcd"[:count], azimuths, sigmas)
    result: Metrics = {"errors_m": [], "plain_m": [], "covered": []}
    for own, bird_m in zip(bearings, birds_m, strict=True):
        result["plain_m"].append(float(np.linalg.norm(_least_squares_m(given, own) - bird_m)))
        place = Rays(own, refinement.poses, settings).posterior()
        miss_m = place.position_m[:2] - bird_m
        result["covered"].append(bool(miss_m @ np.linalg.solve(place.covariance, miss_m) < CHI2_95))
        result["errors_m"].append(float(np.linalg.norm(miss_m)))
    return result | {"inconsistent": [refinement.check is SiteCheck.INCONSISTENT]}


def _least_squares_m(poses: Poses, bearings: Array) -> Array:
    across = unit_vectors(bearings["azimuth"] + poses.yaws + np.pi / 2)[:, :2]
    return np.linalg.lstsq(across, np.sum(across * poses.places_m[:, :2], axis=1), rcond=None)[0]


def table(runs: Runs) -> str:
    """Pooled over the sites."""
    rows = []
    for error, some in runs.split("row").items():
        for width, own in some.split("column").items():
            errors_m, plain_m, covered, flags = (
                np.concatenate([run[key] for run in own.runs])
                for key in ("errors_m", "plain_m", "covered", "inconsistent")
            )
            medians = (f"{np.median(values_m):.2f}" for values_m in (errors_m, plain_m))
            shares = f"{100 * covered.mean():.0f}", f"{flags.sum()} of {len(flags)}"
            rows.append([error, width, str(len(errors_m)), *medians, *shares])
    header = ["Bearings' error", "Site", "Birds", "Median error (m)", "By plain least squares (m)"]
    header += ["In the 95% ellipse (%)", "Sites called inconsistent"]
    return markdown("Arrays: large bearing errors", header, rows)
