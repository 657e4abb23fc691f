"""A localizer that is fed made-up evidence."""

import numpy as np

from audition_core.drive import advance
from audition_core.geometry import lateral_angle, to_local, to_world
from binaural_frontend.evidence.steering import AZIMUTHS
from binaural_frontend.frontend import CUE_ROW
from localizer.filter.hypotheses import hypotheses
from localizer.localizer import Localizer
from localizer.settings import LocalizerSettings


class Listener:
    """Hears the lateral angle exactly, and nothing about front and back."""

    def __init__(self, start=(0, 0, 0), drift=(1, 1), **settings):
        self.localizer = Localizer(LocalizerSettings(**settings))
        self.pose = self.odometry = np.array(start, float)
        self.drift, self.time_s = np.array(drift), 0.0
        self.posed, self.side = True, 1
        self.localizer.track.append(0.0, self.odometry)

    def cues(self, source, poses):
        rows = np.zeros(4, CUE_ROW)
        rows["time_s"] = self.time_s + (np.arange(4) + 0.5) / 40
        if source is not None:
            local = to_local(poses, np.array(source[:2]))
            lateral = self.side * np.arctan2(local[:, 1], np.hypot(local[:, 0], source[2]))
            peak = np.exp(-((lateral_angle(AZIMUTHS) - lateral[:, None]) ** 2) / 0.05)
            rows["onset_evidence"], rows["onset_weight"], rows["sound"] = 12 * peak, 10, 1
        return rows

    def drive(self, twist, duration_s, source):
        for _ in range(round(duration_s * 10)):
            rows = self.cues(source, advance(self.pose, np.array(twist), (np.arange(4) + 0.5) / 40))
            self.time_s += 0.1
            self.pose = advance(self.pose, np.array(twist), 0.1)
            self.odometry = advance(self.odometry, self.drift * twist, 0.1)
            if self.posed:
                self.localizer.track.append(self.time_s, self.odometry)
            self.localizer.add_cues(rows)
            while report := self.localizer.step():
                self.report = report
        return self.report

    def error(self, source):
        return self.report.belief.position_m - to_world(
            self.odometry, to_local(self.pose, np.array(source[:2]))
        )

    def covers(self, source):
        return self.report.belief.covers(self.report.belief.position_m - self.error(source))

    def modes(self):
        return hypotheses(self.report.belief.particles_m, self.report.belief.weights, self.pose[:2])
