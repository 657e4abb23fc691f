import numpy as np
import pytest
from numpy.testing import assert_allclose

from audition_core.drive import advance
from audition_core.errors import InputError
from audition_core.geometry import wrap
from audition_core.pose_files import read_poses, write_poses

CLEAN = "time,x,y,yaw\n0,0,0,0\n1.5,0.25,-1,0.5\n"
SAME = {
    "semicolons and decimal commas": "time;x;y;yaw\n0;0;0;0\n1,5;0,25;-1;0,5\n",
    "quoted decimal commas": 'time,x,y,yaw\n0,0,0,0\n"1,5","0,25",-1,"0,5"\n',
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": "time  x     y   yaw\n0     0     0   0\n1.5   0.25  -1  0.5 \n",
    "spaces after commas": CLEAN.replace(",", ", "),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "upper case": CLEAN.upper(),
    "title": "Drive 3, by the window\n\n" + CLEAN,
    "title that names the columns": "Poses as time x y yaw\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "numpy's header": "# " + CLEAN,
    "other order and columns": "yaw,note,y,x,time\n0,start,0,0,0\n0.5,,-1,0.25,1.5\n",
    "an index column": ",time,x,y,yaw\n0,0,0,0,0\n1,1.5,0.25,-1,0.5\n",
    "units": "Time (ms),x_cm,y [m],yaw_deg\n0,0,0,0\n1500,25,-1,28.647890\n",
    "a row of units": "time,x,y,yaw\ns,cm,m,-\n0,0,0,0\n# halfway\n1.5,25,-1,0.5\n",
    "a row of dashes": CLEAN.replace("yaw\n", "yaw\n-,-,-,-\n"),
    "unsorted and repeated": "time,x,y,yaw\n1.5,0.25,-1,0.5\n0,0,0,0\n0,0,0,0\n",
}
REFUSED = {
    "": "empty",
    "time,x,y\n0,0,0\n": "no column yaw",
    "0,0,0,0\n1,1,1,1\n": "no column time",
    "time,x,y,yaw\n": "no rows",
    "time,x,y,yaw\n0,0,0,0\n": "one pose",
    CLEAN + "2,nan,0,0\n": "line 4: 'nan'",
    CLEAN + "#DIV/0!,0,0,0\n": "line 4: '#DIV/0!'",
    CLEAN + "2,1e300,0,0\n": "too large",
    CLEAN + "2,1\n": "line 4: a cell is empty",
    CLEAN + "2,5,1,5,0,0\n": "line 4 has more cells",
    CLEAN + "1.5,9,9,0\n": "two different poses",
    "time;x;y;yaw\n0;1,234;0.5;0\n1;0;0;0\n": "one decimal mark",
    "time,x,x,y,yaw\n0,0,0,0,0\n": "more than one column",
    "time,x_ft,y,yaw\n0,0,0,0\n": "'x_ft' is not x in m",
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "poses.csv"


@pytest.mark.parametrize("text", SAME.values(), ids=list(SAME))
def test_a_table_as_people_save_it(path, text):
    path.write_bytes(text.encode())
    track = read_poses(path)
    assert_allclose(track.times_s, [0, 1.5])
    assert_allclose(track.poses, [[0, 0, 0], [0.25, -1, 0.5]], atol=1e-6)


@pytest.mark.parametrize(("text", "cause"), REFUSED.items(), ids=list(REFUSED.values()))
def test_an_unusable_table_names_the_file_and_the_cause(path, text, cause):
    path.write_text(text)
    with pytest.raises(InputError, match=f"poses.csv: .*{cause}"):
        read_poses(path)


@pytest.mark.parametrize("twist", [(0.2, 0.6), (0.2, 0.05), (0.0, 0.8), (0.2, 0.0)])
def test_degrees_are_refused_and_unwrapped_radians_are_not(path, twist):
    times_s = np.arange(0, 30, 0.1)
    rows = np.column_stack([times_s, advance(np.array([0, 0, 7.0]), np.array(twist), times_s)])
    write_poses(path, rows)
    assert_allclose(read_poses(path).poses, rows[:, 1:], atol=1e-5)
    rows[:, 3] = np.degrees(wrap(rows[:, 3]))
    write_poses(path, rows)
    with pytest.raises(InputError, match="degrees"):
        read_poses(path)
