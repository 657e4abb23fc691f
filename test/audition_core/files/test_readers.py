"""Properties of all file readers: what was saved comes back, and damage is refused by name."""

import io
import json
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from audition_core.audio.files import read_audio
from audition_core.errors import InputError
from audition_core.files.poses import read_poses
from audition_core.files.tables import read_table
from audition_core.files.yaml import read_yaml
from audition_core.heads.files import head_settings, load_head
from localizer.paper.model_files import BUNDLED_MODEL, load_model

EARLIER_HEAD = Path(__file__).with_name("head_0.1.0.npz")


@cache
def audio(kind, rate_hz=16_000, channels=2):
    samples = np.random.default_rng(0).uniform(-0.5, 0.5, (2000, channels))
    soundfile.write(file := io.BytesIO(), samples, rate_hz, format=kind)
    return file.getvalue()


READERS = {
    "a.wav": (partial(audio, "WAVEX"), read_audio),
    "a.flac": (partial(audio, "FLAC"), read_audio),
    "a.csv": (lambda: b"time,x,y,yaw\n0,0,0,0\n1.5,2e3,-1,9\n", lambda p: read_poses(p).poses),
    "a.npz": (EARLIER_HEAD.read_bytes, lambda path: load_head(path).responses),
    "a.json": (BUNDLED_MODEL.read_bytes, lambda path: load_model(path, "regression").coefficients),
}


@pytest.mark.parametrize("name", READERS)
@given(data=st.data())
def test_a_damaged_file_gives_finite_numbers_or_is_named(tmp_path_factory, name, data):
    make, read = READERS[name]
    content = bytearray(make())
    at = data.draw(st.integers(0, 80) | st.integers(0, len(content)))
    length = data.draw(st.sampled_from([1, 4, len(content)]))
    content[at : at + length] = data.draw(st.binary(max_size=4))
    (path := tmp_path_factory.mktemp("damaged") / name).write_bytes(content)
    try:
        assert np.isfinite(read(path)).all()
    except InputError as error:
        assert str(error).startswith(f"{path}: ")


@given(
    rows=st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 3), min_size=1, max_size=5),
    order=st.permutations(range(3)),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " ."]),
    top=st.sampled_from(["", "\ufeff", "Microphones; by hand, 3 May\n\n"]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    names=st.sampled_from(["xyz", "XYZ"]),
)
def test_any_table_comes_back(tmp_path_factory, rows, order, marks, top, end, names):
    separator, decimal = marks
    cells = [names, *([repr(number).replace(".", decimal) for number in row] for row in rows)]
    text = top + end.join(separator.join(row[place] for place in order) for row in cells)
    (path := tmp_path_factory.getbasetemp() / "table.csv").write_bytes(text.encode())
    assert np.array_equal(read_table(path, dict.fromkeys("xyz", "m")), rows)


def without_length(flac, zeros=4):
    return flac[:22] + bytes(zeros) + flac[26:]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.wav", bytes, "the file is empty"),
        ("a.wav", partial(audio, "WAV", rate_hz=4000), "8000 to 768000 Hz"),
        ("a.wav", partial(audio, "WAV", rate_hz=10**8 + 1), "8000 to 768000 Hz"),
        ("a.wav", partial(audio, "WAV", channels=65), "65 channels"),
        ("a.raw", partial(bytes, 100), "has no header"),
        ("a.flac", lambda: without_length(audio("FLAC")), "gives no length"),
        ("a.flac", lambda: without_length(audio("FLAC"), 2), "none of the samples"),
    ],
)
def test_unusable_audio_is_explained(tmp_path, name, make, cause):
    (tmp_path / name).write_bytes(make())
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_audio(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed: 1\nt60_s: 1\nSeed: 2", "line 3: Seed is given twice"),
        ("seed: 1\n\tt60_s: 1", "line 2: "),
        ("out: 2026-13-45", "month"),
        ("#" * (10**6 + 1), "larger than 1 MB"),
    ],
    ids=["twice", "tab", "date", "large"],
)
def test_unusable_yaml_is_explained(tmp_path, text, cause):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_yaml(tmp_path / "s.yaml")


def test_a_head_that_version_0_1_0_stored_opens():
    assert np.allclose(load_head(EARLIER_HEAD).responses, load_head("sphere:0.18").responses[::10])
    assert head_settings(str(EARLIER_HEAD))["head_x_m"] == -0.08


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"settings": np.array([{}], object)}, "allow_pickle=False"),
        ({"settings": json.dumps([1])}, "not names and values"),
        ({"radius_m": np.nan}, "not finite"),
        ({"directions": np.zeros((12, 3))}, "not a usable head"),
    ],
)
def test_a_head_with_a_pickle_or_nonsense_in_it_is_refused(tmp_path, change, cause):
    np.savez(tmp_path / "head.npz", **{**np.load(EARLIER_HEAD), **change})
    with pytest.raises(InputError, match=cause):
        load_head(tmp_path / "head.npz")
