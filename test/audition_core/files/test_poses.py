import numpy as np
import pytest
from numpy.testing import assert_allclose

from audition_core.drive import advance
from audition_core.errors import InputError
from audition_core.files.pose_checks import heading_warning, usable_poses
from audition_core.files.poses import read_poses, write_poses
from audition_core.geometry import wrap
from audition_core.pose_track import PoseTrack

CLEAN = "time,x,y,yaw\n0,0,0,0\n1.5,0.25,-1,0.5\n"
Z, W = np.sin(0.25), np.cos(0.25)
TUM = f"0 0 0 0 0 0 0 1\n1.5 0.25 -1 0 0 0 {Z} {W}\n"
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
    "t and theta": CLEAN.replace("time", "t").replace("yaw", "Theta"),
    "timestamp and heading": CLEAN.replace("time", "Time stamp").replace("yaw", "heading [rad]"),
    "time first": "t,time_ns,time,x,y,theta,yaw\n7,7,0,0,0,7,0\n8,8,1.5,0.25,-1,8,0.5\n",
    "nanoseconds": "time_ns,x,y,yaw\n0,0,0,0\n1500000000,0.25,-1,0.5\n",
    "microseconds": "t (µs),pos_x,pos_y,yaw\n0,0,0,0\n1500000,0.25,-1,0.5\n",
    "TUM": "# ground truth\n# timestamp tx ty tz qx qy qz qw\n" + TUM,
    "TUM without its header": TUM,
    "TUM under a title": "# drive 3\n\n" + TUM.replace(" ", ";").replace(".", ","),
    "w first, and of either sign": f"t,x,y,qw,qx,qy,qz\n0,0,0,1,0,0,0\n1.5,0.25,-1,-{W},0,0,-{Z}\n",
    "half a quaternion": f"time,x,y,qz,qw\n0,0,0,0,1\n1.5,0.25,-1,{Z},{W}\n",
    "a message's fields": (
        "header.stamp.sec,header.stamp.nanosec,pose.pose.position.x,pose.pose.position.y,"
        "pose.pose.orientation.z,pose.pose.orientation.w,twist.twist.linear.x\n"
        f"0,0,0,0,0,1,9\n1,500000000,0.25,-1,{Z},{W},9\n"
    ),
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
    "a b c d e f g h\n" + TUM: "no column time",
    f"0 0 0 0 1 0 0 0\n1 0 0 0 {W} 0 0 {Z}\n": "as qx, qy, qz, qw",
    "0 0 0 0 0 0 0 1\n9 0 0 2 0 0 0 1\n": "optical frame",
    "time,x,y,qz,qw\n0,0,0,0,1\n1,0,0,0,0\n": "row 2 has length 0",
    "timestamp,x,y,yaw\n0,0,0,0\n20000000000,0,0,0\n": "as in time_ns",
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


@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
def test_a_unix_time_tells_its_own_unit(path, per_second):
    times = [1_700_000_000 * per_second, 1_700_000_002 * per_second]
    path.write_text("timestamp,x,y,yaw\n{},0,0,0\n{},0,0,0\n".format(*times))
    assert_allclose(read_poses(path).times_s - 1.7e9, [0, 2], atol=1e-6)


def driven(twist, start_yaw=0.0, rate_hz=10):
    times_s = np.arange(0, 12, 1 / rate_hz)
    return np.column_stack(
        [times_s, advance(np.array([0, 0, start_yaw]), np.array(twist), times_s)]
    )


@pytest.mark.parametrize("rate_hz", [1, 10, 100])
@pytest.mark.parametrize(
    ("twist", "start_yaw", "factors", "cause"),
    [
        ((0.2, 0.3), 0, [1, 1000, 1000, 1], "no base moves at (199|200) m/s"),
        ((0.05, 0.1), 0, [1, 100, 100, 1], "no base moves at 5 m/s"),
        ((0.15, 0.008), 0, [1, 1, 1, 180 / np.pi], "degrees, since the heading disagrees"),
        ((-0.15, 0.0002), 0, [1, 1, 1, 180 / np.pi], "degrees, since the heading disagrees"),
        ((0.15, 0), 0.04, [1, 1, 1, 180 / np.pi], "degrees, since the heading disagrees"),
        ((0.2, 0.3), 0, [1, 1, 1, np.pi / 180], "radians that are called degrees"),
        ((0.2, 0.3), 1, [1, 1, 1, -1], "turns against the path"),
        ((0.2, 0.3), 1, [1, 1, 1, -180 / np.pi], "turns against the path"),
    ],
)
def test_other_units_are_not_taken_at_face_value(path, twist, start_yaw, factors, cause, rate_hz):
    rows = driven(twist, start_yaw, rate_hz)
    write_poses(path, rows)
    assert_allclose(read_poses(path).poses, rows[:, 1:], atol=1e-5)
    write_poses(path, rows * factors)
    with pytest.raises(InputError, match=cause):
        read_poses(path)


@pytest.mark.parametrize("seed", range(20))
def test_noisy_fast_sideways_and_askew_drives_are_taken_as_they_are(path, seed):
    rng = np.random.default_rng(seed)
    twist = rng.choice([-0.3, 0, 0.05, 1.5]), rng.choice([0, 0.01, -0.5])
    rows = driven(twist, rng.choice([0, 2.0]), rng.choice([2, 30, 200]))
    rows[:, 3] += rng.choice([0, 0.03, np.pi / 2])
    rows[:, 1:] += rng.normal(0, 0.002, (len(rows), 3))
    write_poses(path, rows)
    assert_allclose(read_poses(path).poses, rows[:, 1:], atol=1e-5)


def test_a_header_settles_that_a_base_really_moves_askew(path):
    rows = driven((0.2, 0)) + np.array([0, 0, 0, 0.4])
    np.savetxt(path, rows, header="time x y yaw_rad")
    track = read_poses(path)
    assert_allclose(track.poses, rows[:, 1:])
    assert "23 deg from the path" in heading_warning(track)


@pytest.mark.parametrize("rate_hz", [0.2, 1, 10])
def test_a_gap_is_not_covered_but_a_slow_pace_and_a_stand_are(rate_hz):
    times_s = np.arange(30) / rate_hz + np.random.default_rng(0).uniform(0, 0.2 / rate_hz, 30)
    middles_s, kept = (times_s[1:] + times_s[:-1]) / 2, np.r_[:10, 20:30]
    moving = np.outer(times_s, [0.1, 0, 0])
    assert PoseTrack.of(times_s, moving).covers(middles_s).all()
    assert PoseTrack.of(times_s[kept], 0 * moving[kept]).covers(middles_s).all()
    gapped = PoseTrack.of(times_s[kept], moving[kept])
    assert np.flatnonzero(~gapped.covers(middles_s)).tolist() == list(range(9, 20))
    assert gapped.covers(times_s[kept]).all()


def test_poses_before_a_jump_or_a_restart_are_dropped_but_a_stray_one_costs_only_itself():
    def usable(rows):
        track, warnings = usable_poses(PoseTrack.of(rows[:, 0], rows[:, 1:]), 0, 12)
        return track.times_s, " ".join(warnings)

    rows = driven((0.2, 0.1))
    for stray in [0], [50], [50, 51], [119]:
        spoilt = rows.copy()
        spoilt[stray, 1] += 3
        assert_allclose(usable(spoilt)[0], np.delete(rows[:, 0], stray))
    restarted = np.vstack([rows[:40], rows[:40] + np.array([8, 0, 0, 0])])
    rows[80:, 2] += 1
    for jumped in rows, restarted:
        times_s, warning = usable(jumped)
        assert_allclose(times_s, rows[80:, 0])
        assert "jump at 8.0 s" in warning


def test_a_head_that_is_carried_briskly_from_stop_to_stop_does_not_jump():
    times_s = (5 * np.arange(5)[:, None] + [0, 3.5]).ravel()
    poses = np.outer(np.repeat([0, 1, 3.2, 4, 6], 2), [1, 0, 0])
    track, warnings = usable_poses(PoseTrack.of(times_s, poses), 0, 23.5)
    assert not warnings and len(track.times_s) == 10
