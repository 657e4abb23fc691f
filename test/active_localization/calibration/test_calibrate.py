import json

import numpy as np
import pytest
import soundfile
from PIL import Image

from active_localization.calibration.calibration import calibrate
from active_localization.calibration.routine import LONGEST_S
from active_localization.configuration.loading import configure
from active_localization.evaluation.suites.robot import calibration_drive
from active_localization.evaluation.trial import simulated
from audition_core.audio_table import AudioBlock
from audition_core.files.poses import write_poses
from audition_core.heads.files import save_head
from audition_core.pose_track import PoseTrack

MOUNT = {"head_x_m": -0.1, "head_y_m": 0.05, "head_yaw_deg": -20.0}


@pytest.fixture(scope="module")
def drive():
    """Ear audio and poses, with a turned head off the axle and odometry that overstates turns."""
    blocks, track = calibration_drive({"seed": 50_001, "turn_drift": 0.02, **MOUNT})
    return np.vstack([block.samples for block in blocks]), track


def miswired(ears):
    """Swapped, the right ear inverted and 6 dB louder, and 0.2 s late."""
    return np.pad(ears[:, ::-1] * [-2, 1], ((3200, 0), (0, 0)))


def save(folder, ears, track):
    soundfile.write(folder / "ears.wav", ears, 16_000, "FLOAT")
    write_poses(folder / "poses.csv", np.column_stack([track.times_s, track.poses]))
    return folder / "ears.wav", "--poses", folder / "poses.csv"


def test_a_sound_rig_is_found_sound(drive):
    ears, track = drive
    result = calibrate([AudioBlock(0, 0, ears)], track)
    assert track.end_s < LONGEST_S and result.kind == "KEMAR"
    assert not (result.rig.swapped or result.inverted) and abs(result.gain_db) < 1
    assert abs(result.rig.audio_delay_s) < 0.02


def test_every_fault_at_once_is_named_and_then_allowed_for(cli, tmp_path, drive, anechoic, speech):
    head = tmp_path / "head.npz"
    recording = save(tmp_path, miswired(drive[0]), drive[1])
    status, out, _ = cli("calibrate", *recording, "--out", head, "--json")
    found = json.loads(out)
    assert status == 0 and found["swap_ears"] and found["inverted"] and found["quality_deg"] < 2
    assert found["gain_db"] == pytest.approx(-6, abs=2)
    assert found["audio_delay_s"] == pytest.approx(0.2, abs=0.02)
    assert found["head_yaw_deg"] == pytest.approx(-20, abs=2.5)
    assert [found["head_x_m"], found["head_y_m"]] == pytest.approx([-0.1, 0.05], abs=0.06)
    assert np.asarray(Image.open(found["plot"]).convert("L")).std() > 10

    soundfile.write(tmp_path / "talker.wav", miswired(anechoic(speech, 40)), 16_000)
    bearing = json.loads(cli("bearing", tmp_path / "talker.wav", "--head", head, "--json")[1])
    assert bearing["azimuth_deg"] == pytest.approx(40, abs=3)
    # The routine mostly turns on the spot, so the range is vague, and one seed says little.
    flags = [("--head", head, "--set", f"seed={seed}", "--json") for seed in range(3)]
    places = [json.loads(cli("locate", *recording, *each)[1]) for each in flags]
    assert np.median([np.hypot(place["x_m"] - 1, place["y_m"]) for place in places]) < 0.3

    assert configure("default", None, {"head": str(head), "head_x_m": 0})["head_x_m"] == 0
    assert "exists" in cli("calibrate", *recording, "--out", head)[2]
    text = cli("calibrate", *recording, "--out", head, "--overwrite")[1]
    assert all(word in text for word in ("swapped", "inverted", "gain", "turned", "stamped"))


def test_a_gap_that_hides_over_half_a_turn_is_left_out(cli, tmp_path, drive):
    ears, track = drive
    kept = (track.times_s < 3) | (track.times_s > 14)
    gapped = PoseTrack.of(track.times_s[kept] + 1.7e9, track.poses[kept])
    recording = *save(tmp_path, ears, gapped), "--audio-start", 1.7e9
    status, out, err = cli("calibrate", *recording, "--out", tmp_path / "head.npz", "--json")
    found = json.loads(out)
    assert status == 0 and "of audio is left out" in err and found["quality_deg"] < 2
    assert found["head_yaw_deg"] == pytest.approx(-20, abs=2.5)
    assert abs(found["audio_delay_s"]) < 0.02


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda ears, track: (ears, PoseTrack.of(track.times_s[:180], track.poses[:180])),
            "both ways",
        ),
        (
            lambda ears, track: (ears, PoseTrack.of(track.times_s[:360], track.poses[:360])),
            "also drive",
        ),
        (
            lambda ears, track: (np.random.default_rng(0).normal(0, 1e-3, ears.shape), track),
            "too little sound",
        ),
        (lambda ears, track: (np.tile(ears[:50_000], (25, 1)), track), "does not follow the turns"),
    ],
)
def test_a_drive_that_cannot_calibrate_says_why_and_writes_nothing(
    cli, tmp_path, drive, spoil, cause
):
    status, _, err = cli(
        "calibrate", *save(tmp_path, *spoil(*drive)), "--out", tmp_path / "head.npz"
    )
    assert status == 2 and cause in err and not (tmp_path / "head.npz").exists()


def test_a_bare_pair_finds_a_source_in_another_room_after_calibration(tmp_path):
    values = {"seed": 50_002, "true_head": "pair:0.15", **MOUNT}
    result = calibrate(*calibration_drive(values))
    assert result.kind == "pair"
    save_head(result.head, tmp_path / "head.npz")
    assumed = result.rig.settings | {"head": str(tmp_path / "head.npz")}
    assert simulated(values, duration_s=40, assumed=assumed)["error_m"] < 0.2


def test_a_users_own_picture_is_not_overwritten(cli, tmp_path):
    (tmp_path / "head.png").write_text("a photo of the head")
    status, _, err = cli("calibrate", "bag", "--out", tmp_path / "head.npz", "--overwrite")
    assert status == 2 and "not on record" in err
    assert (tmp_path / "head.png").read_text() == "a photo of the head"
