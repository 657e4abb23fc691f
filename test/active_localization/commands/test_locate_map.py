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


def test_a_talker_and_a_quieter_tv_are_both_listed_and_the_talker_is_main(cli, cases, tmp_path):
    path = tmp_path / "out" / "tracks.csv"
    result = locate(cli, cases / "tv", "--tracks", path)
    talker, tv = sorted(result["sources"], key=lambda source: -source["level_db"])
    for source, truth_m in (talker, (6.2, 4.1)), (tv, (2.1, 4.8)):
        assert np.hypot(source["x_m"] - truth_m[0], source["y_m"] - truth_m[1]) < 0.3
        assert source["first_s"] < 5 < 25 < source["last_s"] and 0.5 < source["z_m"] < 2
    assert (result["id"], result["x_m"]) == (talker["id"], talker["x_m"])

    rows = np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")
    assert ",".join(rows.dtype.names) == "time,id,x,y,cov_xx,cov_xy,cov_yy,status"
    own = rows[rows["id"] == tv["id"]]
    assert np.diff(own["time"]).max() <= 0.5 and own["x"][-1] == pytest.approx(tv["x_m"], abs=1e-3)

    chosen = locate(cli, cases / "tv", "--set", "ignore_places=6.2,4.1,1")
    assert np.hypot(chosen["x_m"] - 2.1, chosen["y_m"] - 4.8) < 0.3


def test_a_slow_walker_is_one_source_that_is_not_found_and_is_inside_its_ellipse(cli, cases):
    (source,) = locate(cli, cases / "slow_walker")["sources"]
    offset_m = np.array([6.3 - source["x_m"], 4.0 - source["y_m"]])
    assert offset_m @ np.linalg.solve(source["covariance"], offset_m) < 5.99
    assert source["status"] == "searching"


@pytest.mark.parametrize(("name", "flags"), [("tracks.csv", []), ("poses.csv", ["--overwrite"])])
def test_tracks_replace_no_file_unasked_and_never_an_input(cli, tmp_path, name, flags):
    (path := tmp_path / name).write_text("mine")
    arguments = tmp_path / "ears.wav", "--poses", tmp_path / "poses.csv", "--tracks", path, *flags
    status, _, error = cli("locate", *arguments)
    assert status == 2 and f"{name}: " in error and "name another file" in error
    assert path.read_text() == "mine"
