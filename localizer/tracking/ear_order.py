"""Tells from a drive whether the left and the right ear are swapped, or an array mirrored.

With swapped ears a straight drive fits the source's mirror image, and a turn on the spot fits the
opposite direction. Only a drive that does both tells: the bearings then diverge. So can those of a
source that moves, which is why an order of the ears is believed only if still sources explain the
sound better than any do, still or moving, with the other order. A source that overtakes the robot
on a parallel course still looks just like a still one through swapped ears.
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
_SELDOM_MOVES = 12.0  # Against a moving source, in each stretch.
_SAMPLES = 8192
_ABOARD = slice(None, None, 8)  # These samples turn with the head, as its rattles do.
_MOST_SOURCES = 3
_KEYFRAMES = 60  # In a stretch. More would narrow the posterior down to a few of the samples.
_JUDGED_EVERY = 4  # Keyframes.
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
    DOUBTFUL = "doubtful"  # Still sources fit swapped ears better, but by little, or badly.
    DIVERGENT = "divergent"  # They fit them far better, but a moving one might be the cause.
    SWAPPED = "swapped"


class EarOrderTest:
    """Sums log Bayes factors of swapped ears over the newest stretches of the drive."""

    def __init__(self, settings: LocalizerSettings) -> None:
        self._still = _StillSources(settings)
        self._moving = _MovingSource()
        self._keyframe: Keyframe | None = None
        self._weighed = 0
        self._stretches = deque([[0.0] * 3], _STRETCHES)

    @property
    def verdict(self) -> EarOrder:
        """From all but the newest few keyframes."""
        if_still, if_likely_still, if_any = map(sum, zip(*self._stretches, strict=True))
        if if_likely_still > _DECISIVE:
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
            self._stretches.append([0.0] * 3)
        self._weighed += 1
        table = (1 - _OUTLIERS) * keyframe.lenient_likelihood(_SIGMA_DEG) + _OUTLIERS
        if Tells.AZIMUTH not in keyframe.aperture.tells:
            # Front and back are left out: another head than the model's can confuse them.
            table = (table + table[::-1]) / 2
        tables = np.stack([table.ravel(), table.ravel()[::-1]])
        self._still.add(keyframe, tables)
        self._moving.add(keyframe, tables)
        if self._weighed % _JUDGED_EVERY == 0:
            still, moving = self._still.log_evidence(), self._moving.log_evidence()
            likely_still = np.logaddexp(still, moving - _SELDOM_MOVES)
            over_any = np.maximum(still - np.maximum(still, moving)[::-1], 0)
            self._stretches[-1] = np.diff([still, likely_still, over_any]).ravel().tolist()


class _StillSources:
    """Monte Carlo over a source's place and the errors of odometry and head, with no resampling."""

    def __init__(self, settings: LocalizerSettings) -> None:
        normal = np.random.default_rng(0).standard_normal((5, _SAMPLES), np.float32)
        azimuths = np.linspace(0, 2 * np.pi, _SAMPLES, endpoint=False, dtype=np.float32)
        ranges_m = settings.typical_range_m * np.exp(_RANGE_SPREAD * normal[0])
        self._places_m = ranges_m * [np.cos(azimuths), np.sin(azimuths)]
        self._heights_m = settings.height_sigma_m * normal[1]
        # Of the heading: at the start, for each radian turned, and for each second.
        head_rad, bias_rad_s = np.radians([2 * settings.head_sigma_deg, _GYRO_BIAS_DEG_S])
        sigmas = np.array([head_rad, 1.5 * settings.turn_sigma, bias_rad_s], np.float32)
        self._errors = sigmas[:, None] * normal[2:]
        self._fits = np.empty((2, _KEYFRAMES, _SAMPLES), np.float32)

    def begin(self, keyframe: Keyframe) -> None:
        """Centre the prior on `keyframe`."""
        self._first, self._count = keyframe, 0

    def add(self, keyframe: Keyframe, tables: Array) -> None:
        """Take a keyframe, with its flattened `tables` for both orders."""
        first = self._first
        x, y = self._places_m - (keyframe.position_m - first.position_m).astype(np.float32)[:, None]
        since = np.array(
            [1, keyframe.pose[2] - first.pose[2], keyframe.time_s - first.time_s], np.float32
        )
        headings = np.float32(keyframe.pose[2] % (2 * np.pi)) + since @ self._errors
        cos, sin = np.cos(headings), np.sin(headings)
        ahead, left = x * cos + y * sin, y * cos - x * sin
        ahead[_ABOARD], left[_ABOARD] = self._places_m[:, _ABOARD]
        heard = entries(keyframe.aperture, ahead, left, self._heights_m)
        self._fits[:, self._count] = tables.take(heard, axis=1)
        self._count += 1

    def log_evidence(self) -> Array:
        """Of the keyframes so far, for both orders (2,)."""
        return np.array([_by_a_few_sources(fits[: self._count]) for fits in self._fits])


def _by_a_few_sources(fits: Array) -> float:
    """The log evidence of `fits` (keyframes, samples), summed over the number of sources.

    They share the keyframes evenly. Each stays at its best sample while the next is integrated
    over, and pays its Occam factor.
    """
    others, occam, evidence = np.zeros((len(fits), 1), np.float32), 1.0, 0.0
    for count in range(1, _MOST_SOURCES + 1):
        joint = np.prod(others + fits, axis=0, dtype=float) / float(count) ** len(fits)
        evidence += occam * joint.mean()
        occam *= joint.mean() / joint.max()
        others += fits[:, [joint.argmax()]]
    return float(np.log(evidence))


class _MovingSource:
    """The forward algorithm for a bearing, in whole degrees, that takes a random walk."""

    def begin(self, keyframe: Keyframe) -> None:
        """Know nothing of the bearing."""
        self._time_s, self._sums = keyframe.time_s, np.zeros((len(_WANDER_DEG), 2))
        self._bearings: Array = np.ones((len(_WANDER_DEG), 2, 360))

    def add(self, keyframe: Keyframe, tables: Array) -> None:
        """As `_StillSources.add`."""
        root_s = np.sqrt(np.clip(keyframe.time_s - self._time_s, 0.01, 30))
        self._time_s = keyframe.time_s
        for bearings, wander_deg in zip(self._bearings, _WANDER_DEG, strict=True):
            bearings[:] = ndimage.gaussian_filter1d(bearings, wander_deg * root_s, mode="wrap")
        azimuths = np.radians(np.arange(360)) - keyframe.pose[2]
        heard = tables[:, entries(keyframe.aperture, np.cos(azimuths), np.sin(azimuths), _LEVEL)]
        joint = ((1 - _ANOTHER_SOURCE) * self._bearings + _ANOTHER_SOURCE) * heard
        evidence = joint.mean(axis=2)
        self._bearings, self._sums = joint / evidence[..., None], self._sums + np.log(evidence)

    def log_evidence(self) -> Array:
        """As `_StillSources.log_evidence`, at the pace of wandering that fits best."""
        return self._sums.max(axis=0)
