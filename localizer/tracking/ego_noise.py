"""Tells ego-noise, the robot's own hum, from a steady source: it turns with the head."""

from collections import deque

import numpy as np

from audition_core.geometry import wrap
from audition_core.typing import Array

_TURN_RAD = np.radians(30)
_SAME = 0.8  # Correlation of evidence by azimuth.
_RECENT_S = 10.0
_STILL = 0.003  # Metres or radians.
_MOST_PATTERNS = 16
_LEAST_RISE_DB = 6.0  # Driving off must not pass for the onset's sound going on.
_STEPS_BEFORE = 5


class EgoNoise:
    """Remembers the patterns of evidence that have stayed the same through a turn.

    An alarm's standing waves can do that too. But it starts with an onset, which the robot's noise
    does not, so nothing is the robot's own for as long as the level that an onset brought is held.
    """

    def __init__(self) -> None:
        self._patterns: list[Array] = []
        self._pose: Array = np.zeros(3)
        # By whether the robot was moving: when it last heard a pattern, and its first yaw and it.
        self._heard: dict[bool, tuple[float, float, Array]] = {}
        self._levels_db: deque[float] = deque(maxlen=_STEPS_BEFORE)
        self._held_above_db = np.inf

    def note_level(self, level_db: float, onset: bool) -> None:
        """Take the level of the next 100 ms, and whether they hold a telling onset."""
        self._levels_db.append(level_db)
        if level_db < self._held_above_db:
            self._held_above_db = np.inf
        if onset:
            before_db = min(self._levels_db)
            rise_db = max((level_db - before_db) / 2, _LEAST_RISE_DB)
            self._held_above_db = min(self._held_above_db, before_db + rise_db)

    @property
    def is_all_there_is(self) -> bool:
        """Whether the robot is known to be noisy, and no onset's sound is heard over it."""
        return bool(self._patterns) and self._held_above_db == np.inf

    def explains(self, time_s: float, pose: Array, evidence: Array) -> bool:
        """Whether steady `evidence` (azimuths,), heard at `pose`, is the robot's own."""
        yaw, moving, self._pose = pose[2], np.abs(pose - self._pose).max() > _STILL, pose
        if self._held_above_db < np.inf:
            return False
        if self._patterns and moving:  # Motors differ with speed, so such a robot listens standing.
            return True
        pattern = evidence / (np.linalg.norm(evidence) + 1e-12)
        known = any(pattern @ learned > _SAME for learned in self._patterns)
        for key in {bool(moving), False}:  # A fan is heard standing too, whatever the motors did.
            heard_s, first_yaw, first = self._heard.get(key, (-np.inf, yaw, pattern))
            if pattern @ first > _SAME and time_s - heard_s < _RECENT_S:
                # A half turn leaves a source straight ahead sounding much the same, too.
                if not known and abs(np.sin(wrap(yaw - first_yaw))) > np.sin(_TURN_RAD):
                    self._patterns = [*self._patterns, first, pattern][-_MOST_PATTERNS:]
                    known = True
                self._heard[key] = time_s, first_yaw, first
            elif key == moving:
                self._heard[key] = time_s, yaw, pattern
        return known
