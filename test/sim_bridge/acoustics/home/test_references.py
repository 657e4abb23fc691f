"""The home's acoustics against references that share no code with it. `-s` prints the figures."""

import numpy as np
import pyroomacoustics
import pytest
import shapely
from scipy import fft, signal

from audition_core.heads.files import load_head
from sim_bridge.acoustics.home.beams import Scenery
from sim_bridge.acoustics.home.paths import EarlyPaths, Edges
from sim_bridge.acoustics.home.renderer import Home, HomeRenderer
from sim_bridge.acoustics.home.source import Source
from sim_bridge.acoustics.home.surfaces import AIR_LOSS_PER_M, BANDS_HZ, Surfaces
from sim_bridge.world.plan import Plan

C = 343.0
L_SHAPE = np.array([[0, 0], [7, 0], [7, 3], [3.5, 3], [3.5, 6], [0, 6]], float)
TALKER = np.array([5.9, 1.7, 1.5])
EARS = np.array(
    [
        [4.2, 0.9, 0.6],
        [2.1, 2.2, 0.9],
        [0.8, 1.1, 0.4],
        [2.7, 4.1, 0.7],
        [1.2, 5.2, 1],
        [2.9, 5.4, 0.5],
    ]
)


def surfaces(plan, walls, level, scattering):
    nepers = [np.full(7, -np.log1p(-share)) for share in (walls, level, scattering)]
    return Surfaces(np.tile(nepers[0], (len(plan.walls), 1)), nepers[1], nepers[1], nepers[2])


def flights_m(paths, listener_m):
    return paths.before_m + np.linalg.norm(paths.origins_m - [*listener_m[:2], 0], axis=1)


def l_shaped(scattering, **options):
    air = shapely.Polygon(L_SHAPE)
    plan = Plan(air, 2.5, (air,))
    material = pyroomacoustics.Material(0.2, scattering)
    room = pyroomacoustics.Room.from_corners(L_SHAPE.T, fs=16_000, materials=material, **options)
    room.extrude(2.5, materials=material)
    room.add_source(TALKER)
    room.add_microphone_array(EARS.T)
    return plan, surfaces(plan, 0.2, 0.2, scattering), room


def test_the_images_in_an_l_shaped_room_are_those_of_pyroomacoustics(monkeypatch):
    monkeypatch.setattr("sim_bridge.acoustics.home.paths._MOST_PATHS", 10_000)
    plan, walls, room = l_shaped(0.0, max_order=3)
    room.image_source_model()
    early, images, count = (
        EarlyPaths(Edges(Scenery(plan, walls)), Source(TALKER)),
        room.sources[0],
        0,
    )
    for ear_m, visible in zip(EARS, room.visibility[0].astype(bool), strict=True):
        paths = early.at(ear_m)
        mirrored = (np.abs(paths.before_m) < 1e-6) & (paths.gains[:, 0].imag == 0)
        ours_m, gains = paths.origins_m[mirrored] + [0, 0, ear_m[2]], paths.gains[mirrored, 0].real
        theirs_m = images.images.T[visible]
        gaps_m = np.linalg.norm(theirs_m[:, None] - ours_m, axis=-1)
        assert gaps_m.min(axis=1).max() < 0.002
        expected = images.damping[0, visible] / np.linalg.norm(theirs_m - ear_m, axis=1)
        np.testing.assert_allclose(gains[gaps_m.argmin(axis=1)], expected, rtol=0.005)
        orders = np.log(gains * flights_m(paths, ear_m)[mirrored]) / np.log(0.8**0.5)
        assert np.sum(orders < 3.5) == len(theirs_m)
        count += len(theirs_m)
    print(f"{count} images agree")


def band_figures(response, ear_m):
    """From 350 to 1400 Hz: the level and C50 in dB, and T20 in seconds."""
    band = signal.butter(4, [350, 1400], "bandpass", fs=16_000, output="sos")
    power = signal.sosfilt(band, response) ** 2
    left = np.cumsum(power[::-1])[::-1]
    decay_db = 10 * np.log10(left / left[0] + 1e-30)
    fitted = np.flatnonzero((decay_db < -5) & (decay_db > -25))
    late = left[
        round((np.linalg.norm(ear_m - TALKER) / C + 0.0524) * 16_000)
    ]  # Both lag by 2.4 ms.
    t20_s = -60 / np.polyfit(fitted / 16_000, decay_db[fitted], 1)[0]
    return 10 * np.log10(left[0]), 10 * np.log10(left[0] / late - 1), t20_s


def test_level_clarity_and_decay_in_an_l_shaped_room_are_near_those_of_pyroomacoustics():
    plan, walls, room = l_shaped(0.1, max_order=3, ray_tracing=True)
    room.set_ray_tracing(n_rays=4000, receiver_radius=0.35, time_thres=0.7)
    pyroomacoustics.random.seed(0)
    room.compute_rir()
    rng, head = np.random.default_rng(0), load_head("pair:0.04")
    home = Home(plan, walls, 0.6, rng)
    ours = [
        HomeRenderer(home, head, Source(TALKER), z, rng).response(np.array([x, y, 0]))[0]
        for x, y, z in EARS
    ]
    ours = np.array(list(map(band_figures, ours, EARS)))
    theirs = np.array(list(map(band_figures, (each[0] for each in room.rir), EARS)))
    print("level, C50, T20:", ours.round(2), theirs.round(2), sep="\n")
    assert np.abs(ours - theirs)[:, 0].max() < 2.5
    assert np.abs(ours - theirs)[:, 1].max() < 3
    assert ours[:, 2].mean() == pytest.approx(theirs[:, 2].mean(), rel=0.2)


CELL_M = 0.0125
STEP_S = CELL_M / C / np.sqrt(2)
STEPS = 1500


def solve_waves(air, source_m, listeners_m, pulse):
    """The plane wave equation by finite differences, with rigid walls."""
    x, y = (np.indices(np.rint(np.array(air.bounds[2:]) / CELL_M).astype(int)) + 0.5) * CELL_M
    inside = shapely.contains_xy(air, x, y)
    open_x = (inside[1:] & inside[:-1]) * np.float32(0.5)
    open_y = (inside[:, 1:] & inside[:, :-1]) * np.float32(0.5)
    pressure, change = np.zeros((2, *inside.shape), np.float32)
    source, listeners = (tuple((at_m / CELL_M).astype(int).T) for at_m in (source_m, listeners_m))
    heard = []
    for push in pulse:
        flow = (pressure[1:] - pressure[:-1]) * open_x
        change[:-1] += flow
        change[1:] -= flow
        flow = (pressure[:, 1:] - pressure[:, :-1]) * open_y
        change[:, :-1] += flow
        change[:, 1:] -= flow
        change[source] += 2 * push
        pressure += change
        heard.append(pressure[listeners])
    return np.transpose(heard)


def test_sound_bends_through_a_doorway_as_the_wave_equation_says():
    rooms = shapely.box(0, 0, 3, 4), shapely.box(3.1, 0, 6, 4)
    air = shapely.union_all([*rooms, shapely.box(2.9, 1.6, 3.2, 2.4)]).simplify(0)
    plan = Plan(air, 100.0, rooms)
    source_m = np.array([1.6, 0.9]) + CELL_M / 2
    listeners_m = np.mgrid[3.6:5.5:0.6, 0.6:3.5:0.4].reshape(2, -1).T + CELL_M / 2
    lag = (np.arange(STEPS) * STEP_S - 1e-3) * np.pi * 1000
    pulse = (1 - 2 * lag**2) * np.exp(-(lag**2))
    waves = fft.rfft(solve_waves(air, source_m, listeners_m, pulse), 4 * STEPS)

    hz = fft.rfftfreq(4 * STEPS, STEP_S) + 1e-6
    scenery = Scenery(plan, surfaces(plan, 0, 1 - 1e-12, 0))
    early, errors_db, shadowed = EarlyPaths(Edges(scenery), Source(np.append(source_m, 50))), [], []
    k, times_s = 2 * np.pi * hz / C, np.arange(4 * STEPS) * STEP_S
    lags_s = []
    for listener_m, wave in zip(listeners_m, waves, strict=True):
        paths = early.at(np.append(listener_m, 50))
        ours = np.zeros_like(wave)
        for length_m, gains in zip(flights_m(paths, listener_m), paths.gains, strict=True):
            # From a point's spherical spreading to a line's cylindrical one.
            gains = gains * np.exp(length_m * AIR_LOSS_PER_M / 2) * np.sqrt(length_m)
            ours += np.interp(np.log(hz), np.log(BANDS_HZ), gains) * np.exp(-1j * k * length_m)
        ours *= 4 * fft.rfft(pulse, 4 * STEPS) / np.sqrt(8j * np.pi * k) * (hz > 50)
        since_s = times_s - flights_m(paths, listener_m).min() / C - 1e-3
        errors_db.append([])
        for gate_s in 0.0015, 0.02:  # The first wave front, and with the early echoes.
            gate = np.clip((gate_s - since_s) / 1e-3, 0, 1)
            gated = np.abs(fft.rfft(fft.irfft([ours, wave * (hz > 50)]) * gate)) ** 2
            for centre_hz in 500, 1000, 2000:
                mine, true = gated[:, np.abs(np.log2(hz / centre_hz)) < 0.5].sum(axis=1)
                errors_db[-1].append(10 * np.log10(mine / true))
        first = fft.irfft([ours, wave]) * (since_s < 0.001)
        lags_s.append((signal.correlate(*first).argmax() - 4 * STEPS + 1) * STEP_S)
        shadowed.append(plan.walled_off(source_m, listener_m))
    errors_db = np.array(errors_db)
    print(f"{sum(shadowed)} of {len(shadowed)} in shadow; lag up to {np.abs(lags_s).max():.6f} s")
    print(
        "mean, RMS, worst dB:",
        errors_db.mean(axis=0).round(1),
        np.sqrt(np.mean(errors_db**2, axis=0)).round(1),
        np.abs(errors_db).max(axis=0).round(1),
    )
    assert sum(shadowed) > 20 and np.abs(lags_s).max() < 1e-4
    assert np.sqrt(np.mean(errors_db**2, axis=0)).max() < 2
