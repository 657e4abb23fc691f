import numpy as np
import pytest

from audition_core.clock_offset import ClockOffset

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
