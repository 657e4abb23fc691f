import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from array_triangulation.survey.recordings import cache
from array_triangulation.survey.recordings import digests as recording_digests
from array_triangulation.survey.recordings.digests import RecordingDigests
from audition_core.files.outputs import digest


def test_a_long_recording_is_read_once_until_any_of_it_changes(tmp_path, monkeypatch):
    sound = bytearray(np.random.default_rng(0).bytes(2**21))
    (path := tmp_path / "a.wav").write_bytes(sound)
    os.utime(path, (0, 0))
    first = RecordingDigests(tmp_path / "notes").of(path)
    with monkeypatch.context() as patch:
        patch.setattr(recording_digests, "digest", None)
        assert RecordingDigests(tmp_path / "notes").of(path) == first
    sound[2**20] ^= 1
    path.with_name("edited").write_bytes(sound)
    os.utime(path.with_name("edited").replace(path), (0, 0))
    assert RecordingDigests(tmp_path / "notes").of(path) == digest(path) != first


def test_cards_whose_files_have_the_same_status_are_told_apart(tmp_path, monkeypatch):
    path, stat = tmp_path / "a.wav", Path.stat
    same = SimpleNamespace(st_size=2**21, st_mtime_ns=0, st_ctime_ns=0, st_ino=1)
    monkeypatch.setattr(Path, "stat", lambda p, **k: same if p == path else stat(p, **k))
    for card in range(2):
        path.write_bytes(np.random.default_rng(card).bytes(same.st_size))
        assert RecordingDigests(tmp_path / "notes").of(path) == digest(path)


def test_the_codes_fingerprint_follows_subfolders(tmp_path, monkeypatch):
    def of(source):
        (tmp_path / "survey/chunks.py").write_text(source)
        return cache._code.__wrapped__()

    (tmp_path / "survey").mkdir()
    monkeypatch.setattr(cache, "files", lambda _: tmp_path)
    assert of("x = 1") != of("x = 2")
