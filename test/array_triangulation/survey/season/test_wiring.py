import pytest
import soundfile

from array_triangulation.settings import ListenerSettings
from array_triangulation.survey.recordings.channel_files import array_file
from array_triangulation.survey.recordings.chunks import AudioContent, Chunk
from array_triangulation.survey.season.wiring import rewired
from audition_core.audio.files import AudioFile
from audition_core.microphones import Microphones
from audition_core.microphones.files import read_microphones
from sim_bridge.site.layout import MICROPHONES_M, RATE_HZ


def chunks_of(paths, microphones):
    files = [array_file([AudioFile.of(path)], microphones, ()) for path in paths]
    return [
        Chunk(AudioContent(file, ListenerSettings()), 3600.0 * n, 0, 0, file.duration_s)
        for n, file in enumerate(files)
    ]


@pytest.mark.parametrize("order", [[0, 2, 1, 3, 4, 5, 6], [3, 1, 2, 0, 4, 5, 6]])
def test_exchanged_plugs_are_found_to_the_file(field, tmp_path, order):
    paths = [tmp_path / f"{n}.wav" for n in range(5)]
    for n, path in enumerate(paths):
        audio = field.audio[5 * n * RATE_HZ :][: 5 * RATE_HZ, 0]
        soundfile.write(path, audio[:, order] if n >= 2 else audio, RATE_HZ)
    chunks, changes = rewired(chunks_of(paths, Microphones(MICROPHONES_M)))
    assert changes == [2]
    assert [chunk.content.file.channels for chunk in chunks] == [sorted(order)] * 2 + [order] * 3


def test_real_recordings_are_left_alone_until_they_are_rewired(data, tmp_path):
    paths = sorted((data / "arrays/respeaker4").glob("*.wav"))
    microphones = read_microphones(data / "arrays/respeaker4/mics.csv")
    assert rewired(chunks_of(paths, microphones))[1] == []
    samples, rate_hz = soundfile.read(paths[1])
    soundfile.write(tmp_path / "rewired.wav", samples[:, [1, 0, 2, 3]], rate_hz)
    assert rewired(chunks_of([*paths, tmp_path / "rewired.wav"], microphones))[1] == [6]
