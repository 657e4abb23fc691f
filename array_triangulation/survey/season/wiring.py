"""Finds when an array's microphones were plugged into other channels, before it is listened to.

A plane wave's phases fit some direction only if the channels are in the right order. Orders that
turn or mirror the array fit as well; those are left to the bearings of all the arrays.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, groupby, pairwise, permutations

import numpy as np
from scipy import fft

from array_triangulation.listener.files import ArrayFile
from array_triangulation.survey.recordings.channel_faults import screened
from array_triangulation.survey.recordings.chunks import AudioContent, Chunk
from audition_core.audio.spectra import hann
from audition_core.errors import InputError
from audition_core.typing import Array

Order = tuple[int, ...]
_LOOK_S, _FRAME_S, _FRAMES = 20.0, 0.016, 6
_SOUNDS, _LEAST_SOUNDS, _BINS = 8, 4, 8
_LOUD = 30.0  # Times the bin's median power.
_RIM_RAD = (0.7, 10.0)  # The phase from the centre to the rim: enough to tell, and within the grid.
_WEAK = 0.1  # Of the other channels' power.
_PROBES, _TRIES = 60, 3
# An order stands if its misfit is this share of the other's, and that much less. On real ReSpeaker
# recordings in a room, the right order has 0.02 to 0.07.
_BETTER, _MARGIN = 0.4, 0.04
_ALL_ORDERS = 5  # Microphones.
_AT_ONCE = 8  # Orders, whose beams still fit in the processor's cache.


def rewired(chunks: Sequence[Chunk]) -> tuple[list[Chunk], list[int]]:
    """One array's chunks with their channels in the right order, and those at which it changes."""
    takes = [list(own) for _, own in groupby(range(len(chunks)), lambda n: chunks[n].content.path)]
    if not takes or not all(isinstance(chunk.content, AudioContent) for chunk in chunks):
        return list(chunks), []
    mended, changes = list(chunks), []
    for _, group in groupby(takes, lambda take: id(_file(chunks[take[0]]).microphones)):
        own = list(group)
        before: Order | None = None
        orders = _orders([[chunks[index] for index in take] for take in own])
        for take, order in zip(own, orders, strict=True):
            content = chunks[take[0]].content
            assert isinstance(content, AudioContent)
            channels = [
                content.file.channels[n] for n in order or range(len(content.file.channels))
            ]
            if order != before:
                changes.append(take[0])
            if order:
                content = replace(content, file=replace(content.file, channels=channels))
                for index in take:
                    mended[index] = replace(chunks[index], content=content)
            before = order
    return mended, changes


def _file(chunk: Chunk) -> ArrayFile:
    assert isinstance(chunk.content, AudioContent)
    return chunk.content.file


def _orders(takes: list[list[Chunk]]) -> list[Order | None]:
    """Each take's, or None for the given one. Some are probed, and each change is then bisected."""

    @cache
    def probe(take: int) -> "_Sounds | None":
        tried = takes[take][:: len(takes[take]) // _TRIES + 1]
        return next(filter(None, map(_Sounds.of, tried)), None)

    given = tuple(range(len(_file(takes[0][0]).channels)))
    days = [own[0].start_s // 86_400 for own in takes]
    firsts = [0, *(np.flatnonzero(np.diff(days)) + 1).tolist()]
    probed = sorted({*firsts[:: len(firsts) // _PROBES + 1], len(takes) - 1})
    known, heard = [given], [sounds for sounds in map(probe, probed) if sounds]
    for number, sounds in enumerate(heard):
        usual = min(map(sounds.misfit, known))
        if usual > _MARGIN / (1 - _BETTER) and _is_better(sounds.misfit(_best([sounds])), usual):
            # Sounds from more directions rule out the orders that suit only one.
            alike = [one for one in heard[number:][:4] if min(map(one.misfit, known)) > usual / 2]
            guesses = _best(alike), _best([sounds])
            known.append(next(one for one in guesses if _is_better(sounds.misfit(one), usual)))

    def label(take: int) -> Order | None:
        if not (sounds := probe(take)):
            return None
        best = min(known, key=sounds.misfit)
        rivals = [sounds.misfit(one) for one in known if one != best]
        return best if _is_better(sounds.misfit(best), min(rivals)) else None

    if len(known) == 1:
        return [None] * len(takes)
    labels = {take: order for take in probed if (order := label(take))}
    tried = set(probed)
    while open_takes := [*_between_changes(labels, tried)]:
        tried.update(open_takes)
        labels |= {take: order for take in open_takes if (order := label(take))}
    orders = [labels[min(labels)] if labels else given] * len(takes)
    for one, other in pairwise(sorted(labels)):
        if (old := labels[one]) != (new := labels[other]):  # Takes between them may lean one way.
            between = map(probe, range(one + 1, other))
            leanings = [own.misfit(old) - own.misfit(new) if own else 0.0 for own in between]
            first = one + 1 + int(np.argmin(np.cumsum([0.0, *leanings])))
            orders[first:] = [new] * (len(takes) - first)
    return [None if order == given else order for order in orders]


def _between_changes(labels: dict[int, Order], tried: set[int]) -> Iterator[int]:
    takes = sorted(labels)
    for one, other in pairwise(takes):
        untried = [take for take in range(one, other) if take not in tried]
        if labels[one] != labels[other] and untried:
            yield untried[len(untried) // 2]


def _is_better(misfit: float, other: float) -> bool:
    return misfit < min(_BETTER * other, other - _MARGIN)


def _best(heard: Sequence["_Sounds"]) -> Order:
    """Of those that fit about as well, the one that moves the fewest channels."""
    count = heard[0].phases.shape[2]
    misfits: dict[Order, float] = {}

    def best_of(orders: list[Order]) -> Order:
        new = [order for order in orders if order not in misfits]
        for some in (new[at : at + _AT_ONCE] for at in range(0, len(new), _AT_ONCE)):
            means = np.mean([sounds.misfits(some) for sounds in heard], axis=0)
            misfits.update(zip(some, means.tolist(), strict=True))
        return min(orders, key=misfits.__getitem__)

    if count <= _ALL_ORDERS:
        best_of(list(permutations(range(count))))
    else:  # Downhill by swaps, also from each rotation of the channels.
        for shift in range(min(count, 8)):
            order = tuple(np.roll(np.arange(count), shift).tolist())
            while (better := best_of([order, *_swaps(order)])) != order:
                order = better
    least = min(misfits.values())
    good = [order for order, own in misfits.items() if own < least + _MARGIN / 4]
    return min(good, key=lambda order: (sum(n != at for at, n in enumerate(order)), misfits[order]))


def _swaps(order: Order) -> Iterator[Order]:
    for one, other in combinations(range(len(order)), 2):
        swapped = list(order)
        swapped[one], swapped[other] = order[other], order[one]
        yield tuple(swapped)


class _Sounds:
    """The `phases` (sounds, bins, M) of the loudest moments, and each bin's steering vectors."""

    def __init__(self, phases: Array, steering: Array) -> None:
        self.phases, self._steering = phases, steering.conj().swapaxes(2, 3).copy()

    @classmethod
    def of(cls, chunk: Chunk) -> "_Sounds | None":
        """None if it has too few loud sounds, or a faulty channel."""
        file, span_s = _file(chunk), (chunk.in_file_s, min(chunk.duration_s, _LOOK_S))
        microphones, size = file.microphones, round(_FRAME_S * file.rate_hz)
        try:
            if not 4 <= len(microphones) <= 16 or screened(file, *span_s)[0] is not file:
                return None
            samples = np.vstack([np.zeros((0, len(microphones)), "f4"), *file.blocks(*span_s)])
        except InputError:
            return None
        steps = samples[: len(samples) // (size * _FRAMES) * size * _FRAMES]
        steps = steps.reshape(-1, _FRAMES, size, len(microphones))
        hz = fft.rfftfreq(size, 1 / file.rate_hz)
        rims = 2 * np.pi * hz * microphones.radius_m / microphones.speed_m_s
        band = np.flatnonzero(
            (_RIM_RAD[0] < rims) & (rims < _RIM_RAD[1]) & (hz < 0.47 * file.rate_hz)
        )
        if len(steps) < 2 * _SOUNDS or len(band) < _BINS:
            return None
        powers = np.mean(np.abs(fft.rfft(steps[..., 0] * hann(size))[..., band]) ** 2, axis=1)
        floor = np.maximum(np.percentile(powers, 25, axis=0), 1e-6 * powers.max() + 1e-30)
        rises = powers / floor
        # The loudest of each part, which are more likely to come from different places.
        parts = np.array_split(np.flatnonzero(rises.max(axis=1) > _LOUD), _SOUNDS)
        loudest = [part[rises[part].max(axis=1).argmax()] for part in parts if len(part)]
        if len(loudest) < _LEAST_SOUNDS:
            return None
        bins = np.argsort(-rises[loudest], axis=1)[:, :_BINS]
        spectra = fft.rfft(steps[loudest] * hann(size)[:, None], axis=2)[:, :, band]
        spectra = np.take_along_axis(spectra, bins[:, None, :, None], axis=2).swapaxes(1, 2)
        levels = np.sum(np.abs(spectra) ** 2, axis=(0, 1, 2))
        if levels.min() < _WEAK * np.median(levels):
            return None
        vectors = np.linalg.eigh(spectra.swapaxes(2, 3) @ spectra.conj())[1][..., -1]
        weights = np.minimum(np.take_along_axis(rises[loudest], bins, axis=1) / _LOUD, 1)
        weights /= weights.sum(axis=1, keepdims=True) * len(microphones)
        phases = np.exp(1j * np.angle(vectors)) * np.sqrt(weights)[..., None]
        grid = microphones.grid(float(np.clip(0.5 / rims[band[bins]].max(), 0.07, 0.2)))
        steering = microphones.steering(hz[band[bins]].ravel(), grid)
        return cls(phases.astype(np.complex64), steering.reshape(*bins.shape, *steering.shape[1:]))

    def misfit(self, order: Order) -> float:
        """From 0 to 1: what the best direction leaves unexplained, as the mean over the sounds."""
        return float(self.misfits([order])[0])

    def misfits(self, orders: Sequence[Order]) -> Array:
        """The same of many orders, which is far faster than of each."""
        beams = (self.phases[..., orders] @ self._steering).view(np.float32)
        squares = np.einsum("sbod,sbod->sod", beams, beams)
        return 1 - (squares[..., ::2] + squares[..., 1::2]).max(axis=2).mean(axis=0)
