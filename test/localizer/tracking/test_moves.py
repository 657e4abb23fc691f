"""Sources that leave their place, on planted evidence."""

import numpy as np
import pytest
from planted_crowd import LOOP, LOUD, QUIET, Crowd, found_talker, off_m, talker

from audition_core.geometry.occupancy import FREE, OCCUPIED, OccupancyGrid
from localizer.localizer import State


def test_a_source_that_was_moved_is_not_found_at_its_old_place_and_is_dropped_in_the_end():
    crowd = Crowd(forget_after_s=12)
    assert crowd.hear(LOOP, 25, lambda _: talker(LOUD)).state is State.FOUND
    report = crowd.hear((0, 0), 5, lambda _: talker((2.5, 0.5, 0), -55))
    assert report.main_id == 2 and report.sources[0].state is State.SILENT
    assert "may have moved" in report.sources[0].reason
    report = crowd.hear((0, 0), 8, lambda _: talker((2.5, 0.5, 0), -55))
    assert [source.id for source in report.sources] == [2]


def test_a_source_that_goes_back_is_not_found_where_it_was_in_between():
    crowd = found_talker()
    crowd.hear(LOOP, 25, lambda _: talker((-1.8, 2.0, 0), -30))
    assert crowd.report.main_id == 2
    assert crowd.hear((0, 0), 5, lambda _: talker(LOUD)).main_id == 1


def test_a_moved_source_does_not_come_back_when_its_old_place_lies_in_line():
    crowd = found_talker()
    crowd.hear(LOOP, 40, lambda _: talker((-1.8, 2.0, 0), -30))
    states = [report.sources[0].state for report in crowd.reports[280:]]
    assert crowd.report.main_id == 2 and set(states) == {State.SILENT}


class Faint(Crowd):
    """Its onsets have the weight `weight`, and one frame in each 100 ms."""

    weight = None

    def cues(self, source, poses):
        rows = super().cues(source, poses)
        if self.weight and source is not None:
            rows["onset_evidence"][1] *= self.weight / rows["onset_weight"][1]
            rows["onset_weight"][1], rows["onset_weight"][2] = self.weight, 0
            rows["onset_evidence"][2] = 0
        return rows


@pytest.mark.parametrize(("lasts_s", "state"), [(4.5, State.SEARCHING), (0.4, State.FOUND)])
def test_a_sparse_sound_from_elsewhere_ends_found_but_a_single_one_does_not(lasts_s, state):
    crowd = Faint()
    assert crowd.hear(LOOP, 20, lambda _: talker(LOUD)).state is State.FOUND
    crowd.weight = 5.0

    def sparse(time_s):
        return talker(QUIET if time_s < 21.5 + lasts_s and round(time_s * 10) % 4 == 0 else None)

    crowd.hear((0, 0), 1.5, lambda _: talker(None))
    report = crowd.hear((0, 0), 4.5, sparse)
    assert report.state is state and ("elsewhere" in report.reason) == (lasts_s > 1)


def by_a_table():
    cells = np.full((140, 160), OCCUPIED, np.int8)
    cells[2:-2, 2:-2] = FREE
    cells[55:85, 108:114] = OCCUPIED
    crowd = Faint()
    crowd.localizer.surroundings.set_map(OccupancyGrid(cells, 0.05, np.array([-4, -2.5, 0])))
    return crowd


@pytest.mark.parametrize("place", [(-2.2, 2.5, 0), (3, 3.5, 0), (0.5, -1.6, 0)])
def test_a_source_that_leaves_its_place_behind_a_table_gets_one_new_id(place):
    crowd = by_a_table()
    crowd.hear(LOOP, 22, lambda _: talker((2.4, 1, 0)))
    crowd.weight = 15.0
    report = crowd.hear(LOOP, 18, lambda s: talker(None if round(s * 10) % 3 else place))
    assert {source.id for each in crowd.reports for source in each.sources} == {1, 2}
    assert report.main_id == 2


def after_turns(*turns, crowd=None):
    crowd = crowd or Faint()
    crowd.weight = 15.0
    for place, duration_s in turns:
        crowd.hear(LOOP, duration_s, lambda s, at=place: talker(None if round(s * 10) % 3 else at))
    return crowd


@pytest.mark.parametrize("place", [(-2.2, 2.5, 0), (0.5, -1.6, 0), (0, 3.8, 0)])
def test_a_source_that_is_moved_before_it_is_placed_hands_over_the_choice_and_its_times(place):
    report = after_turns(((2.8, 1, 0), 6), (place, 8), crowd=by_a_table()).report
    old, new = report.sources
    assert report.main_id == new.id == 2 and old.state is State.SILENT
    assert 5 < old.last_s < new.first_s < 8


@pytest.mark.parametrize("place", [(-2.2, 2.5, 0), (2.5, -1, 0)])
def test_with_no_map_the_next_talker_is_not_taken_for_an_echo_of_a_far_one(place):
    crowd = after_turns(((5, 1, 0), 12), (place, 18))
    main = crowd.nearest(place)
    assert main.id == crowd.report.main_id == 2 and off_m(main, place) < 0.3


@pytest.mark.parametrize(("turn_s", "ids"), [(5, [2]), (14, [1, 2])])
def test_a_far_talker_stays_listed_after_a_long_turn_though_their_range_is_unknown(turn_s, ids):
    crowd = after_turns(((9, 4, 0), turn_s), (QUIET, 14))
    assert [source.id for source in crowd.report.sources] == ids


class Farther(Crowd):
    """Its sound is more diffuse by `diffuseness`, from the same direction."""

    diffuseness = 0.0

    def cues(self, source, poses):
        rows = super().cues(source, poses)
        rows["onset_evidence"] *= 1 - self.diffuseness / 1.2
        return rows


@pytest.mark.parametrize(("diffuseness", "state"), [(0.4, State.SEARCHING), (0.1, State.FOUND)])
def test_a_parked_robot_notices_a_move_along_its_line_of_sight(diffuseness, state):
    crowd = Farther()
    crowd.hear(LOOP, 20, lambda _: talker(LOUD))
    assert crowd.hear((0, 0), 5, lambda _: talker(LOUD)).state is State.FOUND
    crowd.diffuseness = diffuseness
    crowd.hear((0, 0), 15, lambda _: talker(LOUD))
    assert {report.state for report in crowd.reports[-105:]} == {state}


class Levelled(Farther):
    """Its level falls with the distance."""

    def cues(self, source, poses):
        rows = super().cues(source, poses)
        rows["level_db"] = -40 - 20 * np.log10(np.linalg.norm(poses[:, :2] - source[:2], axis=1))
        return rows


@pytest.mark.parametrize(("farther", "found"), [(1.0, True), (2.5, False)])
def test_a_source_that_has_grown_faint_in_the_same_direction_does_not_become_found(farther, found):
    crowd = Levelled(found_within_m=0.06)  # So that it waits for the belief to stop improving.
    here = crowd.hear(LOOP, 17, lambda _: talker(LOUD)).pose[:2]
    place, crowd.diffuseness = (*(here + farther * (LOUD[:2] - here)), 0), 0.06 * (farther - 1)
    report = crowd.hear((0, 0), 10, lambda _: talker(place))
    assert any(each.state is State.FOUND for each in crowd.reports) == found
    assert ("another place" in report.reason) != found
