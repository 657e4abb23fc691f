"""Planted evidence of several sources, with levels and tones."""

import numpy as np
from planted import Listener

from binaural_frontend.cues.spectrum import EDGES_HZ
from localizer.localizer import State

LOOP = (0.25, 0.25)
LOUD, QUIET = (0.4, 1.2, 0), (-1.6, 2.2, 0)
BEEP = int(np.searchsorted(EDGES_HZ, 3100)) - 1


class Crowd(Listener):
    """`who(time_s)` gives the place, the level and the band, if it is a tone, of each 100 ms."""

    def __init__(self, **settings):
        super().__init__(**settings)
        self.reports = []

    def hear(self, twist, duration_s, who):
        for _ in range(round(duration_s * 10)):
            place, self.level_db, self.band = who(self.time_s)
            self.reports.append(self.drive(twist, 0.1, place))
        return self.report

    def cues(self, source, poses):
        rows = super().cues(source, poses)
        rows["spectrum_db"] = -90
        rows[1:3]["spectrum_db"][:, self.band] = [[self.level_db - 5], [self.level_db]]
        rows["onset_weight"][[0, 3]] = rows["onset_evidence"][[0, 3]] = 0
        return rows

    def nearest(self, place):
        return min(self.report.sources, key=lambda source: off_m(source, place))


def off_m(source, place):
    return np.linalg.norm(source.belief.position_m - place[:2])


def talker(place, level_db=-40):
    return place, level_db, slice(None)


def overlapping(first, second):
    return lambda time_s: first if round(time_s * 10) % 3 else second


def found_talker(**settings):
    crowd = Crowd(**settings)
    assert crowd.hear(LOOP, 20, lambda _: talker(LOUD)).state is State.FOUND
    return crowd
