"""Puts the arrays, whose clocks run free, on the clock of the synchronized recorders."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from array_triangulation.site_file import Site
from array_triangulation.stft import BIN_HZ, HOP_S, spectrogram
from array_triangulation.survey.clocks import align
from array_triangulation.survey.clocks.timeline import Timeline
from array_triangulation.survey.recordings.chunks import Chunk, RecorderContent
from array_triangulation.time_differences.spectrograms import Spectrograms
from audition_core.typing import Array

_BINS = slice(300 // BIN_HZ, 10_000 // BIN_HZ)
_SMOOTHED = 5  # Chunks. Each one's offset also has in it where the birds then were.


def on_recorders_clock(
    site: Site, timeline: Timeline, activity: Callable[[Chunk], Array], max_offset_s: float
) -> Timeline:
    """By the nearest pair of an aligned array and a recorder. All the arrays shift together."""
    count, places_m = site.array_count, site.poses.places_m
    pairs = [
        (float(np.linalg.norm(places_m[array] - places_m[recorder])), array, recorder)
        for array in range(count)
        for recorder in range(count, len(places_m))
        if timeline.recordings[array] and timeline.recordings[recorder]
        if timeline.clocks[array].checked or count == 1
    ]
    if not (pairs and max_offset_s):
        return timeline
    gap_m, array, recorder = min(pairs)
    starts_s = timeline.spans_s[array][:, 0]
    order = np.argsort(starts_s)
    chunks = [replace(timeline.recordings[array][n], start_s=float(starts_s[n])) for n in order]
    theirs, own = align(
        [timeline.recordings[recorder], chunks],
        lambda chunk: (
            _activity(chunk) if isinstance(chunk.content, RecorderContent) else activity(chunk)
        ),
        max_offset_s,
        gap_m / site.poses.speed_m_s + 2 * HOP_S,
    )
    shifts_s = ndimage.median_filter(
        own.offsets_s - np.median(theirs.offsets_s), _SMOOTHED, mode="nearest"
    )
    clocks = [
        replace(
            clock, offsets_s=clock.offsets_s + np.interp(spans_s[:, 0], starts_s[order], shifts_s)
        )
        for clock, spans_s in zip(timeline.clocks[:count], timeline.spans_s, strict=False)
    ]
    return Timeline(timeline.recordings, [*clocks, *timeline.clocks[count:]])


def _activity(chunk: Chunk) -> Array:
    """As an array's: the root of how many cells stand out in each frame."""
    frames = round(chunk.duration_s / HOP_S)
    if not (sound := chunk.content.sound(chunk.in_file_s, chunk.duration_s, np.zeros(3))):
        return np.zeros(frames, np.float32)
    spectra = spectrogram(*sound, frames, _BINS)
    heard = Spectrograms([spectra], (1, frames, spectra.shape[1]), 0.0, _BINS.start)
    cells = np.count_nonzero(heard.unexplained(0, slice(None), slice(None)), axis=1)
    return np.sqrt(cells, dtype=np.float32)
