"""The Python API checks what the commands check."""

import numpy as np
import pytest

from active_localization.offline import reports
from audition_core.audio_table import AudioBlock
from audition_core.errors import InputError, InputWarning
from audition_core.geometry import lateral_angle
from audition_core.heads.files import load_head, save_head
from audition_core.pose_track import PoseTrack

TIMES_S = np.arange(41) / 10
AHEAD = np.outer(TIMES_S, [0.2, 0, 0])
NOISE = np.random.default_rng(0).normal(0, 1e-3, (64_000, 2))


def test_a_calibrated_head_brings_its_wiring_mount_and_delay(tmp_path, anechoic, speech):
    rig = {"swap_ears": True, "head_yaw_deg": 25.0, "audio_delay_s": 0.2}
    save_head(load_head(), tmp_path / "head.npz", rig)
    blocks = [AudioBlock(0, 0, anechoic(speech, 30)[:48_000, ::-1])]
    still = PoseTrack.of(np.array([-1, 4]), np.zeros((2, 3)))
    for head in str(tmp_path / "head.npz"), tmp_path / "head.npz":
        *_, report = reports(blocks, still, {"head": head, "seed": np.int64(1)})
        x_m, y_m, _ = report.belief.particles_m.T
        lateral_deg = np.degrees(lateral_angle(np.arctan2(y_m, x_m) - np.radians(25)))
        assert report.belief.weights @ lateral_deg == pytest.approx(30, abs=5)
        assert report.time_s == pytest.approx(2.8, abs=0.03)


def test_the_setting_channels_picks_the_ears_as_it_does_from_a_file(anechoic, speech):
    ears, still = anechoic(speech, 30)[:32_000], PoseTrack.of(np.array([-1, 4]), np.zeros((2, 3)))
    wide = [AudioBlock(0, 0, np.c_[NOISE[:32_000, 0], ears[:, ::-1]])]
    *_, plain = reports([AudioBlock(0, 0, ears)], still)
    *_, picked = reports(wide, still, {"channels": "2,1"})
    assert picked.belief.position_m == pytest.approx(plain.belief.position_m, abs=0.01)
    with pytest.raises(InputError, match="has 3 channels, too few"):
        list(reports(wide, still, {"channels": "2,3"}))


@pytest.mark.parametrize(
    ("values", "cause"),
    [({"swap_ear": True}, "did you mean 'swap_ears'"), ({"model": "m.json"}, "paper's estimator")],
)
def test_settings_are_checked_before_any_audio_is_read(values, cause):
    with pytest.raises(InputError, match=cause):
        reports([], PoseTrack.of(TIMES_S, AHEAD), values)


@pytest.mark.parametrize(
    ("blocks", "times_s", "poses", "cause"),
    [
        ([AudioBlock(0, 0, NOISE, 48_000)], TIMES_S, AHEAD, "at 16000 Hz"),
        ([AudioBlock(0, 0, NOISE.T)], TIMES_S, AHEAD, "left ear first"),
        ([AudioBlock(0, 0, NOISE * np.nan)], TIMES_S, AHEAD, "not finite"),
        ([AudioBlock(0, 0, NOISE * [1, 0])], TIMES_S, AHEAD, "right ear is dead"),
        ([AudioBlock(t, 0, NOISE[:1600]) for t in TIMES_S], TIMES_S, AHEAD, "first_sample"),
        ([AudioBlock(0, 0, NOISE)], TIMES_S + 1.7e9, AHEAD, "do not overlap"),
        ([AudioBlock(0, 0, NOISE)], TIMES_S * 1000 - 1, AHEAD * 5, "gap over all of the audio"),
        ([], TIMES_S, AHEAD * 1000, "no base moves"),
        ([], TIMES_S[::-1], AHEAD, "must increase"),
        ([], TIMES_S, np.column_stack([TIMES_S, AHEAD]), "x, y and yaw"),
    ],
)
def test_unusable_audio_and_poses_are_refused(blocks, times_s, poses, cause):
    with pytest.raises(InputError, match=cause):
        list(reports(blocks, PoseTrack.of(times_s, poses)))


def test_a_gap_gives_no_reports_and_a_warning():
    kept = np.r_[:11, 30:41]
    with pytest.warns(InputWarning, match="from 1.0 to 3.0 s"):
        history = list(reports([AudioBlock(0, 0, NOISE)], PoseTrack.of(TIMES_S[kept], AHEAD[kept])))
    times_s = np.array([report.time_s for report in history])
    assert len(times_s) >= 20 and not ((times_s > 1.03) & (times_s < 3)).any()
