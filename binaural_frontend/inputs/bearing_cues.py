"""Another program's bearings as cues, so that the localizer takes them as it does onsets."""

import numpy as np

from audition_core.geometry import wrap
from audition_core.microphones.bearings import STEP_S, Bearings
from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME_S
from binaural_frontend.evidence.aperture import Aperture, Tells
from binaural_frontend.evidence.steering import AZIMUTHS
from binaural_frontend.frontend import CUE_ROW
from binaural_frontend.settings import FrontendSettings

_FRAMES = round(STEP_S / FRAME_S)
_WEIGHT = 16.0  # Of a bearing over its step: that of a plain syllable.
_PEAK = 1.1  # For each unit of weight, as in an ordinary room.
_WIDTH_RAD = np.radians(8)
_ZENITH = np.cos(np.radians(15))  # A direction above this has no azimuth to speak of.
_LEVEL_DB, _SILENCE_DB = -30.0, -90.0  # They come with no level.


def bearing_cues(bearings: Bearings, settings: FrontendSettings) -> Array:
    """The step's `CUE_ROW`s. Each frame has one bearing, so the strongest four are taken.

    The program's array is taken to tell the azimuth, unless `mics` shows that it gives a cone.
    Elevations are not used as such: many programs search only one.
    """
    rows = np.zeros(_FRAMES, CUE_ROW)
    rows["time_s"] = (
        bearings.start_s - settings.audio_delay_s + FRAME_S * (np.arange(_FRAMES) + 0.5)
    )
    rows["level_db"], rows["spectrum_db"] = _SILENCE_DB, _SILENCE_DB
    microphones = settings.microphones()
    aperture = Aperture.of(microphones) if microphones else Aperture(Tells.AZIMUTH)
    aperture._replace(tells=aperture.tells & Tells.AZIMUTH | Tells.SECOND_HAND).write(rows)

    ahead, left, up = aperture.basis @ bearings.directions.T
    left = -left if settings.swap_ears else left
    if Tells.AZIMUTH in aperture.tells:
        misses = wrap(AZIMUTHS - np.arctan2(left, ahead)[np.abs(up) < _ZENITH, None])
    else:
        misses = np.arcsin(np.sin(AZIMUTHS - aperture.turn)) - np.arcsin(left.clip(-1, 1))[:, None]
    if not len(misses):
        return rows
    peaks = np.exp(-((misses / _WIDTH_RAD) ** 2) / 2)
    peaks -= peaks.mean(axis=1, keepdims=True)
    turns = np.arange(_FRAMES) % len(peaks)
    rows["onset_weight"] = weights = _WEIGHT / np.bincount(turns)[turns]
    rows["onset_evidence"] = (_PEAK * weights / peaks.max(axis=1)[turns])[:, None] * peaks[turns]
    rows["level_db"], rows["sound"] = _LEVEL_DB, 1
    rows["spectrum_db"] = _LEVEL_DB - 10 * np.log10(rows["spectrum_db"].shape[1])
    return rows
