"""A line of the speed table: a figure, its target, and the checks that the work was right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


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
