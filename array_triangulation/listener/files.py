"""An array's recording, read at its own rate."""

from collections.abc import Iterator
from dataclasses import dataclass

from array_triangulation.listener import Listener
from array_triangulation.settings import ListenerSettings
from array_triangulation.stft import STEP_S
from audition_core.audio.files import AudioFile
from audition_core.errors import InputError
from audition_core.microphones import Microphones
from audition_core.typing import Array

_LOOK_AHEAD_S = 8


@dataclass(frozen=True)
class ArrayFile(AudioFile):
    """A file whose `channels` are the `microphones`."""

    microphones: Microphones

    def listen(
        self, settings: ListenerSettings, start_s: float, duration_s: float
    ) -> tuple[Listener, Iterator[Array]]:
        """A listener that knows the background, and its DoA rows, timed from `start_s`."""
        try:
            listener = Listener(
                self.microphones, self.rate_hz, settings, separates=settings.separate_sounds
            )
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error
        listener.prime(self.blocks(start_s, _LOOK_AHEAD_S))

        def rows() -> Iterator[Array]:
            for block in self.blocks(start_s, duration_s + STEP_S / 2):  # The last frame's tail.
                yield from (step.rows for step in listener.push(block))

        return listener, rows()
