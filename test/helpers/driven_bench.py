"""The controller on the guard's test bench, with beliefs that are made up."""

import numpy as np

from audition_core.drive import advance
from audition_core.geometry.scans import Scan
from localizer.localizer import State
from mce_planner.controller import Controller, Target

SILENCE = Target.of(None)


def source_at(x, y, sigma=0.5, state=State.SEARCHING):
    particles_m = np.random.default_rng(0).normal([x, y, 0], sigma, (300, 3))
    return Target(state, particles_m, np.full(300, 1 / 300))


def found_at(x, y):
    return source_at(x, y, 0.03, State.FOUND)


class Robot:
    """`error(twist)` is what the odometry adds to the true twist."""

    def __init__(self, bench, walls=None, **values):
        self.base, self.controller = bench(walls=walls, lidar_x_m=0.0), Controller(values)
        self.task, self.error, self.ticks = self.controller.task, lambda twist: 0, 0

    def run(self, duration_s, target=SILENCE):
        """The twists, until the time is up or a task that was under way has ended.

        `target` may be a function, which can also move things before each tick.
        """
        base, controller, twists = self.base, self.controller, []
        was_active = self.task.active or not self.ticks
        for _ in range(round(duration_s / 0.1)):
            self.ticks += 1
            message = base.sweep([base.pose] * 2)
            message.time_increment = 0.0
            controller.add_scan(self.ticks / 10, Scan.of(message, base.lidar, np.zeros(3)))
            controller.add_pose(self.ticks / 10, base.odometry)
            twists.append(twist := controller.command(target() if callable(target) else target))
            base.pose = advance(base.pose, twist, 0.1)
            base.odometry = advance(base.odometry, twist + self.error(twist), 0.1)
            assert base.gap_m(base.pose) > 0
            if was_active and not self.task.active:
                break
        return np.array(twists)

    def says(self):
        return self.task.state.value, self.task.reason
