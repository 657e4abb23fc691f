from pathlib import Path

import pytest

from array_triangulation.survey.recordings.channel_files import by_take
from audition_core.audio.files import AudioFile


def takes(*names):
    files = [AudioFile(Path(f"{name}.wav"), [0], 16_000, 1) for name in names]
    return [[file.path.stem for file in take] for take in by_take(files, 4)]


@pytest.mark.parametrize(
    "form", ["260501_053000_Tr{}", "ch{}_20260501_053000", "20260501_053000-{}"]
)
def test_tracks_go_by_their_numbers(form):
    names = [form.format(number) for number in (1, 2, 10)]
    assert takes(*sorted(names)) == [names]


def test_a_times_seconds_are_no_track():
    assert len(takes("2026-05-01_05-30-00", "2026-05-01_05-30-10")) == 2
    assert len(takes("2026-05-01_05-30-00_1", "2026-05-01_05-30-00_2")) == 1


def test_a_take_with_a_track_missing_is_not_put_together():
    names = [f"{take}_Tr{n}" for take in "abc" for n in (1, 2, 3) if (take, n) != ("c", 2)]
    assert list(map(len, takes(*names))) == [3, 3, 1, 1]
