from itertools import islice

import numpy as np
import pytest

from sim_bridge.site import propagation, reference
from sim_bridge.site.layout import ARRAYS_M, MICROPHONES_M, RATE_HZ
from sim_bridge.site.scene import SiteScene
from sim_bridge.site.settings import SiteSceneSettings
from sim_bridge.site.woodland import Woodland


def test_the_renderer_agrees_with_pyroomacoustics():
    sound = np.sin(2 * np.pi * np.cumsum(np.linspace(1500, 4000, 8000)) / RATE_HZ) * np.hanning(
        8000
    )
    arguments = sound, np.array([3.0, -2, 4]), ARRAYS_M[0] + MICROPHONES_M
    ours = propagation.heard(*arguments)[:8500]
    theirs = reference.heard_outdoors(*arguments)[40:8540]  # Its delay filters are 81 long.
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.99


def test_an_empty_wood_is_open_ground_and_trunks_make_echoes():
    sound = np.sin(2 * np.pi * np.cumsum(np.linspace(1500, 4000, 800)) / RATE_HZ) * np.hanning(800)
    source_m, microphones_m = np.array([3.0, -2, 4]), ARRAYS_M[0] + MICROPHONES_M

    def heard(trees_ha):
        settings = SiteSceneSettings(trees_ha=trees_ha, wind_m_s=0, housing_error_deg=0)
        wood = Woodland(settings, microphones_m[None], np.random.default_rng(0))
        return wood.heard(sound, source_m, 0)[:, 0]

    bare, plain = heard(0), propagation.heard(sound, source_m, microphones_m)[:1700]
    assert np.corrcoef(bare[:1700].ravel(), plain.ravel())[0, 1] > 0.99
    echoes = [np.sum(own[1800:] ** 2) / np.sum(own[:1800] ** 2) for own in (bare, heard(400))]
    assert echoes[0] < 1e-4 and 0.03 < echoes[1] < 1


def test_a_song_has_its_snr_at_the_farthest_array():
    scene = SiteScene(SiteSceneSettings(birds=1, song_snr_db=10, gain_error_db=0))
    song, audio = next(scene.songs()), np.vstack(list(islice(scene.blocks(RATE_HZ), 6)))
    own = audio[:, np.linalg.norm(ARRAYS_M - song.position_m, axis=1).argmax(), 0]

    def power(start_s, end_s):
        part = own[round(start_s * RATE_HZ) : round(end_s * RATE_HZ)]
        hz = np.fft.rfftfreq(len(part), 1 / RATE_HZ)
        return np.sum(np.abs(np.fft.rfft(part)[(hz > 1000) & (hz < 12_000)] / len(part)) ** 2)

    ratio = power(song.start_s + 0.03, song.end_s + 0.03) / power(0, song.start_s) - 1
    assert 10 * np.log10(ratio) == pytest.approx(10, abs=0.5)
