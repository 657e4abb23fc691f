"""The tracker's measures, and a seeded slice of the `crowd` suite."""

from types import SimpleNamespace

import numpy as np
import pytest

from active_localization.evaluation.case import Data
from active_localization.evaluation.crowd import cases, metrics, reference, tables
from active_localization.evaluation.report.cells import Runs
from active_localization.evaluation.runs.runner import run_cases
from localizer.belief import Belief

SEED = 50_000


def at(x_m, sigma_m):
    place_m = np.array([x_m, 0.0])
    return SimpleNamespace(
        belief=Belief(np.zeros((1, 3)), np.ones(1), place_m, sigma_m**2 * np.eye(2))
    )


def test_gospa_charges_for_errors_misses_and_false_sources():
    truths_m = np.array([[0.0, 0], [5, 0]])
    assert metrics.gospa_m(metrics.distances_m(truths_m, [])) == 1
    sources = [at(0.2, 0.1), at(9, 0.1), at(20, 0.1)]
    assert metrics.gospa_m(metrics.distances_m(truths_m, sources)) == pytest.approx(0.2 + 3 * 0.5)


def test_a_far_source_is_matched_only_if_its_ellipse_holds_the_truth():
    truths_m, vague = np.array([[0.0, 0], [5, 0]]), at(7, 1.0)
    assert not metrics.matches(truths_m, [at(7, 0.1)])
    assert metrics.matches(truths_m, [vague]) == {1: vague}


def test_a_gap_is_no_switch():
    assert metrics.switches([0, 1, 0, 1, 2, 2, 0, 1]) == 2


def measure(data, row, runs):
    chosen = [case for case in cases.cases(Data(data), SEED, runs) if case.row == row]
    return Runs([{"row": row, **run} for _, run in run_cases(chosen, jobs=2)])


def test_three_talkers_are_told_apart(data):
    runs = measure(data, cases.THREE, 4)
    errors_m = np.concatenate([run["errors_m"] for run in runs.runs])
    # An estimator of one source would list four of the twelve at most.
    assert np.isfinite(errors_m).sum() >= 7 and not runs.values("bumps").any()
    assert f"| {cases.THREE} | 4 |" in tables.tables(runs)


def test_a_walker_is_followed_by_its_legs(data):
    runs = measure(data, cases.WALKER, 3)
    assert np.median(runs.values("walking_m")) < 0.4 and runs.values("walking_held").mean() > 0.85
    assert "Error while walking" in tables.tables(runs)


def test_three_talkers_are_placed_on_a_loop_in_another_renderer():
    runs = [reference.looped(SEED + run, 3) for run in range(6)]
    errors_m = np.concatenate([run["errors_m"] for run in runs])
    assert np.isfinite(errors_m).all() and np.sum(errors_m < 0.3) >= 14
    assert not any(run["false"] for run in runs)


def test_a_respeaker_places_a_talker_on_a_loop_in_another_renderer():
    run = reference.looped(SEED, 1, "respeaker_usb")
    assert run["errors_m"][0] < 0.3 and run["held"] == [True] and not run["false"]
