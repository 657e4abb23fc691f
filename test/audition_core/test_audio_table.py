import numpy as np
import pytest

from audition_core.audio_table import AudioBlock, Continuity


@pytest.mark.parametrize("rate_hz", [16_000, 44_100])
@pytest.mark.parametrize(
    ("stamp_s", "number", "admitted", "gaps"),
    [
        pytest.param(3.0, 30, True, 0, id="next"),
        pytest.param(2.901, 29, False, 0, id="repeated"),
        pytest.param(2.5, 25, False, 0, id="late"),
        pytest.param(3.5, 35, True, 1, id="after a loss"),
        pytest.param(0.0, 0, True, 1, id="a bag loops"),
        pytest.param(4.0, 25, True, 1, id="numbered anew"),
        pytest.param(2.5, 31, True, 1, id="the clock steps back"),
    ],
)
def test_only_a_block_whose_place_is_taken_is_dropped(rate_hz, stamp_s, number, admitted, gaps):
    continuity, samples = Continuity(), np.zeros((rate_hz // 10, 2))
    assert continuity.admits(AudioBlock(2.9, 29 * len(samples), samples, rate_hz))
    block = AudioBlock(stamp_s, number * len(samples), samples, rate_hz)
    assert (continuity.admits(block), continuity.gaps) == (admitted, gaps)
