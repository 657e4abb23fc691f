"""No command replaces a file that is not its own."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from active_localization.graph.reporter.folder import RunFolder
from active_localization.graph.reporter.record import RunRecord
from audition_core.audio_table import AudioBlock
from audition_core.errors import InputError
from localizer.paper.model_files import BUNDLED_MODEL

EVALUATE = "evaluate", "--suite=sweeps", "--runs=1", "--jobs=1", "--out=."


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("notes.json", ("train", "--t60=0", "--out=notes.json")),
        ("runs.jsonl", EVALUATE),
        ("sweeps.md", EVALUATE),
        ("example/a.wav", ("survey", "--example", "--out=.")),
    ],
)
def test_overwrite_refuses_the_users_file(cli, data, tmp_path, monkeypatch, name, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ACTIVE_LOCALIZATION_DATA", str(data))
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text('{"mine": 1}\n')
    status, _, errors = cli(*command, "--overwrite")
    assert status == 2 and Path(name).name in errors
    assert Path(name).read_text() == '{"mine": 1}\n'


def test_train_keeps_a_model_that_it_has_no_record_of(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "active_localization.calibration.training.DISTANCES_M", np.array([1.0, 2.0])
    )
    model = shutil.copyfile(BUNDLED_MODEL, tmp_path / "model.json")
    assert cli("train", "--t60=0", "--out", model, "--overwrite")[0] == 0
    assert json.loads(model.read_text())["trained_on"]["t60_s"] == [0]
    assert (tmp_path / "model.json.bak").read_bytes() == BUNDLED_MODEL.read_bytes()


def finish(run):
    run.add_audio(AudioBlock(0.0, 0, np.zeros((160, 2), np.float32)))
    run.finish(RunRecord())


def test_a_simulation_keeps_the_users_recording(tmp_path):
    (tmp_path / "ears.wav").write_text("a real drive")
    with pytest.raises(InputError, match=r"ears\.wav: exists"):
        finish(RunFolder(tmp_path, overwrite=True))
    assert (tmp_path / "ears.wav").read_text() == "a real drive"


def test_simulations_share_a_folder_only_one_after_the_other(tmp_path):
    (tmp_path / "result.json").write_text(json.dumps(RunRecord().result()))
    (tmp_path / "map.png").write_text("from a run that left no record")
    first = RunFolder(tmp_path, overwrite=True)
    with pytest.raises(InputError, match="another run"):
        RunFolder(tmp_path, overwrite=True)
    finish(first)
    finish(RunFolder(tmp_path, overwrite=True))
    names = {path.name for path in tmp_path.glob("[!.]*")}
    assert names == {"ears.wav", "poses.csv", "result.json", "result.json.bak", "map.png.bak"}
