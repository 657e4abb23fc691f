"""Which of the sounds that were placed is the one that a classifier detected.

A classifier names the species in a few seconds of one recorder's audio, in which several birds may
sing. Events of one place and pitch are taken for one *voice* v, which evokes species s at a rate
θ(v, s). A detection's confidence is modelled as Σ θ(v, s) a over the events that it overlaps, where
a says how audible each is in it. θ is fitted by expectation maximization, so that a species goes to
the voice that it follows, near the recorders that detect it.
"""

import numpy as np
from scipy.spatial.distance import cdist

from array_triangulation.survey.species.modes import modes, resolution_m
from audition_core.audio import SPEED_OF_SOUND_M_S
from audition_core.typing import Array

_PAIR = np.dtype([("event", "i8"), ("detection", "i8"), ("audibility", "f8")])
_LEAST_OVERLAP = 0.25  # Of the shorter's time, and of the narrower's band.
_VOICE_OCTAVES = 0.5
_ITERATIONS = 12
# A voice can have a species only if some of its events clearly win a detection of it. These were
# tuned on simulated choruses with a bird that the classifier does not know.
_CLEAR_SHARE, _LEAST_SHARE = 0.6, 0.25
_LEAST_WINS = 0.2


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
    points_m = np.column_stack([events["x"], events["y"]])
    distances_m = np.linalg.norm(places_m[..., :2] - points_m[:, None], axis=2)
    nearness = 1 / (1 + (2 * distances_m / _spacing_m(places_m)) ** 2)
    pairs = _pairs(events, detections, distances_m, nearness)
    event, detection = pairs["event"], pairs["detection"]
    octaves = np.log2(np.maximum(events["low_hz"] * events["high_hz"], 1)) / 2
    voices = modes(np.c_[points_m / resolution_m(events, song_post_m), octaves / _VOICE_OCTAVES])
    names, kinds = np.unique(detections["species"].astype(str), return_inverse=True)
    claim = _numbered(voices[event], kinds[detection])
    listened = nearness[:, np.unique(detections["array"])].sum(axis=1)
    exposure = np.zeros(claim.max(initial=-1) + 1)
    exposure[claim] = np.bincount(voices, listened)[voices[event]]

    sure, rates = detections["confidence"][detection], np.ones(len(exposure))
    for _ in range(_ITERATIONS):
        evoked = rates[claim] * pairs["audibility"] + 1e-12
        shares = evoked / np.bincount(detection, evoked)[detection]
        rates = np.bincount(claim, shares * sure) / exposure

    together = _numbered(voices[event], detection)
    shares = np.bincount(together, shares)[together]
    won = np.flatnonzero(shares > _CLEAR_SHARE)
    won = won[np.unique(_numbered(event[won], claim[won]), return_index=True)[1]]
    wins = np.bincount(claim[won], minlength=len(rates))[claim]
    clear = wins >= _LEAST_WINS * np.bincount(voices)[voices[event]]
    order = np.lexsort([sure, rates[claim]])
    order = order[(clear & (shares > _LEAST_SHARE))[order]][::-1]
    best = order[np.unique(event[order], return_index=True)[1]]
    species[event[best]], confidence[event[best]] = names[kinds[detection[best]]], sure[best]
    return species, confidence


def _pairs(events: Array, detections: Array, distances_m: Array, nearness: Array) -> Array:
    """Rows of `_PAIR`, for the events and detections that overlap in time and in pitch."""
    late_s = (distances_m - distances_m.min(axis=1, keepdims=True)) / SPEED_OF_SOUND_M_S
    firsts = np.searchsorted(np.maximum.accumulate(detections["end_s"]), events["start_s"])
    lasts = np.searchsorted(detections["start_s"], events["end_s"] + late_s.max(axis=1))
    counts = np.maximum(lasts - firsts, 0)
    event = np.repeat(np.arange(len(events)), counts)
    detection = np.arange(len(event)) - np.repeat(np.cumsum(counts) - counts - firsts, counts)
    at = event, detections["array"][detection]
    in_time = _overlap(
        [events[name][event] + late_s[at] for name in ("start_s", "end_s")],
        [detections[name][detection] for name in ("start_s", "end_s")],
    )
    in_pitch = _overlap(
        [events[name][event] for name in ("low_hz", "high_hz")],
        [detections[name][detection] for name in ("low_hz", "high_hz")],
    )
    in_pitch[events["high_hz"][event] == 0] = 1  # Directions that came without a sound.
    pairs = np.rec.fromarrays([event, detection, in_time * in_pitch * nearness[at]], _PAIR)
    return pairs[np.minimum(in_time, in_pitch) >= _LEAST_OVERLAP]


def _overlap(first: list[Array], second: list[Array]) -> Array:
    """Of ranges (2, n), as a share of the shorter. A point within a range has all of it."""
    both = np.minimum(first[1], second[1]) - np.maximum(first[0], second[0])
    return (both + 1e-3) / (np.minimum(first[1] - first[0], second[1] - second[0]) + 1e-3)


def _numbered(first: Array, second: Array) -> Array:
    """A number from 0 for each different pair."""
    return np.unique(first * (second.max(initial=0) + 1) + second, return_inverse=True)[1]


def _spacing_m(places_m: Array) -> float:
    """Between a recorder and its nearest neighbour."""
    first_m = places_m.reshape(-1, *places_m.shape[-2:])[0]
    return float(np.median(np.sort(cdist(first_m, first_m))[:, 1]))
