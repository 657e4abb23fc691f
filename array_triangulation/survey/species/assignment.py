"""Which of the sounds that were placed is the one that a classifier detected.

A classifier names the species in a few seconds of one recorder's audio, in which several birds may
sing. Events of one place and pitch are taken for one *voice* v, which evokes species s at a rate
θ(v, s). A detection's confidence is modelled as Σ θ(v, s) a over the events that it overlaps, where
a says how audible each is in it. θ is fitted by expectation maximization, so that a species goes to
the voice that it follows, near the recorders that detect it. Where birds always sing together,
other solutions fit as well; so a species stands only if it survives refits with jittered scores.
"""

import numpy as np
from scipy.spatial.distance import cdist

from array_triangulation.survey.species.modes import modes, resolution_m
from audition_core.audio import SPEED_OF_SOUND_M_S
from audition_core.typing import Array

_LEAST_OVERLAP = 0.25  # Of the shorter's time, and of the narrower's band.
_VOICE_OCTAVES, _REGISTER_OCTAVES = 0.5, 0.25
_ITERATIONS = 12
# A voice can have a species only if some of its events clearly win a detection of it. These were
# tuned on simulated choruses with a bird that the classifier does not know.
_CLEAR_SHARE, _LEAST_SHARE = 0.6, 0.25
_LEAST_WINS = 0.2
_PRIOR_SONGS = 3  # The weight of the other voices of the same pitch.
_REFITS, _JITTER, _LEAST_AGREEMENT = 6, 0.5, 0.8


def assign_species(
    events: Array, detections: Array, places_m: Array, song_post_m: float
) -> tuple[Array, Array]:
    """Each event's species and the classifier's confidence, or "" and NaN.

    `events` are of `EVENT_ROW`, and `detections` of `DETECTION_ROW` in order of time, at the
    recorders in `places_m`: (R, 3), or (events, R, 3) if any was moved.
    """
    species, confidence = np.full(len(events), "", object), np.full(len(events), np.nan)
    detections = detections[detections["species"] != ""]
    if not (len(events) and len(detections)):
        return species, confidence
    names, kinds = np.unique(detections["species"].astype(str), return_inverse=True)
    model, rng = _Model(events, detections, kinds, places_m, song_post_m), np.random.default_rng(0)
    sure = detections["confidence"]
    best = model.fitted(sure)
    kind_of = np.r_[kinds, -1]
    again = [model.fitted(sure * rng.lognormal(0, _JITTER, len(sure))) for _ in range(_REFITS)]
    steady = (best >= 0) & (np.mean(kind_of[again] == kind_of[best], axis=0) >= _LEAST_AGREEMENT)
    species[steady], confidence[steady] = names[kinds[best[steady]]], sure[best[steady]]
    return species, confidence


class _Model:
    """Its arrays have an entry for each pair of an event and a detection that overlap.

    A *claim* is a voice and a species, and has a rate θ. Its *kin* are the claims to that species
    by all voices in the same register, towards whose rate it is drawn.
    """

    def __init__(
        self, events: Array, detections: Array, kinds: Array, places_m: Array, song_post_m: float
    ) -> None:
        points_m = np.column_stack([events["x"], events["y"]])
        distances_m = np.linalg.norm(places_m[..., :2] - points_m[:, None], axis=2)
        nearness = 1 / (1 + (2 * distances_m / _spacing_m(places_m)) ** 2)
        event, detection, self._covered = _pairs(events, detections, distances_m)
        self._audibility = self._covered * nearness[event, detections["array"][detection]]
        octaves = np.log2(np.maximum(events["low_hz"] * events["high_hz"], 1))[:, None] / 2
        voices = modes(
            np.c_[points_m / resolution_m(events, song_post_m), octaves / _VOICE_OCTAVES]
        )
        registers = modes(octaves / _REGISTER_OCTAVES)
        listened = nearness[:, np.unique(detections["array"])].sum(axis=1)
        self._events, self._event, self._detection = len(events), event, detection
        self._claim = _numbered(voices[event], kinds[detection])
        self._kin = _numbered(registers[event], kinds[detection])
        self._exposure = np.bincount(voices, listened)[voices[event]]
        self._kin_exposure = np.bincount(registers, listened)[registers[event]]
        self._prior = _PRIOR_SONGS * listened[event]
        self._songs = np.bincount(voices)[voices[event]]
        self._voice_in_detection = _numbered(voices[event], detection)
        self._event_in_claim = _numbered(event, self._claim)

    def fitted(self, confidences: Array) -> Array:
        """The surest detection of each event's species, or -1."""
        sure, rates = confidences[self._detection], np.ones(len(self._event))
        for _ in range(_ITERATIONS):
            evoked = rates * self._audibility + 1e-12
            shares = evoked / _totals(self._detection, evoked)
            evidence = shares * sure * self._covered
            usual = _totals(self._kin, evidence) / self._kin_exposure
            rates = _totals(self._claim, evidence) + self._prior * usual
            rates /= self._exposure + self._prior
        shares = _totals(self._voice_in_detection, shares)
        won = shares > _CLEAR_SHARE
        wins = _totals(self._claim, won / _totals(self._event_in_claim, won).clip(1))
        able = np.flatnonzero((wins >= _LEAST_WINS * self._songs) & (shares > _LEAST_SHARE))
        able = able[np.lexsort([-sure[able], -rates[able]])]
        named, first = np.unique(self._event[able], return_index=True)
        best = np.full(self._events, -1)
        best[named] = self._detection[able[first]]
        return best


def _totals(groups: Array, values: Array) -> Array:
    """For each of the `values`, the sum over its group."""
    return np.bincount(groups, values)[groups]


def _pairs(events: Array, detections: Array, distances_m: Array) -> tuple[Array, Array, Array]:
    """The events and the detections that overlap in time and in pitch, and the share covered."""
    late_s = (distances_m - distances_m.min(axis=1, keepdims=True)) / SPEED_OF_SOUND_M_S
    firsts = np.searchsorted(np.maximum.accumulate(detections["end_s"]), events["start_s"])
    lasts = np.searchsorted(detections["start_s"], events["end_s"] + late_s.max(axis=1))
    counts = np.maximum(lasts - firsts, 0)
    event = np.repeat(np.arange(len(events)), counts)
    detection = np.arange(len(event)) - np.repeat(np.cumsum(counts) - counts - firsts, counts)
    at = event, detections["array"][detection]
    in_time, of_time = _overlap(
        [events[name][event] + late_s[at] for name in ("start_s", "end_s")],
        [detections[name][detection] for name in ("start_s", "end_s")],
    )
    in_pitch, of_band = _overlap(
        [events[name][event] for name in ("low_hz", "high_hz")],
        [detections[name][detection] for name in ("low_hz", "high_hz")],
    )
    unknown = events["high_hz"][event] == 0  # Directions that came without a sound.
    in_pitch[unknown] = of_band[unknown] = 1
    kept = np.minimum(in_time, in_pitch) >= _LEAST_OVERLAP
    return event[kept], detection[kept], (of_time * of_band)[kept]


def _overlap(first: list[Array], second: list[Array]) -> tuple[Array, Array]:
    """Of ranges (2, n), as a share of the shorter, and of the first. A point has all or none."""
    both = np.minimum(first[1], second[1]) - np.maximum(first[0], second[0]) + 1e-3
    own, other = first[1] - first[0] + 1e-3, second[1] - second[0] + 1e-3
    return both / np.minimum(own, other), both / own


def _numbered(first: Array, second: Array) -> Array:
    """A number from 0 for each different pair."""
    return np.unique(first * (second.max(initial=0) + 1) + second, return_inverse=True)[1]


def _spacing_m(places_m: Array) -> float:
    """Between a recorder and its nearest neighbour."""
    first_m = places_m.reshape(-1, *places_m.shape[-2:])[0]
    return float(np.median(np.sort(cdist(first_m, first_m))[:, 1]))
