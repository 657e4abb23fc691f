"""The direction of the main source, for a head that stands still."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from scipy import ndimage

from audition_core.audio import RATE_HZ
from audition_core.geometry import lateral_angle, wrap
from audition_core.heads.files import load_head
from audition_core.typing import Array
from binaural_frontend.array.faults import FaultTally
from binaural_frontend.bearing.fine_structure import FineStructure
from binaural_frontend.evidence.onsets import TELLING_WEIGHT, has_direction
from binaural_frontend.evidence.steering import AZIMUTHS
from binaural_frontend.frontend import Frontend
from binaural_frontend.settings import FrontendSettings

_LEAD = RATE_HZ // 10
_LEAST_WEIGHT = 5.0  # In one frame; noise alone stays below it.
_FEW_ONSETS = 100.0
_AS_GOOD, _MIRRORED = 0.85, 0.99


def main_bearing(
    blocks: Iterable[Array], settings: FrontendSettings, faults: FaultTally | None = None
) -> list[float]:
    """The azimuth of the main source in `blocks` (samples, channels); none if there is no source.

    A steady tone fits several directions about as well, and a line of microphones has a mirror
    image. They all follow, frontal ones first.
    """
    frontend = Frontend(settings, auditory_cues=False, faults=faults)
    fine = None if settings.mics else FineStructure(load_head(settings.head), settings)
    evidence = {"onset": np.zeros(len(AZIMUTHS)), "steady": np.zeros(len(AZIMUTHS))}
    weight = {"onset": 0.0, "steady": 0.0}
    directional = 0.0
    for block in _padded(blocks, len(settings.columns())):
        if fine:
            fine.hear(block)
        cues = frontend.process(block, 0.0)
        for kind, least in ("onset", _LEAST_WEIGHT), ("steady", 0.0):
            rows = cues[cues[f"{kind}_weight"] > least]
            # The root keeps one loud onset from outvoting all the others.
            evidence[kind] += rows[f"{kind}_weight"] ** -0.5 @ rows[f"{kind}_evidence"]
            weight[kind] += rows[f"{kind}_weight"].sum()
        onsets = cues[cues["onset_weight"] >= TELLING_WEIGHT]
        for row in onsets:
            directional += row["onset_weight"] * has_direction(
                row["onset_evidence"], row["onset_weight"]
            )
    if directional < 2 * TELLING_WEIGHT or weight["onset"] < min(_FEW_ONSETS, weight["steady"] / 4):
        return _best_peaks(evidence["steady"]) if weight["steady"] else []
    if not fine:
        return _best_peaks(evidence["onset"], _MIRRORED)
    coarse = float(lateral_angle(peak_azimuth(evidence["onset"])))
    lateral = fine.refined(coarse)
    return [lateral if fine.is_in_front(coarse) else float(wrap(np.pi - lateral))]


def peak_azimuth(evidence: Array, peak: int | None = None) -> float:
    """The top of the parabola through a peak of `evidence` (azimuths,), the highest by default."""
    peak = int(evidence.argmax()) if peak is None else peak
    before, at, after = evidence.take([peak - 1, peak, peak + 1], mode="wrap")
    offset = 0.5 * (after - before) / max(2 * at - before - after, 1e-12)
    return float(wrap(AZIMUTHS[peak] + offset * AZIMUTHS[1]))


def _best_peaks(evidence: Array, as_good: float = _AS_GOOD) -> list[float]:
    around = ndimage.maximum_filter1d(evidence, 11, mode="wrap")
    peaks = np.flatnonzero((evidence == around) & (evidence >= as_good * evidence.max()))
    ranked = sorted(peaks, key=lambda peak: (np.cos(AZIMUTHS[peak]) < 0, -evidence[peak]))
    return [peak_azimuth(evidence, int(peak)) for peak in ranked]


def _padded(blocks: Iterable[Array], channels: int) -> Iterator[Array]:
    """Surround a sound in the first instant, such as a room response, with its own quiet."""
    rest = iter(blocks)
    first = next(rest, np.zeros((0, channels)))
    quiet = []
    if (length := min(len(first) // 4, _LEAD)) > 1:
        stretches = first[: len(first) // length * length].reshape(-1, length, channels)
        power = stretches.var(axis=1).sum(axis=1)
        if power[0] > 10 * power.min():  # Otherwise the start itself is the background.
            quiet = [np.resize(stretches[power.argmin()], (_LEAD, channels))]
    # The front end looks ahead, so it would never get to the start of a very short file.
    return chain(quiet, [first], rest, quiet if len(first) < _LEAD else [])
