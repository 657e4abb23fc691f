"""Cuts a stream of any blocks into 25 ms frames, with the context that the filters need."""

from collections.abc import Iterator

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.typing import Array
from binaural_frontend.cues.gammatone import LOOKAHEAD, MEMORY
from binaural_frontend.cues.interaural import FRAME
from binaural_frontend.settings import FrontendSettings

_MAX_FRAMES = 40  # At a time, which bounds the memory that a long block takes.


class Framer:
    """Holds back what does not yet make a frame."""

    def __init__(self, settings: FrontendSettings) -> None:
        self._settings = settings
        self._held: Array = np.zeros((len(settings.columns()), MEMORY), np.float32)

    def batches(self, ears: Array, start_s: float) -> Iterator[tuple[Array, Array, Array]]:
        """Add `ears` (samples, M), heard from `start_s` on, and yield the frames that it completes.

        A batch is audio (M, MEMORY + n FRAME + LOOKAHEAD), and the frames' centres and times (n,).
        """
        start_s -= self._held.shape[1] / RATE_HZ + self._settings.audio_delay_s
        ears = ears[:, ::-1] if self._settings.swap_ears and not self._settings.mics else ears
        self._held = np.hstack([self._held, ears.T.astype(np.float32)])
        while (count := min((self._held.shape[1] - MEMORY - LOOKAHEAD) // FRAME, _MAX_FRAMES)) > 0:
            centres = MEMORY + FRAME // 2 + FRAME * np.arange(count)
            audio = self._held[:, : MEMORY + count * FRAME + LOOKAHEAD]
            self._held = self._held[:, count * FRAME :]
            yield audio, centres, start_s + centres / RATE_HZ
            start_s += count * FRAME / RATE_HZ
