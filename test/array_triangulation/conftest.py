from functools import cache

import numpy as np
import pytest
import soundfile
import yaml

from array_triangulation.doa_table import doa_rows
from array_triangulation.fingerprints import BANDS
from array_triangulation.site_file.poses import Poses
from audition_core.geometry import to_world
from sim_bridge.site.layout import ARRAYS_M, MICROPHONES_M, RATE_HZ, YAWS_DEG
from sim_bridge.site.propagation import heard
from sim_bridge.site.voices import repertoires


class Field:
    """Three arrays, and one song after another from perches all round, in a little hiss."""

    def __init__(self, duration_s=26):
        rng = np.random.default_rng(0)
        self.calls = [call for species in repertoires("", rng) for call in species]
        self.songs, time_s = [], 0.5
        while time_s < duration_s - 2.5:
            angle, call = 2.4 * len(self.songs), self.calls[5 * len(self.songs) % 12]
            perch = [*rng.uniform(2, 9) * np.array([np.cos(angle), np.sin(angle)]), 3]
            self.songs.append((time_s, np.array(perch), call))
            time_s += len(call) / RATE_HZ + rng.uniform(0.1, 0.7)
        poses = np.c_[ARRAYS_M[:, :2], np.radians(YAWS_DEG)]
        places = np.insert(to_world(poses[:, None], MICROPHONES_M), 2, 1.2, axis=2).reshape(-1, 3)
        audio = 0.01 * rng.standard_normal((duration_s * RATE_HZ, 21), np.float32)
        for start_s, perch, call in self.songs:
            song = heard(call, perch, places)
            audio[round(start_s * RATE_HZ) :][: len(song)] += song
        self.audio = 0.1 * audio.reshape(-1, 3, 7)

    def write(self, path, array, start_s=0, end_s=99):
        path.parent.mkdir(exist_ok=True)
        soundfile.write(
            path, self.audio[round(start_s * RATE_HZ) : end_s * RATE_HZ, array], RATE_HZ
        )

    def site(self, folder, changes=({}, {}, {}), **top):
        """Writes what is not there yet. A change of None takes the key out."""
        np.savetxt(folder / "mics.csv", MICROPHONES_M, delimiter=",", header="x,y,z", comments="")
        arrays = []
        for array, (name, change) in enumerate(zip("abc", changes, strict=False)):
            x, y, z = ARRAYS_M[array].tolist()
            entry = {"name": name, "x_m": x, "y_m": y, "z_m": z, "yaw_deg": YAWS_DEG[array].item()}
            entry |= {"mics": "mics.csv", "audio": f"{name}.wav"} | change
            arrays.append({key: value for key, value in entry.items() if value is not None})
            if entry["audio"] == f"{name}.wav" and not (folder / f"{name}.wav").exists():
                self.write(folder / f"{name}.wav", array)
        (folder / "site.yaml").write_text(yaml.safe_dump({"arrays": arrays, **top}))
        return folder / "site.yaml"


@pytest.fixture(scope="session")
def field():
    return Field()


@pytest.fixture(scope="session")
def triangle():
    return Poses.measured(ARRAYS_M, np.radians(YAWS_DEG), np.array(0.05), np.array(0.01))


@pytest.fixture(scope="session")
def sung():
    """The rows in which an array hears a song. Each `voice` but None has one fingerprint."""

    def rows_of(poses, array, perch, voice, start_s=0.0, steps=10, late_s=0.0):
        dx, dy, dz = offset = np.array([*perch, 3.0])[:3] - poses.places_m[array]
        cos, sin = np.cos(poses.yaws[array]), np.sin(poses.yaws[array])
        direction = [[cos * dx + sin * dy, cos * dy - sin * dx, dz] / np.linalg.norm(offset)]
        times_s = start_s + late_s + np.linalg.norm(offset) / 343 + np.arange(steps) / 10
        rows = doa_rows(
            times_s, np.full(steps, hash(tuple(perch)) % 1000), np.repeat(direction, steps, 0)
        )
        if voice is not None:
            notes = np.random.default_rng(voice).integers(BANDS, size=10 * steps)
            rows["print"] = 255 * np.eye(BANDS, dtype=np.uint8)[notes].reshape(steps, -1)
            rows["votes"], rows["spectrum"][:, voice] = 30, 255
        return rows

    return rows_of


@pytest.fixture(scope="module")  # Playwright's event loop would be in the way of Dask's.
def tabs(browser_installed):
    """One for touch and one for the mouse, offline and in a far time zone, and their faults.

    A page may raise no error, and ask for no other file.
    """
    from active_localization.benchmarks.report import chromium

    @cache  # A new tab costs as much as a test.
    def tab_for(touch):
        tab = browser.new_page(
            has_touch=touch, is_mobile=touch, offline=True, timezone_id="Asia/Kabul"
        )
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        tab.on("request", lambda ask: ask.url.endswith("/report.html") or faults.append(ask.url))
        return tab

    faults = []
    with chromium() as browser:
        yield tab_for, faults


@pytest.fixture
def open_report(tabs):
    tab_for, faults = tabs

    def run(path, width=1280, height=720, touch=False):
        (tab := tab_for(touch)).set_viewport_size({"width": width, "height": height})
        tab.goto(path.as_uri())
        tab.evaluate("scrollTo(0, 0)")
        return tab

    faults.clear()
    yield run
    assert not faults
