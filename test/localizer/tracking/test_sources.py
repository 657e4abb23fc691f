"""Births, ids and silences in the list of sources, on planted evidence."""

import numpy as np
import pytest
from planted import Listener
from planted_crowd import BEEP, LOOP, LOUD, QUIET, Crowd, found_talker, off_m, overlapping, talker

from active_localization.evaluation.crowd.metrics import switches
from audition_core.geometry import to_world
from localizer.localizer import State


@pytest.mark.parametrize("seed", range(3))
def test_a_conversation_keeps_its_ids_and_its_main_source(seed):
    crowd, places = Crowd(seed=seed), (LOUD, QUIET)
    crowd.hear(LOOP, 48, lambda time_s: talker(places[int(time_s // 6) % 2]))
    assert [crowd.nearest(place).id for place in places] == [1, 2]
    assert len(crowd.report.sources) == 2
    assert all(off_m(crowd.nearest(place), place) < 0.3 for place in places)
    assert switches([report.main_id for report in crowd.reports]) <= 1  # In eight turns.


def test_a_rattle_that_turns_with_the_robot_is_no_source_but_a_talker_beside_it_is():
    crowd = Crowd()

    def rattle(_):
        return talker((*to_world(crowd.pose, np.array([-1.0, -1.5])), 0))

    for turn in 0.8, -0.8, 0.8:
        report = crowd.hear((0.2, turn), 3, rattle)
    assert not report.belief and not any(each.sources for each in crowd.reports)
    report = crowd.hear(LOOP, 22, lambda s: overlapping(talker(LOUD), rattle(s))(s))
    assert len(report.sources) == 1 and off_m(report, LOUD) < 0.3


def test_a_sound_after_a_long_silence_is_not_the_old_sources_which_keeps_its_level():
    crowd = found_talker(target_id=1)
    level_db = crowd.report.sources[0].level_db
    crowd.hear((0, 0), 50, lambda _: talker(None))
    report = crowd.hear(LOOP, 8, lambda _: (QUIET, -40, [BEEP]))
    assert report.state is State.SILENT and report.last_heard_s < 21 and len(report.sources) == 2
    assert report.sources[0].level_db == pytest.approx(level_db, abs=1)


def test_a_source_that_pauses_for_long_beside_another_keeps_its_id():
    crowd = Crowd()
    crowd.hear(LOOP, 15, overlapping(talker(LOUD), (QUIET, -40, [BEEP])))
    before = crowd.nearest(QUIET).id
    crowd.hear(LOOP, 45, lambda _: talker(LOUD))
    after = crowd.nearest(QUIET)
    assert (after.id, after.state, len(crowd.report.sources)) == (before, State.SILENT, 2)


def test_no_id_is_given_again_after_a_reset():
    crowd = found_talker()
    crowd.localizer.forget()
    assert crowd.hear((0, 0), 3, lambda _: talker(QUIET)).main_id == 2


def test_an_estimator_of_one_source_gives_no_id_twice_either():
    crowd = Crowd(estimator="bearing_only")
    crowd.cues = lambda source, poses: heard_by_the_paper(Crowd.cues(crowd, source, poses))
    first = crowd.hear((0, 0), 2, lambda _: talker(LOUD)).main_id
    crowd.localizer.forget()
    assert (first, crowd.hear((0, 0), 2, lambda _: talker(LOUD)).main_id) == (1, 2)


def heard_by_the_paper(rows):
    rows["ic"], rows["level_db"] = 0.9, -40
    return rows


class Echoed(Crowd):
    """Each frame holds the source and its image at `QUIET`, and either wins, by chance."""

    def __init__(self, seed):
        super().__init__(seed=seed)
        self._rng = np.random.default_rng(seed)

    def cues(self, source, poses):
        rows, echo = (Listener.cues(self, place, poses) for place in (source, QUIET))
        shares = self._rng.choice([0.3, 0.7], (4, 1), p=[0.6, 0.4])
        rows["onset_evidence"] += shares * (echo["onset_evidence"] - rows["onset_evidence"])
        return rows


@pytest.mark.parametrize("seed", range(3))
def test_a_strong_echo_is_no_second_source(seed):
    crowd = Echoed(seed)
    crowd.hear(LOOP, 30, lambda _: talker(LOUD))
    assert {source.id for report in crowd.reports for source in report.sources} == {1}


class Fading(Crowd):
    """A tone with one onset, whose level follows `level_db`."""

    def cues(self, source, poses):
        rows = Listener.cues(self, source, poses)
        rows["level_db"], rows["spectrum_db"] = (self.level_db if source else -80), -90
        rows["spectrum_db"][:, BEEP] = self.level_db if source else -90
        if source and round(self.time_s * 10) % 3 == 0:
            rows[-1]["steady_weight"], rows[-1]["steady_evidence"] = 10, rows[-1]["onset_evidence"]
        if self.time_s > 1.05:
            rows["onset_weight"] = rows["onset_evidence"] = 0
        return rows


def test_a_tone_that_fades_behind_a_door_stays_one_source():
    crowd = Fading()
    crowd.hear((0, 0), 1, lambda _: talker(None))
    report = crowd.hear(LOOP, 30, lambda time_s: talker(LOUD, -40 if time_s < 10 else -70))
    assert {source.id for each in crowd.reports for source in each.sources} == {1}
    assert report.last_heard_s > 30 and off_m(report, LOUD) < 0.3


@pytest.mark.parametrize(
    ("first", "second", "third"),
    [((2.4, 1, 0), (-2.2, 2.5, 0), (0.5, -1.6, 0)), ((0.5, -1.6, 0), (2.4, 1, 0), (-2.2, 2.5, 0))],
)
def test_a_talker_who_spoke_only_at_first_does_not_spoil_the_later_ones(first, second, third):
    crowd = Crowd()
    crowd.hear(LOOP, 3, lambda _: talker(first))
    crowd.hear(LOOP, 4, lambda _: talker(second))
    crowd.hear(LOOP, 14, overlapping(talker(second), talker(third)))
    assert all(off_m(crowd.nearest(place), place) < 0.3 for place in (second, third))


def test_an_alarm_whose_beeps_come_from_all_round_is_still_heard_and_main():
    crowd, rng = Crowd(silent_after_s=6), np.random.default_rng(0)

    def beeping(place):
        return lambda s: talker(LOUD, -70) if round(s * 10) % 4 else (place(), -30, [BEEP])

    crowd.hear((0, 0), 12, beeping(lambda: QUIET))
    alarm_id = crowd.report.main_id
    report = crowd.hear((0, 0), 10, beeping(lambda: (*rng.normal(0, 2, 2), 0)))
    (alarm,) = (source for source in report.sources if source.id == alarm_id)
    assert alarm.level_db > -40 and alarm.last_s > 21 and report.main_id == alarm_id
