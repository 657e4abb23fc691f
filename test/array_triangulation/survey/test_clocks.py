from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from array_triangulation.survey.chunks import Chunk
from array_triangulation.survey.clocks import align
from array_triangulation.survey.timestamps import stamp_of, starts_of
from audition_core.errors import InputError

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


@pytest.mark.parametrize(
    "name",
    [
        "20260501_053007",
        "S4A01234_20260501$053007",
        "x_2026-05-01T05-30-07",
        "260501_053007_Tr1",
        "plot12_03_20260501_053007",
        "rec01_2026-05-01_05-30-07",
        "20260501/053007",
    ],
)
def test_dates_in_names(name):
    assert stamp_of(Path(name + ".WAV")) == datetime(2026, 5, 1, 5, 30, 7)


def test_a_folders_time_is_not_its_files():
    assert stamp_of(Path("20260501_053007/left.wav")) is None


def test_a_card_whose_samples_run_fast_for_days():
    paths = [Path(f"202605{1 + hour // 24:02}_{hour % 24:02}0000.wav") for hour in range(72)]
    starts = starts_of(paths, [3600.18] * 72)
    assert (starts[-1] - starts[0]).total_seconds() == pytest.approx(71 * 3600, abs=1)


def test_files_that_follow_each_other_join_and_copies_are_refused():
    paths = [Path(f"20260501_05{time}.wav") for time in ("3100", "3000", "4000")]
    starts = starts_of(paths, [60, 60.4, 60])
    assert [(start - starts[1]).total_seconds() for start in starts] == [60.4, 0, 600]
    with pytest.raises(InputError, match="begins before"):
        starts_of([paths[0], paths[0].with_suffix(".flac")], [60, 60])
