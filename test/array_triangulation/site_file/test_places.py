import numpy as np
import pytest

from array_triangulation.site_file import Site
from audition_core.errors import InputError

TABLE = """Station,Zone,Easting,Northing,Elevation,Mic height (cm),Heading,Comments
oak,12,371296.0,5934638.0,738,150,0,"by the gate, east"
007,12,371310.5,5934641.0,739,100,90,
"""
TOP = "crs: UTM 12N\ndeclination_deg: 0\naudio: cards/{name}\narrays: stations.csv\n"


@pytest.fixture
def read(tmp_path):
    def site_of(text=TOP, table=TABLE, name="site.yaml"):
        (tmp_path / "stations.csv").write_text(table, encoding="utf-8")
        (tmp_path / "site.yaml").write_text(text, encoding="utf-8")
        return Site.read(tmp_path / name)

    return site_of


def test_a_table_in_utm_keeps_its_grid_and_turns_the_compass_to_it(read, tmp_path):
    site = read(TOP + "notes: wet\ntimezone: America/Edmonton")
    assert site.poses.places_m.tolist() == [[371296, 5934638, 739.5], [371310.5, 5934641, 740]]
    degrees = site.origin.to_degrees(site.poses.places_m[:, :2])
    assert degrees[0] == pytest.approx([53.545, -112.942], abs=1e-3)
    # West of the zone's meridian, true north leans to the grid's east.
    leaning_deg = (111 - 112.942) * np.sin(np.radians(53.545))
    assert np.degrees(site.poses.yaws) == pytest.approx(np.add([90, 0], leaning_deg), abs=0.01)
    again = read(site.text(site.poses, tmp_path))
    assert again.poses.yaws == pytest.approx(site.poses.yaws, abs=1e-4)
    assert (again.origin, again.notes, again.timezone) == (site.origin, "wet", "America/Edmonton")
    assert [(e["audio"], e.get("notes")) for e in again.entries] == [
        ("cards/oak", "by the gate, east"),
        ("cards/007", None),
    ]


@pytest.mark.parametrize("crs", ["EPSG:32612", "epsg 32612", "32612", "WGS 84 / UTM zone 12N"])
def test_a_table_as_people_save_it(read, crs):
    table = "Plot 4\n\n" + TABLE.upper().replace(",", ";").replace(".", ",") + ";;;;\n"
    site, clean = read(TOP.replace("UTM 12N", crs), table), read()
    assert site.poses.places_m.tolist() == clean.poses.places_m.tolist()
    assert site.poses.yaws.tolist() == clean.poses.yaws.tolist()


@pytest.mark.parametrize(
    ("crs", "x", "y", "metres"),
    [("EPSG:2263", 1e6, 2e5, 30.48), ("EPSG:3857", 1e6, 8399738, 50.13)],
)
def test_feet_and_web_mercator_become_true_metres(read, crs, x, y, metres):
    site = read(
        f"crs: {crs}\nyaw_deg: 0\narrays: stations.csv", f"id,x,y\na,{x},{y}\nb,{x + 100},{y}"
    )
    assert site.poses.span_m == pytest.approx(metres, abs=0.02) and not site.origin.crs


@pytest.mark.parametrize(
    ("latitude", "longitude"),
    [
        ("35°12'54\"S", "137°34'19.2\"W"),
        ("S 35 12.9", "w137 34,32"),
        ("-35:12:54", "137.572° W"),
        ("35º 12′ 54″ s", "\N{MINUS SIGN}137d34m19.2"),  # noqa: RUF001
    ],
)
def test_degrees_and_minutes(read, latitude, longitude):
    text = f"arrays:\n- latitude: {latitude}\n  longitude: {longitude}\n  heading_deg: 0\n"
    site = read(text + "  declination_deg: 8°30' W")
    assert (site.origin.latitude, site.origin.longitude) == pytest.approx((-35.215, -137.572))
    assert np.degrees(site.poses.yaws) == pytest.approx([98.5])


def test_a_table_alone_is_a_site_and_its_later_rows_are_deployments(read):
    rows = ["a;0;0;20;2026-05-01", "r1;5;5;;", "r2;9;5;;", "r3;5;9;NA;", "a;0;2;45;2026-05-14"]
    site = read(table="\n".join(["Name;X;Y;Yaw;From", *rows]), name="stations.csv")
    assert site.array_count == 1 and [e["audio"] for e in site.entries] == ["a", "r1", "r2", "r3"]
    assert site.later[0].said["from"] == "2026-05-14"
    assert site.latest().poses.places_m[0].tolist() == [0, 2, 0]


def test_locars_own_table(read, data):
    site = read(f"crs: UTM 12N\nrecorders: {data}/recorders/locar/Vignette_Coordinates.csv")
    assert len(site.names) == 9 and site.poses.places_m[0, 2] == pytest.approx(738.04, abs=0.01)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("UTM 12N", "UTM 12", "zone and the hemisphere"),
        ("UTM 12N", "UTM", "zone and the hemisphere"),
        ("UTM 12N", "EPSG:1", "is not known"),
        ("UTM 12N", "British", "is not known"),
        ("UTM 12N", "EPSG:4326", "is in degrees"),
        ("Easting,Northing", "Northing,Easting", "easting and northing swapped"),
        ("Easting", "Ost", "stations.csv: no column x_m"),
        ("007", "oak", "line 3: oak is there twice"),
        ("007", "", "line 3: the station has no name"),
        ("371310.5", "?", "line 3: '.' is not a finite number"),
        ("crs:", "timezone: CEST\ncrs:", "like Europe/Berlin"),
        ("cards/{name}", "{name}", "put it in quotes"),
        ("crs: UTM 12N", "latitude: 35 61 N", "must be a number"),
        ("crs: UTM 12N", "latitude: 35 E", "must be a number"),
        ("stations.csv", "[{x_m: 0, y_m: 0, deployments: [{x_m: 1}]}]", "needs `from`"),
        ("stations.csv", "[{deployments: [{from: 2026-05-01, start: 2026-05-02}]}]", "own audio"),
    ],
)
def test_unusable_sites(read, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(TOP.replace(old, new), TABLE.replace(old, new))


def test_a_note_of_several_lines(read):
    rows = ["Name,X,Y,Notes", 'a,0,0,"a 6"" oak,\n\nby the gate"', 'b,9,0,a 6" elm', "c,0,9,"]
    site = read(table="\n".join(rows), name="stations.csv")
    assert [e.get("notes") for e in site.entries] == ['a 6" oak, by the gate', 'a 6" elm', None]
    with pytest.raises(InputError, match="line 7: a cell's quotation marks are not closed"):
        read(table="\n".join([*rows, 'd,9,9,"wet']), name="stations.csv")
