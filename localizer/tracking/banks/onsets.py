"""Sounds with onsets, such as speech and beeps, and the bank of their sources."""

import numpy as np

from binaural_frontend.evidence.onsets import TELLING_WEIGHT, adds_up, has_direction
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.tracking.association.frames import Step
from localizer.tracking.banks.bank import Bank
from localizer.tracking.track import Track

_FAINT_S = 10.0  # Faint sounds that follow each other within this are summed, to start a belief.


class Onsets:
    """`time_s` is that of the last onset that counted."""

    def __init__(self, bank: Bank) -> None:
        self.bank, self.time_s = bank, -np.inf
        self._faint: Keyframe | None = None

    def take(self, step: Step, noisy: bool) -> tuple[bool, Track | None]:
        """Whether it told anything, and whose it clearly was. The robot itself may be `noisy`."""
        bank, telling = self.bank, step.weights.sum() >= TELLING_WEIGHT
        unclaimed = not bank.tracks
        fits = bank.hear(step)
        if unclaimed:
            first = step.observation()
            assert first
            if telling and has_direction(first.evidence, first.weight):
                if max(fits.values(), default=0) > 1:
                    return False, None
            elif noisy or not (first := self._sum_faint(first)):
                return False, None
            bank.begin(first)
        if not (telling or unclaimed):
            return True, None
        self.time_s = step.time_s
        owners = [track for track in bank.tracks if fits.get(track, np.inf) > 0]
        return True, max(owners, key=lambda track: fits.get(track, np.inf), default=None)

    def _sum_faint(self, observation: Keyframe) -> Keyframe | None:
        """The faint sounds heard at this pose, once they add up to a direction."""
        faint, time_s = self._faint, observation.time_s
        if faint and faint.reaches(observation.pose) and time_s - faint.time_s < _FAINT_S:
            faint.absorb(observation)
        else:
            faint, observation.heaviest = observation, observation.weight
        # One alone may be noise that was switched on.
        enough = faint.weight > 2 * faint.heaviest and adds_up(faint.evidence, faint.weight)
        self._faint = None if enough else faint
        return faint if enough else None
