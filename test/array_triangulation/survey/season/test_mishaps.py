import numpy as np
import pytest
from scipy.spatial.distance import pdist

from array_triangulation.site_file import Site
from array_triangulation.survey.season.deployments import Deployments
from array_triangulation.survey.season.layouts.bundle import Bundle
from array_triangulation.survey.season.sessions import Sessions
from audition_core.geometry import azimuth_and_distance, wrap

DAYS, DAY_S = 12, 86_400
POSES = np.array([[0, 0, 0.3], [14, 0, 2.4], [7, 12, -1.7]])
SPANS_S = DAY_S * np.arange(DAYS)[:, None] + [0.0, 60]


def day(at_s):
    return f"day {at_s / DAY_S:.0f}"


def surveyed(tmp_path, truth, signs=1, error_deg=1, perches=80, seed=0, timed=False):
    """Each perch has its own errors, housings bend the bearings, and some matches are false."""
    rng = np.random.default_rng(seed)
    arrays = (
        f"{{name: {n}, x_m: {x}, y_m: {y}, yaw_deg: {np.degrees(yaw)}}}"
        for n, (x, y, yaw) in zip("abc", POSES, strict=True)
    )
    (tmp_path / "site.yaml").write_text(f"arrays: [{', '.join(arrays)}]")
    days, visited = np.repeat(np.arange(DAYS), 8), rng.integers(perches, size=8 * DAYS)
    points_m = rng.uniform([-3, -4], [17, 14], (perches, 1, 2))[visited]
    azimuths = azimuth_and_distance(truth[days], points_m)[0]
    errors = 0.6 * rng.standard_t(3, (perches, 3))[visited] + 0.5 * np.sin(2 * azimuths + 1)
    azimuths += np.radians(error_deg * errors + 0.2 * rng.normal(size=errors.shape))
    azimuths[::25, 0] += 2
    azimuths = wrap(azimuths * np.broadcast_to(signs, (DAYS, 3))[days])
    deployments = Deployments(Site.read(tmp_path / "site.yaml"), [], Sessions.of([SPANS_S] * 3, []))

    def stretch(period):
        sizes_m = [pdist(poses[:, :2]).sum() for poses in (truth[-1], period.poses.places_m)]
        return (sizes_m[0] / sizes_m[1], 0.05) if timed else (1.0, np.inf)

    return deployments.found(Bundle(days, azimuths, np.full_like(azimuths, 0.02)), stretch, day)


def named(season):
    return sorted((one.array, one.kind, day(one.at_s)) for one in season.changes)


def changed(*steps):
    truth = np.tile(POSES, (DAYS, 1, 1))
    for days, array, step in steps:
        truth[days, array] += step
    return truth


def assert_poses(season, truth):
    for period in season.periods:
        own = truth[np.searchsorted(SPANS_S[:, 0], period.start_s)]
        assert period.poses.places_m[:, :2] == pytest.approx(own[:, :2], abs=0.5)
        assert np.degrees(np.abs(wrap(period.poses.yaws - own[:, 2]))).max() < 2.5


@pytest.mark.parametrize(("error_deg", "perches"), [(0.1, 3), (1, 12), (5, 80), (10, 80)])
def test_a_clean_season_names_nothing(tmp_path, error_deg, perches):
    season = surveyed(tmp_path, changed(), 1, error_deg, perches)
    assert not season.changes and len(season.periods) == 1


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([(np.s_[5:], 1, [0, 0, 0.44])], [(1, "turned", 5)]),
        ([(np.s_[7:8], 0, [0, 0, -0.44])], [(0, "turned", 7), (0, "turned", 8)]),
        ([(np.s_[4:], 2, [3, -1, 1])], [(2, "moved", 4)]),
        ([(np.s_[6:], 0, [-2, 2, 0])], [(0, "moved", 6)]),
        ([(np.s_[:], 2, [2, 0, 0])], [(2, "moved", 0)]),
        (
            [(np.s_[3:], 0, [0, 0, 2]), (np.s_[8:], 1, [0, 0, 0.3])],
            [(0, "turned", 3), (1, "turned", 8)],
        ),
        (
            [(np.s_[6:], n, [0, 0, by]) for n, by in enumerate([0.3, -0.4, 0.5])],
            [(n, "turned", 6) for n in range(3)],
        ),
    ],
)
def test_turns_and_moves_are_named_dated_and_mended(tmp_path, steps, expected):
    season = surveyed(tmp_path, truth := changed(*steps))
    assert named(season) == [(array, kind, f"day {n}") for array, kind, n in expected]
    assert_poses(season, truth)


def test_a_mirror_image(tmp_path):
    signs = np.ones((DAYS, 3))
    signs[4:, 1] = -1
    season = surveyed(tmp_path, changed(), signs)
    assert named(season) == [(1, "mirrored", "day 4")]
    assert [period.mirrored for period in season.periods] == [set(), {1}]


def test_cards_that_are_swapped_at_a_battery_change(tmp_path):
    truth = changed()
    truth[7:] = POSES[[2, 1, 0]]
    season = surveyed(tmp_path, truth)
    assert "array a has the recordings of array c from day 7" in season.changes[0].text
    assert_poses(season, truth)


def test_a_move_that_may_be_anothers_widens_the_poses(tmp_path):
    """Towards b, a's move leaves the triangle's shape and headings as a move of c from b would."""
    season = surveyed(tmp_path, truth := changed((np.s_[6:], 0, [3, 0, 0])), perches=5000)
    poses = season.periods[1].poses
    assert "fit nearly as well" in season.doubts[0]
    assert (np.abs(poses.places_m[:, :2] - truth[-1, :, :2]) < 3 * poses.sigmas[:, :2]).all()


def test_the_sites_size_settles_whose_move_it_was(tmp_path):
    truth = changed((np.s_[6:], 0, [3, 0, 0]))
    season = surveyed(tmp_path, truth, perches=5000, timed=True)
    assert named(season) == [(0, "moved", "day 6")]
    assert_poses(season, truth)


def test_sessions_begin_in_pauses_and_within_long_recordings():
    minutes_s = 60.0 * np.arange(20)[:, None] + [0, 60]
    spans_s = [minutes_s, np.vstack([minutes_s[:2], minutes_s[4:]])]
    assert Sessions.of(spans_s, []).edges_s[1:-1].tolist() == [180, 480, 780, 1080]
