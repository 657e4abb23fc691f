"""What can be chosen about the arrays."""

from dataclasses import dataclass

from audition_core.errors import InputError
from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class ListenerSettings(Settings):
    """How one array finds and follows directions."""

    array_low_hz: float = setting(300.0, "Lowest frequency that MUSIC uses.", "Hz", (100, 20_000))
    array_high_hz: float = setting(
        12_000.0, "Highest frequency that MUSIC uses, if the audio has it.", "Hz", (1000, 24_000)
    )
    sources_per_bin: int = setting(
        2, "Largest size of MUSIC's signal subspace at one frequency.", "", (1, 8)
    )
    min_votes: float = setting(
        2.0,
        "A track begins with this many votes. A clean frequency bin 10 dB over the background "
        "gives about one, whatever the gain.",
        "",
        (0.1, 1000),
    )
    join_deg: float = setting(10.0, "A direction this near a track continues it.", "deg", (1, 90))
    pause_s: float = setting(
        0.8, "A track or an event ends after this long a silence.", "s", (0.1, 30)
    )

    separate_sounds: bool = setting(
        False,
        "Describe a recording's sounds after GHDSS, as the paper does, and not from a beam, which "
        "is faster. Live arrays always separate.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.array_high_hz < self.array_low_hz + 200:
            raise InputError("array_high_hz must be 200 Hz or more above array_low_hz")


@dataclass(frozen=True)
class FusionSettings(ListenerSettings):
    """How the directions of several arrays become positions."""

    outlier_filter: str = setting(
        "same_sound",
        "What tells a source from a ghost: the sound's agreement between arrays, geometry and "
        "timing alone, the paper's in-cluster variance, or its RANSAC baseline.",
        choices=("same_sound", "geometry", "variance", "ransac"),
    )
    window_s: float = setting(
        0.5,
        "Directions are crossed once in this time, or less often on a wide site.",
        "s",
        (0.1, 2),
    )
    doa_sigma_deg: float = setting(
        1.0, "Error of an array's azimuth that does not average out.", "deg", (0.05, 20)
    )
    min_score: float = setting(0.5, "A crossing that scores less is a ghost.", "", (0, 1))
    max_range_m: float = setting(
        300.0, "Crossings farther than this beyond the site are dropped.", "m", (1, 5000)
    )
    theta1_m: float = setting(
        2.0, "The paper's θ1: how far apart a triplet's crossings may lie.", "m", (0.01, 100)
    )
    theta2: float = setting(0.25, "The paper's θ2: the least score of an inlier.", "", (0, 1))
    clusters: int = setting(3, "The paper's K.", "", (1, 50))
    iterations: int = setting(30, "The paper's R.", "", (2, 1000))

    @property
    def uses_triplets(self) -> bool:
        """Whether the method is the paper's or its baseline."""
        return self.outlier_filter in ("variance", "ransac")

    @property
    def threshold(self) -> float:
        """The least score of a source."""
        return self.theta2 if self.uses_triplets else self.min_score

    @property
    def compares_sounds(self) -> bool:
        """Whether the separated sounds are used where there are any."""
        return self.outlier_filter != "geometry"


@dataclass(frozen=True)
class SurveySettings(FusionSettings):
    """What a survey mends before it crosses the directions."""

    max_offset_s: float = setting(
        600.0,
        "How far the recorders' clocks may be off; 0 trusts them as they are.",
        "s",
        (0, 7200),
    )
    refine_poses: bool = setting(True, "Refine the arrays' headings and places from the sounds.")
    min_confidence: float = setting(
        0.25, "A classifier's detections with less confidence are left out.", "", (0, 1)
    )
    song_post_m: float = setting(
        1.5,
        "Songs this near each other share a song post; more, if their positions are vaguer.",
        "m",
        (0.1, 100),
    )
    territory_m: float = setting(
        100.0, "Song posts farther apart than this are in different territories.", "m", (1, 5000)
    )
    sync_sigma_s: float = setting(
        0.001, "Error of a mono recorder's clock against the others'.", "s", (1e-5, 0.02)
    )
    report_mb: float = setting(
        20.0, "Room for clips and spectrograms in the report.", "MB", (0, 200)
    )


@dataclass(frozen=True)
class LiveSiteSettings(Settings):
    """The site of a live graph."""

    site: str = setting("", "The site file; empty for the simulated site.")
    site_frame: str = setting("site", "The frame in which the site's positions are published.")
    max_lag_s: float = setting(
        1.5, "How long an array that lags behind the others is waited for.", "s", (0.1, 10)
    )


@dataclass(frozen=True)
class ArrayNodeSettings(LiveSiteSettings):
    """Which array a node is."""

    array: str = setting("", "The array's name in the site file. The launch file sets it.")
