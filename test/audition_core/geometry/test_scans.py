from types import SimpleNamespace

import numpy as np
import pytest

from active_localization.configuration.profiles import PROFILES
from audition_core.geometry.scans import LidarSettings, Scan, ScanClock
from audition_core.pose_track import PoseTrack
from audition_core.runtime.clocks import Latency

TURTLEBOTS = [name for name in PROFILES if name.startswith("turtlebot")]


def message(ranges, **fields):
    count = len(ranges)
    usual = {"angle_min": 0, "angle_increment": 2 * np.pi / count, "time_increment": 0.2 / count}
    return SimpleNamespace(ranges=ranges, range_min=0.12, range_max=3.5, **(usual | fields))


@pytest.mark.parametrize("profile", [*TURTLEBOTS, "diff_drive_controller"])
@pytest.mark.parametrize("stamp_s", [9.8, 10.0], ids=["stamped first", "stamped last"])
def test_a_wall_is_straight_in_a_scan_taken_while_turning(profile, stamp_s):
    """The TurtleBots' drivers put the first beam of a clockwise sweep last."""
    settings = LidarSettings.pick(PROFILES[profile])
    share = np.arange(360) / 360
    yaws = -0.2 * (share if profile in TURTLEBOTS else 1 - share)  # 1 rad/s, and 0 at the end.
    courses = yaws + settings.mount[2] + 2 * np.pi * share
    ranges = (2 - settings.lidar_x_m * np.cos(yaws)) / np.cos(courses)

    scan = Scan.of(message(ranges), settings, settings.mount)
    end_s = 10.005 - ScanClock().age_s(stamp_s, scan.duration_s, 0.0, (10.005,))
    track = PoseTrack.of(np.array([9.0, 11]), np.array([[0, 0, -1.0], [0, 0, 1]]))
    points_m = scan.points_m(track.at(end_s - scan.ages_s))
    assert len(points_m) > 90 and abs(points_m[:, 0] - 2).max() < 0.005


def test_what_each_kind_of_reading_means():
    ranges = [1.0, 0.0, np.inf, np.nan, 3.5, 0.05, -1, 0.13, -np.inf]
    scan = Scan.of(message(ranges), LidarSettings(lidar_blind_m=0.14), np.zeros(3))
    np.testing.assert_equal(scan.ranges_m, [1, *[np.inf] * 6, np.nan, np.nan])
    assert Scan.of(message([-np.inf]), LidarSettings(), np.zeros(3)).ranges_m == 0.12


@pytest.mark.parametrize(
    ("behind_s", "base_behind_s", "age_s"),
    [(2, 0, 2), (2, 2, 0), (0, 2, 0), (-2, 0, 0), (3600, 0, 0), (3602, 3600, 2), (1, -50, 1)],
)
def test_a_stamp_a_little_behind_every_known_clock_is_late(behind_s, base_behind_s, age_s):
    assert ScanClock().age_s(1e4 - behind_s, 0, 5.0, (1e4, 1e4 - base_behind_s)) == age_s


def test_a_link_that_slows_down_is_told_from_a_clock_that_steps():
    latency, late_s = Latency(), []
    for step in range(300):  # A clock that is an hour off, and is then set back by 2 s.
        sent_s = step / 10
        arrived_s = sent_s + np.clip(sent_s - 20, 0, 3)
        late_s.append(latency.update(sent_s - 3600 - 2 * (sent_s > 10), arrived_s, arrived_s))
    assert max(late_s[:200]) < 0.01 and late_s[-1] == pytest.approx(3, abs=0.02)
