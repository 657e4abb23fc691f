"""Notices when what is heard no longer fits the belief."""

from collections import deque
from dataclasses import replace

import numpy as np

from localizer.filter.keyframes import Keyframe

_SUPPORT = 1.5  # The belief foresaw the sound this much better than chance.
_LEAST_SURPRISE = 7.0  # In nats: about three clear sounds from elsewhere.
# Longer than a pause, so that a second talker does not take over whenever the first is quiet.
_UNSUPPORTED_S = 4.5


class ChangeDetector:
    """Adds up how surprising the sounds have been since one last supported the belief."""

    def __init__(self) -> None:
        self.unexplained: deque[Keyframe] = deque(maxlen=50)
        self.supported_s = -np.inf
        self._surprise = 0.0

    def note(self, observation: Keyframe, agreement: float) -> None:
        """`agreement` is a sound's likelihood under the belief, over that of chance."""
        if agreement > _SUPPORT:
            self.clear(observation.time_s)
        else:
            self.unexplained.append(replace(observation))
            self._surprise = max(self._surprise - np.log(agreement), 0.0)

    def clear(self, time_s: float) -> None:
        """The belief holds at `time_s`."""
        self.supported_s = time_s
        self.unexplained.clear()
        self._surprise = 0.0

    def has_changed(self, time_s: float) -> bool:
        """Whether the source has moved, or never was where it is believed to be."""
        unsupported = time_s - self.supported_s > _UNSUPPORTED_S
        return unsupported and self._surprise > _LEAST_SURPRISE
