import numpy as np

from binaural_frontend.cues.spectrum import BANDS
from localizer.tracking.voice import Voice


def voice(pattern, frames, rng, tilt=0.0):
    """Each frame is the log spectrum `pattern`, mostly hidden by what is said."""
    logs = pattern + rng.normal(0, 1.5, (frames, BANDS)) + np.linspace(0, tilt, BANDS)
    heard = Voice()
    heard.add(np.exp(logs), np.zeros((frames, 3)), np.ones(frames))
    return heard


def test_the_examples_own_voice_in_few_frames_beats_a_similar_one_in_many():
    rng, wins = np.random.default_rng(0), 0
    for _ in range(20):
        own, other = rng.normal(0, 0.5, (2, BANDS))
        example = voice(own, 100, rng, tilt=-2)
        seldom, constant = voice(own, 8, rng), voice(0.6 * own + 0.8 * other, 300, rng)
        wins += seldom.likeness(example)[1] > constant.likeness(example)[1]
    assert wins >= 17
