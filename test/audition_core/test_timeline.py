import numpy as np
import pytest

from audition_core.timeline import Timeline, has_restarted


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
