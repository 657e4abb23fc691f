"""Ego-noise is not followed, whatever else has been heard; an alarm is."""

import numpy as np
import pytest
import soundfile

from active_localization.evaluation.closed_loop import ClosedLoop
from localizer.localizer import State


@pytest.mark.parametrize(("seed", "slam_s"), [(1, 1.5), (2, 1.5), (3, 8.0)])
def test_a_door_slam_does_not_set_the_robot_after_its_own_fan(tmp_path, seed, slam_s):
    slam = np.random.default_rng(0).uniform(-1, 1, 4000) * np.exp(-np.arange(4000) / 600)
    sound = np.concatenate([np.zeros(int(slam_s * 16_000)), slam, np.zeros(2000)])
    soundfile.write(path := tmp_path / "slam.wav", sound, 16_000)
    once = {"sounds": str(path), "min_pause_s": 600, "max_pause_s": 600}
    ticks = list(ClosedLoop({"seed": seed, "own_noise": True, **once}).run(slam_s + 22))
    assert ticks[-1].report.belief, "the slam is remembered"
    assert {tick.report.state for tick in ticks[-50:]} == {State.SILENT}
