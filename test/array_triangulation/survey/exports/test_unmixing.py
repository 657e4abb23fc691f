import numpy as np
from scipy.spatial.distance import cdist

from array_triangulation.survey.exports.unmixing import unmix
from sim_bridge.site.layout import RATE_HZ
from sim_bridge.site.propagation import heard
from sim_bridge.site.voices import repertoires


def distortion_db(found, truth):
    share = (found @ truth) ** 2 / (found @ found) / (truth @ truth)
    return 10 * np.log10((1 - share) / share)


def test_a_louder_neighbour_with_the_same_pitch_is_taken_out():
    rng = np.random.default_rng(0)
    places_m = np.array([[x, y, 1.5] for x in (0, 35) for y in (0, 35, 70)])
    birds_m = np.array([[12, 14, 4], [20, 40, 6]])
    own, other = (
        heard(np.resize(call, 2 * RATE_HZ), bird_m, places_m)[: 2 * RATE_HZ].T
        for call, bird_m in zip(repertoires("", rng)[0], birds_m, strict=False)
    )
    mixed = own + 3 * other + 1e-3 * rng.standard_normal(own.shape)
    found = unmix(mixed, RATE_HZ, cdist(birds_m, places_m), 343)
    assert distortion_db(found, own[0]) < distortion_db(mixed[0], own[0]) - 6
