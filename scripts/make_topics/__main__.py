"""Write docs/reference/topics.md from the real nodes and tables. A test keeps it current."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from meanings import TABLES, TOPICS, Table
from wiring import Topic, topics

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "topics.md"
_TABLE_TYPE = "sensor_msgs/PointCloud2"
INTRODUCTION = """# Topics

<!-- Written by scripts/make_topics. -->

Names are relative, so a namespace moves them. The simulation runs in the namespace `sim` and remaps
`/clock`, `/tf`, `/tf_static` and `/diagnostics` into it, so it cannot drive or confuse a real robot
nearby. [The ROS graph](../robot/graph.md) says which nodes run together.

Publishers are reliable. A subscriber marked † takes best-effort publishers too.
[Reliability](../robot/reliability.md#messages) says what becomes of malformed, repeated and late
messages.

The service `reset` (`std_srvs/Trigger`) clears the belief. The others give
[orders](../robot/robot.md#orders).
"""
TABLES_INTRODUCTION = f"""## Tables

A table is a `{_TABLE_TYPE}` with named fields, so there is nothing to compile and bags
open anywhere. `audition_core.codec.decode(message)` gives a NumPy structured array.
"""


def page(found: dict[str, Topic]) -> str:
    """The whole page. Fails unless all that was found, and nothing else, has a meaning."""
    _require_meanings("topics", found, (name for group in TOPICS.values() for name in group))
    _require_meanings("tables", (n for n in found if _TABLE_TYPE in found[n].types), TABLES)
    lines = [INTRODUCTION]
    for heading, meanings in TOPICS.items():
        lines += [f"## {heading}", "", *_head("Topic", "Type", "From", "To", "Meaning")]
        lines += [*(_topic(name, found[name], text) for name, text in meanings.items()), ""]
    lines.append(TABLES_INTRODUCTION)
    for name, table in TABLES.items():
        lines += [f"### `{name}`", "", table.about, "", *_head("Column", "Type", "Meaning")]
        lines += [*_columns(name, table), ""]
    return "\n".join(lines)


def _require_meanings(what: str, real: Iterable[str], described: Iterable[str]) -> None:
    if odd := set(real) ^ set(described):
        raise LookupError(f"meanings.py and the code differ in the {what}: {sorted(odd)}")


def _topic(name: str, topic: Topic, meaning: str) -> str:
    kind = " or ".join(f"`{kind}`" for kind in sorted(topic.types))
    if name in TABLES:
        kind = f"[table](#{re.sub(r'[/<>]', '', name)})"
    subscribers = (node + "†" * (node in topic.best_effort) for node in sorted(topic.subscribers))
    publishers = ", ".join(sorted(topic.publishers))
    return _row(f"`{name}`", kind, publishers, ", ".join(subscribers), meaning)


def _columns(name: str, table: Table) -> Iterator[str]:
    _require_meanings(f"columns of {name}", table.row.names or (), " ".join(table.columns).split())
    for names, meaning in table.columns.items():
        (kind,) = {table.row[column] for column in names.split()}
        shape = "".join(f" × {size}" for size in kind.shape)
        yield _row(", ".join(f"`{n}`" for n in names.split()), f"{kind.base}{shape}", meaning)


def _head(*cells: str) -> list[str]:
    return [_row(*cells), _row(*["---"] * len(cells))]


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    PAGE.write_text(page(topics()), encoding="utf-8")
