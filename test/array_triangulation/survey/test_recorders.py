import json

import numpy as np
import pytest
import soundfile
import yaml
from scipy import signal

from active_localization.cli import main
from active_localization.evaluation.arrays.recorders import beside_locar, on_a_grid
from array_triangulation.fusion.bearings import BEARING
from array_triangulation.settings import SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.event_table import EVENT_ROW
from array_triangulation.survey.exports.raven import write_raven
from array_triangulation.survey.exports.sounds import write_sounds
from array_triangulation.survey.recorders.lone_bearings import add_bearings
from array_triangulation.survey.survey import Survey
from sim_bridge.site.layout import RATE_HZ
from sim_bridge.site.propagation import heard
from sim_bridge.site.voices import repertoires

PLACES_M = np.array([[x, y, 1.5] for x in (-25.0, 0, 25) for y in (-25.0, 0, 25)])
PERCHES_M = np.array([[10.0, 14, 5], [-16, -7, 8], [18, -12, 3]])
CALLS = repertoires("", np.random.default_rng(1))[0]
# The first two overlap in time and in pitch.
SONGS = [(0.3, PERCHES_M[0], CALLS[0]), (0.4, PERCHES_M[1], CALLS[1])]
SONGS += [(2.6 + 1.1 * n, PERCHES_M[(n + 2) % 3], CALLS[n % 4]) for n in range(9)]


def recorded(songs, duration_s, places_m=PLACES_M):
    audio = 2e-4 * np.random.default_rng(2).standard_normal((duration_s * RATE_HZ, len(places_m)))
    for start_s, perch_m, call in songs:
        part = audio[round(start_s * RATE_HZ) :]
        song = 0.05 * heard(call, perch_m, places_m)[: len(part)]
        part[: len(song)] += song
    return audio


def listed(folder, audio, places_m=PLACES_M):
    for number, track in enumerate(audio.T):
        soundfile.write(folder / f"r{number}.wav", track, RATE_HZ)
    return [
        {"name": f"r{number}", "x_m": x, "y_m": y, "z_m": z, "audio": f"r{number}.wav"}
        for number, (x, y, z) in enumerate(places_m.tolist())
    ]


def surveyed(folder, recorders, **top):
    (folder / "site.yaml").write_text(yaml.safe_dump({"recorders": recorders, **top}))
    result = Survey(Site.read(folder / "site.yaml"), SurveySettings(), folder / "heard").run()
    return result, result.events[result.events["label"] == 0]


def assert_found(sources, songs, within_m=0.3):
    assert len(sources) == len(songs)
    for start_s, perch_m, _ in songs:
        own = sources[np.abs(sources["start_s"] - start_s) < 0.3]
        assert np.hypot(own["x"] - perch_m[0], own["y"] - perch_m[1]).min() < within_m


@pytest.fixture(scope="module")
def long():
    return recorded(SONGS, 14)


def test_two_birds_at_once_in_a_short_clip_by_the_command(tmp_path, capsys):
    site = {"recorders": listed(tmp_path, recorded(SONGS[:2], 2))}
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(site))
    out = tmp_path / "out"
    assert not main(["survey", str(tmp_path / "site.yaml"), f"--out={out}", "--json", "--jobs=1"])
    facts = json.loads(capsys.readouterr().out)
    assert (facts["source"], facts["site_check"], facts["warnings"]) == (2, "weak", [])
    rows = np.loadtxt(out / "positions.csv", delimiter=",", skiprows=1, usecols=(2, 3))
    assert rows == pytest.approx(PERCHES_M[:2, :2], abs=0.3)
    assert Site.read(out / "refined_site.yaml").array_count == 0


def test_each_of_two_birds_at_once_has_its_own_sound_and_raven_times(tmp_path):
    result, _ = surveyed(tmp_path, listed(tmp_path, recorded(SONGS[:2], 2)))
    assert write_sounds(result, tmp_path / "sounds") == 2
    for path, own in zip(sorted(tmp_path.glob("sounds/*.wav")), (0, 1), strict=True):
        sound = soundfile.read(path)[0]
        matches = [
            np.abs(signal.correlate(sound, call)).max() / (call @ call) for call in CALLS[:2]
        ]
        assert matches[own] > 8 * matches[1 - own]
    for number in 0, 8:
        write_raven(result, number, tmp_path / "raven.txt")
        arrival_s = 0.3 + np.linalg.norm(PERCHES_M[0] - PLACES_M[number]) / 343
        start_s = np.loadtxt(tmp_path / "raven.txt", delimiter="\t", skiprows=1, usecols=3)[0]
        assert start_s == pytest.approx(arrival_s, abs=0.04)


@pytest.mark.parametrize("pulses_hz", [0, 60])
def test_a_whistle_and_a_pulse_train_are_placed_by_their_ends(tmp_path, pulses_hz):
    times_s = np.arange(RATE_HZ // 2) / RATE_HZ
    call = np.sin(2 * np.pi * 2830 * times_s) * signal.windows.tukey(len(times_s), 0.1)
    songs = [(0.7, PERCHES_M[0], call * np.exp(-6 * (pulses_hz * times_s % 1)))]
    assert_found(surveyed(tmp_path, listed(tmp_path, recorded(songs, 3)))[1], songs, 1.5)


def test_a_table_of_stations_beside_audiomoths_files_takes_the_synchronized_ones(tmp_path):
    rows = ["Station,Easting,Northing,Height"]
    for number, track in enumerate(recorded(SONGS[:1], 3).T, 1):
        name = tmp_path / f"M{'1' * number}_20260501_053000"
        soundfile.write(f"{name}_SYNC.WAV", track[:-100], RATE_HZ)
        soundfile.write(f"{name}.WAV", np.roll(track, 500 * (number**2 % 7)), RATE_HZ)
        rows.append(",".join([f"M{'1' * number}", *map(str, PLACES_M[number - 1])]))
    (tmp_path / "stations.csv").write_text("\n".join(rows))
    events = Survey(Site.read(tmp_path / "stations.csv"), SurveySettings(), tmp_path).run().events
    assert_found(events[events["label"] == 0], SONGS[:1])


def test_real_birds_get_the_species_of_their_boxes(data, tmp_path):
    """The sparrow's long song overlaps two of the vireo's, in time and in pitch."""
    home = data / "recorders/locar"
    stations = np.loadtxt(home / "Vignette_Coordinates.csv", str, delimiter=",", skiprows=1)
    recorders = [
        {"name": name, "x_m": x, "y_m": y, "z_m": z, "audio": str(next(home.glob(f"{name}_*")))}
        for name, _, x, y, z in stations.tolist()
    ]
    table = str(home / "Vignette_Detections_20200617_090000.csv")
    result, sources = surveyed(tmp_path, recorders, detections=table, temperature_c=15)
    species = result.singers.species[result.events["label"] == 0].tolist()
    assert (
        species == ["CCSP" if y > 5_934_590 else "REVI" for y in sources["y"]] and "CCSP" in species
    )


def test_other_rates_late_starts_cut_files_and_a_silent_recorder(tmp_path):
    audio = recorded(SONGS[:3], 5)
    audio[:, 8] = 0
    recorders = listed(tmp_path, audio)
    soundfile.write(tmp_path / "r0.wav", signal.resample_poly(audio[:, 0], 441, 640), 22_050)
    soundfile.write(tmp_path / "r1.wav", audio[3937:, [2, 1]], RATE_HZ)
    recorders[1] |= {"offset_s": 3937 / RATE_HZ, "channels": 1}
    for name, part in zip("ab", np.split(audio[:, 2], [RATE_HZ]), strict=True):
        soundfile.write(tmp_path / f"{name}.wav", part, RATE_HZ)
    recorders[2]["audio"] = ["a.wav", "b.wav"]
    _, sources = surveyed(tmp_path, recorders)
    assert_found(sources, SONGS[:3])
    assert sources["heard_by"].tolist() == [0xFF] * 3


@pytest.mark.parametrize(("which", "late_s"), [(5, 0.015), (1, -1.5)])
def test_a_recorder_out_of_sync_is_named_and_left_out(tmp_path, long, which, late_s):
    recorders = listed(tmp_path, long[: 8 * RATE_HZ])
    recorders[which]["offset_s"] = late_s
    result, sources = surveyed(tmp_path, recorders)
    (warning,) = result.warnings
    assert warning.startswith(f"recorder r{which} is out of sync by")
    assert float(warning.split()[7]) == pytest.approx(late_s, rel=0.01, abs=0.001)
    assert_found(sources, SONGS[:7])


@pytest.mark.parametrize(("kept", "late"), [(range(9), (0, 4, 7)), ((0, 2, 4, 6, 8), (2,))])
def test_recorders_that_are_seconds_off_are_left_out_however_many(tmp_path, long, kept, late):
    recorders = listed(tmp_path, long)
    recorders = [recorders[n] | {"offset_s": 1.5 * (n in late)} for n in kept]
    result, sources = surveyed(tmp_path, recorders)
    assert [warning.split()[1] for warning in result.warnings] == [f"r{n}" for n in late]
    assert_found(sources, SONGS, 1.5)


def test_clocks_that_all_differ_give_no_source(tmp_path, long):
    recorders = [one | {"offset_s": 0.5 * n} for n, one in enumerate(listed(tmp_path, long))]
    result, sources = surveyed(tmp_path, recorders)
    assert not len(sources) and result.refinement.check.value == "inconsistent"


def test_a_file_after_a_short_pause_begins_when_its_name_says(tmp_path):
    audio = recorded(SONGS[:4], 6)
    recorders = listed(tmp_path, audio)
    for recorder, track in zip(recorders[:4], audio.T, strict=False):
        (card := tmp_path / recorder["name"]).mkdir()
        soundfile.write(card / "20260501_053000.wav", track[: round(1.7 * RATE_HZ)], RATE_HZ)
        soundfile.write(card / "20260501_053002.wav", track[2 * RATE_HZ :], RATE_HZ)
        recorder["audio"] = card.name
    sources = surveyed(tmp_path, recorders)[1]
    assert_found(sources, SONGS[:4])
    assert sources["heard_by"][-1] == 0x1FF


def test_places_that_are_better_than_stated_lose_nothing(tmp_path):
    recorders = listed(tmp_path, recorded(SONGS[:3], 5))
    sources = surveyed(tmp_path, recorders, sigma_m=3)[1]
    assert_found(sources, SONGS[:3])
    assert (np.abs(sources["sigma_m"] - 1.5) < 0.2).all()  # They may still all be shifted.


def test_two_swapped_cards_are_named_and_left_out(tmp_path, long):
    result, sources = surveyed(tmp_path, listed(tmp_path, long[:, [1, 0, *range(2, 9)]]))
    assert [warning.split()[1] for warning in result.warnings] == ["r0", "r1"]
    assert_found(sources, SONGS, 0.5)


def test_mixed_up_cards_give_no_source(tmp_path, long):
    result, sources = surveyed(tmp_path, listed(tmp_path, long[:, [4, 7, 0, 8, 2, 6, 1, 5, 3]]))
    assert not len(sources) and result.refinement.check.value == "inconsistent"


def test_unrelated_songs_give_no_source(tmp_path, long):
    audio = np.transpose([np.roll(track, 43_210 * n) for n, track in enumerate(long.T)])
    assert not len(surveyed(tmp_path, listed(tmp_path, audio[: 6 * RATE_HZ]))[1])


def test_the_temperature_sets_the_speed_of_sound(tmp_path):
    """At −20 °C sound is 7% slower, as if the site were that much larger."""
    songs = [(0.3, np.array([24.0, 20, 3]) * 343 / 319, CALLS[0])]
    recorders = listed(tmp_path, recorded(songs, 2, PLACES_M * 343 / 319))
    (cold,) = surveyed(tmp_path, recorders, temperature_c=-20)[1]
    assert [cold["x"], cold["y"]] == pytest.approx([24, 20], abs=0.3)


def test_detections_part_songs_that_follow_closely(tmp_path):
    songs = [(0.3, PERCHES_M[0], CALLS[0][:16_000]), (1.3, PERCHES_M[0], CALLS[1][:16_000])]
    recorders = listed(tmp_path, recorded(songs, 2))
    assert len(surveyed(tmp_path, recorders)[1]) == 1
    table = (
        "Station1,From,To,F_Low,F_High,Species\nr8,0.3,0.9,2000,5000,A\nr8,1.3,1.9,2000,5000,A\n"
    )
    (tmp_path / "found.csv").write_text(table)
    assert_found(surveyed(tmp_path, recorders, detections="found.csv")[1], songs)


@pytest.mark.parametrize("low_hz", [0, 500])
def test_a_classifiers_windows_do_not_cut_a_song_at_its_pauses(tmp_path, low_hz):
    songs = [(1.5 + 0.6 * n, PERCHES_M[0], CALLS[0][: RATE_HZ // 4]) for n in range(5)]
    rows = [f"{at_s},{at_s + 3},{low_hz},Wren,r8.wav" for at_s in (0, 3)]
    (tmp_path / "found.csv").write_text("\n".join(["Start,End,Low Freq,Species,File", *rows]))
    _, sources = surveyed(tmp_path, listed(tmp_path, recorded(songs, 6)), detections="found.csv")
    assert_found(sources, songs[:1])


@pytest.mark.parametrize(("arrays", "late_s"), [(1, 0), (1, 7), (3, -4)])
def test_arrays_and_recorders_give_one_event_for_a_song(tmp_path, field, arrays, late_s):
    songs = [song for song in field.songs if song[0] < 4]
    for array, name in enumerate("abc"):
        field.write(tmp_path / f"{name}.wav", array, 0, 6)
    entries = yaml.safe_load(field.site(tmp_path).read_text())["arrays"][:arrays]
    entries = [entry | {"offset_s": late_s} for entry in entries]
    places_m = PLACES_M[[0, 2, 4, 6, 8]]
    recorders = listed(
        tmp_path, recorded([s for s in field.songs if s[0] < 6], 6, places_m), places_m
    )
    sources = surveyed(tmp_path, recorders, arrays=entries)[1]
    sources = sources[sources["start_s"] < songs[-1][0] + 0.3]
    assert_found(sources, songs, 0.5)
    assert set(sources["heard_by"].tolist()) == {2 ** (arrays + 5) - 1}


def test_a_lone_bearing_gives_the_range_once_sharp_positions_have_shown_the_heading():
    truth_m = np.array([[20.0, 0], [9, 18], [-15, 12], [-8, -20], [14, -16], [25, 11], [60, 60]])
    events, tracks = np.zeros(7, EVENT_ROW), np.zeros(8, BEARING)
    events["x"], events["y"], events["covariance"] = *truth_m.T, [0.04, 0, 0, 0.04]
    events[-1]["y"], events[-1]["covariance"] = 80, [1, 0, 0, 400]
    angles = np.arctan2(*truth_m.T[::-1])
    tracks["azimuth"], tracks["votes"] = [*angles - np.radians(25), 3], 100  # And another bird.
    for rows in events, tracks:
        rows["start_s"] = np.minimum(np.arange(len(rows)), 6) * 3
        rows["end_s"], rows["low_hz"], rows["high_hz"] = rows["start_s"] + 1, 2000, 4000
    add_bearings(events, tracks, 0, Poses.measured(np.zeros((1, 3)), np.zeros(1), 0.1, 0.1))
    assert np.c_[events["x"], events["y"]] == pytest.approx(truth_m, abs=2)
    assert events["heard_by"].all() and 3 < events[-1]["sigma_m"] < 8


def test_a_grid_in_a_wood():
    metrics = on_a_grid({"birds": 3, "farthest_m": 40, "site_seed": 3}, {}, 10)
    assert metrics["hits"] == metrics["sources"] >= metrics["songs"] - 1 > 4
    assert np.median(metrics["errors_m"]) < 0.7 and not metrics["flagged"]


@pytest.mark.parametrize("given", [False, True])
def test_real_birds_are_where_locar_puts_them(data, given):
    metrics = beside_locar(str(data / "recorders/locar"), given)
    assert np.sum(np.array(metrics["errors_m"]) < 1.5) >= 6 and not metrics["others"]
