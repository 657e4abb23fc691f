"""Joins the fixes of successive windows into sound events, such as songs."""

from collections.abc import Iterable

import numpy as np

from array_triangulation.fusion.bearings import BEARING, azimuth_sigmas
from array_triangulation.fusion.fixes import Fix
from array_triangulation.fusion.triangulation import Rays
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from audition_core.geometry import azimuth_and_elevation, unit_vectors, wrap

_JOINS = 3.0  # Standard deviations.
_BENT = 2.5
_WAVERS = 0.3
_STEADY_PAUSE_S = 10.0


class _Event:
    """Sums over its fixes, for each array."""

    def __init__(self, first: Fix, arrays: int) -> None:
        self.best = first
        self.start_s, self.end_s = first.start_s, first.end_s
        self.bearings = np.zeros(arrays, BEARING)
        self.bearings["array"], self.bearings["steady"] = np.arange(arrays), first.steady
        self.bearings["low_hz"] = self.bearings["high_hz"] = np.nan
        self._vectors, self._weights = np.zeros((arrays, 3)), np.zeros(arrays)
        self._scores = self._weight = self._best_weight = 0.0

    def add(self, fix: Fix) -> None:
        own, votes = fix.bearings["array"], fix.bearings["votes"]
        trust = fix.score + 0.01
        directions = unit_vectors(fix.bearings["azimuth"], fix.bearings["elevation"])
        weights = trust * votes**2
        self._vectors[own] += weights[:, None] * directions
        self._weights[own] += weights
        share = weights / self._weights[own]
        self.bearings["systematic"][own] += share * (
            fix.bearings["systematic"] - self.bearings["systematic"][own]
        )
        self.bearings["random"][own] = np.hypot(
            (1 - share) * self.bearings["random"][own], share * fix.bearings["random"]
        )
        self.bearings["votes"][own] += votes
        self.bearings["low_hz"][own] = np.fmin(self.bearings["low_hz"][own], fix.bearings["low_hz"])
        self.bearings["high_hz"][own] = np.fmax(
            self.bearings["high_hz"][own], fix.bearings["high_hz"]
        )
        self.bearings["azimuth"], self.bearings["elevation"] = azimuth_and_elevation(self._vectors)
        weight = trust * votes.min()
        self._scores, self._weight = self._scores + weight * fix.score, self._weight + weight
        if weight * len(own) ** 4 > self._best_weight:
            self.best, self._best_weight = fix, weight * len(own) ** 4
        self.start_s, self.end_s = min(self.start_s, fix.start_s), max(self.end_s, fix.end_s)

    def misfit(self, fix: Fix, poses: Poses, least: float) -> float:
        """The worst of a fix's azimuths against the event's, in standard deviations."""
        own = self.bearings[fix.bearings["array"]]
        unheard = own["votes"] == 0
        if unheard.all():
            return np.inf
        dx, dy, _ = (self.best.place.position_m - poses.places_m[own["array"]]).T
        expected = np.where(unheard, np.arctan2(dy, dx) - poses.yaws[own["array"]], own["azimuth"])
        # Most of an array's error stays the same while the bird does.
        lasting = np.maximum(poses.lasting()[own["array"]] * np.where(unheard, 1, _WAVERS), least)
        sigmas = azimuth_sigmas(fix.bearings, lasting)
        own["votes"] += unheard * fix.bearings["votes"]
        sigmas = np.hypot(sigmas, azimuth_sigmas(own, lasting))
        sigmas = np.hypot(sigmas, unheard * poses.sigmas[own["array"], 2])
        misses = np.sort(np.abs(wrap(fix.bearings["azimuth"] - expected)) / sigmas)
        if len(misses) > 2:  # Another bird in nearly the same direction bends one array's bearing.
            misses[-1] /= _BENT
        return float(misses.max())

    def pooled(self, poses: Poses, settings: FusionSettings) -> Fix:
        bearings = self.bearings[self.bearings["votes"] > 0]
        place = Rays(bearings, poses, settings).posterior()
        verdict = self._scores / self._weight, self.best.steady, self.best.by_sound
        return Fix(self.start_s, self.end_s, place, *verdict, bearings)


class Events:
    """A fix continues the event whose bearings it shares, unless there has been a pause.

    An event is placed anew from its pooled bearings.
    """

    def __init__(self, poses: Poses, settings: FusionSettings) -> None:
        self._poses, self._settings = poses, settings
        self._open: list[_Event] = []

    def add(self, fixes: Iterable[Fix]) -> list[Fix]:
        """Take fixes in the order of their windows, and give the events that have ended."""
        ended = []
        least = np.radians(self._settings.doa_sigma_deg)
        lead_s = self._settings.window_s + 3 * self._poses.travel_s + 0.2  # Within one window.
        for fix in fixes:
            ended += self._close(fix.start_s - lead_s)
            recent = [
                event
                for event in self._open
                if event.best.steady == fix.steady and not self._over(event, fix.start_s)
            ]
            misfits = [event.misfit(fix, self._poses, least) for event in recent]
            if min(misfits, default=np.inf) < _JOINS:
                event = recent[int(np.argmin(misfits))]
            else:
                self._open.append(event := _Event(fix, len(self._poses)))
            event.add(fix)
        return ended

    def finish(self) -> list[Fix]:
        """The rest."""
        return self._close(np.inf)

    def _over(self, event: _Event, time_s: float) -> bool:
        pause_s = _STEADY_PAUSE_S if event.best.steady else self._settings.pause_s
        return time_s - event.end_s > pause_s + 1e-6

    def _close(self, time_s: float) -> list[Fix]:
        ended = [event for event in self._open if self._over(event, time_s)]
        self._open = [event for event in self._open if event not in ended]
        return [event.pooled(self._poses, self._settings) for event in ended]
