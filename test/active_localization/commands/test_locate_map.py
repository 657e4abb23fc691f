"""`locate` among walls, on recordings by other renderers than ours."""

import json

import numpy as np
import pytest

from audition_core.geometry.ellipses import CHI2_95


def locate(cli, folder, *more):
    status, out, err = cli(
        "locate", folder / "ears.flac", "--poses", folder / "poses.csv", "--head", "pair:0.18",
        "--json", *more,
    )  # fmt: skip
    return json.loads(out) if status == 0 else err


@pytest.fixture
def cases(data):
    if not (folder := data.parent / "cases" / "robot").is_dir():
        pytest.skip("needs the recorded cases beside the data")
    return folder


@pytest.mark.parametrize(
    ("name", "truth_m", "limit_m"),
    [
        ("facing_wall", (0.7, 3.6), 0.4),
        ("round_corner", (6.2, 1.8), 2.5),
        ("next_room", (6.4, 4.2), 4),
    ],
)
def test_with_a_map_the_ellipse_holds_a_source_that_is_heard_by_its_echo(
    cli, cases, name, truth_m, limit_m
):
    result = locate(cli, cases / name, "--map", cases / name / "map.yaml")
    offset_m = np.array([result["x_m"], result["y_m"]]) - truth_m
    assert offset_m @ np.linalg.solve(result["covariance"], offset_m) < CHI2_95
    assert np.linalg.norm(offset_m) < limit_m and result["status"] == "searching"


def test_without_a_map_an_echo_is_not_found_however_little_is_asked(cli, cases):
    result = locate(cli, cases / "round_corner", "--set", "found_within_m=5")
    assert result["status"] == "searching" and "may be an echo" in result["reason"]


def test_poses_in_another_frame_than_the_maps_are_refused(cli, cases, tmp_path):
    folder = cases / "facing_wall"
    text = (folder / "map.yaml").read_text().replace("[0.0, 0.0, 0]", "[3.0, 3.0, 0]")
    (tmp_path / "map.yaml").write_text(text.replace("map.pgm", str(folder / "map.pgm")))
    assert "must be in the map's frame" in locate(cli, folder, "--map", tmp_path / "map.yaml")
