import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from array_triangulation.importers.harkbird import HarkBirdFolder
from array_triangulation.importers.odas import read_odas
from array_triangulation.site_file import Site
from audition_core.errors import InputError
from audition_core.microphones.files import read_microphones

SQUARE = 0.02 * np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]])
XML = "<hark_xml version='1.3'><positions type='microphone'>{}</positions></hark_xml>".format(
    "".join(
        f'<position x="{x}" y="{y}" z="{z}" id="{i}"/>'
        for i, (x, y, z) in [*enumerate(SQUARE)][::-1]
    )
)
SITE = """arrays:
  - {name: a, x_m: 0, y_m: 0, yaw_deg: 20}
  - {name: no, x_m: 10, y_m: 0.5, yaw_deg: 90}
"""


def saved(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def test_microphones_in_every_format(tmp_path):
    with zipfile.ZipFile(tmp_path / "tf.ZIP", "w") as archive:
        archive.writestr("transferFunction/microphones.xml", XML)
    table = "\ufeffMy array\n\nX (mm);Y (mm);Z (mm)\n20,0;20;0\n-20;20;0\n\n-20;-20;0\n20;-20;0\n"
    for path in tmp_path / "tf.ZIP", saved(tmp_path, "m.xml", XML), saved(tmp_path, "m.csv", table):
        assert read_microphones(path).positions_m == pytest.approx(SQUARE)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.csv", "x,y,z\n20,0,0\n-20,0,0", "in metres"),
        ("m.csv", "x,y,z\n0.1,0,0\n0.1,0,0\n0,0,0", "same place"),
        ("m.csv", "x,y,z\n0.1,0,0", "2 to 64 microphones"),
        ("m.xml", XML.replace('y="0.02"', ""), "numbers for x, y and z"),
        ("m.xml", XML[:50], "m.xml: .*line 1"),
        ("m.zip", "text", "not a zip"),
    ],
)
def test_unusable_microphones(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_microphones(saved(tmp_path, name, text))


def test_a_site_as_people_write_it(tmp_path):
    text = "\ufeffYaw_deg: 90\nArrays:\n- {name: a, X_M: 0.0, y_m: 0e0, yaw_deg: 20}\n\n"
    text += "- name: no\n  x_m: '10'\n  y_m: 0,5\n"
    clean, site = (Site.read(saved(tmp_path, "site.yaml", own)) for own in (SITE, text))
    assert site.names == ["a", "no"] and site.entries == clean.entries


def test_latitudes_and_compass_headings_and_the_refined_file(tmp_path):
    text = """declination_deg: -8
arrays:
  - {name: a, latitude: 35.2, longitude: 137.5, heading_deg: 8, audio: "card/*.wav"}
  - {name: b, latitude: 35.2001, longitude: 137.5002, heading_deg: 143}
"""
    site = Site.read(saved(tmp_path, "site.yaml", text))
    assert site.poses.places_m[1] == pytest.approx([18.21, 11.09, 0], abs=0.01)
    assert np.degrees(site.poses.yaws) == pytest.approx([90, -45])
    (tmp_path / "out").mkdir()
    again = Site.read(saved(tmp_path, "out/s.yaml", site.text(site.poses, tmp_path / "out")))
    assert again.poses.covariance == pytest.approx(site.poses.covariance)
    assert again.entries[0]["audio"] == "../card/*.wav"
    degrees = again.origin.to_degrees(again.poses.places_m[:, :2])
    assert degrees[1] == pytest.approx([35.2001, 137.5002], abs=1e-7)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("yaw_deg: 90", "yaw: 90", "did you mean 'yaw_deg'"),
        ("yaw_deg: 90", "heading_deg: 90", "need declination_deg"),
        (", yaw_deg: 90", "", "either yaw_deg or heading_deg"),
        ("0.5", "0,5", "decimal comma"),
        ("0.5", ".nan", "must be a number"),
        ("y_m: 0.5", "x_m: 3", "given twice"),
        ("name: no", "name: A", "same name"),
        ("x_m: 10,", "latitude: 10,", "the same way"),
        ("x_m: 10,", "x_m: 10000,", "0.2 to 500 m"),
        ("  - {name", "#", "1 to 32 arrays, not 0"),
        ("arrays:", "format: 2\narrays:", "update"),
    ],
)
def test_unusable_sites(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=f"site.yaml: .*{cause}"):
        Site.read(saved(tmp_path, "site.yaml", SITE.replace(old, new)))


RECORDERS = """recorders:
  - {name: r, x_m: 0, y_m: 30}
  - {name: s, x_m: 30, y_m: 30, z_m: 2}
  - {x_m: 30, y_m: 0}
"""


def test_recorders_follow_the_arrays_and_take_no_key_of_theirs(tmp_path):
    text = "mics: m.csv\nchannels: 1-4\ntemperature_c: 0\n" + RECORDERS + SITE
    site = Site.read(saved(tmp_path, "site.yaml", text))
    for own in site, Site.read(saved(tmp_path, "again.yaml", site.text(site.poses, tmp_path))):
        assert own.names == ["a", "no", "r", "s", "recorder3"] and own.array_count == 2
        assert not {"mics", "channels", "yaw_deg"} & set(own.entries[2])
        assert own.poses.of(slice(3, 4)).places_m.tolist() == [[30, 30, 2]]
        assert own.poses.speed_m_s == pytest.approx(331.4, abs=0.3)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("z_m", "yaw_deg", "recorder 2: yaw_deg is for arrays"),
        ("  - {x_m", "#", "3 to 64 recorders"),
    ],
)
def test_unusable_recorders(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        Site.read(saved(tmp_path, "site.yaml", RECORDERS.replace(old, new)))


def odas_text(hops=250):
    source = {"id": 3, "x": 0, "y": 1, "z": 0, "activity": 0.9}
    empty = {"id": 0, "x": 0, "y": 0, "z": 0, "activity": 0}
    hop = ({"timeStamp": n, "src": [source if n > 125 else empty]} for n in range(1, hops + 1))
    return "\n".join(json.dumps(one, indent=1) for one in hop)


@pytest.mark.parametrize("end", ["", '\n{"timeStamp": 251, "src": [{"id'])
def test_odas_is_timed_by_its_hops_even_if_cut_short(tmp_path, end):
    tracks, duration_s = read_odas(saved(tmp_path, "sst.json", odas_text() + end))
    assert tracks["time_s"] == pytest.approx(np.arange(10, 20) / 10) and duration_s == 2
    assert tracks["direction"][0].tolist() == [0, 1, 0]


def test_harkbirds_two_tables_agree(tmp_path):
    header = "Sep\tStart time\tStart azimuth\tEnd time\tEnd azimuth\n"
    saved(tmp_path, "sourcelist.csv", header + "4\t-0.3\t90\t2.1\t90\n")
    listed = HarkBirdFolder.read(tmp_path).tracks
    rows = "".join(f"{frame}\t4\t1.0\t0.0\t{np.pi / 2}\n" for frame in range(20, 120, 10))
    saved(tmp_path, "Separated.csv", "Time\tSep\tR\tTheta\tPhi\n" + rows)
    for tracks in listed, HarkBirdFolder.read(tmp_path).tracks:
        assert tracks["time_s"] == pytest.approx(np.arange(2, 12) / 10)
        assert tracks["direction"] == pytest.approx(np.tile([0, 1, 0], (10, 1)), abs=1e-6)


def test_harkbird_may_have_heard_nothing_and_its_header_may_be_padded(tmp_path):
    saved(tmp_path, "separated.csv", "Time \tSep \tR \tTheta \tPhi \n")
    assert not len(HarkBirdFolder.read(tmp_path).tracks)
    saved(tmp_path, "separated.csv", "Time \tSep \tR \tTheta \tPhi \n10\t1\t1\t0\t0\n")
    saved(tmp_path, "sep_1.wav", "")
    assert len(HarkBirdFolder.read(tmp_path).tracks)


@settings(max_examples=150)
@given(
    st.sampled_from(
        [
            ("s.yaml", SITE, Site.read),
            ("m.xml", XML, read_microphones),
            ("o.json", odas_text(3), read_odas),
        ]
    ),
    st.floats(0, 1),
    st.integers(0, 9),
    st.text("{}[]:,-&*!<>\"' \n\t019e.xé\0", max_size=4),
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, kind, where, cut, patch):
    name, text, read = kind
    at = int(where * len(text))
    path = saved(tmp_path_factory.getbasetemp(), name, text[:at] + patch + text[at + cut :])
    try:
        assert read(path) is not None
    except InputError as error:
        assert name in str(error)
