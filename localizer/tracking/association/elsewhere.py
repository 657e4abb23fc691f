"""The odds that a source is no longer where it is believed to be, over every time and place.

Two ears tell little of a sound at their side, which is where a robot that circles a source keeps
it. A sound from farther off then fits the old place's bearings for long. But it is fainter and more
diffuse, and each rival place says by how much.
"""

import numpy as np

from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Tells
from localizer.tracking.association.frames import Frames
from localizer.tracking.association.gains import members_of
from localizer.walls.walls import Walls

_PAST_S, _MOVED_WITHIN_S = 32.0, 20.0
_RINGS_M, _TYPICAL_M, _APART_M = np.geomspace(0.7, 5, 6), 3.0, 0.6
_RIVALS = _RINGS_M * np.exp(2j * np.pi / 60 * (np.arange(60)[:, None] + 0.382 * np.arange(6)))
_HEARD_WORTH, _HALF_WORTH, _ASTRAY = 0.5, 7.0, 0.1
# A logistic fit to simulated searches, with and without a move, on seeds from 100000.
_MOVES_PER_S = 0.07
_TEMPERING, _MOST_AGAINST = 0.26, 2.0  # Of a second's bearings.
_REVERBERANT_M, _DIFFUSENESS_PER_M = 2.5, 0.058
# How a cue varies from second to second and for good, and the share by which a forecast errs.
_LEVEL_SIGMAS_DB, _SCORE_SIGMAS = (2.3, 1.0, 0.25), (0.065, 0.033, 0.36)
_PRIOR_SECONDS, _FREEDOM = 4.0, 8
_UNSURE = 0.5  # Of the change that the robot's own driving should bring.


def log_odds_elsewhere(frames: Frames, shares: Array, own_m: Array, walls: Walls | None) -> float:
    """For a source that has its `shares` (frames,), and is at one of the places `own_m` (n, 3)."""
    times_s, place_m = frames.times_s, own_m.mean(axis=0)
    first = int(times_s.searchsorted(times_s[-1] - _PAST_S))
    starts = np.flatnonzero(np.diff(np.floor(times_s[first:]), prepend=-np.inf))
    seconds = members_of(starts, len(frames) - first)
    seconds *= shares[first:]
    weights, worths = frames.weights[first:], seconds * np.sqrt(frames.weights[first:])
    heard = worths.sum(axis=1) > _HEARD_WORTH
    if not heard.any() or Tells.SECOND_HAND in frames.aperture.tells:  # That has neither cue.
        return -np.inf
    seconds, worths, starts_s = seconds[heard], worths[heard], times_s[first + starts[heard]]
    listeners = _means(worths, frames.poses[first:, :2] @ [1, 1j])

    place, rivals = complex(*place_m[:2]), _RIVALS.ravel() + listeners[-1]
    ranges_m = np.abs(_RIVALS.ravel())
    logs = np.log(ranges_m + 0.3) - (ranges_m / _TYPICAL_M) ** 2 / 2
    logs += walls.log_prior(rivals) if walls else 0
    logs -= np.logaddexp.reduce(logs)
    apart = np.abs(rivals - place) > _APART_M
    rivals, logs = rivals[apart], logs[apart]

    rivals_m = np.c_[rivals.real, rivals.imag, np.full(len(rivals), place_m[2])]
    fits = frames.at(frames.directions(np.vstack([own_m, rivals_m]), first))
    own, theirs = np.split(seconds @ np.log(fits + _ASTRAY), [len(own_m)], axis=1)
    gains = theirs - np.logaddexp.reduce(own, axis=1, keepdims=True) + np.log(len(own_m))
    gains *= _TEMPERING
    gains = np.maximum(gains, _MOST_AGAINST * np.tanh(gains / _MOST_AGAINST))

    # Rows are the seconds at which it may have moved, and columns the rivals.
    since = starts_s >= starts_s[starts_s > starts_s[-1] - _MOVED_WITHIN_S, None]
    logs = logs + since @ gains
    squares_m2 = np.abs(listeners[:, None] - np.append(place, rivals)) ** 2 + place_m[2] ** 2 + 1e-6
    trust = 1 / (1 + _HALF_WORTH / worths.sum(axis=1))
    levels_db = _means(seconds * weights, frames.levels_db[first:])
    expected_db = 10 * np.log10(1 / squares_m2 + _REVERBERANT_M**-2)
    logs += _log_ratios(levels_db, expected_db, trust, since, _LEVEL_SIGMAS_DB)
    scores = _means(worths, frames.evidence[first:].max(axis=1) / weights)
    expected = -_DIFFUSENESS_PER_M * np.sqrt(squares_m2)
    logs += _log_ratios(scores, expected, trust, since, _SCORE_SIGMAS)
    return float(np.log(_MOVES_PER_S * np.exp(logs - logs.max()).sum()) + logs.max())


def _means(weights: Array, values: Array) -> Array:
    return weights @ values / (weights.sum(axis=1) + 1e-9).reshape(-1, *[1] * (values.ndim - 1))


def _log_ratios(
    cue: Array, expected: Array, trust: Array, since: Array, sigmas: tuple[float, float, float]
) -> Array:
    """Of the change in a `cue` (seconds,) `since` (moves, seconds) each move, for each rival.

    It is `expected` (seconds, 1 + rivals) of the own place and the rivals, up to a constant.
    """
    sigma, lasting, forecast = sigmas
    rest, pairs = cue - expected[:, 0], np.minimum(trust[1:], trust[:-1])
    own = pairs @ np.diff(rest) ** 2 / 2
    own = (own + _PRIOR_SECONDS * sigma**2) / (pairs.sum() + _PRIOR_SECONDS)
    after, before = since * trust, ~since * trust
    variance = own / after.sum(axis=1) + own / (before.sum(axis=1) + 1e-9) + lasting**2
    variance += (_UNSURE * (_means(after, expected[:, 0]) - _means(before, expected[:, 0]))) ** 2
    change = (_means(after, rest) - _means(before, rest))[:, None]
    foreseen = _means(after, expected[:, 1:] - expected[:, :1])
    moved = _log_student(change - foreseen, variance[:, None] + (forecast * foreseen) ** 2)
    return moved - _log_student(change, variance[:, None])


def _log_student(miss: Array, variance: Array) -> Array:
    return -(np.log(variance) + (_FREEDOM + 1) * np.log1p(miss**2 / variance / _FREEDOM)) / 2
