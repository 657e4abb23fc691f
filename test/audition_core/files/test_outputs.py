import subprocess
import sys
from pathlib import Path

import pytest

from audition_core.errors import InputError
from audition_core.files.outputs import Outputs


def write(folder, files, overwrite=True, recognise=lambda _: (), **options):
    with Outputs(folder, "command", recognise) as outputs:
        outputs.claim(files, overwrite)
        with outputs.writing(**options) as stage:
            for name, text in files.items():
                (stage / name).write_text(text)


def held(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def test_a_run_replaces_all_of_the_one_before_and_nothing_else(tmp_path):
    write(tmp_path, {"a": "1", "b": "1", "c": "1"})
    (tmp_path / "c").write_text("annotated")
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="add --overwrite"):
        write(tmp_path, {"d": "2"}, overwrite=False)
    write(tmp_path, {"a": "2"})
    write(tmp_path, {"d": "3"}, replace_all=False)
    assert held(tmp_path) == {"a": "2", "d": "3", "c": "annotated", "notes": "mine"}


@pytest.mark.parametrize(("name", "cause"), [("a", "has been changed"), ("b", "not on record")])
def test_the_users_file_is_never_overwritten(tmp_path, name, cause):
    write(tmp_path, {"a": "1"})
    (tmp_path / name).write_text("2")
    before = held(tmp_path)
    with pytest.raises(InputError, match=cause):
        write(tmp_path, {"a": "3", "b": "3"}, recognise=lambda _: ["a", "b"])
    assert held(tmp_path) == before


def test_nor_is_one_that_is_edited_during_the_run(tmp_path):
    write(tmp_path, {"a": "1"})
    with Outputs(tmp_path, "command") as outputs, pytest.raises(InputError, match="changed"):
        outputs.claim(["a"], overwrite=True)
        with outputs.writing() as stage:
            (stage / "a").write_text("2")
            (tmp_path / "a").write_text("annotated")
    assert held(tmp_path) == {"a": "annotated"}


def test_files_that_are_only_recognised_are_kept_as_backups(tmp_path):
    (tmp_path / "a").write_text("1")
    (tmp_path / "a.bak").write_text("0")
    for text in "23":
        write(tmp_path, {"a": text}, recognise=lambda _: ["a"])
    assert held(tmp_path) == {"a": "3", "a.bak": "0", "a.bak1": "1"}


@pytest.mark.parametrize("step", range(4))
def test_a_run_that_is_cut_off_as_its_files_appear_mixes_nothing(tmp_path, monkeypatch, step):
    write(tmp_path, {"a": "1", "b": "1"})
    steps = iter(range(step))

    def failing(method):
        def call(*arguments):
            if next(steps, None) is None:
                raise KeyboardInterrupt
            return method(*arguments)

        return call

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "unlink", failing(Path.unlink))
        patch.setattr(Path, "rename", failing(Path.rename))
        write(tmp_path, {"a": "2", "b": "2"})
    assert len(set(held(tmp_path).values())) <= 1
    write(tmp_path, {"a": "3", "b": "3"})
    assert held(tmp_path) == {"a": "3", "b": "3"}


def test_another_process_is_locked_out_until_the_first_is_killed(tmp_path):
    script = """import pathlib, sys
from audition_core.files.outputs import Outputs
with Outputs(pathlib.Path(sys.argv[1]), "command").writing() as stage:
    (stage / "a").write_text("half")
    print(flush=True)
    input()"""
    command = [sys.executable, "-c", script, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert first.stdout.readline()
        with pytest.raises(InputError, match="another run is writing"):
            write(tmp_path, {"b": "2"})
        first.kill()
    write(tmp_path, {"b": "2"}, overwrite=False)
    assert {path.name for path in tmp_path.rglob("*")} == {"b", ".command.outputs"}
