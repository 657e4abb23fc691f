"""The simulated site as the files that a surveyor would bring home."""

from collections.abc import Iterable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import numpy as np
import soundfile
import yaml

from audition_core.files.outputs import atomic
from sim_bridge.site.birds import Song
from sim_bridge.site.layout import ARRAYS_M, MICROPHONES_M, NAMES, RATE_HZ, YAWS_DEG
from sim_bridge.site.scene import SiteScene

FILES = ("site.yaml", "mics.csv", "songs.csv", *(f"{name}.wav" for name in NAMES))


def write_site(scene: SiteScene, folder: Path, duration_s: int) -> Path:
    """Write `FILES`, and give the site file. `songs.csv` is the truth, which no survey reads."""
    with ExitStack() as stack:
        paths = {name: stack.enter_context(atomic(folder / name)) for name in FILES}
        write_layout(paths["site.yaml"], paths["mics.csv"])
        write_songs(scene.songs_before(duration_s), paths["songs.csv"])
        files = [
            stack.enter_context(
                soundfile.SoundFile(paths[f"{name}.wav"], "w", RATE_HZ, len(MICROPHONES_M))
            )
            for name in NAMES
        ]
        for block in islice(scene.blocks(RATE_HZ), duration_s):
            for array, file in enumerate(files):
                file.write(block[:, array].clip(-1, 1))
    return folder / "site.yaml"


def write_layout(site: Path, microphones: Path) -> None:
    """The site as it was measured, with none of the scene's errors."""
    arrays = [
        {"name": name, "x_m": x, "y_m": y, "z_m": z, "yaw_deg": yaw_deg, "audio": f"{name}.wav"}
        for name, (x, y, z), yaw_deg in zip(
            NAMES, (ARRAYS_M.round(3) + 0.0).tolist(), YAWS_DEG.tolist(), strict=True
        )
    ]
    content = {"name": "Simulated site", "mics": "mics.csv", "arrays": arrays}
    site.write_text(yaml.safe_dump(content, sort_keys=False, default_flow_style=None), "utf-8")
    np.savetxt(microphones, MICROPHONES_M, "%.5f", ",", header="x,y,z", comments="")


def write_songs(songs: Iterable[Song], path: Path) -> None:
    """The truth, as a table."""
    rows = np.reshape([[song.start_s, song.end_s, *song.position_m] for song in songs], (-1, 5))
    np.savetxt(path, rows, "%.3f", ",", header="start_s,end_s,x_m,y_m,z_m", comments="")
