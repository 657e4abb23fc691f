"""`bench`: the speed of each part on this machine, beside its peer."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from active_localization.commands.console import complain, show

if TYPE_CHECKING:
    from active_localization.benchmarks.line import Line

SUMMARY = "measure the speed of each part beside its peer"


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `bench`."""
    command.add_argument(
        "names", nargs="*", metavar="NAME", help="the benchmarks to run (default: all)"
    )


def run(arguments: Namespace) -> int:
    """Exits 1 if an answer is wrong. A missed target is only reported: machines differ."""
    from tqdm import tqdm

    from active_localization.benchmarks.catalogue import chosen, lacks, measure
    from active_localization.benchmarks.table import as_json, as_text

    lines: list[Line] = []
    skipped = {}
    for name in (bar := tqdm(chosen(arguments.names), unit="benchmark", leave=False)):
        bar.set_description(name)
        if reason := lacks(name):
            skipped[name] = reason
        else:
            lines += measure(name)
    show(arguments, as_json(lines, skipped), as_text(lines, skipped))
    if wrong := [line.key for line in lines if not line.agrees]:
        complain(f"the answers do not agree in {', '.join(wrong)}")
    return int(bool(wrong))
