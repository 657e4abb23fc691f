"""Adds an array's bearings to the sounds that the recorders placed without it.

A bearing gives what a few recorders lack most: the way to a sound from outside them. The recorders'
sharp positions first show the array's heading and how much its bearings scatter.
"""

import numpy as np

from array_triangulation.fusion.bearings import azimuth_sigmas
from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.event_table import labelled
from array_triangulation.survey.refinement.adjustment import usual_sigmas
from audition_core.geometry import wrap
from audition_core.geometry.ellipses import worst_sigma_m
from audition_core.position_table import SOURCE
from audition_core.typing import Array

_GATE = 3.0
_TOGETHER = 0.5  # Of the shorter of an event and a track, and of the narrower band.
_PLACE_M, _LEAST_PLACES = 5.0, 5
_NEAREST_M = 1.0


def add_bearings(events: Array, tracks: Array, array: int, poses: Poses) -> None:
    """To rows of `EVENT_ROW`, in place, from one array's `tracks` of `BEARING` in order of time."""
    bit, sources = np.uint64(1 << array), labelled(events, SOURCE)
    which, bearings = _together(events, sources[events["heard_by"][sources] & bit == 0], tracks)
    points_m = np.c_[events["x"], events["y"]][which]
    covariances = events["covariance"][which].reshape(-1, 2, 2).astype(float)
    origin_m, angles = poses.places_m[array, :2], bearings["azimuth"] + poses.yaws[array]
    misses, slopes = _misses(points_m, origin_m, angles)
    unsure = np.einsum("ni,nij,nj->n", slopes, covariances, slopes)
    own = azimuth_sigmas(bearings, usual_sigmas(poses)[array]) ** 2
    own += poses.sigmas[array, :2].max() ** 2 * np.sum(slopes**2, axis=1)
    yaw_variance = poses.sigmas[array, 2] ** 2

    sharp = np.flatnonzero(unsure < own)
    sharp = sharp[np.unique(points_m[sharp] // _PLACE_M, axis=0, return_index=True)[1]]
    if len(sharp) >= _LEAST_PLACES:
        apart = wrap(misses[sharp] - misses[sharp, None])
        centre = np.median(np.abs(apart), axis=1).argmin()
        turn, spread = np.median(apart[centre]), 1.48 * np.median(np.abs(apart[centre]))
        angles, misses = (wrap(one - misses[sharp[centre]] - turn) for one in (angles, misses))
        own, yaw_variance = np.maximum(own, spread**2), spread**2 / len(sharp)

    fits = np.flatnonzero(misses**2 < _GATE**2 * (unsure + own + yaw_variance))
    for rivals in filter(len, np.split(fits, np.flatnonzero(np.diff(which[fits])) + 1)):
        n = rivals[bearings["votes"][rivals].argmax()]
        if np.ptp(misses[rivals]) ** 2 > _GATE**2 * own[n]:  # Two birds, and either may be it.
            continue
        point_m, event = points_m[n], events[which[n]]
        for _ in range(3):  # An iterated Kalman update.
            miss, slope = _misses(point_m, origin_m, angles[n])
            gain = covariances[n] @ slope / (slope @ covariances[n] @ slope + own[n] + yaw_variance)
            point_m = points_m[n] + gain * (miss + slope @ (point_m - points_m[n]))
        covariance = covariances[n] - np.outer(gain, slope @ covariances[n])
        event["x"], event["y"] = point_m
        event["covariance"], event["sigma_m"] = covariance.ravel(), worst_sigma_m(covariance)
        event["arrays"] += 1
        event["heard_by"] |= bit


def _together(events: Array, among: Array, tracks: Array) -> tuple[Array, Array]:
    """The pairs that overlap in time and in pitch: the events' places (n,), and the tracks."""
    tracks = tracks[~tracks["steady"]]
    firsts = np.maximum.accumulate(tracks["end_s"]).searchsorted(events["start_s"][among])
    ends = tracks["start_s"].searchsorted(events["end_s"][among])
    pairs = [(e, t) for e, *own in zip(among, firsts, ends, strict=True) for t in range(*own)]
    which, own = np.reshape(pairs, (-1, 2)).astype(int).T
    kept = np.ones(len(which), bool)
    for low, high in ("start_s", "end_s"), ("low_hz", "high_hz"):
        lows, highs = (np.array([events[key][which], tracks[key][own]]) for key in (low, high))
        # A track with no band, as from ODAS, may be at any pitch.
        kept &= ~(highs.min(axis=0) - lows.max(axis=0) < _TOGETHER * (highs - lows).min(axis=0))
    return which[kept], tracks[own[kept]]


def _misses(points_m: Array, origin_m: Array, angles: Array) -> tuple[Array, Array]:
    """By what angles (...,) rays pass some points (..., 2), and the points' slopes (..., 2)."""
    x, y = np.moveaxis(points_m - origin_m, -1, 0)
    slopes = np.stack([-y, x], axis=-1) / np.maximum(x**2 + y**2, _NEAREST_M**2)[..., None]
    return wrap(angles - np.arctan2(y, x)), slopes
