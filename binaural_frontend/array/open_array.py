"""An open array's evidence, from those of its microphones that work."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from audition_core.errors import InputError
from audition_core.microphones import Microphones
from audition_core.microphones.monitor import ChannelMonitor
from audition_core.typing import Array
from binaural_frontend.array.onsets import ArrayOnsets
from binaural_frontend.array.steady import ArraySteady
from binaural_frontend.array.steering import widest_pair
from binaural_frontend.cues.gammatone import LOOKAHEAD, MEMORY
from binaural_frontend.cues.interaural import FRAME
from binaural_frontend.evidence.aperture import Aperture
from binaural_frontend.settings import FrontendSettings


def mirrored(microphones: Microphones) -> Microphones:
    """As swapped ears are: from left to right, or along the axis of an array that gives a cone."""
    along = Aperture.of(microphones).basis[1]
    positions_m = microphones.positions_m
    return microphones.moved(positions_m - 2 * np.outer(positions_m @ along, along))


class OpenArray:
    """`live` (M,) says which microphones are in use, and `pair` the widest two among those."""

    def __init__(self, microphones: Microphones, settings: FrontendSettings) -> None:
        self._microphones, self._settings = microphones, settings
        self._monitor = ChannelMonitor(microphones, FRAME)
        self._use(np.ones(len(microphones), bool))

    def runs(self, audio: Array) -> Iterator[tuple[slice, Array]]:
        """Cut a `Framer`'s batch into runs of frames, each with its live channels at even gains."""
        gains = self._monitor.gains(audio[:, MEMORY:-LOOKAHEAD].reshape(len(audio), -1, FRAME))
        changes = 1 + np.flatnonzero(np.diff(gains, axis=0).any(axis=1))
        for first, end in pairwise([0, *changes, len(gains)]):
            if ((live := gains[first] > 0) != self.live).any():
                self._use(live)
            part = audio[:, first * FRAME : MEMORY + end * FRAME + LOOKAHEAD]
            part = part * gains[first, :, None].astype(np.float32)
            yield slice(first, end), part[live] if self._evidence else part

    def add_evidence(self, rows: Array, audio: Array, centres: Array, spectra: Array) -> None:
        """Fill in the `CUE_ROW`s of a run. Too few microphones give none."""
        if not self._evidence:
            return
        aperture, onsets, steady = self._evidence
        aperture.write(rows)
        audible, *heard = onsets.process(audio, centres)
        rows["onset_weight"], rows["onset_evidence"], rows["elevation"] = heard
        present, rows["steady_weight"], rows["steady_evidence"] = steady.process(spectra)
        rows["sound"] = audible | present

    def _use(self, live: Array) -> None:
        self.live, self.pair, settings = live, [0, 1], self._settings
        self._evidence: tuple[Aperture, ArrayOnsets, ArraySteady] | None = None
        if own := _working(self._microphones, tuple(live), settings.swap_ears):
            self.pair = widest_pair(own)
            self._evidence = (
                Aperture.of(own),
                ArrayOnsets(own, settings),
                ArraySteady(own, settings),
            )


@lru_cache(maxsize=8)  # So that their steering vectors are cached too.
def _working(microphones: Microphones, live: tuple[bool, ...], swapped: bool) -> Microphones | None:
    try:
        return (mirrored(microphones) if swapped else microphones).only(np.array(live))
    except InputError:
        return None
