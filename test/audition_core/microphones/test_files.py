import json

import numpy as np
import pytest
import yaml

from array_triangulation.settings import ArrayNodeSettings
from array_triangulation.site_file.live import live_array, require_distinct_devices
from audition_core.errors import InputError
from audition_core.microphones import Microphones
from audition_core.microphones.channel_map import channel_map
from audition_core.microphones.files import read_microphones

TRIANGLE = np.array([[0.04, 0, 0], [-0.02, 0.03, 0], [-0.02, -0.03, 0]])


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "mics.csv").write_text(text, encoding="utf-8")
        return read_microphones(tmp_path / "mics.csv")

    return from_text


@pytest.mark.parametrize(
    ("text", "channels"),
    [
        ("x,y\n0.04,0\n-0.02,0.03\n-0.02,-0.03", ()),
        ("Mic,mic x,mic y\nM1,0.04,0\nM2,-0.02,0.03\nM3,-0.02,-0.03", ()),
        ("id,x,y\n907,0.04,0\n112,-0.02,0.03\n340,-0.02,-0.03", ()),
        ("0.04,0,0\n-0.02,0.03,0\n-0.02,-0.03,0", ()),
        ("My array\n\n0,04;0\n-0,02;0,03\n-0,02;-0,03", ()),
        ("2 0.04 0 0\n0 -0.02 0.03 0\n1 -0.02 -0.03 0", (2, 0, 1)),
        ("X (mm);Y (mm);Channel No.\n40;0;3\n-20;30;1\n-20;-30;2", (3, 1, 2)),
        ("Ch,x,y,z\n2,0.04,0,0\n0,-0.02,0.03,0\n1,-0.02,-0.03,0", (2, 0, 1)),
    ],
)
def test_tables_with_channels_or_without_z_or_a_header(read, text, channels):
    microphones = read(text)
    assert microphones.positions_m == pytest.approx(TRIANGLE) and microphones.channels == channels


@pytest.mark.parametrize("name", ["mic", "ID", "Microphone No."])
def test_microphones_that_are_numbered_in_another_order_than_the_rows_are_ambiguous(read, name):
    with pytest.raises(InputError, match=f"'{name}' is not in order"):
        read(f"{name},x,y\n3,0.04,0\n2,-0.02,0.03\n1,-0.02,-0.03")


def test_a_height_is_not_taken_for_a_missing_z(read):
    assert not read("x,y,height\n0.04,0,0\n0,0.04,0\n0,0,0.04").level


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("channel,x,y\n1,0.04,0\n1,0,0.04", "a channel of its own"),
        ("0.04,0,0,0\n0,0.04,0,1", "read as channel,x,y,z"),
        ("0,-0.05,0\n1,0.05,0", "give a header"),
    ],
)
def test_tables_that_cannot_be_trusted(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("labels", "wanted", "present", "expected"),
    [
        ((2, 0, 1), (), 3, [2, 0, 1]),
        ((4, 0, 2), (), 6, [4, 0, 2]),
        ((3, 1, 2), (), 3, [2, 0, 1]),
        ((3, 1, 2), (1, 2, 3), 6, [3, 1, 2]),
        ((3, 1, 2), (0, 1, 2), None, [2, 0, 1]),
        ((2, 0, 1), (3, 1, 2), 6, [3, 1, 2]),
        ((1, 2, 3), (2, 0, 1), 3, [2, 0, 1]),
        ((3, 1, 2), (), 6, "as 1,2,3 if it is from 0, or as 0,1,2 if from 1"),
        ((3, 1, 2), (), None, "may count from 0 or from 1"),
        ((3, 0, 1), (), 3, "has no channel 3"),
        ((5, 1, 2), (), 3, "table has 5"),
        ((2, 0, 1), (1, 0, 2), 3, "different orders"),
    ],
)
def test_counting_from_0_or_1_is_never_guessed(labels, wanted, present, expected):
    arguments = Microphones(TRIANGLE, labels), wanted, present
    if isinstance(expected, list):
        assert channel_map(*arguments) == expected
    else:
        with pytest.raises(InputError, match=expected):
            channel_map(*arguments)


def test_doa_follows_the_channel_column(cli, data):
    folder = data.parent / "cases/channel_column"
    _, out, _ = cli("doa", folder / "s.flac", "--mics", folder / "with_channels.csv", "--json")
    assert json.loads(out)["sources"][0]["azimuth_deg"] == pytest.approx(-112, abs=1)


@pytest.fixture
def live(read, tmp_path):
    read("channel,x,y\n2,0.04,0\n0,-0.02,0.03\n1,-0.02,-0.03")

    def arrays_of(*entries):
        arrays = [{"name": "ab"[x], "x_m": x} | entry for x, entry in enumerate(entries)]
        site = {"y_m": 0, "yaw_deg": 0, "mics": "mics.csv", "arrays": arrays}
        (path := tmp_path / "site.yaml").write_text(yaml.safe_dump(site))
        return [live_array(ArrayNodeSettings(site=str(path), array=name)) for name in "ab"]

    return arrays_of


def test_live_arrays_follow_it_too_and_may_share_an_interface(live):
    arrays = live({"device": "Zoom"}, {"device": "Zoom", "channels": "3-5"})
    assert [array.channels for array in arrays] == [[2, 0, 1], [5, 3, 4]]
    require_distinct_devices(arrays)


@pytest.mark.parametrize(
    "names", [("USB", "usb"), ("hw:1", "hw:2"), ("USB (hw:1,0)", "USB (hw:2,0)"), ("Zoom", "hw:2")]
)
def test_names_that_could_swap_two_arrays_are_refused(live, names):
    with pytest.raises(InputError, match="a and b could be swapped"):
        require_distinct_devices(live(*({"device": name} for name in names)))
