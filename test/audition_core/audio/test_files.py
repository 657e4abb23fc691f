from dataclasses import replace

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose
from scipy import signal

from audition_core.audio.channels import channel_list
from audition_core.audio.files import AudioFile, audio_files_in
from audition_core.audio.resampling import Resampler
from audition_core.errors import InputError
from audition_core.files.outputs import atomic


@pytest.mark.parametrize("rate_hz", [8000, 22_050, 44_100, 48_000, 96_000])
def test_resampling_in_blocks_equals_resampling_at_once(rate_hz):
    rng = np.random.default_rng(rate_hz)
    samples = rng.standard_normal((rate_hz + 17, 2))
    blocks = np.split(samples, np.sort(rng.integers(len(samples), size=12)))
    resampler = Resampler(rate_hz, 2)
    streamed = np.vstack([*map(resampler.push, blocks), resampler.finish()])
    assert_allclose(streamed, signal.resample_poly(samples, 16_000, rate_hz), atol=1e-9)


def test_a_stretch_is_read_as_far_as_it_goes_and_only_its_channels_are_checked(tmp_path):
    samples = np.random.default_rng(0).uniform(-1, 1, (40_000, 3)).astype(np.float32)
    samples[:, 1] = np.nan
    soundfile.write(tmp_path / "a.wav", samples, 8000, "FLOAT")
    file = AudioFile.of(tmp_path / "a.wav")
    outer = replace(file, channels=[2, 0])
    assert np.array_equal(np.vstack(list(outer.blocks(0.5, 3))), samples[4000:28_000, [2, 0]])
    assert [sum(map(len, outer.blocks(start_s, 3))) for start_s in (4, 9)] == [8000, 0]
    with pytest.raises(InputError, match=r"a\.wav: .*not finite"):
        next(file.blocks())


def test_a_folders_audio_is_listed_without_the_systems_own_files(tmp_path):
    for name in "b.WAV", "day/a.flac", "._b.WAV", "$RECYCLE.BIN/c.wav", "notes/d.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert audio_files_in(tmp_path) == [tmp_path / "b.WAV", tmp_path / "day/a.flac"]
    with pytest.raises(InputError, match="notes: holds no audio files"):
        audio_files_in(tmp_path / "notes")


def test_a_channel_list_keeps_its_order_and_refuses_nonsense():
    assert [channel_list(text) for text in ("1 0", "5; 1-3,", "")] == [(1, 0), (5, 1, 2, 3), ()]
    for text in "3-1", "-1", "left", "0-2,1":
        with pytest.raises(InputError, match=text):
            channel_list(text)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), atomic(path) as scratch:
        scratch.write_text("new")
        raise ZeroDivisionError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_names_the_file(tmp_path):
    with pytest.raises(InputError, match=r"a\.txt: .*No space"), atomic(tmp_path / "a.txt"):
        raise OSError(28, "No space left on device")


def test_an_mp3_is_read_from_anywhere_without_the_decoders_complaints(data, capfd):
    path = min((data / "recorders/locar").glob("*.mp3"))
    whole, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    capfd.readouterr()
    part = np.vstack(list(AudioFile.of(path).blocks(1.25, 5)))
    assert_allclose(part, whole[round(1.25 * rate_hz) :][: 5 * rate_hz], atol=1e-6)
    assert not capfd.readouterr().err
