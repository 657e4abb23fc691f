import numpy as np
import pytest
from open_arrays import RESPEAKER_M, write_table

from active_localization.configuration.loading import configure
from audition_core.errors import InputError
from audition_core.microphones.files import save_array_calibration
from audition_core.microphones.settings import ChannelSettings


@pytest.mark.parametrize(
    ("name", "across_mm", "present", "channels"),
    [
        ("respeaker_usb", 64.6, 6, [1, 2, 3, 4]),
        ("ReSpeaker-USB", 64.6, None, [1, 2, 3, 4]),
        ("respeaker_usb", 64.6, 4, [0, 1, 2, 3]),
        ("respeaker_xvf3800", 93.3, 6, [2, 3, 4, 5]),
        ("respeaker_4mic_hat", 81.0, 4, [0, 1, 2, 3]),
        ("respeaker_6mic_hat", 92.6, 8, [0, 1, 2, 3, 4, 5]),
    ],
)
def test_built_in_arrays_skip_their_processed_channels(name, across_mm, present, channels):
    settings = ChannelSettings(mics=name)
    assert settings.channel_map(present) == channels
    assert 2000 * settings.microphones().radius_m == pytest.approx(across_mm, abs=0.1)


@pytest.mark.parametrize(
    ("values", "present", "cause"),
    [
        ({"mics": "respeaker"}, 6, "built-in arrays are respeaker_usb"),
        ({"mics": "respeaker_usb"}, 2, "has 2 channels, but there are 4 microphones"),
        ({"mics": "respeaker_usb"}, 16, "has 16 channels, but this array records 6"),
        ({"mics": "respeaker_4mic_hat"}, 6, "has 6 channels, but this array records 4"),
        ({"mics": "respeaker_usb", "channels": "0,1"}, 6, "2 channels are listed for 4"),
        ({}, 6, "--channels, or describe an array with --mics"),
        ({"channels": "1-4"}, 6, "more microphones need --mics"),
        ({"channels": "2,3"}, 3, "too few"),
    ],
)
def test_channels_that_do_not_fit_are_refused(values, present, cause):
    with pytest.raises(InputError, match=cause):
        ChannelSettings(**values).channel_map(present)


@pytest.mark.parametrize(
    ("positions_m", "values", "cause"),
    [
        (np.random.default_rng(0).normal(0, 0.05, (17, 3)), {}, "2 to 16 microphones, not 17"),
        (np.add(RESPEAKER_M, [0, 0, 1.2]), {}, "give the height as ear_height_m"),
        (RESPEAKER_M, {"head": "pair:0.1"}, "either a head or mics"),
        (RESPEAKER_M, {"estimator": "regression"}, "is binaural"),
    ],
)
def test_arrays_that_a_robot_cannot_use(tmp_path, positions_m, values, cause):
    with pytest.raises(InputError, match=cause):
        configure("default", None, {"mics": write_table(tmp_path, positions_m), **values})


@pytest.mark.parametrize("names", [["head"], ["mics"], ["head", "mics"]])
def test_a_calibration_brings_its_array_and_its_mount(tmp_path, names):
    array, path = ChannelSettings(mics="respeaker_usb").microphones(), tmp_path / "head.npz"
    save_array_calibration(array, path, {"head_yaw_deg": 90.0})
    values = configure("default", None, dict.fromkeys(names, str(path)))
    assert values["head_yaw_deg"] == 90 and configure("default", None, values) == values
    assert ChannelSettings.pick(values).channel_map(6) == [1, 2, 3, 4]
