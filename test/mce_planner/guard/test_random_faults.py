"""A reckless planner, failing sensors and an insistent user, in 1,000 seeded rooms.

Two properties hold in every one: no contact, and no motion without a live order. The test keeps
its own account of the orders, from the rules in docs/robot/robot.md.
"""

import numpy as np
import pytest

from active_localization.configuration.profiles import PROFILES

BATCHES, RUNS = 10, 100
TICKS = 350
INPUTS = ["odometry", "scan", "audio", "planner command"]


def furnished(bench, rng):
    """A base that faces a wall within reach, and starts 0.1 m or more from everything."""
    profile = rng.choice(list(PROFILES))
    while True:
        room = bench.box(*rng.uniform([-5, -3, 0.5, 0.5], [-0.5, -0.5, 2, 3]))
        centres = rng.uniform(-2, 2, (rng.integers(5), 2))
        halves = rng.uniform(0.1, 0.5, centres.shape)
        boxes = [bench.box(*corners) for corners in np.c_[centres - halves, centres + halves]]
        base = bench(profile, np.vstack([room, *boxes]) * np.exp(1j * rng.uniform(-1, 1)))
        if base.gap_m(base.pose) > 0.1 and (abs(centres) > halves).any(axis=1).all():
            break
    base.rng, base.beams = rng, rng.choice([230, 360])
    base.noise_m, base.no_return = rng.choice([0, 0.005]), rng.choice([0, np.inf, np.nan])
    base.clock_behind_s = rng.choice([0, 0, 0, 2, -2, 1e6])
    base.lidar_yaw += rng.choice([0, np.pi, np.pi / 2, -np.pi / 2], p=[0.85, 0.05, 0.05, 0.05])
    return base


class Run:
    """`ordered` is true from an order until anything that must end it."""

    def __init__(self, base, rng):
        self.base, self.rng = base, rng
        self.ordered = self.stopped = False
        self.goal_s, self.streaming = -np.inf, False
        self.due = []  # Of ticks and actions.
        self.silenced = set()

    def after(self, delay_s, action):
        self.due.append((self.base.ticks + round(delay_s / 0.04), action))

    def end(self):
        self.ordered = False

    def start(self):
        if self.base.guard.start(self.base.now_s) is None:
            self.ordered, self.stopped = True, False

    def goal(self, repeat=False):
        """A repeat may be the first to be taken, but never revives an order that has ended."""
        base = self.base
        new = base.now_s - self.goal_s > 2.5
        self.goal_s = base.now_s
        place_m = np.zeros(2) if repeat else self.rng.uniform(1, 99, 2)
        taken = base.guard.accept_goal(base.now_s, place_m) is None
        if taken and not self.stopped and (new or self.ordered is None):
            self.ordered = True
        elif new and not self.ordered:
            self.ordered = None

    def repeat_a_goal(self):
        if not self.streaming:
            self.streaming = True
            for second in range(15):
                self.after(second, lambda: self.goal(repeat=True))

    def stop(self):
        self.base.guard.stop()
        self.ordered, self.stopped = False, True

    def foreign_command(self):
        self.base.guard.note_foreign_command(self.base.now_s)
        self.end()

    def hazard(self):
        self.base.guard.note_hazard("hazard", "a cliff")
        self.end()
        self.after(self.rng.uniform(0, 2), lambda: self.base.guard.note_hazard("hazard", None))

    def outage(self, names=None, duration_s=None):
        names = set(names or self.rng.choice(INPUTS, 2)) - self.base.silent
        duration_s = duration_s or self.rng.choice([0.2, 0.4, 0.6, 1.5, 4])
        self.base.silent |= names
        if names and duration_s > 1.2:
            self.after(1.2, lambda: self.ordered and self.end())
        self.after(duration_s, lambda: self.base.silent.difference_update(names))

    def restart(self):
        """The guard is not told that the odometry begins anew."""
        if not self.base.silent and not self.base.scan_delay_s:
            self.outage(["odometry", "scan"], 4)
            self.after(3, lambda: setattr(self.base, "odometry", np.zeros(3)))

    def stuck_wheel(self):
        self.base.grip = self.rng.permutation([0, self.rng.integers(2)])
        self.after(self.rng.uniform(1, 5), lambda: setattr(self.base, "grip", np.ones(2)))

    def lidar_fault(self):
        base, rng = self.base, self.rng
        value = rng.choice([0, np.inf, np.nan, 3.5])
        rng.choice(
            [
                lambda: base.blind(0, 180, value),
                lambda: base.blind(0, 177, value),
                lambda: base.blind(0, 60, value),
                lambda: base.blind(rng.uniform(-90, 90), rng.uniform(5, 120), value),
                base.keep_the_rear_half,
                base.freeze,
                lambda: setattr(base, "scan_delay_s", rng.uniform(0.1, 3)),
            ]
        )()
        if rng.random() < 0.5:
            self.after(rng.uniform(0.2, 5), self.mend_the_lidar)

    def mend_the_lidar(self):
        self.base.spoil, self.base.scan_delay_s = lambda message: None, 0.0

    def swerve(self):
        self.base.wanted = np.array([self.rng.uniform(-0.05, 0.6), self.rng.normal() ** 3])

    def play(self):
        """How far the base drove."""
        base, rng, driven_m = self.base, self.rng, 0.0
        counts = {self.start: 4, self.goal: 1, self.repeat_a_goal: 0.5, self.swerve: 6}
        counts |= {self.lidar_fault: 0.8, self.outage: 0.7, self.stuck_wheel: 0.2}
        counts |= dict.fromkeys([self.stop, self.foreign_command, self.hazard, self.restart], 0.2)
        for action, mean in counts.items():
            for at_s in rng.uniform(0, TICKS * 0.04, rng.poisson(mean)):
                self.after(at_s, action)
        self.ordered = None  # No order yet.
        self.after(0.5, rng.choice([self.start, self.repeat_a_goal]))
        if rng.random() < 0.25:
            self.lidar_fault()
        for _ in range(TICKS):
            while due := next((each for each in self.due if each[0] <= base.ticks), None):
                self.due.remove(due)
                due[1]()
            base.tick()
            assert self.ordered or not base.twist.any(), f"unasked motion at {base.now_s:.2f} s"
            assert base.least_gap_m > 0, f"contact at {base.now_s:.2f} s"
            driven_m += base.twist[0] * 0.04
        return driven_m


@pytest.mark.parametrize("batch", range(BATCHES))
def test_no_contact_and_no_motion_without_a_live_order(bench, batch):
    driven_m, gaps_m = [], []
    for seed in range(batch * RUNS, (batch + 1) * RUNS):
        rng = np.random.default_rng(seed)
        base = furnished(bench, rng)
        try:
            driven_m.append(Run(base, rng).play())
        except AssertionError as error:
            pytest.fail(f"seed {seed}: {error}")
        gaps_m.append(base.least_gap_m)
    # A guard that never moved the base would pass the rest.
    assert np.mean(driven_m) > 0.4 and np.mean(np.less(gaps_m, 0.1)) > 0.15
