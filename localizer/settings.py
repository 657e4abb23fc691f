"""What can be chosen about the localizer."""

import math
from dataclasses import dataclass

from audition_core.errors import InputError
from audition_core.heads.mount import MountSettings
from audition_core.settings import Settings, class_setting, setting

ESTIMATORS = {
    "evidence": "localizer.tracking.estimator:EvidenceEstimator",
    "regression": "localizer.paper.estimator:RegressionEstimator",
    "bearing_only": "localizer.paper.estimator:BearingOnlyEstimator",
}


@dataclass(frozen=True)
class MeasurementSettings(Settings):
    """The measurement model, which the planner shares to predict what it will hear."""

    estimator: str = class_setting(
        "evidence",
        "Per-band evidence, the paper's regression, its bearing-only variant, or a plug-in.",
        ESTIMATORS,
    )
    model: str = setting("", "A regression model from `train`; empty for the bundled one.")
    seed: int = setting(0, "Chooses all that is random.", "", (0, 2**31 - 1))

    @property
    def needs_auditory_cues(self) -> bool:
        """Whether the front end must compute the paper's ITD, ILD and IC.

        A plug-in gets every cue, as it does from the front end's node.
        """
        return self.estimator != "evidence"


@dataclass(frozen=True)
class ChoiceSettings(Settings):
    """Which source is the main one. Without these, it is the strongest."""

    target_id: int = setting(
        0, "Its id in the list of sources; 0 for any.", "", (0, 2**31 - 1), live=True
    )
    target_band_hz: str = setting(
        "", "It is the strongest in this band, such as 2900-3400.", live=True
    )
    target_clip: str = setting("", "It sounds most like this audio file.", live=True)
    ignore_places: str = setting(
        "",
        "It is in none of these circles: x,y,radius in metres, in the results' frame. "
        "A semicolon parts two.",
        live=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.band_hz()
        self.ignored_circles()

    def band_hz(self) -> tuple[float, float] | None:
        """`target_band_hz` as numbers."""
        if not self.target_band_hz.strip():
            return None
        band = _numbers(self.target_band_hz.replace("-", ","))
        if len(band) != 2 or not (0 <= band[0] < min(band[1], 7800) and band[1] > 50):
            raise InputError(
                "target_band_hz must be two rising frequencies that reach into 50 to 7800 Hz, "
                f"such as 2900-3400, not {self.target_band_hz!r}"
            )
        return band[0], band[1]

    def ignored_circles(self) -> list[list[float]]:
        """`ignore_places` as numbers."""
        circles = [_numbers(text) for text in self.ignore_places.split(";") if text.strip()]
        if not all(len(circle) == 3 and circle[2] > 0 for circle in circles):
            raise InputError(
                "ignore_places must be circles such as 2.1,4.8,0.5; -1,0,1 with a radius above 0, "
                f"not {self.ignore_places!r}"
            )
        return circles


def _numbers(text: str) -> list[float]:
    """Nothing, unless all parts are finite numbers."""
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


@dataclass(frozen=True)
class LocalizerSettings(ChoiceSettings, MeasurementSettings, MountSettings):
    """The filter, and when it calls a source found."""

    particles: int = setting(1000, "Size of the filter.", "", (100, 20_000))
    source_diffusion_m2_s: float = setting(
        1e-5, "Variance that the source's position gains each second: Q.", "m²/s", (0, 1)
    )
    typical_range_m: float = setting(3.0, "Median of the prior on distance.", "m", (0.5, 30))
    height_sigma_m: float = setting(
        0.5, "Most sources are about this far from the ears' height, or a mouth's.", "m", (0.01, 5)
    )
    ceiling_m: float = setting(2.8, "The others are at any height up to this.", "m", (0.2, 50))
    head_sigma_deg: float = setting(
        2.0, "How far the head model's bearings may be off.", "deg", (0.1, 20)
    )
    turn_sigma: float = setting(0.02, "How far odometry's rotation may be off.", "", (1e-4, 0.2))
    gyro_bias_sigma_deg_s: float = setting(
        0.25, "How fast odometry's heading may drift.", "deg/s", (1e-4, 2)
    )
    distance_sigma: float = setting(
        0.015, "How far odometry's distance may be off.", "", (1e-4, 0.2)
    )
    found_within_m: float = setting(
        0.12, "Found means that the 95% ellipse's long half-axis is below this.", "m", (0.01, 5)
    )
    silent_after_s: float = setting(15.0, "Silent means no sound for this long.", "s", (0.5, 3600))
    forget_after_s: float = setting(
        300.0, "A source other than the main one is dropped after this silence.", "s", (1, 86_400)
    )
