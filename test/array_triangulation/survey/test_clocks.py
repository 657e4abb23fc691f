from types import SimpleNamespace

import numpy as np
import pytest

from array_triangulation.survey.clocks import align
from array_triangulation.survey.recordings.chunks import Chunk

RNG = np.random.default_rng(0)
SONGS = np.repeat(RNG.random(40_000) < 0.3, 10) * RNG.uniform(1, 2, 400_000)


def clock(offsets_s, songs=SONGS, own=None):
    """Of a second recorder, each of whose minutes began that much later than it says."""

    def chunks(activity, offsets_s):
        return [
            Chunk(
                SimpleNamespace(
                    path=n, activity=activity[round(100 * (start_s + late_s)) :][:6000]
                ),
                start_s,
                0,
                0,
                60,
            )
            for n, late_s in enumerate(offsets_s)
            for start_s in [600 + 60 * n]
        ]

    recordings = (
        chunks(songs, np.zeros(len(offsets_s))),
        chunks(songs if own is None else own, offsets_s),
    )
    return align(recordings, lambda chunk: chunk.content.activity, 600, 0.05)[1]


def test_an_offset_with_drift_and_rounded_file_names():
    offsets_s = 73.2 + 1e-4 * 60 * np.arange(30) + np.repeat([0, 0.7, -0.4], 10)
    assert clock(offsets_s).offsets_s[:-1] == pytest.approx(offsets_s[:-1], abs=0.011)


def test_clocks_that_agree_are_left_alone_even_if_the_song_repeats():
    result = clock(np.full(3, 0.02), np.tile(SONGS[:200], 2000))
    assert result.checked and not result.offsets_s.any()


def test_unrelated_sounds_give_no_offset():
    result = clock(np.zeros(5), own=SONGS[::-1])
    assert not result.checked and not result.offsets_s.any()


def season(*ahead_s, days=10):
    """A minute each morning. Each recorder's clock is that much ahead on each day."""
    recordings = []
    for own_s in ahead_s:
        chunks = [
            Chunk(SimpleNamespace(path=day, activity=SONGS[6000 * day :][:6000]), start_s, 0, 0, 60)
            for day, start_s in enumerate(86_400 * np.arange(days) + own_s)
        ]
        recordings.append(sorted(chunks, key=lambda chunk: chunk.start_s))
    clocks = align(recordings, lambda chunk: chunk.content.activity, 600, 0.05)
    errors_s = np.zeros((len(recordings), days))
    for row_s, chunks, own in zip(errors_s, recordings, clocks, strict=True):
        for chunk, offset_s in zip(chunks, own.offsets_s, strict=True):
            row_s[chunk.content.path] = chunk.start_s + offset_s - 86_400 * chunk.content.path
    # All keep one of the clocks, without its steps.
    assert np.ptp(errors_s, axis=0).max() < 0.03 and np.abs(errors_s).max() <= DRIFT_S.max()
    return [[(round(s.at_s / 86_400), round(s.by_s)) for s in own.steps] for own in clocks]


DRIFT_S = 17 + 7 * np.arange(10)
LATER = np.arange(10) >= 6


def test_a_steady_drift_is_no_step():
    assert season(0, DRIFT_S, -DRIFT_S) == [[], [], []]


@pytest.mark.parametrize("by_s", [8, -200, 3600, -9 * 3600, -830_000_000])
@pytest.mark.parametrize("first", [False, True])
def test_a_clock_that_is_set_is_named_even_if_it_is_the_first(by_s, first):
    steps = season(by_s * LATER * first, DRIFT_S + by_s * LATER * (not first), 0)
    assert steps == [[(6, by_s)] * first, [(6, by_s)] * (not first), []]


def test_a_week_in_summer_time_and_a_clock_that_was_always_in_it():
    week_s = 3600 * (np.arange(10) // 3 == 1)
    assert season(0, week_s, 3600) == [[], [(3, 3600), (6, -3600)], [(0, 3600)]]
