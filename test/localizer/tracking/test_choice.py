"""Which source is the main one, on planted evidence."""

import numpy as np
import pytest
import soundfile
from planted import Listener
from planted_crowd import BEEP, LOOP, LOUD, QUIET, Crowd, off_m, overlapping, talker
from scipy import signal

from audition_core.errors import InputError
from audition_core.microphones.bearings import Bearings
from binaural_frontend.cues.spectrum import EDGES_HZ, spectra_db
from binaural_frontend.inputs.bearing_cues import bearing_cues
from binaural_frontend.settings import FrontendSettings
from localizer.localizer import State
from localizer.settings import ChoiceSettings
from localizer.tracking.choice import Choice
from sim_bridge.acoustics.sounds import load_sounds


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


def test_a_choice_by_sound_among_another_programs_bearings_gives_a_warning():
    crowd = Crowd(target_band_hz="2900-3400")
    crowd.localizer.track.append(1.0, np.zeros(3))
    ahead = Bearings(0.0, np.ones(1, int), np.eye(3)[:1], np.ones(1))
    crowd.localizer.add_cues(bearing_cues(ahead, FrontendSettings()))
    assert "bearings carry no sound" in crowd.localizer.step().warning


def test_an_estimator_of_one_source_refuses_a_choice():
    with pytest.raises(InputError, match="one source"):
        Crowd(estimator="regression", target_id=2)


class Alarmed(Crowd):
    """A tone sounds from `QUIET` without onsets, and pauses each second if it `beeps`."""

    tone_db, beeps = -50, False

    def cues(self, source, poses):
        rows = super().cues(source, poses)
        if self.beeps and self.time_s % 1 > 0.65:
            return rows
        rows["spectrum_db"][:, BEEP] = np.maximum(rows["spectrum_db"][:, BEEP], self.tone_db)
        if round(self.time_s * 10) % 3 == 0:
            tone = Listener.cues(self, QUIET, poses)[-1]
            rows[-1]["steady_weight"], rows[-1]["steady_evidence"] = 10, tone["onset_evidence"]
        return rows


@pytest.mark.parametrize(
    ("wanted", "tone_db", "main"), [(True, -50, QUIET), (False, -50, LOUD), (False, -15, QUIET)]
)
def test_a_tone_under_constant_talk_is_listed_and_main_if_asked_for_or_loud(wanted, tone_db, main):
    crowd = Alarmed(target_band_hz="2950-3140" * wanted)
    crowd.tone_db = tone_db
    report = crowd.hear(LOOP, 20, lambda _: (LOUD, -40, slice(0, 30)))
    assert len(report.sources) == 2
    assert off_m(report, main) < 0.5
    if tone_db < -40:  # Nor does a faint whine take over from a talker who has finished.
        assert crowd.hear(LOOP, 10, lambda _: (None, -90, slice(0, 30))).main_id == report.main_id


def test_notes_under_constant_talk_are_not_taken_for_a_hum():
    crowd = Alarmed()
    crowd.beeps = True
    assert len(crowd.hear(LOOP, 20, lambda _: (LOUD, -40, slice(0, 30))).sources) == 1


def test_a_low_alarm_that_beeps_once_a_second_is_listed_beside_a_talker():
    beep = (QUIET, -20, [int(np.searchsorted(EDGES_HZ, 520)) - 1])
    report = Crowd().hear(LOOP, 20, lambda s: talker(LOUD) if round(s * 10) % 10 else beep)
    assert len(report.sources) == 2 and off_m(report, QUIET) < 0.5


class Whistled(Crowd):
    """Twice, for 0.3 s, the talker's sound stands out in one band, and changes by `swing_db`."""

    def __init__(self, swing_db):
        super().__init__(target_band_hz="2950-3140")
        self._swing_db = swing_db

    def cues(self, source, poses):
        rows, step = super().cues(source, poses), round(self.time_s * 10)
        if step // 3 in (5, 25):
            rows["spectrum_db"][:, BEEP] = -60 + self._swing_db * np.array([0, 1, 0, 1])
            if step % 3 == 2:
                rows[-1]["steady_weight"] = 10
                rows[-1]["steady_evidence"] = rows[1]["onset_evidence"]
        return rows


@pytest.mark.parametrize("swing_db", [0, 6])
def test_a_whistled_s_is_not_taken_for_the_alarm_that_is_asked_for(swing_db):
    crowd = Whistled(swing_db)
    report = crowd.hear(LOOP, 13, lambda _: (LOUD, -40, slice(0, 30)))
    assert (report.belief, len(report.sources)) == (None, 1)
    assert any(each.belief for each in crowd.reports) == (not swing_db)


class Voices(Crowd):
    """Its onsets have the spectra of the talker's speech at `QUIET`, and of a higher voice."""

    def __init__(self, folder, example=True, **settings):
        first, *others = load_sounds("speech")
        soundfile.write(clip := folder / "voice.wav", 0.02 * first, 16_000)
        super().__init__(target_clip=str(clip) * example, **settings)
        self._rng, own = np.random.default_rng(1), np.concatenate(others)
        self._voices = [_loud_spectra_db(signal.resample_poly(own, 40, n)) for n in (50, 40)]

    def cues(self, source, poses):
        rows = super().cues(source, poses)
        if source:
            voice_db = self._rng.choice(self._voices[source == QUIET], 2)
            rows["spectrum_db"][1:3] = voice_db - voice_db.max() + self.level_db
        return rows


def _loud_spectra_db(audio):
    spectra = spectra_db(audio[None], np.arange(400, len(audio) - 400, 400))
    return spectra[np.argsort(-spectra.max(axis=1))[: len(spectra) // 2]]


def test_the_examples_voice_stays_main_through_a_long_pause_in_which_a_tv_goes_on(tmp_path):
    crowd = Voices(tmp_path, silent_after_s=4)
    crowd.hear(LOOP, 15, overlapping(talker(LOUD, -30), talker(QUIET)))
    report = crowd.hear(LOOP, 12, lambda _: talker(LOUD, -30))
    assert report.main_id == crowd.nearest(QUIET).id != crowd.nearest(LOUD).id
    assert report.state is State.SILENT


@pytest.mark.parametrize("example", [True, False])
def test_an_example_brings_out_a_voice_that_is_seldom_heard(tmp_path, example):
    def seldom(time_s):
        return talker(QUIET) if round(time_s * 10) % 13 == 5 else talker(LOUD, -30)

    report = Voices(tmp_path, example).hear(LOOP, 25, seldom)
    assert len(report.sources) == 1 + example and off_m(report, QUIET if example else LOUD) < 0.5


def test_an_example_does_not_hold_the_choice_at_a_place_that_its_source_has_left(tmp_path):
    crowd = Voices(tmp_path)
    crowd.hear(LOOP, 20, lambda _: talker(QUIET))
    report = crowd.hear((0, 0), 12, lambda _: talker((2.5, 0.5, 0)))  # A poorer match there.
    assert report.main_id == 2 and report.sources[0].state is State.SILENT


class Humming(Voices):
    """A sound with the example's spectrum holds at `QUIET`, and has no onsets."""

    def cues(self, source, poses):
        rows = super().cues(source, poses)
        if source == QUIET:
            rows["spectrum_db"] = rows["spectrum_db"][1]
            if round(self.time_s * 10) % 3 == 0:
                rows[-1]["steady_weight"] = 10
                rows[-1]["steady_evidence"] = rows[1]["onset_evidence"]
            rows["onset_weight"] = rows["onset_evidence"] = 0
        return rows


@pytest.mark.parametrize("example", [True, False])
def test_a_hum_takes_the_choice_from_a_talker_only_by_its_example(tmp_path, example):
    # So little speech from the loop's middle would have the fixed bearing of a rattle.
    crowd, aside = Humming(tmp_path, example), (2.0, 0.5, 0)
    report = crowd.hear(LOOP, 20, lambda s: talker(QUIET) if s % 5 > 1 else talker(aside, -30))
    assert len(report.sources) == 2
    assert report.main_id == crowd.nearest(QUIET if example else aside).id
