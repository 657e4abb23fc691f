"""Turns messages into the words and numbers beside the map. The page shows them as plain text."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from active_localization.viewer.layers import listed, source_style
from audition_core.codec import decode_as
from audition_core.geometry.ellipses import semi_major_m
from audition_core.position_table import LABELS
from audition_core.typing import Array
from localizer.listing.source import State
from localizer.outputs.source_table import SOURCE_ROW

_SEVERITIES = ("ok", "warning", "error")
_MUTE_S = 5.0  # Every node reports at least each 2 s.
_LONGEST = 500


def status(message: Any) -> dict[str, str]:
    """From `task/status` or `source/status`."""
    told = values_of(message) | {"state": message.message}
    return {key: told.get(key, "")[:_LONGEST] for key in ("state", "reason", "task")}


def source_rows(message: Any) -> list[dict[str, Any]]:
    """From `source/list`. `within_m` is the long half-axis of the 95% ellipse."""
    return [
        {
            "id": int(row["id"]),
            "style": source_style(int(row["id"])),
            "state": State(row["state"]).name.lower() + ", walking" * bool(row["walking"]),
            "main": bool(row["main"]),
            "place_m": listed([row["x"], row["y"]]),
            "within_m": listed(semi_major_m(row["covariance"].reshape(2, 2))),
            "level_db": listed(row["level_db"]),
        }
        for row in decode_as(message, SOURCE_ROW)
    ]


def counts(positions: Array) -> dict[str, int]:
    """How many rows of `sources/positions` have each label."""
    return {label: int((positions["label"] == code).sum()) for code, label in enumerate(LABELS)}


def levels(cues: Any, reports: Mapping[str, tuple[float, Any]]) -> dict[str, Any]:
    """From the newest of `ears/cues`, and the front end's diagnostics."""
    rows = decode_as(cues, np.dtype([("level_db", "f4")]))
    front = reports.get("binaural_frontend")
    floor_db = front and values_of(front[1]).get("noise_floor_db")
    return {
        "level_db": listed(rows["level_db"].max()),
        "floor_db": floor_db and listed(float(floor_db)),
    }


def health(reports: Mapping[str, tuple[float, Any]], now_s: float) -> list[dict[str, str]]:
    """From each node's newest diagnostic status, and when that arrived."""
    rows = []
    for name, (arrived_s, report) in sorted(reports.items()):
        severity, values = _SEVERITIES[min(ord(report.level), 2)], values_of(report)
        text = report.message
        if severity != "ok" and values.get("reason"):
            text += f": {values['reason']}"
        if "level_db" in values and name != "binaural_frontend":
            text += f" at {values['level_db']} dB"
        if "real_time_factor" in values and severity == "ok":
            text += f", could run at {values['real_time_factor']}× real time"
        if now_s - arrived_s > _MUTE_S:
            severity, text = "error", "has stopped reporting"
        rows.append({"name": name, "severity": severity, "text": text[:_LONGEST]})
    return rows


def values_of(report: Any) -> dict[str, str]:
    """Of a diagnostic status, by key."""
    return {pair.key: pair.value for pair in report.values}
