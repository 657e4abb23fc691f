import numpy as np

from audition_core.audio_table import AudioBlock
from binaural_frontend.settings import FrontendSettings
from binaural_frontend.stream import EarStream


def test_the_time_without_a_microphone_is_counted_across_a_gap():
    stream = EarStream(FrontendSettings(mics="respeaker_usb"), auditory_cues=False)
    noise = np.random.default_rng(0).normal(0, 0.01, (2, 48_000, 4)).astype(np.float32)
    noise[0, :, 2] = 0
    for first_s, audio in zip((0, 10), noise, strict=True):
        for at in range(0, len(audio), 1600):
            first = 16_000 * first_s + at
            stream.process(AudioBlock(first / 16_000, first, audio[at : at + 1600]))
    assert stream.gaps == 1 and not len(stream.left_out)
    (warning,) = stream.faults.warnings
    assert warning.startswith("microphone 3 is") and warning.endswith("for 49% of the time")
