"""Regression model files: JSON with the full model and its bearing-only variant."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.files.outputs import atomic
from localizer.paper.regression import ORDER, RegressionModel

BUNDLED_MODEL = Path(__file__).parent / "data" / "mit_kemar_regression.json"
FORMAT_VERSION = 1
_LARGEST_MB = 1
_SHAPES = {"regression": ((2 * ORDER + 1) * (ORDER + 1), 3), "bearing_only": (2 * ORDER + 1, 2)}


def save_models(models: Mapping[str, RegressionModel], trained_on: object, path: Path) -> None:
    """Write the variants by estimator name; `trained_on` is a note for the reader."""
    content: dict[str, object] = {"format_version": FORMAT_VERSION, "trained_on": trained_on}
    for name, model in models.items():
        content[name] = {
            "distance_range_m": model.distance_range_m,
            "coefficients": model.coefficients.tolist(),
            "noise_covariance": model.noise_covariance.tolist(),
        }
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def load_model(path: str | Path, variant: str) -> RegressionModel:
    """Read the `regression` or `bearing_only` variant; with no path, from the bundled file."""
    file = user_path(path) if path else BUNDLED_MODEL
    try:
        if file.stat().st_size > _LARGEST_MB * 10**6:
            raise ValueError(f"it is larger than {_LARGEST_MB} MB")
        content = json.loads(file.read_bytes())
        if float(content["format_version"]) > FORMAT_VERSION:
            raise ValueError(
                f"format {content['format_version']} needs a newer active_localization"
            )
        entry = content[variant]
        nearest, farthest = map(float, entry["distance_range_m"])
        coefficients = np.array(entry["coefficients"], float)
        covariance = np.array(entry["noise_covariance"], float)
        shape = _SHAPES[variant]
        if coefficients.shape != shape or covariance.shape != (shape[1], shape[1]):
            raise ValueError("its matrices have the wrong shape")
        finite = np.isfinite(coefficients).all() and np.isfinite(covariance).all()
        if not (finite and 0 < nearest < farthest < np.inf):
            raise ValueError("its numbers are out of range")
        np.linalg.cholesky(covariance)
    except KeyError as error:
        raise InputError(f"{file}: not a model from `train`: {error} is missing") from error
    except (OSError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{file}: not a usable model: {error}") from error
    return RegressionModel(coefficients, covariance, (nearest, farthest))
