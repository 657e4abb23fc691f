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
