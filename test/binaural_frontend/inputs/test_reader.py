"""Other packages' messages, as they come out of a bag."""

import numpy as np
import pytest
from foreign_messages import audio_info, odas_hop, pcm_bytes, pcm_numbers, table
from numpy.testing import assert_allclose

from array_triangulation.doa_table import HARK_ROW
from audition_core.audio_table import AudioBlock, audio_table, in_order, numbered
from audition_core.codec import MalformedMessageError
from audition_core.errors import InputError
from audition_core.geometry import unit_vectors
from audition_core.microphones.bearings import Bearings
from binaural_frontend.bearing.direction import peak_azimuth
from binaural_frontend.evidence.onsets import TELLING_WEIGHT, has_direction
from binaural_frontend.inputs.bearing_cues import bearing_cues
from binaural_frontend.inputs.reader import TopicReader
from binaural_frontend.settings import FrontendSettings

SAMPLES = np.random.default_rng(0).uniform(-0.9, 0.9, (4096, 6))
USB = FrontendSettings(mics="respeaker_usb")


def read(messages, settings=USB, info=None, arrivals_s=None):
    reader = TopicReader(settings)
    reader.info = info
    timed = zip(messages, arrivals_s or [0] * len(messages), strict=True)
    return [
        each for message, at_s in timed for each in reader.read(message.__msgtype__, message, at_s)
    ]


def coded(samples, name):
    if name.startswith("F"):
        return samples.astype("<f4").tobytes()
    if name == "S24LE":
        return (samples * 2**31).astype("<i4").view("u1").reshape(-1, 4)[:, 1:].tobytes()
    kind = np.dtype({"S16LE": "<i2", "S16BE": ">i2", "S32LE": "<i4", "U8": "u1"}[name])
    return ((samples + (name == "U8")) * 2 ** (8 * kind.itemsize - 1)).astype(kind).tobytes()


@pytest.mark.parametrize("name", ["S16LE", "S16BE", "S24LE", "S32LE", "F32LE", "U8"])
@pytest.mark.parametrize("stamped", [True, False])
def test_bytes_become_blocks_of_the_raw_microphones(name, stamped):
    starts_s = 50 + np.arange(8) * 0.032
    messages = [
        pcm_bytes(coded(part, name), start_s if stamped else None)
        for part, start_s in zip(np.split(SAMPLES, 8), starts_s, strict=True)
    ]
    blocks = read(messages, info=audio_info(6, sample_format=name), arrivals_s=[*starts_s + 0.032])
    assert [block.start_s for block in blocks] == pytest.approx([50, 50.1])
    assert_allclose(np.vstack([block.samples for block in blocks]), SAMPLES[:3200, 1:5], atol=0.01)


@pytest.mark.parametrize(("kind", "scale"), [("float32", 1), ("int32", 2**31), ("int16", 2**15)])
def test_numbers_become_blocks_too(kind, scale):
    (block, _) = read([pcm_numbers((SAMPLES * scale).astype(kind), 7.0)])
    assert block.start_s == pytest.approx(7)
    assert_allclose(block.samples, SAMPLES[:1600, 1:5], atol=1e-4)


def test_another_rate_is_resampled_and_lost_messages_leave_a_gap():
    tone = np.sin(2 * np.pi * 500 / 48_000 * np.arange(12_000, dtype="f4"))[:, None] * np.ones(
        2, "f4"
    )
    before, after, later, _ = read(
        [pcm_numbers(tone, at_s, 48_000) for at_s in (3, 4)], FrontendSettings()
    )
    assert_allclose(after.samples[:, 0], tone[4800:9600:3, 0], atol=0.01)
    assert after.first_sample == before.next_sample and later.first_sample > after.next_sample
    assert later.start_s == pytest.approx(4)


@pytest.mark.parametrize(
    ("info", "error", "cause"),
    [
        (None, MalformedMessageError, "waiting for audio_info"),
        (audio_info(6, "mp3"), InputError, "format:=wave"),
        (audio_info(1), InputError, "is mono"),
        (audio_info(6, sample_format="ULAW"), InputError, "use S16LE"),
        (audio_info(0), MalformedMessageError, "do not fill 0 channels"),
        (audio_info(6, rate_hz=1), MalformedMessageError, "1 Hz"),
    ],
)
def test_audio_that_cannot_be_used_says_why(info, error, cause):
    with pytest.raises(error, match=cause):
        read([pcm_bytes(bytes(1200), 1.0)], info=info)


@pytest.mark.parametrize(
    ("columns", "values", "picked"),
    [
        (in_order(4), {"mics": "respeaker_usb", "channels": "4,3,2,1"}, [0, 1, 2, 3]),
        (numbered(range(6)), {"mics": "respeaker_usb"}, [1, 2, 3, 4]),
        (numbered(range(1, 5)), {"mics": "respeaker_usb"}, [0, 1, 2, 3]),
        (numbered(range(1, 5)), {"channels": "3,1"}, [2, 0]),
        (in_order(4), {"channels": "1,3"}, [1, 3]),
        (["left", "right"], {"channels": "2,3"}, [0, 1]),
    ],
)
def test_our_table_is_mapped_only_if_it_has_a_devices_channels(columns, values, picked):
    rows = audio_table(AudioBlock(0, 0, SAMPLES[:, : len(columns)]), columns)
    (block,) = read([table(rows, 1.0)], FrontendSettings(**values))
    assert_allclose(block.samples, SAMPLES[:, picked], atol=1e-6)


@pytest.mark.parametrize("source", ["sst", "ssl", "doa"])
def test_bearings_at_one_time_become_separate_frames(source):
    directions = unit_vectors(np.radians([31, -120]), np.radians([10, 40]))
    rows = np.zeros(2, HARK_ROW)
    rows["azimuth"], rows["elevation"] = [31, -120], [10, 40]
    # ODAS also lists idle tracks and weak peaks.
    sources = [(4, *directions[0], 0.9), (7, *directions[1], 0.8), (9, 0, 1, 0, 0.1)]
    times_s = 20 + (np.arange(3) / 10 if source == "doa" else np.arange(26) * 0.008)
    steps = read(
        [table(rows, t) if source == "doa" else odas_hop(source, sources, t) for t in times_s]
    )
    assert [step.start_s for step in steps] == pytest.approx([20, 20.1])

    cues = bearing_cues(steps[0], FrontendSettings())
    assert_allclose(cues["time_s"], 20.0125 + 0.025 * np.arange(4))
    peaks_deg = [np.degrees(peak_azimuth(each)) for each in cues["onset_evidence"]]
    assert peaks_deg == pytest.approx([31, -120] * 2, abs=0.1)
    own = cues[::2]["onset_evidence"].sum(axis=0), cues[::2]["onset_weight"].sum()
    assert own[1] >= TELLING_WEIGHT and has_direction(*own)


def test_a_lines_bearing_keeps_its_mirror_image_and_the_zenith_is_no_bearing(tmp_path):
    (tmp_path / "mics.csv").write_text("x,y\n0,0.05\n0,-0.05\n")
    step = Bearings(0.0, [0], unit_vectors([np.radians(30)]), [1.0])
    evidence = bearing_cues(step, FrontendSettings(mics=str(tmp_path / "mics.csv")))[0][
        "onset_evidence"
    ]
    assert evidence[15] == pytest.approx(evidence[75]) and evidence.argmax() in (15, 75)
    assert not bearing_cues(Bearings(0.0, [0], np.eye(3)[2:], [1.0]), USB)["sound"].any()


def test_bearings_that_are_no_numbers_are_dropped():
    rows = np.zeros(1, HARK_ROW)
    rows["azimuth"] = np.nan
    with pytest.raises(MalformedMessageError, match="not finite"):
        read([table(rows, 1.0)])
    broken = [(1, np.nan, 0, 0, 1), (2, 0, 0, 0, 1), (3, 1e300, 1e300, 0, 1)]
    (step,) = read([odas_hop("sst", broken, at_s) for at_s in (1.0, 1.1)])
    assert not len(step.directions)


def test_bearings_may_begin_at_time_zero_but_those_with_no_stamps_are_named():
    rows = np.zeros(1, HARK_ROW)
    assert [step.start_s for step in read([table(rows, 0.0), table(rows, 0.1)])] == [0]
    with pytest.raises(MalformedMessageError, match=r"set header\.stamp"):
        read([table(rows, 0.0)] * 2)
