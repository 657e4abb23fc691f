"""The gammatone bank and all three cues, streaming, against the `gammatone` package's bank."""

from collections.abc import Iterator

import numpy as np
from gammatone.filters import erb_filterbank, make_erb_filters

from active_localization.benchmarks.drive import recorded_drive
from active_localization.benchmarks.table import Check, Line, figure
from active_localization.benchmarks.timing import medians_s
from audition_core.audio import RATE_HZ
from audition_core.typing import Array
from binaural_frontend.cues.gammatone import (
    CHANNELS,
    centre_frequencies_hz,
    envelope_peaks_s,
    filter_bank,
)
from binaural_frontend.cues.interaural import binaural_cues
from binaural_frontend.framing import Framer
from binaural_frontend.settings import FrontendSettings
from sim_bridge.acoustics.renderer import BLOCK

_DURATION_S = 5


def measure(rounds: int = 9) -> list[Line]:
    """Ours takes 100 ms at a time. The peer cannot stream, so it takes the whole signal."""
    ears = recorded_drive(_DURATION_S).ears
    coefficients = make_erb_filters(RATE_HZ, centre_frequencies_hz())

    def theirs() -> list[Array]:
        return [erb_filterbank(ear, coefficients) for ear in ears.T]

    def ours() -> list[Array]:
        return [binaural_cues(bands) for bands in _stream(ears)]

    ours_ms, peer_ms = 1e3 * np.array(medians_s(rounds, ours, theirs)) / _DURATION_S
    return [
        Line(
            "gammatone",
            f"{CHANNELS} gammatones and three cues, streaming",
            peer_ms / ours_ms,
            "×",
            f"{figure(ours_ms, 'ms')} for a second; the `gammatone` bank {figure(peer_ms, 'ms')}",
            _compare(np.concatenate(list(_stream(ears)), axis=-1), np.vstack(ours()), theirs()),
            at_least=1,
        )
    ]


def _stream(ears: Array) -> Iterator[Array]:
    framer = Framer(FrontendSettings())
    for block in ears.reshape(-1, BLOCK, 2):
        for audio, _, _ in framer.batches(block, 0.0):
            yield filter_bank(audio)


def _compare(bands: Array, cues: Array, peer_bands: list[Array]) -> list[Check]:
    """Each band's level, and each frame's cues against those from the peer's bands."""
    lags = np.rint(envelope_peaks_s() * RATE_HZ).astype(int)  # Ours are aligned; theirs are not.
    theirs = np.stack(
        [
            [band[lag : lag + bands.shape[-1]] for band, lag in zip(ear, lags, strict=True)]
            for ear in peer_bands
        ]
    )
    level_db = 10 * np.log10(np.sum(bands**2, axis=-1) / np.sum(theirs**2, axis=-1))
    itd_s, ild_db, ic = np.median(np.abs(cues - binaural_cues(theirs)), axis=0)
    return [
        Check("worst band", np.abs(level_db).max(), 0.5, "dB"),
        Check("ITD", 1e6 * itd_s, 20, "µs"),
        Check("ILD", ild_db, 0.2, "dB"),
        Check("IC", ic, 0.02),
    ]
