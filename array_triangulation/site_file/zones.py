"""Time zones, by name or by their offset from UTC."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from audition_core.errors import InputError

_OFFSET = re.compile(r"(?:utc|gmt|z)? ?(?:([-+])(0?\d|1[0-4])(?::?([0-5]\d))?)?", re.IGNORECASE)


@cache  # It searches the disk, and each event asks for it.
def zone_named(text: str) -> tzinfo:
    """`Europe/Berlin` has summer time, and `UTC+1` has none."""
    if offset := _OFFSET.fullmatch(text := text.strip()):
        size = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    # Abbreviations are left out: CET has summer time there, and EST has none.
    names = {name.casefold(): name for name in available_timezones() if "/" in name}
    if not (name := names.get(text.replace(" ", "_").casefold())):
        raise InputError(
            f"the time zone {text!r} is not known; give it like Europe/Berlin or UTC+1"
        )
    return ZoneInfo(name)


def in_zone(time: datetime, zone: tzinfo | None) -> datetime:
    """A time with no zone gets this one's offset, fixed, since Python subtracts wall clocks."""
    offset = zone.utcoffset(time) if zone and not time.tzinfo else None
    return time if offset is None else time.replace(tzinfo=timezone(offset))
