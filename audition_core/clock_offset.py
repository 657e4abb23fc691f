"""Brings another machine's stamps onto this one's clock."""

from collections import deque

_WINDOW_S = 2.0
STEPPED_BACK_S = 0.2  # More than messages overtake each other by.


class ClockOffset:
    """The offset is the least delay of late, since a message can be late but never early.

    One below `tolerance_s` is taken as none: the clocks agree, and stamps beat arrival times.
    """

    def __init__(self, tolerance_s: float = 0.15) -> None:
        self._tolerance_s = tolerance_s
        self._delays: deque[tuple[float, float]] = deque(maxlen=1000)
        self._stamp_s = -float("inf")
        self.offset_s = 0.0

    def align(self, stamp_s: float, arrival_s: float) -> float:
        """The local time of a message's stamp."""
        stepped = self._delays and arrival_s < self._delays[-1][0]
        if stepped or stamp_s < self._stamp_s - STEPPED_BACK_S:
            self._delays.clear()
        self._stamp_s = stamp_s
        self._delays.append((arrival_s, arrival_s - stamp_s))
        while self._delays[0][0] < arrival_s - _WINDOW_S:
            self._delays.popleft()
        least_s = min(delay_s for _, delay_s in self._delays)
        # Half the tolerance on the way back, so that an offset at the limit does not flicker.
        agree = abs(least_s) < self._tolerance_s / (2 if self.offset_s else 1)
        self.offset_s = 0.0 if agree else least_s
        return stamp_s + self.offset_s
