"""The simulated site, rendered block by block."""

from collections.abc import Callable, Iterator

import numpy as np

from audition_core.geometry import to_world
from audition_core.typing import Array
from sim_bridge.site.ambience import LOOP, ambience
from sim_bridge.site.birds import Song, songs_before, songs_of
from sim_bridge.site.layout import ARRAYS_M, MICROPHONES_M, RATE_HZ, YAWS_DEG
from sim_bridge.site.settings import SiteSceneSettings
from sim_bridge.site.voices import repertoires
from sim_bridge.site.woodland import Woodland

_NOISE_LEVEL = 5e-4  # Of full scale: leaves room for a loud bird beside an array.
Propagate = Callable[[Array, Array, Array], Array]


class SiteScene:
    """One seed gives one site. A `propagate` like `propagation.heard` replaces its wood."""

    def __init__(self, settings: SiteSceneSettings, propagate: Propagate | None = None) -> None:
        self._settings, self._propagate = settings, propagate
        errors, noise, voices, wood = np.random.default_rng([settings.site_seed, 5]).spawn(4)
        self.yaws = np.radians(YAWS_DEG + settings.heading_error_deg * errors.standard_normal(3))
        self.microphones_m = ARRAYS_M[:, None] + MICROPHONES_M
        poses = np.column_stack([ARRAYS_M[:, :2], self.yaws])
        self.microphones_m[..., :2] = to_world(poses[:, None], MICROPHONES_M)
        gains_db = settings.gain_error_db * errors.standard_normal(self.microphones_m.shape[:2])
        self._gains = (_NOISE_LEVEL * 10 ** (gains_db / 20)).astype(np.float32)
        self._woodland = Woodland(settings, self.microphones_m, wood)
        self._species = repertoires(settings.songs, voices)
        self._loop, self._noise_powers = ambience(settings, self.microphones_m, noise)

    def songs(self) -> Iterator[Song]:
        """All songs, in order and without end."""
        return songs_of(self._settings, self._species)

    def songs_before(self, time_s: float) -> list[Song]:
        """Those that have begun by then."""
        return songs_before(self.songs(), time_s)

    def blocks(self, size: int) -> Iterator[Array]:
        """Audio (size, arrays, microphones) without end. `size` must divide a second."""
        songs, first = self.songs(), 0
        coming = next(songs, None)
        sounding: list[tuple[int, Array]] = []
        while True:
            while coming and coming.start_s * RATE_HZ < first + size:
                sounding.append((int(coming.start_s * RATE_HZ), self._render(coming)))
                coming = next(songs, None)
            block = self._loop[first % LOOP :][:size].copy()
            for start, audio in sounding:
                part = audio[max(first - start, 0) : first + size - start]
                block[max(start - first, 0) :][: len(part)] += part
            first += size
            sounding = [(start, audio) for start, audio in sounding if start + len(audio) > first]
            yield block * self._gains

    def _render(self, song: Song) -> Array:
        if self._propagate:
            audio = self._propagate(song.sound, song.position_m, self.microphones_m.reshape(-1, 3))
        else:
            audio = self._woodland.heard(song.sound, song.position_m, song.start_s)
        audio = np.ascontiguousarray(audio, np.float32).reshape(-1, *self._gains.shape)
        farthest = np.linalg.norm(ARRAYS_M - song.position_m, axis=1).argmax()
        power = np.sum(audio[:, farthest, 0] ** 2) / len(song.sound)
        wanted = self._noise_powers[farthest] * 10 ** (self._settings.song_snr_db / 10)
        return audio * np.float32(np.sqrt(wanted / power))
