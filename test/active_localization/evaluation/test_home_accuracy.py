"""A seeded slice of the suites in homes. The seeds are neither the tables' nor those of tuning."""

import numpy as np

from active_localization.evaluation.case import Data
from active_localization.evaluation.homes import cases as homes
from active_localization.evaluation.report.cells import Runs
from active_localization.evaluation.runs.runner import run_cases

SEED = 50_000


def measure(cases, row):
    chosen = [case for case in cases if case.row == row]
    return Runs([metrics for _, metrics in run_cases(chosen, jobs=2)])


def test_searching_flats(data):
    runs = measure(homes.cases(Data(data), SEED, 12), "Default")
    assert np.median(runs.values("error_m")) < 0.15 and runs.values("right").sum() >= 10
    assert runs.values("covered").sum() >= 10 and np.median(runs.values("semi_major_m")) < 0.4
    assert not runs.values("wrongly_found").any() and not runs.values("bumps").any()


def test_a_loop_past_a_talker_who_faces_a_wall(data):
    runs = measure(homes.loop_cases(Data(data), SEED, 5), "Facing a wall")
    assert np.median(runs.values("error_m")) < 0.5 and runs.values("covered").sum() >= 4
