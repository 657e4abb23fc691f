"""How much each frame sounds like the user's example, which helps to notice a faint source.

It has no say in whose a frame is. Any track would then collect frames that are like the example.
"""

import numpy as np

from audition_core.typing import Array
from localizer.tracking.example import Example
from localizer.tracking.voice import powers_of

# In standard deviations of a frame's score. Chosen on four voices under a TV, in box rooms.
_LEANING, _CLEAR, _MOST = 0.7, 0.25, 2.5
_UNDECIDED_FRAMES = 15.0
_FAINT = 0.3  # Of the odds that a source usually has.


class Likeness:
    """Of the kept frames. It is false without an `example`."""

    def __init__(self, example: Example | None = None) -> None:
        self._example = example
        self._scores: Array = np.zeros(0)

    def __bool__(self) -> bool:
        return bool(self._example)

    def add(self, dropped: int, cues: Array) -> None:
        """Take new frames, for which the first `dropped` have made way."""
        if self._example:
            new = self._example.scores(powers_of(cues["spectrum_db"]))
            self._scores = np.append(self._scores[dropped:], new)

    def odds(self) -> Array:
        """The affinity (frames,) of a faint source that is the example's, by normal densities."""
        return _FAINT * np.exp(_LEANING * (self._standard() - _LEANING / 2))

    def stands_out(self, shares: Array) -> bool:
        """Whether these `shares` (frames,) are clearly more like the example than the rest."""
        if not self._example:
            return False
        return bool(shares @ self._standard() > _CLEAR * (shares.sum() + _UNDECIDED_FRAMES))

    def _standard(self) -> Array:
        scores = self._scores
        return np.clip((scores - scores.mean()) / (scores.std() + 1e-6), -_MOST, _MOST)
