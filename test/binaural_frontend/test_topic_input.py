"""The front end on other nodes' audio and bearings."""

import pytest

from active_localization.graph.description import robot_graph
from audition_core.errors import InputError


def test_with_an_audio_topic_nothing_is_captured():
    assert robot_graph({}, "")[0].executable()[0] == "ears"
    listener = robot_graph({"audio_topic": "audio"}, "")[0]
    assert listener.executable() == ("binaural_frontend", {"audio_topic": "audio"})
    with pytest.raises(InputError, match="either audio_topic or device"):
        robot_graph({"audio_topic": "audio", "device": "USB"}, "")
