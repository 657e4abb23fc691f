"""Notices a recorder that keeps hearing the placed sounds at other times than their places say."""

import math

import numpy as np
from scipy import fft
from scipy.spatial.distance import cdist

from array_triangulation.stft import HOP_S
from array_triangulation.time_differences.multilateration import GATE, Recorders, solve
from array_triangulation.time_differences.separation import SURE
from array_triangulation.time_differences.spectrograms import Spectrograms
from audition_core.typing import Array

CHECKING = 5
"""So many recorders that agree on a place check each other, and outvote another."""
PLACE_M = 5.0
"""Sounds in one square of this size count as one place."""
_LEAST_SOUNDS, _MOST_SOUNDS = 3, 40
_PATH_M = 0.7  # By which leaves, wind or an echo may lengthen one path.
_MOST = 0.75
_LEAST_S = 10.0  # Two songs may be alike, but not two choruses.
_LOUD = math.log1p(20.0)  # A stream has onsets too, but fainter ones.
_BAND, _RISE = 4, 3  # Bins, and frames.
_A_SONG = 5000.0  # About what one plain song adds to a correlation.
_REPEATED = 3.5  # Over the best at any possible lag. Birds that repeat a song reach half of it.
_NEIGHBOURS, _OUTVOTED = 8, 2
_STANDS_OUT = 1.3  # Over the match at any other time.


def far_off(heard: Spectrograms, recorders: Recorders, usable: Array) -> dict[int, float]:
    """Roughly how late those hear whose onsets match their neighbours' at an impossible lag.

    It needs no place, so it works however many are off, and with few recorders.
    """
    count, frames, bins = heard.levels.shape
    if frames * HOP_S < _LEAST_S:
        return {}
    size = fft.next_fast_len(2 * frames, real=True)
    sums = np.equal.outer(np.arange(bins) // _BAND, np.arange(0, bins / _BAND)).astype(np.float32)
    bands = (np.maximum(own, _LOUD) @ sums for own in heard.levels)
    onsets = ((own[_RISE:] - own[:-_RISE]).clip(0) for own in bands)
    spectra = [fft.rfft(own - own.mean(axis=0), size, axis=0) for own in onsets]
    gaps_m = np.where(usable & usable[:, None], cdist(*[recorders.places_m] * 2), np.inf)
    near = (gaps_m.argsort().argsort() <= _NEIGHBOURS) & np.isfinite(gaps_m)
    lags_s, votes = HOP_S * fft.fftfreq(size, 1 / size), np.zeros((count, count))
    lates_s = np.zeros((count, count))
    for one, other in np.argwhere(np.triu(near | near.T, 1)).tolist():
        products = fft.irfft(np.einsum("fb,fb->f", spectra[one], spectra[other].conj()), size)
        way_s = (gaps_m[one, other] + GATE * recorders.sigmas_m.max()) / recorders.speed_m_s
        late_s, way_s = lags_s[products.argmax()], way_s + _RISE * HOP_S
        rival = products[np.abs(lags_s - late_s) > 2 * way_s].max(initial=0)
        if (peak := products.max()) < max(_STANDS_OUT * rival, _A_SONG):
            continue
        if abs(late_s) <= way_s:
            votes[[one, other], [other, one]] = -1
        elif peak > _REPEATED * products[np.abs(lags_s) <= way_s].max():
            votes[[one, other], [other, one]] = 1
            lates_s[[one, other], [other, one]] = late_s, -late_s
    found = {}
    while votes.sum(axis=1).max() >= _OUTVOTED:
        worst = int(votes.sum(axis=1).argmax())
        found[worst] = float(np.median(lates_s[worst, votes[worst] > 0]))
        votes[worst], votes[:, worst] = 0, 0
    return found


def lateness(
    fixes: Array, heard: Spectrograms, recorders: Recorders, usable: Array
) -> tuple[int, float] | None:
    """The `usable` recorder that is most surely out of sync, and how many seconds late it hears.

    That is infinite if it depends on where the sound is, as for a recorder that is misplaced.
    """
    fixes = fixes[np.unique(fixes["position_m"], axis=0, return_index=True)[1]]
    if found := _by_peaks(fixes[np.argsort(-fixes["weight"] * fixes["score"])], recorders):
        return found
    fitted = np.isfinite(fixes["arrivals_m"][fixes["score"] >= SURE])
    for recorder in np.flatnonzero(usable).tolist():
        own = fitted[fitted.sum(axis=1) - fitted[:, recorder] >= CHECKING, recorder]
        if (
            len(own) >= _LEAST_SOUNDS
            and own.mean() < 1 - _MOST
            and (by_s := shift_s(heard, recorder))
        ):
            return recorder, by_s
    return None


def _by_peaks(fixes: Array, recorders: Recorders) -> tuple[int, float] | None:
    """Each is left out in turn: a late one that has a say passes for a higher or lower bird."""
    fixes = fixes[np.isfinite(fixes["tops_m"]).sum(axis=1) > CHECKING]
    found, most = None, GATE
    for recorder, sigma_m in enumerate(recorders.sigmas_m):
        own = fixes[np.isfinite(fixes["tops_m"][:, recorder])][:_MOST_SOUNDS]
        if len(own) < _LEAST_SOUNDS:
            continue
        sigmas_m = recorders.arrival_sigmas_m(own["position_m"], own["peak_sigmas_m"])
        sigmas_m[np.isnan(own["tops_m"])] = sigmas_m[:, recorder] = np.inf
        rest = solve(recorders, np.nan_to_num(own["tops_m"]), sigmas_m, own["position_m"])
        fits = np.isfinite(sigmas_m) & (np.abs(rest.misses_m) < GATE * sigmas_m)
        if (checked := fits.sum(axis=1) >= CHECKING).sum() < _LEAST_SOUNDS:
            continue
        lates_m, points_m = rest.misses_m[checked, recorder], rest.points_m[checked, :2]
        variances_m2 = rest.variances_m2[checked, recorder]
        paths_m2 = own["peak_sigmas_m"][checked, recorder] ** 2 + _PATH_M**2
        late_m, limits_m = np.median(lates_m), GATE * np.sqrt(variances_m2 + paths_m2)
        steady = np.mean(np.abs(lates_m - late_m) < limits_m) >= _MOST
        alike = (np.abs(lates_m[:, None] - lates_m) < limits_m) & (
            cdist(points_m, points_m) < PLACE_M
        )
        repeats = np.mean(alike.sum(axis=1) > 1) >= _MOST
        # All sounds from one place share the errors of their paths.
        places = len(np.unique(points_m // PLACE_M, axis=0))
        size = np.median(np.abs(lates_m) / np.sqrt(sigma_m**2 + variances_m2 + paths_m2 / places))
        if (steady or (repeats and places >= _LEAST_SOUNDS)) and size > most:
            found, most = (
                (recorder, float(late_m / recorders.speed_m_s) if steady else np.inf),
                size,
            )
    return found


def shift_s(heard: Spectrograms, recorder: int) -> float:
    """Beyond the correlations' reach: where its spectrogram is like the expected one, or 0."""
    maps = np.diff([heard.levels[recorder], heard.expected[recorder]], axis=1)
    size = fft.next_fast_len(2 * maps.shape[1], real=True)
    own, expected = fft.rfft(maps * heard.expected[recorder].any(axis=0), size, axis=1)
    products = fft.irfft(np.sum(own * expected.conj(), axis=1), size)
    shift = (int(products.argmax()) + size // 2) % size - size // 2
    rivals = np.roll(products, 10 - shift)[21:]
    return shift * HOP_S * bool(abs(shift) > 2 and products.max() > _STANDS_OUT * rivals.max())
