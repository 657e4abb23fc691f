import numpy as np
import pytest

from array_triangulation.doa_table import envelopes_of
from array_triangulation.fusion.fusion import Fusion
from array_triangulation.fusion.live import LiveFusion
from array_triangulation.settings import FusionSettings
from array_triangulation.stft import FRAMES


@pytest.fixture
def play(triangle, sung):
    """Feeds a long song. `stamp(array, time)` is what an array sends then, or None."""

    def run(stamp, steps=100, voice=1):
        fusion, fixes = LiveFusion(triangle, FusionSettings(), 1.5), []
        rows = [sung(triangle, array, (1, 2), voice, steps=steps) for array in range(3)]
        for now_s in np.arange(steps) / 10:
            for array in range(3):
                for step_s in np.ravel(stamp(array, now_s)):
                    if step_s is not None:
                        own = rows[array][[round(10 * step_s) % steps]]
                        fusion.add(array, 1000 + step_s, own, now_s)
                        fixes += [(now_s, fix) for fix in fusion.fixes(now_s) or ()]
        assert all(fix.place.position_m[:2] == pytest.approx([1, 2], abs=0.01) for _, fix in fixes)
        return fusion, fixes

    return run


def sizes(fixes, after_s, before_s=99):
    return {len(fix.bearings) for now_s, fix in fixes if after_s < now_s < before_s}


def test_an_array_joins_drops_out_and_returns(play):
    _, fixes = play(lambda a, t: None if a == 2 and (t < 2 or 4 < t < 10) else t, steps=140)
    assert [sizes(fixes, *span) for span in [(0, 2), (3, 4), (7, 10), (11, 14)]] == [{2}, {3}] * 2


def test_one_that_lags_is_waited_for_but_not_for_long(play):
    assert sizes(play(lambda a, t: t - (a == 1))[1], 3) == {3}
    fusion, fixes = play(lambda a, t: t - 2.5 * (a == 1))
    assert sizes(fixes, 3) == {2} and fusion.lags_s(9.9) == pytest.approx([0, 2.5, 0])


@pytest.mark.parametrize("offset_s", [-500, 500])
def test_a_wrong_clock_does_not_stop_the_others(play, offset_s):
    fusion, fixes = play(lambda a, t: t + offset_s * (a == 0))
    assert sizes(fixes, 8) == {2} and fusion.lags_s(9.9)[0] == pytest.approx(-offset_s)


def test_repeats_and_a_wild_stamp_change_nothing(play):
    clean = [fix.bearings["votes"].sum() for _, fix in play(lambda a, t: t)[1]]
    noisy = play(lambda a, t: [t, t, max(t - 0.3, 0)])[1]
    assert [fix.bearings["votes"].sum() for _, fix in noisy] == clean
    assert sizes(play(lambda a, t: [1e6, t] if t == 3 and not a else t)[1], 6) == {3}


def test_time_that_starts_over(play):
    assert sizes(play(lambda a, t: t % 6, steps=120)[1], 8) == {3}


def test_another_programs_endless_track_becomes_noise(play):
    fixes = play(lambda a, t: t, steps=330, voice=None)[1]
    assert not fixes[0][1].steady and fixes[-1][1].steady


@pytest.mark.parametrize("private", [{0, 1, 2}, {1}])
def test_loudness_alone_tells_two_birds_from_their_ghosts(triangle, sung, private):
    fusion, perches = Fusion(triangle, FusionSettings()), [(1, 2), (-3, -1)]
    for array in range(3):
        for voice, perch in enumerate(perches):
            rows = sung(triangle, array, perch, voice)
            notes = np.random.default_rng(voice).random((10, FRAMES, 1)) < 0.3
            rows["print"] = (rows["print"].reshape(10, FRAMES, -1) * notes).reshape(10, -1)
            fusion.add(array, envelopes_of(rows) if array in private else rows)
    fixes = [fix for fix in fusion.fixes(9.0) if fix.score > 0.5]
    assert {tuple(fix.place.position_m[:2].round(1)) for fix in fixes} == set(perches)
    assert all(len(fix.bearings) == 3 and fix.by_sound for fix in fixes)
