import numpy as np
import pytest

from audition_core.codec import MalformedMessageError
from binaural_frontend.cue_table import read_cue_message
from binaural_frontend.frontend import Frontend
from binaural_frontend.settings import FrontendSettings

table_message = pytest.importorskip("audition_core.ros.messages").table_message


@pytest.fixture(scope="module")
def cues(anechoic, speech):
    """Of speech and then a tone, as loud as a message may be."""
    sound = np.append(speech[:24_000], np.sin(0.4 * np.arange(16_000)))
    ears = anechoic(sound, 80)
    rows = Frontend(FrontendSettings()).process(9e5 * ears / abs(ears).max(), 50.0)
    assert rows["onset_weight"].any() and rows["steady_weight"].any()
    return rows


def test_what_a_front_end_makes_is_accepted(cues):
    assert np.array_equal(read_cue_message(table_message(cues, 50, "")), cues)


@pytest.mark.parametrize(
    ("column", "value"),
    [("time_s", 1e6), ("ic", np.nan), ("onset_weight", -1), ("steady_evidence", 1e4)],
)
def test_what_none_could_make_is_refused(cues, column, value):
    rows = cues.copy()
    rows[column][0] = value
    with pytest.raises(MalformedMessageError):
        read_cue_message(table_message(rows, 50, ""))
