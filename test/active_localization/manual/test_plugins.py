"""Classes named as module:Class. The two examples are run from docs/reference/plugins.md itself."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

from active_localization.configuration.loading import DECLARATIONS, configure
from active_localization.evaluation.closed_loop import ClosedLoop
from active_localization.evaluation.trial import simulated
from audition_core.errors import InputError
from audition_core.heads.files import load_head, save_head
from audition_core.position_table import LABELS, POSITION_ROW
from localizer.belief import Belief
from localizer.settings import ESTIMATORS, MeasurementSettings
from mce_planner.settings import STRATEGIES
from mce_planner.strategies.listening import BearingListening, listening_for
from mce_planner.strategies.strategy import Plan

PAGE = (Path(__file__).parents[3] / "docs/reference/plugins.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"as `(\w+)\.py`.*?^```python\n(.*?)^```", PAGE, re.M | re.S))


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes a module beside the page's examples."""

    def write(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)

    for example in EXAMPLES.items():
        write(*example)
    yield write
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


def test_the_page_has_two_short_examples():
    assert list(EXAMPLES) == ["my_planner", "my_estimator"] and PAGE.count("```python") == 2
    assert all(len(source.splitlines()) < 40 for source in EXAMPLES.values())


@pytest.mark.parametrize(
    "given", [{"strategy": "my_planner:Greedy"}, {"estimator": " my_estimator:Grid"}]
)
def test_an_example_finds_the_talker(save, given):
    metrics = simulated(configure("default", None, given | {"t60_s": 0.2}), duration_s=25)
    assert metrics["error_m"] < 0.3 and not metrics["bumps"]


def test_the_example_planner_reaches_a_goal(save):
    assert simulated({"strategy": "my_planner:Greedy", "t60_s": 0}, "goal")["reached"]


def test_a_file_keeps_the_letter_case_of_a_class(save, tmp_path):
    (tmp_path / "s.yaml").write_text("Strategy: my_planner:Greedy\nestimator: Regression")
    values = configure("default", tmp_path / "s.yaml", {})
    assert values == {"strategy": "my_planner:Greedy", "estimator": "regression"}


@pytest.mark.parametrize(
    ("estimator", "strategy"), [("evidence", "rollouts"), ("bearing_only", "one_step")]
)
def test_a_built_in_class_is_a_plug_in_like_any_other(estimator, strategy):
    by_class = {"estimator": ESTIMATORS[estimator], "strategy": STRATEGIES[strategy]}
    by_name = simulated({"estimator": estimator, "strategy": strategy, "t60_s": 0}, duration_s=3)
    assert by_name["reported"] and simulated(by_class | {"t60_s": 0}, duration_s=3) == by_name


@pytest.mark.parametrize(
    ("target", "source", "cause"),
    [
        ("mine.Mine", "", "one of evidence, regression, bearing_only, or module:Class"),
        ("./mine.py:Mine", "", "module:Class"),
        ("mien:Mine", "", "no module mien; .*PYTHONPATH"),
        ("mine:Mien", "", "no attribute 'Mien'"),
        ("mine:Mine", "import absent", r"No module named 'absent' \(.*mine.py, line 2\)"),
        ("mine:Mine", "class Mine(", r"SyntaxError.*mine.py, line 2"),
        ("mine:Mine", "raise SystemExit(3)", "cannot be imported: SystemExit"),
        ("mine:Mine", "Mine = 3", "is not a class"),
        ("mine:Mine", "class Mine: pass", r"take \(settings, motion, rng\).*no heard_s.*no belief"),
        ("my_planner:Greedy", "", "has no update"),
        ("mine:Mine", "class Mine(Grid):\n def update(self, cues): ...", r"\(cues, head_at\)"),
        ("mine:Mine", "class Mine(Grid):\n def heard_s(self): ...", "attribute or a property"),
        ("mine:Mine", "class Mine(Grid):\n def listening(self, settings): ...", "class method"),
        ("mine:Mine", "class Mine(Grid):\n add_measurements = None", "add_measurements must"),
        ("mine:Mine", "from localizer.estimator import *\nclass Mine(Estimator): ...", "no update"),
    ],
)
def test_a_class_that_cannot_serve_is_explained_first(save, cli, target, source, cause):
    save("mine", f"from my_estimator import Grid\n{source}")
    status, out, err = cli("locate", "absent.wav", "--set", f"estimator={target}")
    assert (status, out) == (2, "") and re.search(cause, err) and target in err


def test_a_strategy_is_checked_too(save):
    with pytest.raises(InputError, match=r"drive, listening, rng\).*no period_s.*no plan"):
        configure("default", None, {"strategy": "my_estimator:Grid"})


def test_a_wrong_answer_is_named():
    with pytest.raises(ValueError, match=r"\(n, 3\).*not \(\(5, 2\)"):
        Belief(np.zeros((5, 2)), np.ones(5) / 5, np.zeros(2), np.eye(2))
    with pytest.raises(ValueError, match="a, steps, 3"):
        Plan(np.zeros((4, 3)), np.zeros(4), np.zeros(2))
    with pytest.raises(ValueError, match="finite"):
        Plan(np.zeros((4, 1, 3)), np.zeros(4), np.array([np.nan, 0]))


SPY = """
from my_estimator import Grid
from my_planner import Greedy, Plan, np

class Spy(Grid):
    cues, points_m = [], []

    def update(self, cues, head_at):
        self.cues.extend(cues)
        return super().update(cues, head_at)

    def add_measurements(self, time_s, points_m, covariances):
        self.points_m.extend(points_m.tolist())

    @classmethod
    def listening(cls, settings):
        return settings.model

class Racer(Greedy):
    def plan(self, situation):
        return Plan(np.zeros((0, 0, 3)), np.zeros(0), [0, 50])
"""


def test_an_estimator_gets_every_cue_and_the_arrays_and_may_advise_the_planner(save):
    save("spy", SPY)
    loop = ClosedLoop({"estimator": "spy:Spy", "strategy": "spy:Racer", "t60_s": 0})
    turns = [loop.command(tick)[1] for tick in loop.run(3)]
    assert max(turns) == pytest.approx(DECLARATIONS["max_turn_rad_s"].default, rel=0.01)
    row = np.zeros(1, POSITION_ROW)
    row["x"], row["label"], row["covariance"] = 2, LABELS.index("source"), [1, 0, 0, 1]
    loop.localizer.add_positions(row)
    spy = sys.modules["spy"].Spy
    assert spy.points_m == [[2, 0]]
    assert all(np.array(spy.cues)[name].any() for name in ("itd_s", "ic", "onset_evidence"))
    assert listening_for(MeasurementSettings("spy:Spy", "its own")) == "its own"
    assert isinstance(listening_for(MeasurementSettings("my_estimator:Grid")), BearingListening)


@pytest.mark.parametrize(
    "stored",
    [{"estimator": "spy:Spy"}, {" Strategy": "spy:Racer"}, {"drive_without_lidar": True}],
)
def test_a_head_file_sets_only_what_belongs_to_a_head(save, tmp_path, stored):
    save("spy", SPY)
    save_head(load_head(), tmp_path / "head.npz", {"swap_ears": True} | stored)
    with pytest.raises(InputError, match=r"head\.npz: a head file may not set"):
        configure("default", None, {"head": str(tmp_path / "head.npz")})
    assert "spy" not in sys.modules


def test_a_node_takes_a_class_at_its_start_and_never_later(save, ros):
    from rclpy.parameter import Parameter

    from mce_planner.node import PlannerNode

    save("spy", SPY)
    node = PlannerNode(parameter_overrides=[Parameter("strategy", value="my_planner:Greedy")])
    try:
        assert "my_planner" in sys.modules
        for name in "strategy", "estimator":
            (result,) = node.set_parameters([Parameter(name, value="spy:Spy")])
            assert not result.successful and "read-only" in result.reason
        assert "spy" not in sys.modules
    finally:
        node.destroy_node()
