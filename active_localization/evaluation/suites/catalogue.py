"""The suites by name: their cases, their tables, and what a user may change in them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path

from active_localization.evaluation.arrays import cases as arrays
from active_localization.evaluation.arrays import recorders
from active_localization.evaluation.case import T60S_S, Case, Data, Metrics, room_name
from active_localization.evaluation.crowd import cases as crowd
from active_localization.evaluation.homes import cases as homes
from active_localization.evaluation.homes import microphones, tasks
from active_localization.evaluation.suites import measured, paper, robot, standard, sweeps
from active_localization.evaluation.suites.variations import (
    LOOP_SETTINGS,
    OFFLINE_SETTINGS,
    Variations,
)
from audition_core.errors import InputError
from audition_core.settings import require_known

_OFFLINE = OFFLINE_SETTINGS - {"seed"}
_ONE_ROOM = LOOP_SETTINGS - {"seed", "goal"}
_FOUR_ROOMS = _ONE_ROOM - {"t60_s"}
_SEARCH_AND_GOAL = {"Default": "", "To a goal": ", to a goal"}


@dataclass(frozen=True)
class Suite:
    """`settings` may be changed, and an extra row is run `like` these rows of its own.

    Where rows are paired, the `last` row and column of a seed show that its scenes are complete.
    The tables of a `divisible` suite can be made from any of its rows and columns.
    """

    tables: tuple[str, ...]
    settings: Set[str] = frozenset()
    like: Mapping[str, str] = field(default_factory=dict)
    last: tuple[str, str] | None = None
    divisible: bool = False

    def finished(self, runs: Iterable[Metrics]) -> list[Metrics]:
        """Those of `runs` that make its tables. Paired rows must all have the same scenes."""
        own = [run for run in runs if run["table"] in self.tables]
        if not self.last:
            return own
        row, column = self.last
        seeds = {run["seed"] for run in own if run["row"] == row and column in ("", run["column"])}
        own = sorted((run for run in own if run["seed"] in seeds), key=lambda run: run["seed"])
        counts = Counter(run["row"] for run in own)
        return [run for run in own if counts[run["row"]] == counts[row]]


SUITES = {
    "quick": Suite(("quick",), _FOUR_ROOMS, _SEARCH_AND_GOAL, (standard.DEAF, "")),
    "home": Suite(("home",), _ONE_ROOM - {"source_place"}, {"Default": ""}, divisible=True),
    "home_sweeps": Suite(("home_sweeps",), _ONE_ROOM, {"Plain": ""}, divisible=True),
    "home_loops": Suite(
        ("home_loops",), _ONE_ROOM - {"loop_radius_m"}, {"Plain": ""}, divisible=True
    ),
    "crowd": Suite(("crowd",), _ONE_ROOM, {crowd.THREE: ""}, divisible=True),
    "microphones": Suite(
        ("microphones",), _ONE_ROOM - {"loop_radius_m"}, {microphones.ARRAY: ""}, divisible=True
    ),
    "tasks": Suite(("tasks",), _ONE_ROOM - {"source_place"}, {tasks.CALLING: ""}, divisible=True),
    "standard": Suite(("standard",), _FOUR_ROOMS, _SEARCH_AND_GOAL, (standard.DEAF, "")),
    "sweeps": Suite(("sweeps",), _ONE_ROOM, {"Standard scene": ""}, (standard.DEAF, "")),
    "measured": Suite(("bearing", "sides", "locate"), _OFFLINE),
    "robot": Suite(("robot",), _ONE_ROOM),
    "paper": Suite(
        ("paper",),
        _FOUR_ROOMS,
        {"Default preset": ""},
        ("Deaf, prior uniform in the room", room_name(T60S_S[-1])),
    ),
    "arrays": Suite(("arrays", "bearing_errors", "separation", "helped")),
    "recorders": Suite(("grid", "locar")),
}


def cases_of(
    name: str, data: Data, folder: Path, seed: int, runs: int | None, variations: Variations
) -> list[Case]:
    """The extra rows come first, so that a fault in a plug-in shows early."""
    suite, settings = SUITES[name], variations.settings
    if variations.rows and not suite.like:
        takers = ", ".join(other for other in SUITES if SUITES[other].like)
        raise InputError(f"the suite {name} takes no --row; give --suite, from {takers}")
    if unused := sorted(set(settings).union(*variations.rows.values()) - suite.settings):
        raise InputError(
            f"the suite {name} cannot change {', '.join(unused)}; see docs/evaluation.md"
        )
    size = {"runs": runs} if runs else {}
    make: dict[str, Callable[[], Iterable[Case]]] = {
        "quick": lambda: standard.quick_cases(seed, settings=settings, **size),
        "home": lambda: homes.cases(data, seed, settings=settings, **size),
        "home_sweeps": lambda: homes.sweep_cases(data, seed, settings=settings, **size),
        "home_loops": lambda: homes.loop_cases(data, seed, settings=settings, **size),
        "crowd": lambda: crowd.cases(data, seed, settings=settings, **size),
        "microphones": lambda: microphones.cases(data, seed, settings=settings, **size),
        "tasks": lambda: tasks.cases(data, seed, settings=settings, **size),
        "standard": lambda: standard.cases(data, seed, settings=settings, **size),
        "sweeps": lambda: sweeps.cases(data, seed, settings=settings, **size),
        "measured": lambda: measured.cases(data, seed, settings=settings, **size),
        "robot": lambda: robot.cases(data, seed, settings=settings, **size),
        "paper": lambda: paper.cases(data, folder.resolve(), seed, settings=settings, **size),
        "arrays": lambda: arrays.cases(data, seed, **size),
        "recorders": lambda: recorders.cases(data, seed, **size),
    }
    cases = list(make[name]())
    return variations.extra_cases(cases, suite.like) + cases


def only(name: str, cases: list[Case], wanted: Set[str]) -> list[Case]:
    """Those of a suite's cases that are in the `wanted` rows, and in the `wanted` columns."""
    if wanted and not SUITES[name].divisible:
        takers = ", ".join(other for other in SUITES if SUITES[other].divisible)
        raise InputError(f"the suite {name} takes no --only; give --suite, from {takers}")
    rows, columns = {case.row for case in cases}, {case.column for case in cases} - {""}
    for each in sorted(wanted):
        require_known(each, sorted(rows | columns), f"row or column of {name}")
    rows, columns = rows & wanted or rows, columns & wanted or {"", *columns}
    return [case for case in cases if case.row in rows and case.column in columns]
