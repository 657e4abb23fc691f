"""What happened to an array during the season, in words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from array_triangulation.survey.clocks import Clock
from array_triangulation.survey.season.layouts.layout import Layout
from audition_core.geometry import wrap
from audition_core.typing import Array

_NAMED_STEPS = 10
When = Callable[[float], str]


@dataclass(frozen=True)
class Change:
    """`kind` is turned, moved, mirrored, swapped, rewired or clock. It holds from `at_s`."""

    array: int
    at_s: float
    kind: str
    text: str


def clock_changes(names: Sequence[str], clocks: Sequence[Clock], when: When) -> Iterator[Change]:
    """With only two clocks, it cannot be told which of them was set."""
    pair = sum(clock.checked for clock in clocks) == 2
    for array, (name, clock) in enumerate(zip(names, clocks, strict=True)):
        for number, step in enumerate(clock.steps[:_NAMED_STEPS], 1):
            size = f"{_span(abs(step.by_s))} {'ahead' if step.by_s > 0 else 'back'}"
            text = (
                f"array {name}: its clock {'went' if step.since_s > -np.inf else 'was set'} {size}"
            )
            text += " against the other's" * pair + f" before {when(step.at_s)}"
            if number == _NAMED_STEPS < len(clock.steps):
                text += f", and stepped {len(clock.steps) - number} more times"
            yield Change(array, step.at_s, "clock", f"{text}; its times were corrected")


def pose_changes(
    names: Sequence[str],
    found: Layout,
    stated: Layout,
    first_s: Callable[[int, int], float],
    when: When,
) -> Iterator[Change]:
    """Wherever an array's stance changes otherwise than the site file says."""
    for array, name in enumerate(names):
        own, given = found.stances[:, array], stated.stances[:, array]
        befores, givens_before = np.r_[given[0], own[:-1]], np.r_[given[0], given[:-1]]
        for session in np.flatnonzero(own != befores).tolist():
            stance, before = own[session], befores[session]
            if (stance, before) == (given[session], givens_before[session]):
                continue
            at_s = first_s(session, array)
            date = f"before {when(at_s)}" if session else "from what the site file says"
            owners = np.flatnonzero((stated.stances == stance).any(axis=0))
            if len(owners) and owners[0] != array:
                since = f"from {when(at_s)}" if session else "throughout"
                kind, text = "swapped", f"has the recordings of array {names[owners[0]]} {since}"
                text += ", as if their cards were swapped"
            elif before < len(stated.columns) and before not in given:
                kind, text = "swapped", f"has its own recordings again from {when(at_s)}"
            elif found.mirrored[stance] != found.mirrored[before]:
                since = f"from {when(at_s)}" if session else "throughout"
                kind, text = (
                    "mirrored",
                    f"hears a mirror image {since}: it was rewired or turned over",
                )
            else:
                kind, text = _motion(found, before, stance)
                text = f"{'was' if session else 'is'} {text} {date}"
            yield Change(array, at_s, kind, f"array {name} {text}; the positions allow for that")


def _motion(layout: Layout, before: int, after: int) -> tuple[str, str]:
    dx_m, dy_m, turn = np.diff(layout.values[layout.columns[[before, after]]], axis=0)[0]
    turn_deg, words = np.degrees(wrap(turn)), []
    if dx_m or dy_m:
        words.append(f"moved by {np.hypot(dx_m, dy_m):.1f} m ({dx_m:+.1f} in x, {dy_m:+.1f} in y)")
    if abs(turn_deg) >= 0.5 or not words:
        words.append(f"turned by {abs(turn_deg):.0f}° {'counter-' * int(turn_deg > 0)}clockwise")
    return words[0].split()[0], " and ".join(words)


def _span(seconds: float) -> str:
    for unit, size_s in ("days", 86_400), ("h", 3600), ("min", 60):
        if seconds >= (0.99 if unit == "h" else 2) * size_s:
            return f"{seconds / size_s:.1f} {unit}"
    return f"{seconds:.1f} s"


def with_rewirings(
    changes: Sequence[Change], rewirings: Sequence[Change], spans_s: Sequence[Array]
) -> list[Change]:
    """The phases leave open which way a rewired array faces, so a turn then is no second change."""

    def together(one: Change, other: Change) -> bool:
        starts_s = spans_s[one.array][:, 0]
        first_s, last_s = sorted((one.at_s, other.at_s))
        apart = int(np.sum((first_s <= starts_s) & (starts_s < last_s)))
        return one.array == other.array and one.kind in ("turned", "mirrored") and apart <= 1

    kept = [one for one in changes if not any(together(one, other) for other in rewirings)]
    return [*kept, *rewirings]


def rewiring(array: int, name: str, at_s: float, first: bool, when: When) -> Change:
    """`first` is whether that was so from the array's first recording."""
    text = (
        "is wired otherwise than its microphones are listed"
        if first
        else f"was rewired before {when(at_s)}"
    )
    return Change(
        array, at_s, "rewired", f"array {name} {text}; its channels were put back in order"
    )
