"""From a recording of the routine to a head, the settings that go with it, and a quality figure."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from active_localization.calibration.head_fit import fit_head
from active_localization.calibration.observations import (
    FREQUENCIES_HZ,
    interaural_delays_s,
    observe,
)
from active_localization.calibration.plot import fit_plot
from active_localization.calibration.rig import Rig, fit_rig
from audition_core.audio_table import AudioBlock
from audition_core.heads.files import save_head
from audition_core.heads.head import Head
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array

_AGREES_DEG = 10.0
_LEAST_AGREEMENT = 0.5
_SECTORS = 12


@dataclass(frozen=True)
class Calibration:
    """`itd_s` (n,) is what each frame heard, for the left ear against the right."""

    head: Head
    kind: str
    rig: Rig
    itd_s: Array
    gain_db: float  # Of the left ear over the right.
    inverted: bool

    @property
    def facts(self) -> dict[str, object]:
        """What was found, besides the rig's settings."""
        return {"kind": self.kind, "gain_db": round(self.gain_db, 1), "inverted": self.inverted}

    @property
    def misses_deg(self) -> Array:
        """How far each frame's delay is from the fit, as an angle straight ahead."""
        slope = np.diff(self.rig.itd_s(np.radians([-15.0, 15.0])))[0] / 30
        return np.abs((self.itd_s - self.rig.itd_s(self.rig.azimuths)) / slope)

    def save(self, path: Path) -> None:
        """The head and its settings."""
        save_head(self.head, path, self.rig.settings)

    def draw(self, path: Path) -> None:
        """The frames' delays and the fitted curve, over the loudspeaker's azimuth."""
        with fit_plot(path, self.misses_deg) as axes:
            ring_deg = np.arange(-180.0, 181.0)
            axes.plot(
                np.degrees(self.rig.azimuths),
                1e6 * self.itd_s,
                ".",
                ms=3,
                color="0.5",
                label="onsets",
            )
            axes.plot(
                ring_deg, 1e6 * self.rig.itd_s(np.radians(ring_deg)), color="#d95f02", label="fit"
            )
            axes.set(
                xlabel="azimuth by odometry (deg)", ylabel="ITD (µs)", xticks=range(-180, 181, 45)
            )


def calibrate(blocks: Iterable[AudioBlock], track: PoseTrack) -> Calibration:
    """The loudspeaker stands about a metre ahead of the first pose. Raises ValueError."""
    observed = observe(blocks).during(track)
    delays_s = interaural_delays_s(observed.cross)
    rig = fit_rig(observed.times_s, delays_s, track)
    require_all_sides(rig)
    sign = -1 if rig.swapped else 1
    kind, head = fit_head(observed, rig)
    gain_db = sign * float(
        observed.gain_db[(FREQUENCIES_HZ > 300) & (FREQUENCIES_HZ < 4000)].mean()
    )
    result = Calibration(head, kind, rig, sign * delays_s, gain_db, observed.inverted)
    require_a_fit(rig, result.misses_deg)
    return result


def require_all_sides(rig: Rig) -> None:
    """Raises ValueError."""
    if np.histogram(rig.azimuths, _SECTORS, (-np.pi, np.pi))[0].min() < 3:
        raise ValueError("some directions were never heard; play speech without long pauses")


def require_a_fit(rig: Rig, misses_deg: Array, advice: str = "") -> None:
    """Raises ValueError."""
    if not (rig.follows_the_turns and np.mean(misses_deg < _AGREES_DEG) > _LEAST_AGREEMENT):
        raise ValueError(
            "the sound does not follow the turns; use one loudspeaker, and quieten the rest"
            + advice
        )
