import numpy as np
import pytest

from audition_core.pose_track import has_restarted
from audition_core.runtime.clocks import ClockOffset, Timeline

TIMES_S = 1.7e9 + np.arange(0, 10, 0.05)
ARRIVALS_S = TIMES_S + 0.005 + np.random.default_rng(0).exponential(0.01, len(TIMES_S))


def aligned(offsets_s, arrivals_s=ARRIVALS_S):
    clock = ClockOffset()
    return np.array(
        [
            clock.align(*pair)
            for pair in zip(TIMES_S + offsets_s, np.maximum.accumulate(arrivals_s), strict=True)
        ]
    )


def test_clocks_that_agree_keep_their_stamps():
    assert np.array_equal(aligned(0.0), TIMES_S)


@pytest.mark.parametrize("offset_s", [2, -2, 90 * 86_400, -90 * 86_400])
@pytest.mark.parametrize("from_s", [0, 5])
def test_an_offset_or_a_step_changes_nothing(offset_s, from_s):
    assert abs(aligned(offset_s * (TIMES_S - TIMES_S[0] >= from_s)) - TIMES_S).max() < 0.05


def test_messages_that_were_held_up_keep_their_own_times():
    arrivals_s = ARRIVALS_S.copy()
    arrivals_s[100:120] = arrivals_s[120]
    assert abs(aligned(1000.0, arrivals_s) - TIMES_S).max() < 0.05


def admitted(stamps_s):
    return list(filter(Timeline().admits, stamps_s))


@pytest.mark.parametrize("strays_s", [[0.5], [1e9], [97, 98], [97, 97, 97], [98, 97, 96]])
def test_stray_stamps_are_passed_over(strays_s):
    assert admitted([100, *strays_s, 101, *strays_s, 102]) == [100, 101, 102]


@pytest.mark.parametrize("start_s", [1, 1e9])
def test_a_clock_that_is_set_is_followed(start_s):
    assert admitted([100, *(start_s + step for step in range(4))])[1:] == [start_s + 2, start_s + 3]


@pytest.mark.parametrize(
    ("before", "after", "elapsed_s", "restarted"),
    [
        ((0.4, 0.1, 1), (0, 0, 0), 4, True),
        ((0, 0, 2), (0, 0, 0), 4, True),
        ((0.4, 0.1, 1), (0, 0, 1), 4, True),
        ((0, 0, 2), (0, 0, 2.7), 2, False),
        ((0.4, 0.1, 1), (0.4, 0.1, 1), 25, False),
        ((0.4, 0.1, 1), (1.2, 0.5, 0), 4, False),
        ((0.04, 0, 3), (0, 0, 3), 0.2, False),
        ((0, 0, 0), (0, 0, 0), 4, False),
    ],
)
def test_odometry_that_comes_back_at_zero_has_restarted(before, after, elapsed_s, restarted):
    assert has_restarted(np.array(before), np.array(after), elapsed_s) == restarted
