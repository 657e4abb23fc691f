"""Sources that walk, on planted evidence."""

import numpy as np
import pytest
from planted import Listener
from planted_crowd import LOOP, Crowd, off_m, talker

from localizer.localizer import State
from localizer.tracking.motion.gait import Gait
from localizer.tracking.motion.walker import Walker


def on_an_arc(time_s):
    angle = 0.2 * min(time_s, 15)
    return np.array([2.5 * np.cos(angle), 1 + 2.5 * np.sin(angle), 0])


@pytest.fixture(scope="module")
def walks():
    crowds = [Crowd(seed=seed) for seed in range(5)]
    for crowd in crowds:
        crowd.hear((0.1, 0.3), 15, lambda time_s: talker(on_an_arc(time_s)))
    return crowds


def test_a_walker_keeps_its_id_its_bearing_and_an_honest_ellipse(walks):
    reports = [report for crowd in walks for report in crowd.reports[80:150]]
    assert np.mean([each.belief.covers(on_an_arc(each.time_s)[:2]) for each in reports]) > 0.85
    for report in walks[0].reports[80:150]:
        seen, true = (
            complex(*(each[:2] - report.pose[:2]))
            for each in (report.belief.position_m, on_an_arc(report.time_s))
        )
        assert abs(np.angle(seen / true, deg=True)) < 8 and report.state is State.SEARCHING
        assert [(source.id, source.walking) for source in report.sources] == [(1, True)]


def test_a_walker_is_placed_once_it_stops(walks):
    (source,) = walks[0].hear(LOOP, 25, lambda time_s: talker(on_an_arc(time_s))).sources
    assert (source.id, source.walking) == (1, False) and off_m(source, on_an_arc(15)) < 0.3


def test_a_walker_who_stops_in_silence_stays_where_it_stood():
    crowd = Crowd()
    crowd.hear((0.1, 0.3), 15, lambda time_s: talker(on_an_arc(time_s)))
    while crowd.report.sources[0].walking and crowd.time_s < 40:
        crowd.hear(LOOP, 0.1, lambda time_s: talker(on_an_arc(time_s)))
    stood = crowd.report.belief
    assert crowd.time_s < 40
    later = crowd.hear((0, 0), 20, lambda _: talker(None)).belief  # The doubt of its stop is over.
    assert np.trace(later.covariance) < 1.2 * np.trace(stood.covariance)


def test_a_stop_that_is_only_heard_leaves_a_share_to_those_who_walk_on():
    start_m = np.array([[3.0, 0, 0]])
    gait = Gait(walker := Walker(0.0, start_m, 1.0, np.random.default_rng(0)), 0)
    walker.under_way = True
    while not gait.stops():
        walker.predict(walker.time_s + 0.5, start_m, np.zeros(3), None)
        walker.reweight(np.where(walker.velocities_m_s == 0, 2, 1))
    walking = walker.weights * (walker.velocities_m_s != 0)
    gait.stand()
    assert not gait.walking and gait.doubt == pytest.approx(0.3)
    assert walker.weights == pytest.approx(walking / walking.sum())


@pytest.mark.parametrize("seed", range(6))
def test_a_talker_near_the_middle_of_a_loop_does_not_pass_for_a_walker(seed):
    """For half a lap, their front/back image is the likelier place."""
    listener, source = Listener(seed=seed), (0.3, 1.0, 0)
    reports = [listener.drive(LOOP, 1, source) for _ in range(25)]
    assert not any(each.walking for report in reports for each in report.sources)
    assert np.linalg.norm(listener.error(source)) < 0.15
