"""The manual's examples run, and its links, paths, quoted messages and topics are current."""

import ast
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from audition_core.geometry import wrap
from sim_bridge.site.layout import ARRAYS_M

ROOT = Path(__file__).parents[3]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
PACKAGES = sorted(path.parent for path in ROOT.glob("*/__init__.py"))
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    """Without the blocks of code."""
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor, if any, of each relative link."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / (name or page.name)).resolve(), anchor) for name, anchor in found]


@each_page
def test_links_and_their_anchors_resolve(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    linked = {target for target, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in (ROOT / "docs").rglob("*.md")} <= linked


@each_page
def test_the_source_files_that_a_page_names_exist(page):
    """A path is from the root. A bare name may be in any package, or be a launch file."""
    folders = [*PACKAGES, ROOT / "launch", ROOT / "scripts", ROOT / "test", ROOT / ".ci"]
    paths = re.findall(rf"`((?:{'|'.join(f.name for f in folders)})/[\w./-]*)`", prose(page))
    modules = re.findall(r"`([\w./]+\.py)`", prose(page))
    known = {path.name for folder in folders for path in folder.rglob("*.py")}
    known |= {name for name in modules if name.startswith("my_")}  # The reader's own.
    assert not [name for name in {*paths, *modules} - known if not (ROOT / name).exists()]


def test_troubleshooting_quotes_messages_that_exist():
    texts = "\n".join(
        node.value
        for package in PACKAGES
        for path in package.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    cells = re.findall(r"(?m)^\|([^|]*)", prose(ROOT / "docs" / "how-to" / "troubleshooting.md"))
    quotes = re.findall(r'"(.*?)"', "\n".join(cells))
    assert quotes and not [quote for quote in quotes if quote not in texts]


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Runs the one with this index, and gives its variables."""
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert len(blocks) == 3, "give each example a test"

    def run(index):
        exec(blocks[index], variables := {})
        return variables

    return run


def test_the_robot_example_finds_the_talker(example):
    made = example(0)
    truth_m = made["world"].in_odometry_frame(made["world"].talkers_m[0, :2])
    assert np.linalg.norm(made["last"].belief.position_m - truth_m) < 0.3


def test_the_array_example_points_at_the_bird(example):
    made = example(1)
    dx, dy, _ = next(made["scene"].songs()).position_m - ARRAYS_M[0]
    bird = next(direction for direction in made["directions"] if not direction.steady)
    miss = wrap(np.radians(bird.azimuth_deg) + made["scene"].yaws[0] - np.arctan2(dy, dx))
    assert abs(np.degrees(miss)) < 2


def test_the_survey_example_places_each_song(example):
    made = example(2)
    truths_m = [song.position_m[:2] for song in made["scene"].songs_before(11)]
    found_m = np.c_[made["songs"]["x"], made["songs"]["y"]][made["songs"]["start_s"] < 11]
    assert len(truths_m) > 1 and found_m == pytest.approx(np.array(truths_m), abs=0.5)
    assert Path("wood/report.html").exists()


def test_the_topics_page_is_current_and_needs_every_meaning(monkeypatch):
    pytest.importorskip("rclpy")
    monkeypatch.syspath_prepend(folder := ROOT / "scripts" / "make_topics")
    script = runpy.run_path(str(folder / "__main__.py"))
    found = script["topics"]()
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](found), (
        "run python scripts/make_topics"
    )
    with pytest.raises(LookupError, match="ears/new"):
        script["page"](found | {"ears/new": found["ears/ic"]})
    monkeypatch.delitem(script["TABLES"]["ears/cues"].columns, "sound")
    with pytest.raises(LookupError, match=r"columns of ears/cues.*sound"):
        script["page"](found)
