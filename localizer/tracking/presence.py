"""When a source has sounded."""

import numpy as np

MANY_ONSETS = 4
_SUPPORT, _SUPPORT_S = 1.5, 1.0  # Log odds, and the time in which they fade.
_LONG_PAUSE_S = 4.0


class Presence:
    """It first sounded at `first_s`, and last at `heard_s`. A sound that may have been its own came
    at `told_s`. `pause_s` is when its last long pause began and ended. `onsets` counts clear ones.
    """

    def __init__(self, time_s: float) -> None:
        self.first_s = self.heard_s = self.told_s = time_s
        self.pause_s = -np.inf, -np.inf
        self.recount(time_s)

    def recount(self, since_s: float) -> None:
        """The sound from `since_s` on will be noted again."""
        self.heard_s = min(self.heard_s, max(since_s, self.first_s))
        if self.pause_s[0] >= since_s:
            self.pause_s = -np.inf, -np.inf
        self.onsets, self._support, self._noted_s = 0, 0.0, -np.inf

    def note(self, time_s: float, support: float, *, own: bool, onset: bool) -> None:
        """Take a sound that bears the source out by the log odds `support`."""
        faded = self._support * np.exp((self._noted_s - time_s) / _SUPPORT_S)
        self._support, self._noted_s = min(max(faded + support, 0.0), 2 * _SUPPORT), time_s
        if support > 0 and self._support > _SUPPORT:
            if time_s - self.heard_s > _LONG_PAUSE_S:
                self.pause_s = self.heard_s, time_s
            self.heard_s = time_s
        self.told_s = max(self.told_s, time_s) if own else self.told_s
        self.onsets += onset

    def is_pausing(self, time_s: float) -> bool:
        """Whether it has long been silent, and nothing says that this has changed."""
        return not self._support and time_s - self.heard_s > _LONG_PAUSE_S
