from datetime import datetime
from pathlib import Path

import pytest

from array_triangulation.survey.recordings.file_dates import dates_of, starts_of, typed_date
from audition_core.errors import InputError


def read(*names, **options):
    dates = dates_of([Path(f"{name}.WAV") for name in names], **options)
    return dates and [time.isoformat() for time in dates.times]


NAMES = {
    "2026-05-01T05:30:07": [
        "20260501_053007",
        "S4A01234_20260501$053007",
        "x_2026-05-01T05-30-07",
        "260501_053007_Tr1",
        "260501053007",
        "2026_0501_053007",
        "plot12_03_20260501_053007",
        "plot12_03_2026_05_01_05_30_07",
        "rec01_2026-05-01_05-30-07",
        "2026-05-01_05h30m07s",
        "20260501/053007",
        "20260501_053007_20260501_063007",
        "20260501_053007-063007",
        "20260501_053007-0001",
        "20260501_053007-02",
        "20260501_053007_zoom",
        "20260501_053007_pmx",
        "20260401_120000_20260501_053007",
        "01May2026_053007",
        "2026-05-01 5.30.07 a.m.",
    ],
    "2026-05-01T05:30:07+10:00": [
        "S20260501T053007.000000+1000_E20260501T053011.000000+1000_-12.34+78.98",
        "20260501T053007+1000_REC",
        "20260501_053007_UTC+10",
        "20260501_053007_+1000",
    ],
    "2026-05-01T05:30:07-03:30": ["20260501T053007-0330", "2026-05-01T05:30:07-03:30"],
    "2026-05-01T05:30:07+00:00": [
        "20260501T053007Z",
        "20260501_053007_utc",
        "a_1777613407",
        "69F43A5F",
    ],
    "2026-05-01T05:30:07.250000+00:00": ["1777613407250", "1777613407.25", "1777613407250000000"],
    "2026-05-01T05:30:07.250000": [
        "20260501_053007250",
        "20260501053007250",
        "20260501_053007_250",
    ],
    "2026-05-01T17:30:07": ["2026-05-01 05.30.07 PM", "Rec 2026-05-01 at 5.30.07\u202fpm"],
    "2026-05-01T00:30:07": ["2026-05-01 12.30.07 AM"],
    "2026-05-01T12:30:07": ["2026-05-01 12.30.07 PM"],
    "2023-05-21T05:30:00": [
        "a_21-05-2023_05-30-00",
        "05-21-2023_05-30-00",
        "21-05-2023_05-30-00_0001",
        "21.5.2023 05.30",
        "21052023_053000",
        "21-05-2023/053000",
    ],
    "2012-05-01T05:30:00": ["20120501_0530", "2012-05-01 05.30", "20120501_0530-0600"],
    "2026-05-01T05:30:00": ["202605010530", "20260501/0530", "plot12_03_2026-05-01_05-30"],
}


@pytest.mark.parametrize(("name", "time"), [(n, t) for t, names in NAMES.items() for n in names])
def test_dates_in_names(name, time):
    assert read(name) == [time]


@pytest.mark.parametrize(
    "names",
    [["20260501_053007/left"], ["ZOOM0001"], ["20260501"], ["20260501_0001", "20260501_0002"]],
)
def test_other_numbers_are_no_times(names):
    assert read(*names) is None


@pytest.mark.parametrize("name", ["a_01-05-2026_05-30-00", "01-05-26_05-30-00", "010526_053000"])
def test_an_ambiguous_date_must_be_settled(name):
    with pytest.raises(InputError, match=r"01 May 2026 \(dmy\) or 05 January 2026.*date_order"):
        read(name)
    assert (
        read(name, order="dmy") == read(name, start=datetime(2026, 5, 1)) == ["2026-05-01T05:30:00"]
    )
    assert read(name, order="mdy") == ["2026-01-05T05:30:00"]


def test_one_date_settles_the_others_on_its_card():
    names = "12-05-2026_0530", "13-05-2026_0530"
    assert read(*names) == ["2026-05-12T05:30:00", "2026-05-13T05:30:00"]
    with pytest.raises(InputError, match=r"13-05-2026.* no date with date_order: mdy"):
        read(*names, order="mdy")
    with pytest.raises(InputError, match="not all in one order"):
        read(*names, "05-14-2026_0530")


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("2026/05/01 05:30:00", "2026-05-01T05:30:00"),
        ("2026-5-1 5:30 PM", "2026-05-01T17:30:00"),
        ("21/05/2026, 05:30", "2026-05-21T05:30:00"),
        ("21 May 2026 05:30:00 -0100", "2026-05-21T05:30:00-01:00"),
        ("2026-05-01T05:30:00.5Z", "2026-05-01T05:30:00.500000+00:00"),
        ("2026-05-01T05:30:00-05", "2026-05-01T05:30:00-05:00"),
        ("2026-05-01", "2026-05-01T00:00:00"),
        ("1777613400", "2026-05-01T05:30:00+00:00"),
    ],
)
def test_a_start_as_people_type_it(text, time):
    assert typed_date(text).times[0].isoformat() == time


@pytest.mark.parametrize("text", ["2026-05-01 05:30 CEST", "2026-13-01 05:30", "01/05/2026 05:30"])
def test_no_part_of_a_start_is_guessed(text):
    with pytest.raises(InputError, match=r"must be like|date_order"):
        typed_date(text)


def seconds(names, durations_s):
    dates = dates_of(list(map(Path, names)))
    found = list(starts_of(dates.times, durations_s, dates.has_seconds))
    return [(start - found[0][0]).total_seconds() + shared_s for start, shared_s in found]


def test_a_card_whose_samples_run_fast_for_days():
    names = [f"202605{1 + hour // 24:02}_{hour % 24:02}0000.wav" for hour in range(72)]
    assert seconds(names, [3600.18] * 72)[-1] == pytest.approx(71 * 3600, abs=1)


def test_files_that_follow_each_other_join_and_an_overlap_is_skipped():
    names = [f"20260501_05{time}.wav" for time in ("3000", "3100", "4000")]
    assert seconds(names, [60.4, 60, 60]) == [0, 60.4, 600]
    assert seconds(names[:2], [75, 60]) == [0, 75]


def test_names_with_no_seconds_join_where_they_would_overlap():
    assert seconds([f"20260501_05{m}.wav" for m in (30, 31, 33, 34)], [90, 90, 55, 55]) == [
        0,
        90,
        180,
        240,
    ]


def test_a_sessions_start_in_every_name_is_passed_over():
    assert seconds([f"20260501_050000_20260501_05{m}00.wav" for m in (30, 40)], [5, 5]) == [0, 600]


def test_a_card_that_changes_to_summer_time():
    assert seconds(["20260329T010000+0100.wav", "20260329T030000+0200.wav"], [5, 5]) == [0, 3600]
