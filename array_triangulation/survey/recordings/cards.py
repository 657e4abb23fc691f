"""A card is what one `audio`, `harkbird` or `odas` names: its takes, in order of time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from pathlib import Path

from array_triangulation.settings import ListenerSettings
from array_triangulation.site_file import Site
from array_triangulation.site_file.keys import INPUTS, title
from array_triangulation.site_file.zones import in_zone, zone_named
from array_triangulation.survey.recordings.file_dates import (
    LEAST_REST_S,
    Dates,
    dates_of,
    starts_of,
    typed_date,
)
from array_triangulation.survey.recordings.paths import paths_of
from array_triangulation.survey.recordings.takes import WANTED, Entry, Faults, Take, open_takes
from array_triangulation.survey.recordings.timestamps import stamp_of
from audition_core.errors import InputError, NoAudioError


@dataclass(frozen=True)
class Card:
    """Each take with its time from `start`, and how much of its beginning another has too."""

    takes: list[tuple[Take, float, float]]
    start: datetime | None
    reading: str
    faults: list[tuple[Path, str]]

    @classmethod
    def read(
        cls, site: Site, entries: Sequence[Entry], settings: ListenerSettings, claimed: set[Path]
    ) -> "Card":
        """For the deployments that share it. It skips the paths `claimed`, and adds its own."""
        entry, where = entries[0], f"{site.path}: {title(entries[0])}"
        kinds = [kind for kind in INPUTS if kind in entry]
        if len(kinds) != 1:
            raise InputError(f"{where}: give one of {', '.join(INPUTS)}")
        listed = isinstance(given := entry[kinds[0]], list)
        roots = [site.beside(name) for name in (given if listed else [given])]
        paths = [p for root in roots for p in paths_of(root, site.path.parent, WANTED[kinds[0]])]
        in_order = listed and paths == roots
        paths = [path for path in paths if path not in claimed]
        claimed.update(paths)
        takes, faults = open_takes(kinds[0], paths, site, entries, settings)
        takes = _suitable(takes, faults)
        if not takes and (wrong := [e for e in faults.values() if not isinstance(e, NoAudioError)]):
            raise wrong[0]  # That is no stray file, but a mistake in the site file.
        notes = [(root, "holds no recordings") for root in roots if not paths]
        if not in_order and (dated := [take for take in takes if stamp_of(take.path)]):
            undated = [take.path for take in takes if not stamp_of(take.path)]
            notes += [
                (path, "has no date and time in its name, and was left out") for path in undated
            ]
            takes = dated
        try:
            dates, start = _dates(site, entry, takes)
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
        if dates:
            timed = _by_date(takes, dates, "mono" in entry, notes)
        elif len(takes) < 2 or (in_order and kinds != ["harkbird"]):
            timed = _in_turn(
                takes, [faults[path] for path in paths[:-1] if path in faults and in_order]
            )
        else:
            turn = "; if the files follow each other without a gap, list them in order"
            raise InputError(
                f"{takes[0].path}: has no date and time in its name, such as 20260501_053000"
                + f"{turn} under {kinds[0]}" * (kinds != ["harkbird"])
            )
        notes += [
            (path, f"{cause(path, error)}, and was left out") for path, error in faults.items()
        ]
        dates = start or dates if takes else None
        return cls(
            timed, min(dates.times) if dates else None, dates.reading if dates else "", notes
        )


def cause(path: Path, fault: object) -> str:
    """A fault's words without its file."""
    return str(fault).removeprefix(f"{path}: ")


def _suitable(takes: list[Take], faults: Faults) -> list[Take]:
    for take in takes:
        errors = [content for content in take.contents if isinstance(content, InputError)]
        if len(errors) == len(take.contents):
            faults[take.path] = errors[0]
    return [take for take in takes if take.path not in faults]


def _dates(site: Site, entry: Entry, takes: list[Take]) -> tuple[Dates | None, Dates | None]:
    """By the names, and by `start`."""
    order, paths = entry.get("date_order", ""), [take.path for take in takes]
    zone = zone_named(entry["clock_timezone"]) if "clock_timezone" in entry else site.zone
    start = typed_date(entry["start"], order) if "start" in entry else None
    named = dates_of(paths, order, start.times[0] if start else None) if paths else None
    told = f", in {entry.get('clock_timezone', site.timezone)}"

    def zoned(dates: Dates | None) -> Dates | None:
        if not (dates and zone) or dates.times[0].tzinfo:
            return dates
        return Dates(
            [in_zone(t, zone) for t in dates.times], dates.has_seconds, dates.reading + told
        )

    return zoned(named), zoned(start)


def _by_date(
    takes: list[Take], dates: Dates, exact: bool, notes: list[tuple[Path, str]]
) -> list[tuple[Take, float, float]]:
    """Of two that begin together, it keeps AudioMoth's synchronized one, the longer, or no copy."""
    first, timed = min(dates.times), []
    order = sorted(
        range(len(takes)),
        key=lambda n: (
            dates.times[n],
            not takes[n].path.stem.upper().endswith("_SYNC"),
            -takes[n].duration_s,
            len(takes[n].path.name),
            -n,
        ),
    )
    takes, times = [takes[n] for n in order], [dates.times[n] for n in order]
    starts = starts_of(times, [take.duration_s for take in takes], dates.has_seconds, exact)
    for take, (start, shared_s) in zip(takes, starts, strict=True):
        if shared_s and take.duration_s - shared_s < LEAST_REST_S:
            notes.append((take.path, "overlaps another file, and was left out"))
            continue
        if shared_s:
            notes.append((take.path, "begins before another file ends; the overlap was left out"))
        timed.append((take, (start - first).total_seconds(), shared_s))
    return timed


def _in_turn(takes: list[Take], gaps: list[InputError]) -> list[tuple[Take, float, float]]:
    if gaps:  # The times of those that follow cannot be known.
        raise gaps[0]
    starts_s = accumulate((take.duration_s for take in takes), initial=0.0)
    return [(take, start_s, 0.0) for take, start_s in zip(takes, starts_s, strict=False)]
