"""The examples in docs/python.md run and are right, and docs/topics.md is current."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from audition_core.geometry import wrap
from sim_bridge.site.layout import ARRAYS_M

ROOT = Path(__file__).parents[2]


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Runs the one with this index, and gives its variables."""
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert len(blocks) == 3, "give each example a test"

    def run(index):
        exec(blocks[index], variables := {})
        return variables

    return run


def test_the_robot_example_finds_the_talker(example):
    made = example(0)
    truth_m = made["world"].in_odometry_frame(made["world"].talkers_m[0, :2])
    assert np.linalg.norm(made["last"].belief.position_m - truth_m) < 0.3


def test_the_array_example_points_at_the_bird(example):
    made = example(1)
    dx, dy, _ = next(made["scene"].songs()).position_m - ARRAYS_M[0]
    bird = next(direction for direction in made["directions"] if not direction.steady)
    miss = wrap(np.radians(bird.azimuth_deg) + made["scene"].yaws[0] - np.arctan2(dy, dx))
    assert abs(np.degrees(miss)) < 2


def test_the_survey_example_places_each_song(example):
    made = example(2)
    truths_m = [song.position_m[:2] for song in made["scene"].songs_before(11)]
    found_m = np.c_[made["songs"]["x"], made["songs"]["y"]][made["songs"]["start_s"] < 11]
    assert len(truths_m) > 1 and found_m == pytest.approx(np.array(truths_m), abs=0.5)
    assert Path("wood/report.html").exists()


def test_the_topics_page_is_current_and_needs_every_meaning(monkeypatch):
    pytest.importorskip("rclpy")
    monkeypatch.syspath_prepend(folder := ROOT / "scripts" / "make_topics")
    script = runpy.run_path(str(folder / "__main__.py"))
    found = script["topics"]()
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](found), (
        "run python scripts/make_topics"
    )
    with pytest.raises(LookupError, match="ears/new"):
        script["page"](found | {"ears/new": found["ears/ic"]})
    monkeypatch.delitem(script["TABLES"]["ears/cues"].columns, "sound")
    with pytest.raises(LookupError, match=r"columns of ears/cues.*sound"):
        script["page"](found)
