"""The examples in released versions' manuals, copied as they stood."""

import ast
import re
import shlex
from pathlib import Path

import pytest

from active_localization.cli import parser
from active_localization.commands.console import assignments
from active_localization.configuration.loading import DECLARATIONS

ROOT = Path(__file__).parents[3]
PAGES = sorted(Path(__file__).parent.glob("*/examples.md"))
LINES = [
    line
    for page in PAGES
    for line in re.findall(r"(?m)^(?:active-localization|ros2) .*", page.read_text("utf-8"))
]


def programs(page):
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8"))
    return {ast.dump(ast.parse(block)) for block in blocks}


def test_the_python_examples_are_still_those_that_the_manuals_test_runs():
    released = set().union(*map(programs, PAGES))
    assert released and released <= programs(ROOT / "docs" / "python.md")


@pytest.mark.parametrize("line", LINES)
def test_the_commands_flags_and_launch_arguments_are_still_known(line):
    program, *words = shlex.split(line)
    if program == "ros2":
        source = (ROOT / "launch" / words[2]).read_text("utf-8")
        given = {word.partition(":=")[0] for word in words if ":=" in word}
        given -= set(re.findall(r'"(\w+)"', source))
    else:
        given = set(assignments(getattr(parser().parse_args(words), "set", []), "--set"))
    assert given <= set(DECLARATIONS)
