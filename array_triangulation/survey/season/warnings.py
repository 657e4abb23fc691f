"""What a user should know about each recorder's part in a survey."""

from collections.abc import Iterator, Sequence
from itertools import compress

from array_triangulation.site_file import Site
from array_triangulation.survey.clocks.timeline import Timeline
from array_triangulation.survey.recordings.cache import ListeningCache
from array_triangulation.survey.recordings.cards import cause
from array_triangulation.survey.recordings.catalogue import condensed


def recorder_warnings(
    site: Site,
    timeline: Timeline,
    cache: ListeningCache,
    faults: Sequence[list[list[str]]],
    max_offset_s: float,
) -> Iterator[str]:
    """`faults` are those of each recorder's chunks."""
    for array, name in enumerate(site.names):
        chunks = timeline.recordings[array]
        paths = [chunk.content.path for chunk in chunks]
        own = zip(paths, faults[array], strict=True)
        yield from condensed(
            site.title(array), ((path, cause(path, one)) for path, some in own for one in some)
        )
        used = set(compress(paths, timeline.shared(array)))
        if len(site.names) > 1 and (alone := sorted({*paths} - used)):
            yield (
                f"{site.title(array)}: no other array recorded during {len(alone)} of its files, "
                f"such as {alone[0].name}; if its clock was wrong, give it a start or an offset_s"
            )
        if array >= site.array_count or not chunks:
            continue
        if not any(cache.load(chunk, "activity").any() for chunk in chunks):
            yield f"array {name} heard no passing sound with a direction"
        elif used and site.array_count > 1 and not timeline.clocks[array].checked:
            yield (
                f"array {name}: too few sounds in common with the others to check its clock "
                f"within {max_offset_s:g} s, so its times were taken as given"
            )
