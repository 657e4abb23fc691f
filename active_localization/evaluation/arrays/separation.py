"""How much GHDSS separates two birds that are 60° apart, with the directions that it finds."""

import numpy as np
from scipy import linalg

from active_localization.evaluation.case import Metrics
from array_triangulation.listener import Listener
from array_triangulation.settings import ListenerSettings
from audition_core.audio.resampling import resample
from audition_core.geometry import unit_vectors, wrap
from audition_core.microphones import Microphones
from audition_core.typing import Array
from sim_bridge.site.layout import MICROPHONES_M, RATE_HZ
from sim_bridge.site.propagation import heard
from sim_bridge.site.voices import repertoires

_APART = np.radians(60)
_DURATION_S = 12
_NOISE = 0.03  # 30 dB below each bird.
_TAPS = 128


def separated(songs: str, seed: int) -> Metrics:
    """The gain in signal-to-interference ratio over one microphone, as the mean of both birds'."""
    rng = np.random.default_rng([seed, 7])
    species, azimuths = repertoires(songs, rng), rng.uniform(0, 2 * np.pi) + np.array([0, _APART])
    images = []
    for bird, azimuth in enumerate(azimuths):
        place_m = 6 * unit_vectors(azimuth) + [0, 0, rng.uniform(1, 6)]
        sound = _singing(species[(seed + bird) % len(species)], rng)
        image = heard(sound, place_m, MICROPHONES_M + np.array([0, 0, 1.2]))[: len(sound)]
        images.append(image / image[:, 0].std())
    mixture = np.sum(images, axis=0) + _NOISE * rng.standard_normal(images[0].shape)
    mixture *= 10 ** (rng.standard_normal(len(MICROPHONES_M)) / 20)

    listener = Listener(Microphones(MICROPHONES_M), RATE_HZ, ListenerSettings())
    listener.prime([mixture])
    steps, rate_hz = list(listener.push(mixture)), listener.sound_rate_hz
    outputs, last = np.zeros((2, len(steps), rate_hz // 10)), [-1, -1]
    for index, step in enumerate(steps):
        for bird, azimuth in enumerate(azimuths):
            own = step.rows[np.abs(wrap(np.radians(step.rows["azimuth"]) - azimuth)) < _APART / 4]
            own = own[own["steady"] == 0]
            last[bird] = own["id"][own["votes"].argmax()] if len(own) else last[bird]
            outputs[bird, index] = step.sounds.get(last[bird], 0)
    outputs = outputs.reshape(2, -1)[:, rate_hz // 100 :]  # The separated sound is 10 ms late.
    centres = resample(np.array(images)[..., 0], RATE_HZ, 1, rate_hz)[:, : outputs.shape[1]]
    gains_db = [
        _ratio_db(outputs[bird], centres[[bird, 1 - bird]])
        - _ratio_db(centres.sum(axis=0), centres[[bird, 1 - bird]])
        for bird in range(2)
    ]
    return {"gain_db": np.mean(gains_db), "worse_db": min(gains_db)}


def _singing(repertoire: list[Array], rng: np.random.Generator) -> Array:
    """With pauses so short that the two birds nearly always overlap."""
    parts = []
    for index in rng.integers(len(repertoire), size=40):
        parts += [np.zeros(round(rng.uniform(0.1, 0.5) * RATE_HZ)), repertoire[index]]
    return np.concatenate(parts)[: _DURATION_S * RATE_HZ]


def _ratio_db(output: Array, sources: Array) -> float:
    """As BSS Eval's SIR: what filters of the wanted source explain, over what the other's do.

    The filters are fitted anew every half second, since GHDSS adapts.
    """
    powers, pieces = np.zeros(2), 2 * _DURATION_S
    padded = np.pad(sources, ((0, 0), (_TAPS // 2, _TAPS // 2 - 1)))
    lagged = np.lib.stride_tricks.sliding_window_view(padded, _TAPS, axis=1)
    for own in np.array_split(np.arange(len(output)), pieces):
        basis = np.hstack([*lagged[:, own]]).astype(float)
        gram = basis.T @ basis
        gram += (1e-6 * np.trace(gram) / len(gram) + 1e-12) * np.eye(len(gram))
        taps = linalg.solve(gram, basis.T @ output[own], assume_a="pos").reshape(2, -1)
        powers += np.sum(np.einsum("snt,st->sn", lagged[:, own], taps) ** 2, axis=1)
    return float(10 * np.log10(powers[0] / powers[1]))
