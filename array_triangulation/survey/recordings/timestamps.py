"""The date and time in a file's name or in a typed text, as recorders and people write them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

ORDERS = {"ymd": "year first", "dmy": "day first", "mdy": "month first"}
UNIX = "Unix time"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_YEAR = r"(?:19|20)\d\d"
_MARK = r"[-_./ ]"
_PART = rf"\d\d|(?<={_MARK})\d(?!\d)"
_YEAR_FIRST = rf"(?P<a>{_YEAR})(?P<mark>{_MARK}?)(?P<b>{_PART}|{_MONTH})(?P=mark)(?P<c>{_PART})"
_UNEVEN_MARKS = rf"(?P<a>{_YEAR}){_MARK}?(?P<b>\d\d){_MARK}?(?P<c>\d\d)"  # As in 2026_0501.
_YEAR_LAST = (
    rf"(?P<a>\d\d|\d(?!\d)|{_MONTH})(?P<mark>{_MARK}?)"
    rf"(?P<b>{_PART}|{_MONTH})(?P=mark)(?P<c>{_YEAR})"
)
_SHORT_YEAR = rf"(?P<a>\d\d)(?P<mark>{_MARK}?)(?P<b>\d\d|{_MONTH})(?P=mark)(?P<c>\d\d)"
_GAP = r"(?P<gap>(?:[-_t$,.\s]|at){1,3})"
_MINUTE = r"(?P<hour>\d\d|(?<!\d)\d(?=[.:h]))(?P<colon>[-_.:h]?)(?P<minute>\d\d)"
_SECOND = r"[-_.:m]?(?P<second>\d\d)(?P<fraction>[.,]\d{1,9}|[-_]?\d{3}|\d{6})?"
_EVEN = r"(?=(?P=colon)\d|m)"
_END = r"(?!\d)s?(?:[-_\s]?(?P<half>[ap])(?:m|\.m\.?)(?![a-z]))?"
_ZONE = re.compile(
    r"(?P<utc>[-_ ]?(?:utc|gmt)|z| z$)(?![a-z])(?![-+]\d)"
    r"|(?P<word>[-_ ]?(?:utc|gmt)|[_ ])?(?P<sign>[-+])(?P<hours>[01]?\d)"
    r"(?:(?P<colon>:?)(?P<minutes>00|30|45))?(?!\d)",
    re.IGNORECASE,
)
# The surest form first, since a name may have other numbers beside its date.
_FORMS = [
    re.compile(rf"(?<!\d){form}{_END}", re.IGNORECASE)
    for form in (
        f"{_YEAR_FIRST}{_GAP}?{_MINUTE}{_SECOND}",
        f"{_YEAR_LAST}{_GAP}?{_MINUTE}{_EVEN}{_SECOND}",
        f"{_YEAR_FIRST}{_GAP}{_MINUTE}",
        f"{_YEAR_LAST}{_GAP}{_MINUTE}",
        f"{_SHORT_YEAR}{_GAP}?{_MINUTE}{_EVEN}{_SECOND}",
        f"{_UNEVEN_MARKS}{_GAP}?{_MINUTE}{_SECOND}",
        f"{_YEAR_FIRST}{_GAP}?{_MINUTE}",
    )
]
_UNIX = re.compile(r"(?<!\d)(1\d{9})(?:\.(\d{1,9})|((?:\d{3}){0,3}))(?!\d)")
_HEXADECIMAL = re.compile(r"(?:5[89A-F]|6[0-9A-F])[0-9A-F]{6}")  # As early AudioMoths write it.
_LONGEST_FILE = timedelta(days=1)
_FIRST_LIKELY_YEAR = 2010


@dataclass(frozen=True)
class Stamp:
    """`times` has a reading for each of the `ORDERS` that gives a real date, or one for `UNIX`."""

    times: dict[str, datetime]
    has_seconds: bool = True
    usual: str = ""
    """The order to take, if the form has a convention."""
    number: int | None = None
    """The time as a number, if it is four bare digits, which may only count the takes."""


def stamp_of(path: Path, *, last: bool = False) -> Stamp | None:
    """As in `20260501_053000.WAV`, `oak_21.05.2026 5.30 PM.flac` or `20260501/053000.WAV`."""
    # A folder may give the date, but its own time is not each file's.
    for text, first in (path.name, 0), (f"{path.parent.name}_{path.name}", len(path.parent.name)):
        for form in _FORMS:
            found = [(m, s) for m, s in _stamps(form, text) if m.start("hour") > first]
            if found:
                return found[-1][1] if last else _start_among(found)
    if _HEXADECIMAL.fullmatch(path.stem):
        return Stamp({UNIX: datetime.fromtimestamp(int(path.stem, 16), timezone.utc)})
    match = _UNIX.search(path.name)
    return _unix(match) if match else None


def stamp_in(text: str) -> Stamp | None:
    """Of a text that says nothing else. A date alone means its midnight."""
    if match := _UNIX.fullmatch(text):
        return _unix(match)
    for whole in text, f"{text} 00:00":
        for form in _FORMS:
            if match := form.match(whole):
                zone = _ZONE.fullmatch(whole, match.end())
                if (zone or match.end() == len(whole)) and (stamp := _stamp(match, zone)):
                    return stamp
    return None


def _stamps(form: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], Stamp]]:
    for digit in re.finditer(r"(?<!\d)\w", text):
        if match := form.match(text, digit.start()):
            zone = _ZONE.match(text, match.end())
            if stamp := _stamp(match, zone if zone and _is_zone(zone, match) else None):
                yield match, stamp


def _start_among(found: list[tuple[re.Match[str], Stamp]]) -> Stamp:
    """The last, as a plot's number may stand in front; but of a start and an end, the start."""
    last_match, last = found[-1]
    for match, stamp in found:
        if match.end("minute") <= last_match.start():
            for order in stamp.times.keys() & last.times.keys():
                start, end = (one.times[order].replace(tzinfo=None) for one in (stamp, last))
                if abs(end - start) <= _LONGEST_FILE:
                    return stamp
    return last


def _is_zone(zone: re.Match[str], time: re.Match[str]) -> bool:
    """After a hyphen, a name more often has a file's number or the time of its end."""
    if zone["sign"] != "-" or zone["word"] or zone["colon"]:
        return True
    real = zone["minutes"] == "00" or f"{zone['hours']}{zone['minutes']}" in (
        "0230",
        "0330",
        "0930",
    )
    likely = 2 <= int(zone["hours"]) <= 11 or time["gap"] == "T"
    return real and likely and "second" in time.groupdict()


def _stamp(match: re.Match[str], zone: re.Match[str] | None) -> Stamp | None:
    parts = match.groupdict(default="")
    hour, half = int(parts["hour"]), parts["half"].lower()
    if half and 1 <= hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    fraction = parts.get("fraction", "").lstrip("-_.,")
    clock = hour, int(parts["minute"]), int(parts.get("second") or 0), _microseconds(fraction)
    times = {}
    for order in ORDERS:
        date = dict(zip(order, (parts[name] for name in "abc"), strict=True))
        if max(len(part) for part in date.values() if part.isdecimal()) == len(date["y"]):
            with suppress(ValueError):
                year = int(date["y"]) + 2000 * (len(date["y"]) == 2)
                times[order] = datetime(
                    year, _month(date["m"]), int(date["d"]), *clock, _zone(zone)
                )
    # Recorders write six digits year first, as in 260501, but 010526 is not from 2001.
    usual = not parts.get("mark") and "ymd" in times and times["ymd"].year >= _FIRST_LIKELY_YEAR
    bare = parts["gap"] and not parts["colon"] and "second" not in parts
    number = int(parts["hour"] + parts["minute"]) if bare else None
    return Stamp(times, "second" in parts, "ymd" * usual, number) if times else None


def _month(text: str) -> int:
    return int(text) if text.isdecimal() else _MONTHS.index(text[:3].lower()) + 1


def _microseconds(digits: str) -> int:
    return int(digits.ljust(6, "0")[:6])


def _zone(zone: re.Match[str] | None) -> timezone | None:
    if not zone or zone["utc"]:
        return timezone.utc if zone else None
    offset = timedelta(hours=int(zone["hours"]), minutes=int(zone["minutes"] or 0))
    return timezone(-offset if zone["sign"] == "-" else offset)


def _unix(match: re.Match[str]) -> Stamp:
    time = datetime.fromtimestamp(int(match[1]), timezone.utc)
    return Stamp({UNIX: time.replace(microsecond=_microseconds(match[2] or match[3]))})
