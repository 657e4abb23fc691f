"""Tells from a drive whether the left and the right ear are swapped, or an array mirrored.

With swapped ears a straight drive fits the source's mirror image, and a turn on the spot fits the
opposite direction. Only a drive that does both tells: the bearings then diverge. So can those of a
source that moves, which is why an order of the ears is believed only if a still source explains the
sound better than any source does, still or moving, with the other order. A source that overtakes
the robot on a parallel course still looks just like a still one through swapped ears.
"""

from collections import deque
from enum import Enum

import numpy as np
from scipy import ndimage

from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Aperture, Tells
from binaural_frontend.evidence.onsets import TELLING_WEIGHT
from localizer.belief import HeadAt
from localizer.filter.likelihood.bearings import entries
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.settings import LocalizerSettings

# Log odds, and the models' constants, tuned on simulated drives past still and walking sources.
_DECISIVE = 7.0
_SUGGESTIVE = 1.5
_SOURCES = 8192
_KEYFRAMES = 60  # In a stretch. More would narrow the posterior down to a few of the sources.
_STRETCHES = 10
_SIGMA_DEG = 3.0
_OUTLIERS = 0.1
_RANGE_SPREAD = 0.8
_GYRO_BIAS_DEG_S = 0.3
_WANDER_DEG = (3.0, 10.0)  # Of a moving source's bearing in a second.
_ANOTHER_SOURCE = 0.02
_UNUSED, _LEVEL = np.zeros(0), np.zeros(1)


class EarOrder(Enum):
    """What a drive has shown."""

    CONFIRMED = "confirmed"
    UNCHECKED = "unchecked"
    DOUBTFUL = "doubtful"  # A still source fits swapped ears a little better.
    DIVERGENT = "divergent"  # It fits them far better, but a moving one might be the cause.
    SWAPPED = "swapped"


class EarOrderTest:
    """Sums log Bayes factors of swapped ears over the newest stretches of the drive."""

    def __init__(self, settings: LocalizerSettings) -> None:
        self._still = _StillSource(settings)
        self._moving = _MovingSource()
        self._keyframe: Keyframe | None = None
        self._weighed = 0
        self._stretches = deque([(0.0, 0.0)], _STRETCHES)

    @property
    def verdict(self) -> EarOrder:
        """From all but the newest keyframe, which is still listening."""
        if_still, if_any = map(sum, zip(*self._stretches, strict=True))
        if if_still > _DECISIVE:
            return EarOrder.SWAPPED if if_any > _DECISIVE else EarOrder.DIVERGENT
        if if_still > _SUGGESTIVE:
            return EarOrder.DOUBTFUL
        confirmed = if_still < -_DECISIVE and if_any < -_SUGGESTIVE
        return EarOrder.CONFIRMED if confirmed else EarOrder.UNCHECKED

    def update(self, cues: Array, head_at: HeadAt) -> None:
        """Take about 100 ms of cues, until the order is confirmed."""
        if self.verdict is EarOrder.CONFIRMED or cues["onset_weight"].sum() < TELLING_WEIGHT:
            return
        rows = cues[cues["onset_weight"] > 0]
        aperture, poses = Aperture.in_row(rows[-1]), head_at(rows["time_s"])
        for pose, row in zip(aperture.centred(poses), rows, strict=True):
            time_s, keyframe = row["time_s"], self._keyframe
            if not (keyframe and keyframe.aperture == aperture and keyframe.reaches(pose)):
                if keyframe:
                    self._weigh(keyframe)
                keyframe = self._keyframe = Keyframe.empty(time_s, pose, _UNUSED, False)
                keyframe.aperture = aperture
            keyframe.add(time_s, pose, row["onset_evidence"], float(row["onset_weight"]))

    def _weigh(self, keyframe: Keyframe) -> None:
        if self._weighed % _KEYFRAMES == 0:
            self._still.begin(keyframe)
            self._moving.begin(keyframe)
            self._stretches.append((0.0, 0.0))
        self._weighed += 1
        table = (1 - _OUTLIERS) * keyframe.lenient_likelihood(_SIGMA_DEG) + _OUTLIERS
        if Tells.AZIMUTH not in keyframe.aperture.tells:
            # Front and back are left out: another head than the model's can confuse them.
            table = (table + table[::-1]) / 2
        tables = np.stack([table.ravel(), table.ravel()[::-1]])
        still = self._still.log_evidence(keyframe, tables)
        best = np.maximum(still, self._moving.log_evidence(keyframe, tables))
        right, swapped = np.maximum(still - best[::-1], 0)
        self._stretches[-1] = float(still[1] - still[0]), float(swapped - right)


class _StillSource:
    """Monte Carlo over its place and the errors of odometry and head, with no resampling."""

    def __init__(self, settings: LocalizerSettings) -> None:
        normal = np.random.default_rng(0).standard_normal((5, _SOURCES), np.float32)
        azimuths = np.linspace(0, 2 * np.pi, _SOURCES, endpoint=False, dtype=np.float32)
        ranges_m = settings.typical_range_m * np.exp(_RANGE_SPREAD * normal[0])
        self._places_m = ranges_m * [np.cos(azimuths), np.sin(azimuths)]
        self._heights_m = settings.height_sigma_m * normal[1]
        # Of the heading: at the start, for each radian turned, and for each second.
        head_rad, bias_rad_s = np.radians([2 * settings.head_sigma_deg, _GYRO_BIAS_DEG_S])
        sigmas = np.array([head_rad, 1.5 * settings.turn_sigma, bias_rad_s], np.float32)
        self._errors = sigmas[:, None] * normal[2:]

    def begin(self, keyframe: Keyframe) -> None:
        """Centre the prior on `keyframe`."""
        self._first, self._sums = keyframe, np.zeros((2, _SOURCES), np.float32)

    def log_evidence(self, keyframe: Keyframe, tables: Array) -> Array:
        """Of the keyframes so far (2,), given this one's flattened `tables`."""
        first = self._first
        x, y = self._places_m - (keyframe.position_m - first.position_m).astype(np.float32)[:, None]
        since = np.array(
            [1, keyframe.pose[2] - first.pose[2], keyframe.time_s - first.time_s], np.float32
        )
        headings = np.float32(keyframe.pose[2] % (2 * np.pi)) + since @ self._errors
        cos, sin = np.cos(headings), np.sin(headings)
        heard = entries(keyframe.aperture, x * cos + y * sin, y * cos - x * sin, self._heights_m)
        self._sums += np.log(tables).take(heard, axis=1)
        peaks = self._sums.max(axis=1)
        return peaks + np.log(np.exp(self._sums - peaks[:, None]).mean(axis=1))


class _MovingSource:
    """The forward algorithm for a bearing, in whole degrees, that takes a random walk."""

    def begin(self, keyframe: Keyframe) -> None:
        """Know nothing of the bearing."""
        self._time_s, self._sums = keyframe.time_s, np.zeros((len(_WANDER_DEG), 2))
        self._bearings: Array = np.ones((len(_WANDER_DEG), 2, 360))

    def log_evidence(self, keyframe: Keyframe, tables: Array) -> Array:
        """As `_StillSource.log_evidence`, at the pace of wandering that fits best."""
        root_s = np.sqrt(np.clip(keyframe.time_s - self._time_s, 0.01, 30))
        self._time_s = keyframe.time_s
        for bearings, wander_deg in zip(self._bearings, _WANDER_DEG, strict=True):
            bearings[:] = ndimage.gaussian_filter1d(bearings, wander_deg * root_s, mode="wrap")
        azimuths = np.radians(np.arange(360)) - keyframe.pose[2]
        heard = tables[:, entries(keyframe.aperture, np.cos(azimuths), np.sin(azimuths), _LEVEL)]
        joint = ((1 - _ANOTHER_SOURCE) * self._bearings + _ANOTHER_SOURCE) * heard
        evidence = joint.mean(axis=2)
        self._bearings, self._sums = joint / evidence[..., None], self._sums + np.log(evidence)
        return self._sums.max(axis=0)
