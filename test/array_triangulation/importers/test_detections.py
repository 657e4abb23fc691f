import math

import pytest

from array_triangulation.importers.detections import Detection, read_detections
from audition_core.errors import InputError

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"


@pytest.fixture
def read(tmp_path):
    def run(*lines, least=0.25):
        (tmp_path / "table.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return read_detections(tmp_path / "table.txt", least)

    return run


def test_birdnets_combined_table_is_timed_in_each_file(read):
    assert read(
        f"{RAVEN}\tCommon Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)",
        "1\tSpectrogram 1\t1\t0\t3\t0\t15000\tnocall\tnocall\t1.0\tD:\\a\\1.wav\t0",
        "2\tSpectrogram 1\t1\t66.0\t69.0\t0\t15000\tGreat Tit\tgretit1\t0.8141\tD:\\a\\2.wav\t6.0",
        "3\tSpectrogram 1\t1\t69.0\t72.0\t0\t15000\tMarsh Tit\tmartit2\t0.11\tD:\\a\\2.wav\t9.0",
    ) == [Detection("D:\\a\\2.wav", (), 6, 9, 0, 15000, "Great Tit", 0.8141)]


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", ",")])
def test_birdnets_csv(read, separator, mark):
    lines = (
        "Start (s)|End (s)|Scientific name|Common name|Confidence|File",
        "1.5|4.5|Parus major|Mésange charbonnière|0.5|a",
    )
    found = read(*(line.replace(".", mark).replace("|", separator) for line in lines))
    assert found == [Detection("a", (), 1.5, 4.5, 0, math.inf, "Mésange charbonnière", 0.5)]


@pytest.mark.parametrize(
    ("header", "row", "confidence"),
    [
        ("scientific_name,common_name,confidence,lat", "Parus major,Great Tit,0.8,-1", 0.8),
        ("TOP1MATCH,TOP1DIST", "Great\N{NO-BREAK SPACE}Tit,0.8", 0.8),
        ("TOP1MATCH,TOP1DIST,TOP2MATCH,TOP2DIST", "Great Tit,0.1,Wren,1.4", 1),
    ],
)
def test_kaleidoscope_tables(read, header, row, confidence):
    found = read(f"INDIR,FOLDER,IN FILE,OFFSET,DURATION,{header}", f"/d,a,1.wav,6.0,3.0,{row}")
    assert found == [Detection("a/1.wav", (), 6, 9, 0, math.inf, "Great Tit", confidence)]


@pytest.mark.parametrize(
    ("lines", "confidence"),
    [
        (["6.0\t9.0\tParus major_Great Tit\t0.8", "9.0\t12.0\tPica pica_Magpie\t0.1"], 0.8),
        (["6.0\t9.0\tParus major, Great Tit\t0.8"], 0.8),
        (["6,000000\t9,000000\tGreat Tit", "\\\t3000,0\t5000,0"], 1),
    ],
)
def test_audacitys_labels(read, lines, confidence):
    assert read(*lines) == [Detection("", (), 6, 9, 0, math.inf, "Great Tit", confidence)]


def test_an_index_and_a_timestamp_are_no_species(read):
    found = read(
        "Unnamed: 0,file,start_time,end_time,start_timestamp,wren",
        "0,a.wav,0,3,2026-05-01 05:30:00-06:00,0.1",
        "7,a.wav,3,6,2026-05-01 05:30:03-06:00,0.9",
    )
    assert found == [Detection("a.wav", (), 3, 6, 0, math.inf, "wren", 0.9)]


def test_a_raven_selection_counts_once_and_may_have_no_species(read):
    assert read(
        f"{RAVEN}\tSpecies\tNotes\t",
        "1\tWaveform 1\t1\t1.25\t2.5\t1326.3\t3266.5\tWOTH",
        "1\tSpectrogram 1\t1\t1.25\t2.5\t1326.3\t3266.5\tWOTH",
        "2\tSpectrogram 1\t1\t3\t4\t2000\t3000",
    ) == [
        Detection("", (), 1.25, 2.5, 1326.3, 3266.5, "WOTH", 1),
        Detection("", (), 3, 4, 2000, 3000, "", 1),
    ]
    assert read(f"{RAVEN}\tSpecies") == []


@pytest.mark.parametrize(
    ("scores", "confidence"),
    [(("0.9", "0.01"), 0.9), (("1", "0"), 1), (("True", "False"), 1), (("0.5", "-3.2"), 0.6225)],
)
def test_opensoundscapes_probabilities_labels_and_logits(read, scores, confidence):
    found = read(
        "file,start_time,end_time,Parus major_Great Tit,wren,notes",
        "a.wav, 0.0, 3.0, {}, {}, checked".format(*scores),
        "a.wav,3.0,6.0,,",
    )
    assert found == [Detection("a.wav", (), 0, 3, 0, math.inf, "Great Tit", confidence)]


def test_opensoundscapes_boxed_annotations(read):
    assert read(
        "audio_file,annotation_file,annotation,start_time,end_time,low_f,high_f",
        "a.wav,a.txt,wren,1,2,3000,8000",
    ) == [Detection("a.wav", (), 1, 2, 3000, 8000, "wren", 1)]


@pytest.mark.parametrize("ending", ["", "_Localized"])
def test_locars_tables(data, ending):
    found = read_detections(
        data / f"recorders/locar/Vignette_Detections_20200617_090000{ending}.csv"
    )
    assert [one.species for one in found] == ["REVI"] * 6 + ["CCSP"]
    assert found[6] == Detection("", ("Ex-5", "Ex-2", "Ex-3", "Ex-6"), 4, 5.9, 4000, 8000, "CCSP")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["x,y", "1,2"], "no column start, end"),
        (["offset,duration,species", ",3,wren"], "line 2: needs a start"),
        (["start,end,species", "5,2,wren"], "line 2: needs a start"),
        (["start,end,species", "05:30:01,05:30:04,wren"], "line 2: '05:30:01' is not"),
        (["start,end,species,confidence", "0,3,wren,85"], "line 2: the confidence"),
        (
            [f"{RAVEN}\tBegin File", "1\tS\t1\t1\t2\t0\t9\ta.wav", "2\tS\t1\t61\t62\t0\t9\tb.wav"],
            "File Offset",
        ),
    ],
)
def test_what_cannot_be_read_is_named(read, lines, cause):
    with pytest.raises(InputError, match=rf"table\.txt: .*{cause}"):
        read(*lines)


def test_a_row_of_totals_does_not_turn_scores_into_logits(read):
    found = read("file,start_time,end_time,A", "a.wav,0,3,0.9", "a.wav,3,6,0.2", "Total,3,9,1.1")
    assert [one.confidence for one in found] == [0.9]
