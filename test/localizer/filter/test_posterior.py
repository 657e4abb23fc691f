import numpy as np

from binaural_frontend.evidence.steering import AZIMUTHS
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.posterior import Posterior
from localizer.settings import LocalizerSettings


def test_a_clear_stretch_outlasts_later_ones_that_say_nothing_but_not_for_ever():
    posterior, kept_s = Posterior(LocalizerSettings()), 0
    for time_s in range(1200):
        pose = np.array([0.15 * time_s, 0, 0])
        keyframe = Keyframe.empty(time_s, pose, np.zeros(8), False)
        peak = np.exp(-(((AZIMUTHS - 1) / 0.2) ** 2))
        keyframe.add(time_s, pose, (50 if time_s < 4 else 1) * peak, 40)
        posterior.make_room()
        posterior.hear([keyframe])
        kept_s = time_s if posterior.keyframes[0].time_s < 4 else kept_s
    assert 200 < kept_s < 1000 and len(posterior.keyframes) <= 111
    assert sum(len(each.keyframes) for each in posterior.stretches) == len(posterior.keyframes)
