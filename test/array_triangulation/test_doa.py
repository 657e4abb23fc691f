import json

import numpy as np
import pytest
import soundfile

from audition_core.geometry import to_world, wrap


def sources(cli, *arguments):
    status, out, _ = cli("doa", *arguments, "--json")
    assert status == 0
    return [json.loads(line)["sources"] for line in out.splitlines()]


def off_deg(source, azimuth_deg):
    return abs(np.degrees(wrap(np.radians(source["azimuth_deg"] - azimuth_deg))))


@pytest.mark.parametrize(("turn_deg", "mirror"), [(0, 1), (70, 1), (70, -1), (-125, -1)])
def test_real_recordings_with_the_geometry_turned_and_mirrored(
    cli, data, tmp_path, turn_deg, mirror
):
    folder = data / "arrays/respeaker4"
    microphones = np.loadtxt(folder / "mics.csv", delimiter=",", skiprows=1)
    microphones[:, :2] = to_world(np.radians([0, 0, turn_deg]), microphones) * [1, mirror]
    np.savetxt(tmp_path / "mics.csv", microphones, delimiter=",", header="x,y,z")
    files = sorted(folder.glob("*.wav"))
    for file, found in zip(
        files, sources(cli, *files, "--mics", tmp_path / "mics.csv"), strict=True
    ):
        labels_deg = [int(part[1:4]) for part in file.stem.split("_") if part[0] == "a"]
        for label_deg in labels_deg:
            expected_deg = mirror * (label_deg + turn_deg)
            assert min(off_deg(one, expected_deg) for one in found[: len(labels_deg)]) < 5


def test_odas_files_read_to_the_same_azimuths(cli, data):
    files = sorted((data / "arrays/odas").glob("*.json"))
    for file, found in zip(files, sources(cli, *files), strict=True):
        labels_deg = [180, 224] if "a224" in file.name else [180]
        assert all(min(off_deg(s, a) for s in found[: len(labels_deg)]) < 5 for a in labels_deg)


@pytest.fixture
def recorded(field, tmp_path):
    field.site(tmp_path, [{"audio": None}] * 2)

    def save(change=lambda audio: audio, name="song.wav"):
        soundfile.write(tmp_path / name, change(field.audio[:64_000, 0]), 32_000)
        return tmp_path / name, "--mics", tmp_path / "mics.csv"

    return save


def test_channels_are_picked_and_formats_agree(cli, recorded):
    ((clean, *_),) = sources(cli, *recorded())
    extra = recorded(lambda audio: np.c_[audio[:, 0], audio] / 8, "song.flac")
    assert off_deg(sources(cli, *extra, "--channels", "1-7")[0][0], clean["azimuth_deg"]) < 0.1


def test_a_copied_channel_and_its_twin_are_left_out(cli, recorded):
    ((clean, *_),) = sources(cli, *recorded())
    status, out, errors = cli("doa", *recorded(lambda a: a[:, [0, 1, 2, 3, 4, 5, 1]]), "--json")
    assert status == 0 and "channels 1 and 6 are identical, so those were left out" in errors
    assert off_deg(json.loads(out)["sources"][0], clean["azimuth_deg"]) < 1


def test_a_wildcard_that_the_shell_left(cli, recorded):
    path, *rest = recorded()
    assert sources(cli, path.with_name("s*.wav"), *rest) == sources(cli, path, *rest)


def test_silence_is_null_with_a_reason(cli, recorded):
    status, out, _ = cli("doa", *recorded(np.zeros_like), "--json")
    assert status == 0 and json.loads(out)["sources"] is None and json.loads(out)["reason"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda audio: audio[:, :4], "has 4 channels, but there are 7 microphones"),
        (lambda audio: audio[:, 0], "is mono"),
        (lambda audio: audio[:0], "holds no samples"),
        (lambda audio: audio[:, [0] * 7], "channels 0 and 6 are identical"),
        (lambda audio: audio * (np.arange(7) == 0), "channels are dead"),
    ],
)
def test_unusable_recordings(cli, recorded, change, cause):
    status, _, error = cli("doa", *recorded(change))
    assert status == 2 and cause in error and "song.wav" in error
