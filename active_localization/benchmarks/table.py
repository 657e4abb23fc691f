"""The lines as a Markdown table and as JSON."""

import math
from collections.abc import Mapping, Sequence

from active_localization.benchmarks.line import Line, figure
from active_localization.evaluation.report.cells import markdown

_CLOSED_LOOP = "closed_loop_"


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
    """`lines` by key, `skipped`, and `closed_loop_times_real_time` by preset."""
    return {
        "lines": {line.key: _entry(line) for line in lines},
        "skipped": dict(skipped),
        "closed_loop_times_real_time": {
            line.key.removeprefix(_CLOSED_LOOP): round(line.value, 1)
            for line in lines
            if line.key.startswith(_CLOSED_LOOP)
        },
    }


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
