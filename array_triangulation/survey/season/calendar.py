"""From the survey's seconds to dates."""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo


@dataclass(frozen=True)
class Calendar:
    """Time counts from `zero`, if the survey has dates, and is told in the site's `zone`."""

    zero: datetime | None
    zone: tzinfo | None

    def time_at(self, seconds: float) -> datetime | None:
        """With summer time, where the zone has it."""
        time = self.zero and self.zero + timedelta(seconds=float(seconds))
        return time.astimezone(self.zone) if time and self.zone else time

    def when(self, seconds: float) -> str:
        """To the nearest minute, for a message."""
        time = self.time_at(seconds + 30)
        return f"{time:%Y-%m-%d %H:%M}" if time else f"second {seconds:.0f}"
