import numpy as np
import pytest
import soundfile

from array_triangulation.survey.recordings.channel_faults import deafness
from audition_core.audio.files import AudioFile


@pytest.mark.parametrize(("noise", "song", "deaf"), [(0.1, 0, 1), (0.1, 0.05, 0), (3e-5, 0, 0)])
def test_loud_hiss_is_a_fault_unless_even_a_faint_song_rises_over_it(tmp_path, noise, song, deaf):
    samples = noise * np.random.default_rng(0).normal(size=20 * 24_000)
    samples[30_000:40_000] += song * np.sin(np.arange(10_000))
    soundfile.write(tmp_path / "r.wav", samples, 24_000)
    assert len(deafness(AudioFile.of(tmp_path / "r.wav"), 0, 20)) == deaf
