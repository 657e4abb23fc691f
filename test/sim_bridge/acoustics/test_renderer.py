"""The renderer, held to pyroomacoustics."""

import numpy as np
import pyroomacoustics
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from active_localization.evaluation.suites.measured import reference_response
from audition_core.drive import advance
from audition_core.heads.files import load_head
from audition_core.heads.head import CENTRE_TAP, TAPS, Head
from sim_bridge.acoustics.late_tail import late_tail
from sim_bridge.acoustics.renderer import BLOCK, POSES_PER_BLOCK, Renderer
from sim_bridge.acoustics.room import Room

SOURCE, POSE = np.array([1.3, 2.1, 1.3]), np.array([3.1, 3.2, 0.4])
DIRECT = int(np.linalg.norm(SOURCE - [3.1, 3.2, 1]) / 343 * 16_000) + CENTRE_TAP
REFERENCE_LAG = pyroomacoustics.constants.get("frac_delay_length") // 2
# Images that all have one sign pile up at 0 Hz, which no loudspeaker or microphone passes.
BAND = signal.butter(4, [200, 6000], "band", fs=16_000, output="sos")


def renderer(room, head=None):
    return Renderer(room, head or load_head(), SOURCE, 1.0, np.random.default_rng(0))


def omni_responses(room):
    directions = load_head().directions
    omni = Head(
        directions,
        np.tile(np.eye(TAPS, dtype=np.float32)[CENTRE_TAP], (len(directions), 2, 1)),
        0.0,
    )
    order = int(343 * 0.75 * room.t60_s * np.linalg.norm(1 / np.array(room.size_m))) + 3
    materials = pyroomacoustics.Material(room.absorption)
    model = pyroomacoustics.ShoeBox(room.size_m, fs=16_000, materials=materials, max_order=order)
    model.add_source(SOURCE)
    model.add_microphone([3.1, 3.2, 1.0])
    model.compute_rir()
    theirs = model.rir[0][0][REFERENCE_LAG - CENTRE_TAP :]
    return [signal.sosfilt(BAND, h) for h in (renderer(room, omni).response(POSE)[0], theirs)]


def drr_db(response):
    return 10 * np.log10(
        np.sum(response[..., : DIRECT + 30] ** 2) / np.sum(response[..., DIRECT + 30 :] ** 2)
    )


@pytest.mark.parametrize(
    ("size", "t60_s"),
    [
        ((8, 6, 3), 0.25),
        ((8, 6, 3), 0.5),
        ((8, 6, 3), 1.0),
        ((4, 4, 2.5), 0.4),
        ((10, 4, 3), 0.75),
        ((20, 15, 5), 1.0),
    ],
)
def test_early_reflections_t60_and_drr(size, t60_s):
    ours, theirs = omni_responses(Room(size, t60_s))
    assert np.linalg.norm(ours[:700] - theirs[:700]) < 0.1 * np.linalg.norm(theirs[:700])
    measured_s = [pyroomacoustics.experimental.measure_rt60(h, 16_000, 30) for h in (ours, theirs)]
    assert measured_s[0] == pytest.approx(t60_s, rel=0.1)
    assert measured_s[0] == pytest.approx(measured_s[1], rel=0.1)
    assert drr_db(ours) == pytest.approx(drr_db(theirs), abs=1.5)


def test_through_the_same_head_both_ears_agree():
    room = Room((8, 6, 3), 0.25)
    ours = signal.sosfilt(BAND, renderer(room).response(POSE))
    theirs = signal.sosfilt(BAND, reference_response(room, load_head(), SOURCE, POSE, 16))
    lag = signal.correlate(theirs[0, :900], ours[0, :900]).argmax() - 899
    for mine, reference in zip(ours, np.roll(theirs, -lag, axis=1), strict=True):
        assert np.corrcoef(mine[:900], reference[:900])[0, 1] > 0.85
        assert drr_db(mine) == pytest.approx(drr_db(reference), abs=1.5)


def test_an_anechoic_room_has_the_direct_sound_alone():
    response = renderer(Room((8, 6, 3), 0)).response(POSE)
    assert abs(response).max(axis=0).argmax() == pytest.approx(DIRECT, abs=8)
    assert abs(response[:, DIRECT + TAPS :]).max() < 1e-9


def test_the_tail_has_a_diffuse_fields_coherence():
    rng = np.random.default_rng(0)
    tails = np.stack([late_tail(Room((8, 6, 3), 1.0), load_head(), rng) for _ in range(30)], axis=1)
    left, right = np.fft.rfft(tails[..., 1500:5596].reshape(2, -1, 512) * np.hanning(512))
    coherence = abs(np.sum(left * right.conj(), 0)) / np.sqrt(
        np.sum(abs(left) ** 2, 0) * np.sum(abs(right) ** 2, 0)
    )
    hz = np.fft.rfftfreq(512, 1 / 16_000)
    # A head acts like a free pair about 0.28 m apart (Lindevald and Benade's curve is close).
    assert_allclose(coherence[3:12], abs(np.sinc(2 * hz[3:12] * 0.28 / 343)), atol=0.2)
    assert coherence[3] > 0.7 and coherence[hz > 1000].mean() < 0.15


def stream(room, dry, twist):
    moving = renderer(room)
    times_s = np.linspace(0, 0.1, POSES_PER_BLOCK)
    blocks = enumerate(dry.astype(np.float32).reshape(-1, BLOCK))
    return np.vstack(
        [
            moving.render(block, advance(POSE, np.array(twist), i / 10 + times_s))
            for i, block in blocks
        ]
    )


def test_standing_still_is_a_convolution():
    room, dry = Room((8, 6, 3), 0.4), np.random.default_rng(0).standard_normal(10 * BLOCK)
    expected = signal.fftconvolve(dry[None], renderer(room).response(POSE), axes=1)[:, : len(dry)].T
    assert np.linalg.norm(stream(room, dry, (0, 0)) - expected) < 0.02 * np.linalg.norm(expected)


@pytest.mark.parametrize("t60_s", [0, 0.5])
def test_a_tone_has_no_clicks_while_the_head_drives_and_turns(t60_s):
    tone = np.sin(2 * np.pi * 700 * np.arange(30 * BLOCK) / 16_000)
    ears = stream(Room((8, 6, 3), t60_s), tone, (0.5, 2.0))
    clicks = signal.sosfilt(signal.butter(8, 2000, "high", fs=16_000, output="sos"), ears, axis=0)
    assert abs(clicks[16_000:]).max() < 0.003 * abs(ears[16_000:]).max()


@pytest.mark.parametrize("size", [(2, 2, 2), (50, 2, 2), (50, 50, 20)])
@pytest.mark.parametrize("t60_s", [0.001, 1.0])
def test_the_extremes_render(size, t60_s):
    far = Renderer(
        Room(size, t60_s), load_head(), np.array(size) - 0.3, 1.0, np.random.default_rng(0)
    )
    ears = [
        far.render(np.ones(BLOCK, np.float32), np.full((POSES_PER_BLOCK, 3), 0.6)) for _ in range(4)
    ]
    assert np.isfinite(ears).all() and np.any(ears)
