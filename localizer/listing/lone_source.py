"""The list's one entry, for an estimator that believes in a single source."""

from collections.abc import Iterator

import numpy as np

from audition_core.typing import Array
from localizer.belief import HeadAt
from localizer.estimator import Estimator, UsesWalls
from localizer.listing.source import Source
from localizer.listing.status import Status
from localizer.settings import LocalizerSettings
from localizer.tracking.voice import Voice, powers_of


class LoneSource:
    """All sound that tells the estimator anything is taken for that source's."""

    def __init__(
        self, settings: LocalizerSettings, estimator: Estimator, ids: Iterator[int]
    ) -> None:
        self._estimator, self._ids, self._id = estimator, ids, 0
        self._doubt = estimator.unconfirmed if isinstance(estimator, UsesWalls) else str
        self._status, self._voice = Status(settings), Voice()
        self._first_s, self._told_s = np.inf, -np.inf

    def told(self, time_s: float, cues: Array, head_at: HeadAt) -> None:
        """The estimator has made use of these `CUE_ROW`s."""
        self._told_s = time_s
        powers = powers_of(cues["spectrum_db"])
        self._voice.add(powers, head_at(cues["time_s"]), np.ones(len(cues)), powers)

    def sources(self, time_s: float, listener_m: Array) -> tuple[Source | None, list[Source]]:
        """As `TrackedSources.sources`."""
        if not (belief := self._estimator.belief()):
            return None, []
        heard_s = self._estimator.heard_s
        judged = self._status.judge(time_s, belief, listener_m, heard_s, self._told_s, self._doubt)
        self._id, self._first_s = self._id or next(self._ids), min(self._first_s, heard_s)
        level_db = self._voice.level_db(np.append(belief.position_m, belief.height_m))
        main = Source(
            self._id, *judged, belief, level_db, self._first_s, heard_s, False, np.zeros(2)
        )
        return main, [main]
