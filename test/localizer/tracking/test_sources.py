"""The list of sources, on planted evidence."""

import numpy as np
import pytest
import soundfile
from planted import Listener

from active_localization.evaluation.crowd.metrics import switches
from audition_core.errors import InputError
from audition_core.geometry import to_world
from audition_core.geometry.occupancy import FREE, OCCUPIED, OccupancyGrid
from binaural_frontend.cues.spectrum import EDGES_HZ
from localizer.localizer import State
from localizer.settings import ChoiceSettings
from localizer.tracking.choice import Choice

LOOP = (0.25, 0.25)
LOUD, QUIET = (0.4, 1.2, 0), (-1.6, 2.2, 0)
BEEP = int(np.searchsorted(EDGES_HZ, 3100)) - 1


class Crowd(Listener):
    """`who(time_s)` gives the place, the level and the band, if it is a tone, of each 100 ms."""

    def __init__(self, **settings):
        super().__init__(**settings)
        self.reports = []

    def hear(self, twist, duration_s, who):
        for _ in range(round(duration_s * 10)):
            place, self.level_db, self.band = who(self.time_s)
            self.reports.append(self.drive(twist, 0.1, place))
        return self.report

    def cues(self, source, poses):
        rows = super().cues(source, poses)
        rows["spectrum_db"] = -90
        rows[1:3]["spectrum_db"][:, self.band] = [[self.level_db - 5], [self.level_db]]
        rows["onset_weight"][[0, 3]] = rows["onset_evidence"][[0, 3]] = 0
        return rows

    def nearest(self, place):
        return min(self.report.sources, key=lambda source: off_m(source, place))


def off_m(source, place):
    return np.linalg.norm(source.belief.position_m - place[:2])


def talker(place, level_db=-40):
    return place, level_db, slice(None)


def overlapping(first, second):
    return lambda time_s: first if round(time_s * 10) % 3 else second


@pytest.fixture(scope="module")
def talker_and_beeper():
    crowd = Crowd()
    crowd.hear(LOOP, 25, overlapping(talker(LOUD), (QUIET, -40, [BEEP])))
    return crowd


def test_two_sources_are_listed_and_the_louder_is_main(talker_and_beeper):
    crowd = talker_and_beeper
    loud, quiet = crowd.nearest(LOUD), crowd.nearest(QUIET)
    assert sorted(source.id for source in crowd.report.sources) == [1, 2]
    assert off_m(loud, LOUD) < 0.1 and off_m(quiet, QUIET) < 0.2
    assert loud.level_db > quiet.level_db + 10 and crowd.report.main_id == loud.id
    assert max(loud.first_s, quiet.first_s) < 2 and min(loud.last_s, quiet.last_s) > 24


@pytest.mark.parametrize("how", ["id", "band", "clip", "place"])
def test_the_choice_changes_the_main_source_at_once_and_back(talker_and_beeper, tmp_path, how):
    crowd, beeps = talker_and_beeper, np.arange(16_000) / 16_000
    soundfile.write(
        tmp_path / "beep.wav", np.sin(2 * np.pi * 3050 * beeps) * (beeps % 0.2 < 0.1), 16_000
    )
    wanted = crowd.nearest(QUIET)
    settings = {
        "id": {"target_id": wanted.id},
        "band": {"target_band_hz": "2950-3140"},
        "clip": {"target_clip": str(tmp_path / "beep.wav")},
        "place": {"ignore_places": "9,9,1; 0.4,1.2,0.5"},
    }[how]
    for choice, place in (settings, QUIET), ({}, LOUD):
        crowd.localizer.choose(Choice.of(ChoiceSettings(**choice)))
        report = crowd.hear((0, 0), 0.1, lambda _: talker(None))
        assert report.main_id == crowd.nearest(place).id and off_m(report, place) < 0.2


def test_a_choice_that_no_source_meets_leaves_none_main(talker_and_beeper):
    crowd = talker_and_beeper
    crowd.localizer.choose(Choice.of(ChoiceSettings(target_id=7)))
    report = crowd.hear((0, 0), 0.1, lambda _: talker(None))
    crowd.localizer.choose(Choice())
    assert (report.belief, report.state, len(report.sources)) == (None, State.SILENT, 2)
    assert "choice" in report.reason


@pytest.mark.parametrize(
    "settings",
    [
        {"target_band_hz": "3000"},
        {"target_band_hz": "3400-2900"},
        {"target_band_hz": "9000-12000"},
        {"ignore_places": "1,2"},
        {"ignore_places": "1,2,0"},
        {"ignore_places": "1,nan,1"},
        {"target_clip": "nowhere.wav"},
    ],
)
def test_a_bad_choice_is_refused_by_name(settings):
    with pytest.raises(InputError, match="|".join([*settings, *settings.values()])):
        Choice.of(ChoiceSettings(**settings))


@pytest.mark.parametrize("length_s", [1, 121])
def test_a_silent_or_endless_example_is_refused(tmp_path, length_s):
    soundfile.write(path := tmp_path / "clip.flac", np.zeros(16_000 * length_s), 16_000)
    with pytest.raises(InputError, match="silent" if length_s == 1 else "120 s"):
        Choice.of(ChoiceSettings(target_clip=str(path)))


@pytest.mark.parametrize("seed", range(3))
def test_a_conversation_keeps_its_ids_and_its_main_source(seed):
    crowd, places = Crowd(seed=seed), (LOUD, QUIET)
    crowd.hear(LOOP, 48, lambda time_s: talker(places[int(time_s // 6) % 2]))
    assert [crowd.nearest(place).id for place in places] == [1, 2]
    assert len(crowd.report.sources) == 2
    assert all(off_m(crowd.nearest(place), place) < 0.3 for place in places)
    assert switches([report.main_id for report in crowd.reports]) <= 1  # In eight turns.


def test_a_source_that_was_moved_is_not_found_at_its_old_place_and_is_dropped_in_the_end():
    crowd = Crowd(forget_after_s=12)
    assert crowd.hear(LOOP, 25, lambda _: talker(LOUD)).state is State.FOUND
    report = crowd.hear((0, 0), 5, lambda _: talker((2.5, 0.5, 0), -55))
    assert report.main_id == 2 and report.sources[0].state is State.SILENT
    assert "may have moved" in report.sources[0].reason
    report = crowd.hear((0, 0), 8, lambda _: talker((2.5, 0.5, 0), -55))
    assert [source.id for source in report.sources] == [2]


def on_an_arc(time_s):
    angle = 0.2 * min(time_s, 15)
    return np.array([2.5 * np.cos(angle), 1 + 2.5 * np.sin(angle), 0])


@pytest.fixture(scope="module")
def walks():
    crowds = [Crowd(seed=seed) for seed in range(5)]
    for crowd in crowds:
        crowd.hear((0.1, 0.3), 15, lambda time_s: talker(on_an_arc(time_s)))
    return crowds


def test_a_walker_keeps_its_id_its_bearing_and_an_honest_ellipse(walks):
    reports = [report for crowd in walks for report in crowd.reports[80:150]]
    assert np.mean([each.belief.covers(on_an_arc(each.time_s)[:2]) for each in reports]) > 0.85
    for report in walks[0].reports[80:150]:
        seen, true = (
            complex(*(each[:2] - report.pose[:2]))
            for each in (report.belief.position_m, on_an_arc(report.time_s))
        )
        assert abs(np.angle(seen / true, deg=True)) < 8 and report.state is State.SEARCHING
        assert [(source.id, source.walking) for source in report.sources] == [(1, True)]


def test_a_walker_is_placed_once_it_stops(walks):
    (source,) = walks[0].hear(LOOP, 25, lambda time_s: talker(on_an_arc(time_s))).sources
    assert (source.id, source.walking) == (1, False) and off_m(source, on_an_arc(15)) < 0.3


def test_a_rattle_that_turns_with_the_robot_is_no_source_but_a_talker_beside_it_is():
    crowd = Crowd()

    def rattle(_):
        return talker((*to_world(crowd.pose, np.array([-1.0, -1.5])), 0))

    for turn in 0.8, -0.8, 0.8:
        report = crowd.hear((0.2, turn), 3, rattle)
    assert not report.belief and not any(each.sources for each in crowd.reports)
    report = crowd.hear(LOOP, 22, lambda s: overlapping(talker(LOUD), rattle(s))(s))
    assert len(report.sources) == 1 and off_m(report, LOUD) < 0.3


def found_talker(**settings):
    crowd = Crowd(**settings)
    assert crowd.hear(LOOP, 20, lambda _: talker(LOUD)).state is State.FOUND
    return crowd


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


def test_a_source_that_goes_back_is_not_found_where_it_was_in_between():
    crowd = found_talker()
    crowd.hear(LOOP, 25, lambda _: talker((-1.8, 2.0, 0), -30))
    assert crowd.report.main_id == 2
    assert crowd.hear((0, 0), 5, lambda _: talker(LOUD)).main_id == 1


def test_no_id_is_given_again_after_a_reset():
    crowd = found_talker()
    crowd.localizer.forget()
    assert crowd.hear((0, 0), 3, lambda _: talker(QUIET)).main_id == 2


def test_an_estimator_of_one_source_refuses_a_choice():
    with pytest.raises(InputError, match="one source"):
        Crowd(estimator="regression", target_id=2)


def test_an_estimator_of_one_source_gives_no_id_twice_either():
    crowd = Crowd(estimator="bearing_only")
    crowd.cues = lambda source, poses: heard_by_the_paper(Crowd.cues(crowd, source, poses))
    first = crowd.hear((0, 0), 2, lambda _: talker(LOUD)).main_id
    crowd.localizer.forget()
    assert (first, crowd.hear((0, 0), 2, lambda _: talker(LOUD)).main_id) == (1, 2)


def heard_by_the_paper(rows):
    rows["ic"], rows["level_db"] = 0.9, -40
    return rows


def test_a_walker_who_stops_in_silence_stays_where_it_stood():
    crowd = Crowd()
    crowd.hear((0.1, 0.3), 15, lambda time_s: talker(on_an_arc(time_s)))
    while crowd.report.sources[0].walking and crowd.time_s < 40:
        crowd.hear(LOOP, 0.1, lambda time_s: talker(on_an_arc(time_s)))
    stood = crowd.report.belief
    later = crowd.hear((0, 0), 8, lambda _: talker(None)).belief
    assert crowd.time_s < 48 and np.trace(later.covariance) < 1.2 * np.trace(stood.covariance)


def test_a_moved_source_does_not_come_back_when_its_old_place_lies_in_line():
    crowd = found_talker()
    crowd.hear(LOOP, 40, lambda _: talker((-1.8, 2.0, 0), -30))
    states = [report.sources[0].state for report in crowd.reports[280:]]
    assert crowd.report.main_id == 2 and set(states) == {State.SILENT}


class Alarmed(Crowd):
    """A tone sounds from `QUIET` without onsets, 10 dB under whoever talks."""

    def cues(self, source, poses):
        rows = super().cues(source, poses)
        rows["spectrum_db"][:, BEEP] = np.maximum(rows["spectrum_db"][:, BEEP], -50)
        if round(self.time_s * 10) % 3 == 0:
            tone = Listener.cues(self, QUIET, poses)[-1]
            rows[-1]["steady_weight"], rows[-1]["steady_evidence"] = 10, tone["onset_evidence"]
        return rows


@pytest.mark.parametrize("wanted", [True, False])
def test_a_tone_under_constant_talk_is_listed_and_main_if_it_is_asked_for(wanted):
    crowd = Alarmed(target_band_hz="2950-3140" * wanted)
    report = crowd.hear(LOOP, 20, lambda _: (LOUD, -40, slice(0, 30)))
    assert len(report.sources) == 1 + wanted
    assert off_m(report, QUIET if wanted else LOUD) < 0.5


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


@pytest.mark.parametrize("place", [(-2.2, 2.5, 0), (3, 3.5, 0), (0.5, -1.6, 0)])
def test_a_source_that_leaves_its_place_behind_a_table_gets_one_new_id(place):
    cells = np.full((140, 160), OCCUPIED, np.int8)
    cells[2:-2, 2:-2] = FREE
    cells[55:85, 108:114] = OCCUPIED
    crowd = Faint()
    crowd.localizer.surroundings.set_map(OccupancyGrid(cells, 0.05, np.array([-4, -2.5, 0])))
    crowd.hear(LOOP, 22, lambda _: talker((2.4, 1, 0)))
    crowd.weight = 15.0
    report = crowd.hear(LOOP, 18, lambda s: talker(None if round(s * 10) % 3 else place))
    assert {source.id for each in crowd.reports for source in each.sources} == {1, 2}
    assert report.main_id == 2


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
