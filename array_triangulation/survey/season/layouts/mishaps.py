"""Finds when an array was turned, moved, mirrored or given another's card.

It is a greedy search over layouts. A mishap stands if it makes the bearings so much more probable
that this pays for its price, which is the log of the odds against it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from array_triangulation.survey.refinement.scale import Stretch, size_costs
from array_triangulation.survey.season.layouts.bundle import Bundle, Fit
from array_triangulation.survey.season.layouts.layout import PLACE, YAW, Layout
from array_triangulation.survey.season.layouts.proposals import proposals
from audition_core.geometry import wrap
from audition_core.typing import Array

# Tuned on simulated bearings with errors of 1° to 10°, on seeds from 100000.
_DATE, _NEW_YAW, _NEW_PLACE, _MIRROR, _SWAP = 5.5, 3.5, 5.0, 2.0, 1.25
_WRONG_NOTE = 3.0  # More, if a place or a heading in the site file holds at no time.
_SAME_DATE = 0.2  # Of its price, for each further array that changes then.
_NO_PAUSE = 0.5  # More, for a date on which the array did not stop recording.
_LEAST_GAIN = 0.15  # For each place. A housing's bias can be shaved a little, but is no mishap.
_BIAS_GAIN = 0.1  # The same, for each unit of the fit's scale, of a move or an undated change.
_LEAST_PLACES = 3.0
_RIVAL = 4.0
_MOST_MISHAPS = 24
_HOPELESS = np.radians(15)


@dataclass(frozen=True)
class Doubt:
    """Some `arrays` moved, or else their `rivals`; `shifts` (sessions, A, 3) are the difference."""

    arrays: tuple[int, ...]
    rivals: tuple[int, ...]
    shifts: Array


@dataclass(frozen=True)
class Finding:
    """The best `fit`. With three arrays, one's move can look like another's."""

    fit: Fit
    doubts: list[Doubt]


class MishapSearch:
    """`stated` is the site file's layout. `pauses` (sessions, A), 0 to 1, favour some dates.

    `stretch` measures the size of a fit's site in one session.
    """

    def __init__(
        self,
        bundle: Bundle,
        stated: Layout,
        pauses: Array,
        stretch: Callable[[Fit, int], Stretch],
    ) -> None:
        self._bundle, self._stated, self._stretch = bundle, stated, stretch
        self._dates = (_DATE + _NO_PAUSE * (1 - pauses))[1:]
        self._dates[np.diff(stated.stances, axis=0) != 0] = 0

    def run(self) -> Finding:
        """If the bearings meet under no layout, it is the stated one."""
        rng, doubts = np.random.default_rng(0), []
        best = stated = self._bundle.fit(self._stated)
        for _ in range(_MOST_MISHAPS):
            fits = [self._settled(layout) for layout in proposals(self._bundle, best, rng)]
            fits = sorted((fit for fit in fits if self._is_better(fit, best)), key=self._total)
            if not fits:
                break
            near = self._rivals(fits, best)
            moved = [self._moved(fit, best) for fit in near]
            rivals = {own: fit for own, fit in zip(moved[::-1], near[::-1], strict=True) if own}
            for own, rival in rivals.items():
                if moved[0] and own != moved[0]:
                    shifts = rival.layout.poses - near[0].layout.poses
                    doubts.append(
                        Doubt(moved[0], own, np.dstack([shifts[..., :2], wrap(shifts[..., 2])]))
                    )
            best = self._pruned(near[0])
        sigma = best.scale / np.median(self._bundle.precisions[self._bundle.heard])
        return Finding(best, doubts) if sigma < _HOPELESS else Finding(stated, [])

    def _rivals(self, fits: list[Fit], before: Fit) -> list[Fit]:
        """The best and those nearly as good, in order. Rival moves give sites of other sizes."""
        totals = np.array([self._total(fit) for fit in fits])
        moved = [self._moved(fit, before) for fit in fits]
        if moved[0] and any(own and own != moved[0] for own in moved):
            changed = np.flatnonzero((fits[0].layout.stances != before.layout.stances).any(axis=1))
            session = int(changed[len(changed) // 2])
            poses = np.array([fit.layout.poses[session] for fit in fits])
            totals += size_costs(self._stretch(fits[0], session), poses[0], poses)
        return [fits[n] for n in np.argsort(totals) if totals[n] < totals.min() + _RIVAL]

    def _moved(self, fit: Fit, before: Fit) -> tuple[int, ...]:
        """The arrays that have a new place."""
        new = fit.layout.columns[fit.layout.stances, 0] >= len(before.layout.values)
        return tuple(np.flatnonzero(new.any(axis=0)).tolist())

    def _total(self, fit: Fit) -> float:
        layout, stated = fit.layout, self._stated
        if not layout.is_possible():
            return np.inf
        used = np.unique(layout.stances)
        places, yaws = (np.unique(layout.columns[used, part]) for part in (0, 2))
        dates = self._dates * (np.diff(layout.stances, axis=0) != 0)
        borrowed = [
            np.setdiff1d(own[own < len(stated.columns)], given).size
            for own, given in zip(layout.stances.T, stated.stances.T, strict=True)
        ]
        return float(
            fit.cost
            + _SAME_DATE * dates.sum()
            + (1 - _SAME_DATE) * dates.max(axis=1).sum()
            + _NEW_YAW * np.sum(yaws >= len(stated.values))
            + _NEW_PLACE * np.sum(places >= len(stated.values))
            + _WRONG_NOTE * np.setdiff1d(stated.columns[:, [0, 2]], np.r_[places, yaws]).size
            + _MIRROR * layout.mirrored[used].sum()
            + _SWAP * sum(borrowed)
        )

    def _is_better(self, fit: Fit, before: Fit) -> bool:
        changed = (fit.layout.stances != before.layout.stances).any(axis=1)
        places = self._bundle.weights[changed[self._bundle.sessions]].sum()
        others = self._bundle.weights.sum() - places
        unknowns = len(fit.layout.values) - len(before.layout.values)
        biased = changed.all() or self._moved(fit, before)
        least = max(_LEAST_GAIN, _BIAS_GAIN * fit.scale * bool(biased))
        least *= places if changed.all() else min(places, others)
        return bool(
            self._total(fit) < self._total(before) - 0.1
            and before.cost - fit.cost > least
            and (not unknowns or places >= _LEAST_PLACES + unknowns - 1)
        )

    def _settled(self, layout: Layout) -> Fit:
        """With the best poses, and the best dates for them."""
        fit = self._bundle.fit(layout)
        for _ in range(3):
            if (layout := self._redated(fit)) is fit.layout:
                break
            fit = self._bundle.fit(layout)
        return fit

    def _redated(self, fit: Fit) -> Layout:
        """Each array's likeliest path through its stances, by Viterbi's algorithm."""
        layout, sessions = fit.layout, len(fit.layout.stances)
        for array, own in enumerate(layout.stances.T):
            if len(stances := np.unique(own)) == 1:
                continue
            tried = (layout.assigned(slice(None), array, stance) for stance in stances)
            squares = np.array([self._bundle.crossing(one).squares for one in tried])
            costs = self._bundle.by_session(self._bundle.costs(squares, fit.scale), sessions).T
            totals = [costs[0]]
            for cost, price in zip(costs[1:], self._dates[:, array], strict=True):
                totals.append(cost + np.minimum(totals[-1], totals[-1].min() + price))
            path = [totals[-1].argmin()]
            for total, price in zip(totals[-2::-1], self._dates[::-1, array], strict=True):
                path.append(total.argmin() if total.min() + price < total[path[-1]] else path[-1])
            redated = layout.assigned(slice(None), array, stances[path[::-1]])
            if (redated.stances != layout.stances).any() and redated.is_possible():
                layout = redated
        return layout

    def _pruned(self, fit: Fit) -> Fit:
        """Without whatever an earlier guess added that the later ones have made needless."""
        while True:
            simpler = min(
                map(self._settled, self._simpler(fit.layout)), key=self._total, default=fit
            )
            if self._total(simpler) > self._total(fit) - 0.1:
                return fit
            fit = simpler

    def _simpler(self, layout: Layout) -> Iterator[Layout]:
        for array, own in enumerate(layout.stances.T):
            given = self._stated.stances[:, array]
            for stance in np.unique(own[own >= len(self._stated.columns)]):
                sessions, pose = own == stance, layout.values[layout.columns[stance]]
                for other in {*own.tolist(), *given[sessions].tolist()} - {stance}:
                    yield layout.assigned(sessions, array, other)
                like, mirrored = given[sessions][0], bool(layout.mirrored[stance])
                if (layout.columns[stance] >= len(self._stated.values)).all():
                    for new in PLACE, YAW:
                        yield layout.changed(sessions, array, like, new, pose, mirrored)
