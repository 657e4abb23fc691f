"""The direction of the main source, for a head that stands still."""

import itertools
from collections.abc import Iterable

import numpy as np

from audition_core.acoustics import RATE_HZ
from audition_core.arrays import Array
from audition_core.geometry import lateral_angle, wrap
from audition_core.head_files import load_head
from binaural_frontend.cues import FRAME
from binaural_frontend.fine_structure import FineStructure
from binaural_frontend.frontend import Frontend
from binaural_frontend.settings import FrontendSettings
from binaural_frontend.steering import AZIMUTHS

_LEAD = RATE_HZ // 10
_LEAST_WEIGHT = 5.0  # In one frame; noise alone stays below it.
_FEW_ONSETS = 100.0


def main_bearing(blocks: Iterable[Array], settings: FrontendSettings) -> float | None:
    """The azimuth that the evidence in `blocks` (samples, 2) favours; nothing if there is none."""
    frontend = Frontend(settings, auditory_cues=False)
    fine = FineStructure(load_head(settings.head), settings)
    evidence = {"onset": np.zeros(len(AZIMUTHS)), "steady": np.zeros(len(AZIMUTHS))}
    weight = {"onset": 0.0, "steady": 0.0}
    for block in _with_lead(blocks):
        fine.hear(block)
        cues = frontend.process(block, 0.0)
        for kind, least in ("onset", _LEAST_WEIGHT), ("steady", 0.0):
            rows = cues[cues[f"{kind}_weight"] > least]
            # The root keeps one loud onset from outvoting all the others.
            evidence[kind] += rows[f"{kind}_weight"] ** -0.5 @ rows[f"{kind}_evidence"]
            weight[kind] += rows[f"{kind}_weight"].sum()
    if not any(weight.values()):
        return None
    if weight["onset"] < min(_FEW_ONSETS, weight["steady"] / 4):
        return peak_azimuth(evidence["steady"])
    coarse = float(lateral_angle(peak_azimuth(evidence["onset"])))
    lateral = fine.refined(coarse)
    return lateral if fine.is_in_front(coarse) else float(wrap(np.pi - lateral))


def peak_azimuth(evidence: Array) -> float:
    """The top of the parabola through the highest of `evidence` (azimuths,)."""
    peak = int(evidence.argmax())
    before, at, after = evidence.take([peak - 1, peak, peak + 1], mode="wrap")
    offset = 0.5 * (after - before) / max(2 * at - before - after, 1e-12)
    return float(wrap(AZIMUTHS[peak] + offset * AZIMUTHS[1]))


def _with_lead(blocks: Iterable[Array]) -> Iterable[Array]:
    """Put the start's quietest stretch first, so that a sound in the first instant is an onset."""
    rest = iter(blocks)
    first = next(rest, np.zeros((0, 2)))
    length = min(len(first) // 4, _LEAD)
    if not length:
        return []
    stretches = first[: len(first) // length * length].reshape(-1, length, 2)
    power = stretches.var(axis=1).sum(axis=1)
    if length < FRAME and power.max() < 10 * power.min():
        return []  # Too short to learn its noise from, and nothing in it stands out.
    lead = np.resize(stretches[power.argmin()], (_LEAD, 2))
    return itertools.chain([lead, first], rest, [np.zeros((_LEAD // 2, 2))])
