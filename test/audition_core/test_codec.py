import array
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audition_core.audio_table import AudioBlock, audio_table, read_audio_message
from audition_core.codec import MalformedMessageError, decode, decode_as

pytest.importorskip("rclpy")
from rclpy.serialization import deserialize_message, serialize_message

from audition_core.ros.messages import table_message

TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"]


@given(
    columns=st.lists(
        st.tuples(st.sampled_from(TYPES), st.sampled_from([(), 2, 7])), min_size=1, max_size=6
    ),
    data=st.data(),
)
def test_any_table_survives_the_wire(columns, data):
    dtype = np.dtype([(f"c{i}", *column) for i, column in enumerate(columns)])
    size = dtype.itemsize * data.draw(st.integers(0, 4))
    rows = np.frombuffer(data.draw(st.binary(min_size=size, max_size=size)), dtype)
    sent = table_message(rows, 1.5, "odom")
    received = decode(deserialize_message(serialize_message(sent), type(sent)))
    assert received.dtype == rows.dtype
    assert received.tobytes() == rows.tobytes()


SIZES = st.integers(0, 12) | st.just(2**32 - 1)


@given(
    shape=st.fixed_dictionaries(
        dict.fromkeys(["width", "height", "point_step", "row_step"], SIZES)
    ),
    field=st.fixed_dictionaries({"offset": SIZES, "datatype": st.integers(0, 9), "count": SIZES}),
    kept=st.sets(st.sampled_from(["width", "height", "point_step", "row_step", "offset"])),
)
def test_any_layout_is_refused_or_read_from_within_the_data(shape, field, kept):
    message = table_message(np.full(24, 7, [("a", "u1", 12)]), 0, "")
    for part, values in (message, shape), (message.fields[0], field):
        for name in values.keys() - kept:
            setattr(part, name, values[name])
    with suppress(MalformedMessageError):
        rows = decode(message)
        assert len(rows) == message.width * message.height
        assert set(rows["a"].tobytes()) <= {7}


def audio_message(samples=None):
    samples = np.arange(8, dtype=np.float32).reshape(4, 2) if samples is None else samples
    return table_message(audio_table(AudioBlock(0, 2**40, samples)), 12.25, "head")


def test_an_audio_message_alone_tells_its_time_channels_and_place():
    message = audio_message()
    block = read_audio_message(message)
    assert (block.start_s, block.first_sample) == (12.25, 2**40)
    assert decode(message)["right"].tolist() == [[1, 3, 5, 7]] == [block.samples[:, 1].tolist()]
    assert decode(message)["rate_hz"] == 16_000


@pytest.mark.parametrize(
    "damage",
    [
        lambda m: setattr(m, "data", array.array("B", m.data[:-1])),
        lambda m: setattr(m, "width", 2**32 - 1),
        lambda m: setattr(m, "point_step", 0),
        lambda m: setattr(m.fields[0], "datatype", 99),
        lambda m: setattr(m.fields[2], "offset", 10**6),
        lambda m: setattr(m.fields[2], "count", 3),
        lambda m: setattr(m.fields[3], "name", "left"),
        lambda m: m.fields.pop(),
        lambda m: m.data.__setitem__(8, 1),  # Another rate.
    ],
)
def test_damaged_audio_is_refused(damage):
    message = audio_message()
    damage(message)
    with pytest.raises(MalformedMessageError):
        read_audio_message(message)


def test_audio_that_is_not_finite_is_refused():
    with pytest.raises(MalformedMessageError):
        read_audio_message(audio_message(np.full((4, 2), np.nan)))


def test_columns_are_found_by_name():
    message = table_message(np.array([(1, 2, 3)], [("a", "u1"), ("b", "f8"), ("c", "f4")]), 0, "")
    assert decode_as(message, np.dtype([("c", "f8"), ("a", "f8")])).tolist() == [(3, 1)]
    with pytest.raises(MalformedMessageError, match="no column d"):
        decode_as(message, np.dtype([("d", "f8")]))
