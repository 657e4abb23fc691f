"""Other machines' stamps: their clock's offset, their latency, and jumps in time."""

from collections import deque

_WINDOW_S = 2.0
STEPPED_BACK_S = 0.2  # More than messages overtake each other by.
# A stamp this far before the newest is no late message: a bag has looped, or its sender restarted.
STARTED_OVER_S = 1.0
LONGEST_DELAY_S = 10.0  # No link holds a sensor's messages longer: more is another clock.
AGREE_S = 0.15  # Clocks that differ by less are taken for one.
_DRIFT = 1e-3  # Crystals differ by a tenth of this at most.
_LONGEST_STEP_S = 5.0
_CONVINCING = 3  # Messages in a row.


class ClockOffset:
    """The offset is the least delay of late, since a message can be late but never early.

    One below `tolerance_s` is taken as none: the clocks agree, and stamps beat arrival times.
    """

    def __init__(self, tolerance_s: float = AGREE_S) -> None:
        self._tolerance_s = tolerance_s
        self._delays: deque[tuple[float, float]] = deque(maxlen=1000)
        self._stamp_s = -float("inf")
        self.offset_s = 0.0

    def align(self, stamp_s: float, arrival_s: float, *, replayed: bool = False) -> float:
        """The local time of a stamp. If `replayed`, a rise in delay is this node's own lag."""
        stepped = self._delays and arrival_s < self._delays[-1][0]
        if stepped or stamp_s < self._stamp_s - STEPPED_BACK_S:
            self._delays.clear()
        self._stamp_s = stamp_s
        while self._delays and self._delays[-1][1] >= arrival_s - stamp_s:
            self._delays.pop()  # It can never be the least again, which is thus the first.
        self._delays.append((arrival_s, arrival_s - stamp_s))
        while not replayed and self._delays[0][0] < arrival_s - _WINDOW_S:
            self._delays.popleft()
        least_s = self._delays[0][1]
        # Half the tolerance on the way back, so that an offset at the limit does not flicker.
        agree = abs(least_s) < self._tolerance_s / (2 if self.offset_s else 1)
        self.offset_s = 0.0 if agree else least_s
        return stamp_s + self.offset_s


class Latency:
    """How much later than at its best a stream arrives.

    `ClockOffset` follows a link that slows down, as it does a clock. Here only a step of the
    stamps counts as a change of clock.
    """

    def __init__(self) -> None:
        self._least_s = self._stamp_s = float("inf")

    def update(self, stamp_s: float, steady_s: float, arrival_s: float) -> float:
        """Take a message, with its arrival on a steady clock and on this machine's ROS clock."""
        lag_s, elapsed_s = steady_s - stamp_s, stamp_s - self._stamp_s
        prompt = abs(arrival_s - stamp_s) < AGREE_S
        if prompt or elapsed_s < -STEPPED_BACK_S or lag_s - self._least_s > LONGEST_DELAY_S:
            self._least_s = lag_s
        else:
            self._least_s = min(self._least_s + _DRIFT * max(elapsed_s, 0), lag_s)
        self._stamp_s = stamp_s
        return lag_s - self._least_s


class Timeline:
    """Believing one very late message would clear the belief, or shift the clock's offset."""

    def __init__(self) -> None:
        self._newest_s: float | None = None
        self._strays_s: set[float] = set()

    def admits(self, stamp_s: float) -> bool:
        """Whether a message is in step with the last one admitted, or with the strays since."""
        step_s = 0.0 if self._newest_s is None else stamp_s - self._newest_s
        if not -STEPPED_BACK_S <= step_s <= _LONGEST_STEP_S:
            if self._strays_s and stamp_s < max(self._strays_s):
                self._strays_s.clear()
            self._strays_s.add(stamp_s)
            if len(self._strays_s) < _CONVINCING:
                return False
        self._newest_s, self._strays_s = stamp_s, set()
        return True
