import numpy as np
import pytest

from audition_core.audio.capture import Capture
from audition_core.audio.devices import Device, choose
from audition_core.audio.faults import EarStatistics
from audition_core.errors import DeviceError


def captured(times_s, rate_hz=48_000):
    """Blocks, from 20 ms of samples whose last is heard at each of `times_s`."""
    capture, samples = Capture(rate_hz), np.zeros((rate_hz // 50, 2), np.float32)
    arrivals_s = np.maximum.accumulate(
        times_s + np.random.default_rng(0).exponential(0.01, len(times_s))
    )
    return [block for arrival_s in arrivals_s for block in capture.push(samples, arrival_s)]


@pytest.mark.parametrize("ppm", [-300, 300])
def test_stamps_follow_the_samples_and_do_not_drift(ppm):
    pace = 1 + ppm * 1e-6  # After 200 s the samples alone would be 60 ms off.
    blocks = captured(1000 + 0.02 * pace * np.arange(1, 10_001))
    starts_s = np.array([block.start_s for block in blocks])[10:]
    first_samples = np.array([block.first_sample for block in blocks])[10:]
    assert abs(starts_s - 1000 - pace * first_samples / 16_000).max() < 0.003
    assert abs(np.diff(starts_s) - 0.1).max() < 2e-4
    assert set(np.diff(first_samples)) == {1600}


def test_samples_lost_unannounced_leave_one_gap_and_true_stamps():
    times_s = 0.02 * np.arange(1, 501)
    blocks = captured(times_s + (times_s > 3))
    assert np.sum(np.diff([block.first_sample for block in blocks]) > 1600) == 1
    assert blocks[-1].start_s == pytest.approx(10.8, abs=0.02)


DEVICES = [
    Device(0, "USB Audio (hw:1,0)", 2, 48_000, False),
    Device(1, "USB Audio 2", 2, 48_000, False),
    Device(2, "default", 32, 44_100, True),
]


def test_a_device_by_part_of_its_name_or_by_default():
    assert [choose(DEVICES, name).index for name in ("HW:1", "usb audio 2", "")] == [0, 1, 2]
    assert choose(DEVICES[:1], "USB Audio (hw:3,0)").index == 0


@pytest.mark.parametrize(
    ("name", "cause"),
    [("usb", "several inputs match"), ("zoom", "no input matches 'zoom'; there are: 'USB")],
)
def test_a_name_that_fits_none_or_several(name, cause):
    with pytest.raises(DeviceError, match=cause):
        choose(DEVICES, name)


def test_a_clipping_ear_is_named():
    statistics = EarStatistics()
    statistics.add(np.clip(np.random.default_rng(0).normal(0, [0.1, 0.6], (16_000, 2)), -1, 1))
    assert (statistics.fault(), statistics.clipping()) == (
        None,
        "the right ear clips; lower the gain",
    )
