"""Nine mono recorders in a wood, as the files that a surveyor would bring home."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import soundfile
import yaml

from audition_core.files import user_path
from audition_core.typing import Array
from sim_bridge.site.birds import Song, songs_before, songs_of
from sim_bridge.site.files import write_songs
from sim_bridge.site.layout import RATE_HZ
from sim_bridge.site.settings import SiteSceneSettings
from sim_bridge.site.voices import recording, repertoires, rushing
from sim_bridge.site.woodland import Woodland

_NOISE_LEVEL = 1e-3
_LOUDNESS_SIGMA_DB = 3.0


@dataclass(frozen=True)
class Grid:
    """The errors are standard deviations. `late_s` puts the middle recorder further out of sync.

    The scene's `song_snr_db` is that of a song from `spacing_m` away, before the wood's losses.
    """

    side: int = 3
    spacing_m: float = 35.0
    sync_error_s: float = 1e-3
    place_error_m: float = 0.1
    temperature_error_c: float = 3.0
    late_s: float = 0.0

    def write(self, settings: SiteSceneSettings, folder: Path, duration_s: float) -> list[Song]:
        """Write `site.yaml`, the recordings and the truth, `songs.csv`. Give the songs."""
        errors, noise, voices, wood = np.random.default_rng([settings.site_seed, 8]).spawn(4)
        steps_m = self.spacing_m * (np.arange(self.side) - (self.side - 1) / 2)
        stated_m = np.array([[x, y, 1.5] for y, x in product(steps_m, steps_m)])
        places_m = stated_m + self.place_error_m * errors.standard_normal(stated_m.shape)
        lates_s = self.sync_error_s * errors.standard_normal(len(places_m))
        lates_s[len(places_m) // 2] += self.late_s
        speed_m_s = 340.3 + 0.6 * self.temperature_error_c * errors.standard_normal()  # At 15 °C.
        woodland = Woodland(settings, places_m[:, None], wood, speed_m_s)
        audio = np.array([_noise(settings, round(duration_s * RATE_HZ), noise) for _ in places_m])
        songs = songs_before(songs_of(settings, repertoires(settings.songs, voices)), duration_s)
        for song in songs:
            level_db = settings.song_snr_db + _LOUDNESS_SIGMA_DB * voices.standard_normal()
            sound = song.sound * np.float32(self.spacing_m * 10 ** (level_db / 20))
            heard = woodland.heard(sound, song.position_m, song.start_s)[..., 0].T
            for track, own, late_s in zip(audio, heard, lates_s, strict=True):
                first = round((song.start_s + late_s) * RATE_HZ)
                own = own[max(-first, 0) : max(len(track) - first, 0)]
                track[max(first, 0) :][: len(own)] += own
        recorders = []
        for number, (track, (x, y, z)) in enumerate(zip(audio, stated_m.tolist(), strict=True), 1):
            gain = _NOISE_LEVEL * 10 ** (settings.gain_error_db * errors.standard_normal() / 20)
            soundfile.write(folder / f"r{number}.wav", (gain * track).clip(-1, 1), RATE_HZ)
            place = {"x_m": x, "y_m": y, "z_m": z}
            recorders.append({"name": f"r{number}", **place, "audio": f"r{number}.wav"})
        content = {"name": "Simulated grid", "temperature_c": 15, "recorders": recorders}
        text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None)
        (folder / "site.yaml").write_text(text, "utf-8")
        write_songs(songs, folder / "songs.csv")
        return songs


def _noise(settings: SiteSceneSettings, count: int, rng: np.random.Generator) -> Array:
    """Of power 1, and each recorder's own. A chorus or wind comes on top, as loud or louder."""
    total = np.zeros(count, np.float32)
    for path, gain in (settings.river, 1), (settings.chorus, 1), (settings.wind, 3):
        if path or not total.any():
            sound = recording(user_path(path)) if path else rushing(count, rng)
            total += gain / sound.std() * np.resize(np.roll(sound, rng.integers(len(sound))), count)
    return total
