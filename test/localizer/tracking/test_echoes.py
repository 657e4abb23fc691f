import numpy as np
import pytest

from audition_core.geometry import to_local
from audition_core.geometry.occupancy import FREE, OCCUPIED, OccupancyGrid
from audition_core.pose_track import PoseTrack
from binaural_frontend.evidence.steering import AZIMUTHS
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.odometry import Odometer
from localizer.filter.source_filter import SourceFilter
from localizer.filter.source_motion import RandomWalk
from localizer.settings import LocalizerSettings
from localizer.tracking.association.echoes import overlap
from localizer.tracking.association.moves import left_at_s
from localizer.walls.surroundings import Surroundings

TALKER, ITS_IMAGE, ANOTHER = (0.8, 3.0), (-0.6, 3.0), (4.5, 0.8)


def hearing(place_m, later_m=None):
    """A filter that has heard sound on a loop of 25 s in a room of 6 x 5 m."""
    cells = np.full((100, 120), OCCUPIED, np.int8)
    cells[2:-2, 2:-2] = FREE
    surroundings, settings = Surroundings(), LocalizerSettings()
    surroundings.set_map(OccupancyGrid(cells, 0.05, np.zeros(3)))
    surroundings.advance(0.0, PoseTrack.of(np.array([0.0, 1.0]), np.tile([3, 2.5, 0], (2, 1))))
    keyframes = []
    for turn in np.linspace(0, 2 * np.pi, 40):
        pose = np.array([3 + np.sin(turn), 2.5 - np.cos(turn), turn])
        now_m = later_m if later_m and turn > 4 else place_m
        azimuth = np.angle(to_local(pose, np.array(now_m)) @ [1, 1j])
        keyframes.append(Keyframe.empty(4 * turn, pose, np.zeros(8), False))
        keyframes[-1].add(4 * turn, pose, 30 * np.exp(20 * (np.cos(AZIMUTHS - azimuth) - 1)), 30)
    rng = np.random.default_rng(0)
    heard = SourceFilter(settings, RandomWalk(0.0), surroundings, Odometer(), rng)
    heard.restart(keyframes)
    return heard


@pytest.mark.parametrize(("place_m", "one"), [(ITS_IMAGE, True), (ANOTHER, False)])
def test_the_walls_tell_an_echo_from_a_second_source(place_m, one):
    verdict = overlap(hearing(place_m), hearing(TALKER))
    assert (verdict.one, verdict.two) == (one, not one)


@pytest.mark.parametrize("placed", [False, True])
def test_the_walls_tell_a_move_from_a_new_path(placed):
    moved_s, mirrored_s = (
        left_at_s(hearing(TALKER, place_m), np.array([[*place_m, 0.0]]), placed=placed)
        for place_m in (ANOTHER, ITS_IMAGE)
    )
    assert moved_s == pytest.approx(16, abs=2.5) and mirrored_s is None
