import numpy as np
import pytest
import shapely
from scipy import fft, signal

from audition_core.drive import advance
from audition_core.heads.files import load_head
from sim_bridge.acoustics.home.renderer import Home, HomeRenderer
from sim_bridge.acoustics.home.source import Source
from sim_bridge.acoustics.home.surfaces import Surfaces
from sim_bridge.acoustics.renderer import BLOCK, POSES_PER_BLOCK, Renderer
from sim_bridge.acoustics.room import Room
from sim_bridge.world.plan import Furniture, Plan

ROOMS = shapely.box(0, 0, 5, 4), shapely.box(5.1, 0, 9, 4)
AIR = shapely.union_all([*ROOMS, shapely.box(4.9, 2.8, 5.2, 3.6)]).simplify(0)
FLAT = Plan(AIR, 2.5, ROOMS, doors_m=np.array([[[5.05, 2.8], [5.05, 3.6]]]))
SOURCE_M = np.array([1.3, 1.2, 1.0])


def renderer(t60_s, plan=FLAT, head="pair:0.18", facing=None, source_m=SOURCE_M, ears_m=1.0):
    rng = np.random.default_rng(0)
    home = Home(plan, Surfaces.of(plan, t60_s, rng), t60_s, rng)
    return HomeRenderer(home, load_head(head), Source(source_m, facing), ears_m, rng)


def octaves_db(response, centres_hz=(500, 4000)):
    power, hz = np.abs(fft.rfft(response, 16_000)) ** 2, np.arange(8001)
    bands = [power[..., (hz > f / 1.2) & (hz < f * 1.2)].mean() for f in centres_hz]
    return 10 * np.log10(bands)


def streamed(heard, dry, start, twist):
    times_s = np.linspace(0, 0.1, POSES_PER_BLOCK)
    return np.vstack(
        [
            heard.render(block, advance(np.array(start), np.array(twist), 0.1 * tick + times_s))
            for tick, block in enumerate(dry.astype(np.float32).reshape(-1, BLOCK))
        ]
    )


def test_with_no_echoes_a_turning_head_hears_what_it_does_in_the_empty_room():
    dry = signal.lfilter([1], [1, -0.7], np.random.default_rng(1).standard_normal(8 * BLOCK))
    empty = Renderer(Room((5, 4, 2.5), 0), load_head(), SOURCE_M, 0.6, np.random.default_rng(0))
    ours, theirs = (
        streamed(each, dry, [3.5, 2, 0], [0.2, 1.0])
        for each in (renderer(0, head="", ears_m=0.6), empty)
    )
    assert np.std(ours[16:] - theirs[:-16]) < 0.12 * np.std(theirs)


def test_the_stream_of_a_head_that_stands_is_the_sound_through_its_response():
    heard, pose = renderer(0.3), np.array([7.0, 1.5, 1.0])
    dry = np.random.default_rng(1).standard_normal(30 * BLOCK)
    dry[10 * BLOCK + 7 : 25 * BLOCK + 7] = 0
    expected = signal.fftconvolve(dry[None], heard.response(pose), axes=1)[:, : len(dry)].T
    assert np.std(streamed(heard, dry, pose, [0, 0]) - expected) < 0.01 * np.std(expected)


@pytest.mark.parametrize("t60_s", [0.3, 0.7])
def test_the_decay_has_the_reverberation_time_that_was_asked_for(t60_s):
    band = signal.butter(4, [350, 1400], "bandpass", fs=16_000, output="sos")
    response = signal.sosfilt(band, renderer(t60_s).response(np.array([3.7, 2.2, 0])))
    left = np.cumsum(np.sum(response**2, axis=0)[::-1])[::-1]
    fitted = np.flatnonzero((left < left[0] * 10**-0.5) & (left > left[0] * 10**-2.5))
    slope = np.polyfit(fitted / 16_000, 10 * np.log10(left[fitted]), 1)[0]
    assert -60 / slope == pytest.approx(t60_s, rel=0.2)


def test_next_door_the_sound_is_quieter_and_first_comes_from_the_doorway():
    heard, pose = renderer(0.5), np.array([7.0, 0.8, 0])
    there, here = heard.response(pose), heard.response(np.array([3.7, 2.2, 0]))
    assert ((fall_db := octaves_db(here) - octaves_db(there)) > 4).all() and fall_db.max() < 15
    legs_m = np.linalg.norm(np.diff([SOURCE_M[:2], [5, 2.8], [5.1, 2.8], pose[:2]], axis=0), axis=1)
    arrival = (
        36 + legs_m.sum() / 343 * 16_000 + np.array([-1, 1]) * 0.09 * 2 / legs_m[2] / 343 * 16_000
    )
    first = np.abs(there[:, : int(arrival[1]) + 10])
    assert first.argmax(axis=1) == pytest.approx(arrival, abs=1.1)
    assert np.abs(np.diff(there[:, : int(arrival[0]) - 15])).max() < 0.03 * first.max()


def test_a_talker_is_duller_from_behind():
    pose = np.array([3.3, 1.2, 0])
    ahead, behind = (octaves_db(renderer(0, facing=yaw).response(pose)) for yaw in (0, np.pi))
    assert ahead == pytest.approx([-6, -6], abs=1)
    assert behind - ahead == pytest.approx([-5.9, -18.9], abs=1)


def test_sound_goes_over_a_sofa_and_loses_what_maekawa_measured():
    sofa = Furniture(shapely.box(3, 0.1, 3.4, 3), 0.9)
    plan, pose = Plan(AIR, 2.5, ROOMS, (sofa,)), np.array([4.0, 1.2, 0])
    clear, high, low = (
        octaves_db(renderer(0, each, ears_m=z).response(pose))
        for each, z in ((FLAT, 0.3), (plan, 1.7), (plan, 0.3))
    )
    assert high == pytest.approx(clear, abs=1)
    detour_m = np.hypot(2.1, 0.1) + np.hypot(0.6, 0.6) - np.hypot(2.7, 0.7)
    fresnel = 2 * detour_m * np.array([500, 4000]) / 343
    assert clear - low == pytest.approx(10 * np.log10(3 + 20 * fresnel), abs=1.5)


def test_a_lintel_hides_an_alarm_on_the_ceiling():
    pose, alarm_m = np.array([8.5, 3.2, 0]), np.array([4.2, 3.2, 2.45])
    with_lintel, without = (
        octaves_db(renderer(0, plan, source_m=alarm_m).response(pose))
        for plan in (FLAT, Plan(AIR, 2.5, ROOMS))
    )
    assert without[1] - with_lintel[1] > 8


def test_a_steady_tone_has_standing_waves_that_stay_in_place():
    heard, times_s = renderer(0.5), np.arange(45 * BLOCK) / 16_000
    tone = np.sin(2 * np.pi * 950 * times_s)
    ear = streamed(heard, tone, [6.5, 0.7, 0], [0.25, 0])[:, 0]
    levels = ear.reshape(-1, 400).std(axis=1)[30:]
    assert 20 * np.log10(levels.max() / levels.min()) > 12
    places_m = 6.5 + 0.25 * 0.025 * (np.arange(30, 180, 6) + 0.5)
    standing = [
        abs(fft.rfft(heard.response(np.array([x, 0.7, 0]))[0], 16_000)[950]) for x in places_m
    ]
    assert np.corrcoef(levels[::6], standing)[0, 1] > 0.85
    # Moving from filter to filter makes no clicks.
    power = signal.welch(ear[8 * BLOCK :], 16_000, nperseg=1024)[1]
    assert power[np.abs(np.arange(513) * 15.625 - 950) > 300].sum() < 1e-4 * power.sum()


def test_a_room_with_no_corners_has_the_diffuse_level_of_the_textbooks():
    heard = renderer(0.5, Plan.room([5, 4], height_m=2.5), head="pair:0.04")
    places_m = np.array([[3.7, 2.2], [2.9, 3.1], [4.1, 1.1]])
    levels_db = [octaves_db(heard.response(np.append(at_m, 0)), [600, 850]) for at_m in places_m]
    absorbed = 1 - np.exp(-0.161 * 50 / (85 * 0.5))
    direct = np.mean(1 / np.sum((places_m - SOURCE_M[:2]) ** 2, axis=1))
    expected = direct + 16 * np.pi * (1 - absorbed) / (85 * absorbed)
    assert np.mean(levels_db) == pytest.approx(10 * np.log10(expected), abs=1.5)
