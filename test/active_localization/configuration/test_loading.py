import array
import runpy
from pathlib import Path

import pytest

from active_localization.configuration.loading import DECLARATIONS, configure
from active_localization.configuration.nodes import ALL_SETTINGS
from active_localization.configuration.profiles import PROFILES
from active_localization.graph.description import robot_graph, sim_graph
from audition_core.errors import InputError
from audition_core.heads.files import load_head
from localizer.settings import ChoiceSettings
from localizer.tracking.choice import Choice

ROOT = Path(__file__).parents[3]


def from_file(tmp_path, text, **given):
    (tmp_path / "s.yaml").write_text(text)
    return configure("paper", tmp_path / "s.yaml", given)


def test_an_assignment_beats_the_file_which_beats_the_preset(tmp_path):
    values = from_file(tmp_path, "particles: 300\nseed: 1", seed="2")
    assert (values["strategy"], values["particles"], values["seed"]) == ("one_step", 300, 2)


@pytest.mark.parametrize(
    "text", ["t60_s: 1", "T60_S: '1.0'", "t60_s: 1e0", "/**:\n  ros__parameters:\n    t60_s: 1.0"]
)
def test_a_value_as_people_write_it(tmp_path, text):
    assert repr(from_file(tmp_path, text)["t60_s"]) == "1.0"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t60: 1", "did you mean 't60_s'"),
        ("t60_s: 2", "0 to 1 s"),
        ("t60_s: .nan", "finite"),
        ("t60_s: yes", "a number"),
        ("particles: 100.5", "whole number"),
        ("strategy: greedy", "one of rollouts, one_step"),
        ("- a list", "name: value"),
        ("t60_s: [", "s.yaml"),
        ("goal: north", "two numbers"),
        ("min_pause_s: 9", "must not exceed"),
    ],
)
def test_a_bad_setting_is_explained(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        from_file(tmp_path, text)


def test_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "clips").mkdir()
    assert from_file(tmp_path, "sounds: clips")["sounds"] == str(tmp_path / "clips")
    assert from_file(tmp_path, "sounds: beep")["sounds"] == "beep"
    (tmp_path / "a.wav").touch()
    assert from_file(tmp_path, "target_clip: a.wav")["target_clip"] == str(tmp_path / "a.wav")


def test_numbers_may_be_given_as_lists(tmp_path):
    text = "target_band_hz: [2900, 3400]\nignore_places: [[1, -2, 0.5], [0, 0, 1]]"
    choice = ChoiceSettings.pick(from_file(tmp_path, text))
    assert choice.band_hz() == (2900, 3400)
    assert choice.ignored_circles() == [[1, -2, 0.5], [0, 0, 1]]
    assert ChoiceSettings(target_band_hz=array.array("q", [2900, 3400])).band_hz() == (2900, 3400)


def test_a_simulated_array_has_no_true_head():
    with pytest.raises(InputError, match="either a true_head or mics"):
        sim_graph({"mics": "respeaker_usb", "true_head": "sphere:0.15"}, "sim")


@pytest.mark.parametrize("name", ["head", "mics", "target_clip"])
def test_a_forgotten_slash_after_the_tilde_is_a_missing_file(name):
    with pytest.raises(InputError, match="~no_such_user"):
        values = configure("default", None, {name: "~no_such_user.csv"})
        Choice.of(ChoiceSettings.pick(values))
        load_head(values["head"])


def test_the_shipped_example_is_valid():
    assert configure("default", ROOT / "config" / "hard_room.yaml", {})["t60_s"] == 0.75


def test_a_name_means_one_thing_everywhere():
    for kind in ALL_SETTINGS:
        assert kind.declarations().items() <= DECLARATIONS.items()


def test_only_the_simulator_is_told_about_the_room():
    graph = sim_graph({"t60_s": 0.3, "room_width_m": 5.0, "true_head": "x.sofa"}, "sim")
    told = [
        spec.kind.name
        for spec in graph
        if {"t60_s", "room_width_m", "true_head"} & set(spec.parameters)
    ]
    assert told == ["sim_bridge"]


def test_the_settings_page_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "make_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), (
        "run scripts/make_reference.py"
    )


@pytest.mark.parametrize("profile", PROFILES)
def test_tf_is_where_the_base_keeps_it(profile):
    for given, moved in ({}, profile == "turtlebot4"), ({"tf_in_namespace": True}, True):
        for spec in robot_graph(configure("default", None, given, profile), "tb"):
            assert (("/tf", "tf") in spec.remappings) == moved
            assert (("/tf_static", "tf_static") in spec.remappings) == moved
