import io
import struct

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from audition_core.audio.files import open_audio

NOTE = b"LIST" + struct.pack("<I", 5) + b"INFOx\0"


def closed(frames=3000, channels=2, kind="WAV", subtype="PCM_16", seed=0):
    """A file's bytes, its samples, and where its data chunk gives its size."""
    samples = np.random.default_rng(seed).uniform(-1, 1, (frames, channels))
    soundfile.write(file := io.BytesIO(), samples, 48_000, subtype, format=kind)
    content = bytearray(file.getvalue())
    return (
        content,
        soundfile.read(io.BytesIO(content), always_2d=True)[0],
        content.index(b"data") + 4,
    )


def read(folder, content):
    (path := folder / "a.wav").write_bytes(content)
    with open_audio(path) as file:
        samples = file.read(always_2d=True)
        assert (file.frames, file.samplerate) == (len(samples), 48_000)
        file.seek(len(samples) // 2)
        assert np.array_equal(file.read(always_2d=True), samples[len(samples) // 2 :])
    return samples


@given(
    frames=st.integers(2, 3000),
    channels=st.sampled_from([1, 2, 7, 16]),
    kind=st.sampled_from(["WAV", "WAVEX"]),
    subtype=st.sampled_from(["PCM_16", "PCM_24", "PCM_32", "FLOAT"]),
    share=st.sampled_from([0, 0.01, 0.5, 0.9, None]),
    riff=st.sampled_from(["zero", "stale", "right"]),
)
def test_a_file_is_read_whole_whatever_its_sizes_say(
    tmp_path_factory, frames, channels, kind, subtype, share, riff
):
    content, samples, at = closed(frames, channels, kind, subtype, seed=frames)
    whole = struct.unpack_from("<I", content, at)[0]
    size = 0xFFFFFFFF if share is None else int(share * frames) * (whole // frames)
    riff_size = {"zero": 0, "stale": min(at - 4 + size, 0xFFFFFFFF), "right": len(content) - 8}
    struct.pack_into("<I", content, 4, riff_size[riff])
    struct.pack_into("<I", content, at, size)
    assert np.array_equal(read(tmp_path_factory.getbasetemp(), content), samples)


def test_an_unclosed_rf64_that_ends_within_a_frame(tmp_path):
    content, samples, _ = closed(kind="RF64")
    content[20:44] = bytes(24)
    assert np.array_equal(read(tmp_path, content[:-1]), samples[:-1])


def test_audio_that_looks_like_one_chunk_is_audio(tmp_path):
    content, samples, at = closed()
    content[at : at + 12] = bytes(4) + b"abcd" + struct.pack("<I", 2**30)
    assert len(read(tmp_path, content)) == len(samples)


@pytest.mark.parametrize(
    ("inside", "outside"),
    [(NOTE, b""), (2 * NOTE, bytes(500)), (b"", NOTE), (b"", b"TAG" + bytes(125))],
    ids=["chunk", "padded", "appended chunk", "tag"],
)
def test_notes_after_the_audio_are_not_audio(tmp_path, inside, outside):
    content, samples, _ = closed()
    struct.pack_into("<I", content, 4, len(content + inside) - 8)
    assert np.array_equal(read(tmp_path, content + inside + outside), samples)
