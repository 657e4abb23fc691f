"""The order of the ears, from planted evidence of talkers round a loop of 1 m radius."""

import numpy as np
import pytest
from planted import Listener

from audition_core.drive import advance
from audition_core.geometry import to_world, unit_vectors
from localizer.settings import LocalizerSettings
from localizer.tracking.ear_order import EarOrder, EarOrderTest

TWIST, CENTRE_M = np.array([0.2, 0.2]), np.array([0, 1])
SEEDS = range(50_000, 50_010)


def verdict(place_at, swapped=False):
    """After 40 s, in which one step in three is heard."""
    test, ears = EarOrderTest(LocalizerSettings()), Listener()
    ears.side = -1 if swapped else 1

    def head_at(times_s):
        return advance(np.zeros(3), TWIST, times_s)

    for ears.time_s in np.arange(0, 40, 0.3):
        poses = head_at(ears.time_s + (np.arange(4) + 0.5) / 40)
        test.update(ears.cues((*place_at(ears.time_s), 0.4), poses), head_at)
    return test.verdict


def in_turns(seed):
    rng = np.random.default_rng(seed)
    places = rng.uniform(2, 3.5, 3) * np.exp(1j * (rng.uniform(0, 1.5, 3) + 2.1 * np.arange(3)))
    turns = places[rng.integers(3, size=40)]
    return lambda time_s: CENTRE_M + turns[[int(time_s)]].view(float)


def pacing(seed):
    """To and fro along 6 m at 0.5 m/s."""
    rng = np.random.default_rng(seed)
    turn, start_m = np.exp(1j * rng.uniform(0, 2 * np.pi)), rng.uniform(0, 12)

    def place_at(time_s):
        along_m = abs((start_m + 0.5 * time_s) % 12 - 6) - 3
        return CENTRE_M + np.array([turn * (along_m + 2j)]).view(float)

    return place_at


def rattling(seed):
    """From one direction of the head."""
    offset_m = 2 * unit_vectors(np.random.default_rng(seed).uniform(0, 2 * np.pi))[:2]
    return lambda time_s: to_world(advance(np.zeros(3), TWIST, time_s + 0.05), offset_m)


def test_three_talkers_who_take_turns_confirm_the_right_order():
    assert {verdict(in_turns(seed)) for seed in SEEDS} == {EarOrder.CONFIRMED}


def test_they_never_pass_with_swapped_ears_and_mostly_prove_them_so():
    verdicts = [verdict(in_turns(seed), swapped=True) for seed in SEEDS]
    assert set(verdicts) <= {EarOrder.SWAPPED, EarOrder.DIVERGENT}
    assert verdicts.count(EarOrder.SWAPPED) > len(SEEDS) / 2


@pytest.mark.parametrize("with_a_talker", [False, True])
def test_the_robots_own_rattle_does_not_get_the_right_order_refused(with_a_talker):
    def heard(seed):
        rattle, talk = rattling(seed), in_turns(seed)(0)
        return lambda time_s: talk if with_a_talker and int(time_s) % 4 == 0 else rattle(time_s)

    assert {verdict(heard(seed)) for seed in SEEDS} <= {EarOrder.CONFIRMED, EarOrder.UNCHECKED}


def test_a_walker_does_not_get_the_right_order_refused():
    assert not {verdict(pacing(seed)) for seed in SEEDS} & {EarOrder.DIVERGENT, EarOrder.SWAPPED}
