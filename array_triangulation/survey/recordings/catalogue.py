"""Finds what each array of a site has recorded, and puts its chunks on one axis of time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone, tzinfo
from itertools import combinations, groupby, pairwise
from pathlib import Path

from array_triangulation.settings import ListenerSettings
from array_triangulation.site_file import Site
from array_triangulation.site_file.keys import INPUTS, title
from array_triangulation.site_file.zones import in_zone
from array_triangulation.survey.recordings.cards import Card, cause
from array_triangulation.survey.recordings.chunks import (
    AudioContent,
    Chunk,
    Content,
    RecorderContent,
)
from array_triangulation.survey.recordings.file_dates import typed_date
from array_triangulation.survey.recordings.takes import Entry
from audition_core.errors import InputError

_RESET_S = 3e7  # A clock that is a year early has been reset, and must not be the origin of time.
_NAMED_FILES = 3


@dataclass(frozen=True)
class Recordings:
    """Each array's chunks in order, timed from `zero` on the clock of the `dated` array."""

    chunks: list[list[Chunk]]
    zero: datetime | None
    dated: int
    warnings: list[str]
    readings: dict[str, str]
    """For each array, how its date was read."""
    later_s: list[float]
    """When each of the site's later deployments begins."""

    @classmethod
    def of(cls, site: Site, settings: ListenerSettings) -> "Recordings":
        """Opens every file, so that a fault shows before the work begins."""
        cards = [_cards(site, array, settings) for array in range(len(site.entries))]
        starts = [(n, card.start) for n, own in enumerate(cards) for card, _ in own if card.start]
        zones = [start.tzinfo for _, start in starts if start.tzinfo]
        # Names without a zone get the others' local one.
        zone = site.zone or min(zones, key=lambda zone: zone == timezone.utc, default=None)
        dated, zero = (starts[0][0], in_zone(starts[0][1], zone)) if starts else (0, None)
        later_s = [_since_s(site, one.entry, zero, zone) for one in site.later]
        timed, readings = [], {}
        warnings: list[str] = []
        for array, (name, own) in enumerate(zip(site.names, cards, strict=True)):
            since_s = [s for s, one in zip(later_s, site.later, strict=True) if one.array == array]
            first = site.entries[array]
            all_s = [_since_s(site, first, zero, zone)] if since_s and "from" in first else []
            if all_s + since_s != sorted({*all_s, *since_s}):
                raise InputError(
                    f"{site.path}: {site.title(array)}: list its deployments in order of time"
                )
            faults = [fault for card, _ in own for fault in card.faults]
            timed.append(_chunks(own, since_s, zero, zone, faults))
            warnings += condensed(site.title(array), faults)
            if zero and timed[-1]:
                readings[name] = _reading(next(card for card, _ in own if card.takes), zone)
        if not any(timed):
            raise InputError(f"{site.path}: there is no usable recording; {warnings[0]}")
        _require_own_inputs(site.names, timed)
        if zero and (reset_s := _first_shared_s(timed)) > _RESET_S:
            zero += timedelta(seconds=reset_s)
            timed = [[replace(c, start_s=c.start_s - reset_s) for c in own] for own in timed]
            later_s = [since_s - reset_s for since_s in later_s]
        return cls(timed, zero, dated, warnings, readings, later_s)


def condensed(whose: str, faults: Iterable[tuple[Path, str]]) -> Iterator[str]:
    """One warning for each kind of an array's faults, however many of its files have it."""
    kinds: dict[str, dict[Path, None]] = defaultdict(dict)
    for path, fault in faults:
        kinds[fault][path] = None
    for fault, paths in kinds.items():
        named = ", ".join(map(str, list(paths)[:_NAMED_FILES]))
        more = f" and {len(paths) - _NAMED_FILES} more" * (len(paths) > _NAMED_FILES)
        yield f"{whose}: {named}{more}: {fault}"


def _cards(site: Site, array: int, settings: ListenerSettings) -> list[tuple[Card, list[Entry]]]:
    """With the deployments of each. A later card's folder may lie in an earlier one's."""
    entries = [site.entries[array], *(one.entry for one in site.later if one.array == array)]
    groups = [list(own) for _, own in groupby(entries, lambda e: [e.get(key) for key in INPUTS])]
    claimed: set[Path] = set()
    return [(Card.read(site, own, settings, claimed), own) for own in groups[::-1]][::-1]


def _since_s(site: Site, entry: Entry, zero: datetime | None, zone: tzinfo | None) -> float:
    try:
        if not zero:
            raise InputError("deployments need dates in the files' names, or a start")
        order = entry.get("date_order", "")
        since = in_zone(typed_date(entry["from"], order, "from").times[0], zone)
        if since.tzinfo and not zero.tzinfo:
            raise InputError("from has a time zone, but the files have none; give a timezone")
    except InputError as error:
        raise InputError(f"{site.path}: {title(entry)}: {error}") from error
    return (since - zero).total_seconds()


def _chunks(
    cards: list[tuple[Card, list[Entry]]],
    since_s: list[float],
    zero: datetime | None,
    zone: tzinfo | None,
    faults: list[tuple[Path, str]],
) -> list[Chunk]:
    """A take belongs to the deployment in which its middle lies, by the time in its name."""
    chunks: list[Chunk] = []
    played_s, first = 0.0, 0
    for card, entries in cards:
        late_s = 0.0 if not first else since_s[first - 1]
        if card.start and zero:
            late_s = (in_zone(card.start, zone) - zero).total_seconds()
        changes_s, first = since_s[first : first + len(entries) - 1], first + len(entries)
        for take, start_s, shared_s in card.takes:
            own = sum(at_s <= late_s + start_s + take.duration_s / 2 for at_s in changes_s)
            if isinstance(error := take.contents[own], InputError):
                faults.append((take.path, f"{cause(take.path, error)}, and was left out"))
                continue
            offset_s = entries[own].get("offset_s", 0.0)
            chunks += take.chunks(own, late_s + start_s + offset_s, shared_s, played_s)
            played_s += take.duration_s
    return sorted(chunks, key=lambda chunk: chunk.start_s)


def _reading(card: Card, zone: tzinfo | None) -> str:
    if not card.start:
        return "has no date, and is taken to begin with the first array that has"
    return card.reading + (f", and taken to be in {zone}" if zone and not card.start.tzinfo else "")


def _require_own_inputs(names: list[str], recordings: list[list[Chunk]]) -> None:
    inputs = [{_input(chunk.content) for chunk in chunks} for chunks in recordings]
    for (first, own), (second, other) in combinations(zip(names, inputs, strict=True), 2):
        if shared := own & other:
            raise InputError(f"{min(shared)[0]}: is given for both {first} and {second}")


def _input(content: Content) -> tuple[Path, tuple[int, ...]]:
    """Arrays may share a file, each with channels of its own."""
    channels = content.file.channels if isinstance(content, AudioContent | RecorderContent) else ()
    return content.path.resolve(), tuple(sorted(channels))


def _first_shared_s(recordings: list[list[Chunk]]) -> float:
    """When two arrays first record on the same day or so."""
    starts = sorted((chunk.start_s, array) for array, own in enumerate(recordings) for chunk in own)
    shared = (at_s for (at_s, a), (next_s, b) in pairwise(starts) if a != b and next_s - at_s < 1e5)
    return next(shared, 0.0)
