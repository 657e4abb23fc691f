import numpy as np
import pytest
from map_files import write_map
from PIL import Image

from audition_core.errors import InputError
from audition_core.files.maps import read_map
from audition_core.geometry.occupancy import OccupancyGrid

KEYS = {
    "image": "map.png",
    "resolution": "5e-2",
    "origin": "[1, 2, 0]",
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.25,
}


def saved(folder, pixels=((0,),), dtype=np.uint8, **changes):
    Image.fromarray(np.array(pixels, dtype)).save(folder / "map.png")
    lines = [f"{key}: {value}\n" for key, value in (KEYS | changes).items() if value is not None]
    (folder / "map.yaml").write_text("".join(lines))
    return folder / "map.yaml"


@pytest.mark.parametrize(
    ("changes", "cells"),
    [
        ({}, [100, 100, -1, -1, 0]),
        ({"negate": "true"}, [0, 0, -1, 100, 100]),
        ({"occupied_thresh": 0.45}, [100, 100, 100, -1, 0]),
        ({"mode": "Scale"}, [100, 100, 62, 0, 0]),
        ({"mode": "raw", "negate": 1}, [0, 40, -1, -1, -1]),
    ],
)
def test_shades_become_cells_as_in_map_server(tmp_path, changes, cells):
    path = saved(tmp_path, [[0, 40, 128, 205, 254]], **changes)
    assert read_map(path).cells.tolist() == [cells]


def test_colours_are_averaged_and_transparent_cells_are_unknown(tmp_path):
    pixels = [[[0, 255, 0, 255], [255, 255, 255, 0], [255, 255, 255, 255]]]
    assert read_map(saved(tmp_path, pixels)).cells.tolist() == [[100, -1, 0]]


def test_sixteen_bits_are_scaled(tmp_path):
    path = saved(tmp_path, [[1000, 32768, 65535]], np.uint16)
    assert read_map(path).cells.tolist() == [[100, -1, 0]]


def test_the_origin_is_the_pose_of_the_bottom_left_corner(tmp_path):
    pixels = [[254, 254, 0], [254, 254, 254]]
    grid = read_map(saved(tmp_path, pixels, origin=f"[1, 2, {np.pi / 2}]"))
    np.testing.assert_allclose(grid.centres_m(np.argwhere(grid.occupied)), [[0.925, 2.125]])
    assert grid.at(np.array([[0.91, 2.14], [0.99, 2.01], [1.01, 2.01]])).tolist() == [100, 0, -1]


def test_a_written_map_reads_back(tmp_path):
    cells = np.random.default_rng(0).choice(np.array([-1, 0, 100], np.int8), (5, 7))
    write_map(OccupancyGrid(cells, 0.045521, np.array([-1.5, 2, 0.3])), tmp_path / "my flat.yaml")
    grid = read_map(tmp_path / "my flat.yaml")
    np.testing.assert_array_equal(grid.cells, cells)
    assert (grid.cells.dtype, grid.resolution_m) == (np.int8, 0.045521)
    assert grid.origin.tolist() == [-1.5, 2, 0.3]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"resolution": None}, "needs resolution"),
        ({"resolution": "0,05"}, "resolution .* must be a number"),
        ({"origin": "[1, 2]"}, r"\[x, y, yaw\]"),
        ({"origin": "[1, nan, 0]"}, "origin must be a number"),
        ({"free_thresh": 0.7}, "below occupied_thresh"),
        ({"mode": "binary"}, "mode must be"),
        ({"negate": "maybe"}, "negate must be"),
        ({"image": "gone.pgm"}, "gone.pgm cannot be read: No such file"),
        ({"image": "map.yaml"}, "no image"),
        ({"image": "huge.pgm"}, "more than 16,777,216 cells"),
        ({"image": "cut.pgm"}, "damaged"),
    ],
)
def test_a_bad_map_is_refused_with_the_cause(tmp_path, changes, message):
    (tmp_path / "huge.pgm").write_bytes(b"P5 10000 10000 255\n")
    (tmp_path / "cut.pgm").write_bytes(b"P5 10 10 255\n123")
    with pytest.raises(InputError, match=rf"map\.yaml: .*{message}"):
        read_map(saved(tmp_path, **changes))


def test_a_public_map(data):
    grid = read_map(data / "maps/small_house/map.yaml")
    assert (grid.occupied.sum(), grid.free.sum()) == (3442, 63021)
    assert grid.at(np.zeros(2)) == 0
