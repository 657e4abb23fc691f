"""The speed table. Each line has a figure, its target, and checks that the work was right."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from active_localization.evaluation.report.cells import markdown


@dataclass(frozen=True)
class Check:
    """How far an answer is from its peer's or from the truth, and how far it may be."""

    what: str
    error: float
    limit: float
    unit: str = ""

    @property
    def passed(self) -> bool:
        """Never, if the error is not a number."""
        return bool(self.error <= self.limit)

    def __str__(self) -> str:
        text = f"{self.what} {figure(self.error, self.unit, 2)}"
        return text if self.passed else f"**{text}, over {figure(self.limit, self.unit)}**"


@dataclass(frozen=True)
class Line:
    """`key` names it in JSON. `detail` says what `value` was made from."""

    key: str
    work: str
    value: float
    unit: str
    detail: str
    checks: Sequence[Check]
    at_least: float | None = None
    at_most: float | None = None

    @property
    def agrees(self) -> bool:
        """Whether all its checks pass."""
        return all(check.passed for check in self.checks)

    @property
    def met(self) -> bool | None:
        """Whether it meets its target, if it has one. A wrong answer meets none."""
        if self.at_least is not None:
            return bool(self.agrees and self.value >= self.at_least)
        if self.at_most is not None:
            return bool(self.agrees and self.value <= self.at_most)
        return None


def figure(value: float, unit: str, digits: int = 3) -> str:
    """`value` to some significant digits, with its unit."""
    text = f"{value:.{digits}g}"
    if math.isfinite(value) and "e+" in text:
        text = f"{float(text):.0f}"
    return text + (unit if unit in ("", "×", "%", "°") else f" {unit}")


def as_text(lines: Sequence[Line], skipped: Mapping[str, str]) -> str:
    """`skipped` has a reason for each benchmark that did not run."""
    rows = [
        [
            line.work,
            figure(line.value, line.unit),
            _target(line),
            line.detail,
            "; ".join(map(str, line.checks)),
        ]
        for line in lines
    ]
    rows += [[f"`{name}`", "skipped", "", reason, ""] for name, reason in skipped.items()]
    return markdown("Speed", ["Work", "Result", "Target", "From", "Off by"], rows).rstrip()


def as_json(lines: Sequence[Line], skipped: Mapping[str, str]) -> dict[str, object]:
    """`lines` by key, and `skipped`."""
    return {"lines": {line.key: _entry(line) for line in lines}, "skipped": dict(skipped)}


def _target(line: Line) -> str:
    for sign, bound in ("≥", line.at_least), ("≤", line.at_most):
        if bound is not None:
            return f"{sign} {figure(bound, line.unit)}: {'met' if line.met else '**missed**'}"
    return ""


def _entry(line: Line) -> dict[str, object]:
    checks = [vars(check) | {"error": _number(check.error)} for check in line.checks]
    verdicts = {"met": line.met, "agrees": line.agrees}
    entry = vars(line) | {"value": _number(line.value), "checks": checks} | verdicts
    del entry["key"]
    return entry


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
