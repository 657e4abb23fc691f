"""An open array's place on the base, whether it is mirrored, and how late its audio is.

Its table is taken to be right, and its gains are evened out while it runs.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from active_localization.calibration.calibration import require_a_fit, require_all_sides
from active_localization.calibration.observations import LEAST_WEIGHT, require_sound
from active_localization.calibration.plot import fit_plot
from active_localization.calibration.rig import Rig, fit_rig
from audition_core.audio_table import AudioBlock
from audition_core.geometry import lateral_angle, to_world, wrap
from audition_core.microphones import Microphones
from audition_core.microphones.files import save_array_calibration
from audition_core.microphones.monitor import left_out
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array
from binaural_frontend.bearing.direction import peak_azimuth
from binaural_frontend.evidence.aperture import Aperture, Tells
from binaural_frontend.frontend import CUE_ROW, Frontend
from binaural_frontend.settings import FrontendSettings

_EARS_S = 6e-4  # Azimuths are fitted as the delays that they would give between two ears.
_MOST_LOST = 0.25


@dataclass(frozen=True)
class ArrayCalibration:
    """`heard` and `expected` (n,) are each frame's azimuth, or for a cone its lateral angle."""

    microphones: Microphones
    rig: Rig
    heard: Array
    expected: Array

    @property
    def facts(self) -> dict[str, object]:
        """What was found, besides the rig's settings."""
        return {"kind": "array", "gain_db": 0.0, "inverted": False}

    @property
    def misses_deg(self) -> Array:
        """How far each frame's direction is from the fit."""
        return np.degrees(np.abs(wrap(self.heard - self.expected)))

    def save(self, path: Path) -> None:
        """The array and its settings."""
        save_array_calibration(self.microphones, path, self.rig.settings)

    def draw(self, path: Path) -> None:
        """The frames' directions, over those that odometry gives."""
        with fit_plot(path, self.misses_deg) as axes:
            axes.plot(
                *np.degrees([self.expected, self.heard]), ".", ms=3, color="0.5", label="onsets"
            )
            axes.axline((0, 0), slope=1, color="#d95f02", label="fit")
            axes.set(xlabel="direction by odometry (deg)", ylabel="direction heard (deg)")


def calibrate_array(blocks: Iterable[AudioBlock], track: PoseTrack, mics: str) -> ArrayCalibration:
    """As `calibrate`, for the array that `mics` names. Raises ValueError."""
    microphones = FrontendSettings(mics=mics).microphones()
    assert microphones, "mics is not empty"
    aperture = Aperture.of(microphones)
    times_s, heard = _onsets(blocks, track, mics)
    heard = wrap(heard - aperture.turn)
    rig = fit_rig(times_s, _EARS_S * np.sin(heard), track)
    require_all_sides(rig)

    # The sine is the same for a mirrored array that faces the other way.
    rig = replace(rig, head_yaw=float(wrap(rig.head_yaw - aperture.turn)))
    if round_about := Tells.AZIMUTH in aperture.tells:
        other_way = bool(np.cos(heard) @ np.cos(rig.azimuths) < 0)
    else:
        other_way = abs(rig.head_yaw) > np.pi / 2
    if other_way:
        yaw = float(wrap(rig.head_yaw + np.pi))
        rig = replace(
            rig, head_yaw=yaw, swapped=not rig.swapped, azimuths=wrap(rig.azimuths + np.pi)
        )
    heard, expected = -heard if rig.swapped else heard, rig.azimuths
    if not round_about:
        heard, expected = lateral_angle(heard), lateral_angle(expected)
    origin_m = to_world(np.append(rig.head_m, rig.head_yaw), -microphones.centre_m)
    result = ArrayCalibration(microphones, replace(rig, head_m=origin_m), heard, expected)
    require_a_fit(rig, result.misses_deg, "; check the order of the channels too")
    return result


def _onsets(blocks: Iterable[AudioBlock], track: PoseTrack, mics: str) -> tuple[Array, Array]:
    """The times and azimuths of the strong frames in which all microphones worked."""
    frontend = Frontend(FrontendSettings(mics=mics), auditory_cues=False)
    kept, faulty, count = [np.zeros(0, CUE_ROW)], [], 0
    for count, block in enumerate(blocks, 1):  # noqa: B007
        rows = frontend.process(block.samples, block.start_s)
        if len(frontend.left_out):
            faulty.append(frontend.left_out)
        else:
            kept.append(rows[rows["onset_weight"] > LEAST_WEIGHT])
    if len(faulty) > _MOST_LOST * count:
        raise ValueError(f"{left_out(faulty[-1])}; mend that, or take it out of the table")
    rows = np.concatenate(kept)
    rows = rows[track.covers(rows["time_s"])]
    require_sound(len(rows))
    return rows["time_s"], np.array([peak_azimuth(each) for each in rows["onset_evidence"]])
