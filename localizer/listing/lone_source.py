"""The list's one entry, for an estimator that believes in a single source."""

import numpy as np

from audition_core.typing import Array
from localizer.belief import HeadAt
from localizer.estimator import Estimator, UsesWalls
from localizer.listing.source import Source, State
from localizer.listing.status import Status
from localizer.settings import LocalizerSettings
from localizer.tracking.voice import Voice, powers_of


class LoneSource:
    """All sound that tells the estimator anything is taken for that source's."""

    def __init__(self, settings: LocalizerSettings) -> None:
        self._status, self._voice = Status(settings), Voice()
        self._first_s, self._told_s = np.inf, -np.inf

    def told(self, time_s: float, cues: Array, head_at: HeadAt) -> None:
        """The estimator has made use of these `CUE_ROW`s."""
        self._told_s = time_s
        self._voice.add(powers_of(cues["spectrum_db"]), head_at(cues["time_s"]))

    def source(self, time_s: float, listener_m: Array, estimator: Estimator) -> Source | None:
        """If there is a belief."""
        if not (belief := estimator.belief()):
            return None
        heard_s = estimator.heard_s
        state, reason = self._status.judge(time_s, belief, listener_m, heard_s, self._told_s)
        if state is State.FOUND and isinstance(estimator, UsesWalls) and estimator.unconfirmed():
            state, reason = State.SEARCHING, f"{reason}, but {estimator.unconfirmed()}"
        self._first_s = min(self._first_s, heard_s)
        level_db = self._voice.level_db(np.append(belief.position_m, belief.height_m))
        return Source(
            1, state, reason, belief, level_db, self._first_s, heard_s, False, np.zeros(2)
        )
