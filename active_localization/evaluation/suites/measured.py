"""`bearing` and `locate` on recordings that the project's renderer did not make."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyroomacoustics
from pyroomacoustics.directivities import MeasuredDirectivity, Rotation3D
from pyroomacoustics.doa import GridSphere
from scipy import signal

from active_localization.evaluation.case import HEADS, UNCHANGED, Case, Data, Metrics, Values
from active_localization.evaluation.suites.gcc_phat import gcc_phat_lateral
from active_localization.evaluation.trial import NEAR_M
from active_localization.offline import reports
from audition_core.audio import RATE_HZ
from audition_core.audio.files import read_audio
from audition_core.audio_table import AudioBlock
from audition_core.geometry import lateral_angle, unit_vectors
from audition_core.geometry.ellipses import semi_major_m
from audition_core.heads.files import load_head
from audition_core.heads.head import Head
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array
from binaural_frontend.bearing.direction import main_bearing
from binaural_frontend.settings import FrontendSettings
from sim_bridge.acoustics.renderer import Renderer
from sim_bridge.acoustics.room import Room
from sim_bridge.acoustics.sounds import Playlist, load_sounds

ROOMS = {"surrey_a": "Surrey A", "surrey_c": "Surrey C", "air_stairway": "Aachen stairway"}
_LISTEN_S = 3
_MOVE_S = 2
_STOPS = 8
_NOISE = 0.03  # 30 dB below the sound, echoes included.


def cases(
    data: Data, first_seed: int, runs: int = 15, settings: Values = UNCHANGED
) -> Iterator[Case]:
    """Every measured response with speech and with the event clips, and `runs` of the rest."""
    given = {"values": dict(settings)}
    sounds = ("speech", data.path("events"))
    index = measured_responses(data)
    for seed in range(first_seed, first_seed + 2 * len(index)):
        file, room, azimuth, _ = index[seed // 2 % len(index)]
        arguments = {"file": file, "azimuth": azimuth, "sounds": sounds[seed % 2], "seed": seed}
        yield Case("bearing", ROOMS[room], "front", seed, measured_bearing, arguments | given)
    for seed in range(first_seed, first_seed + 4 * runs):
        for head in HEADS:
            for side in ("front", "back"):
                arguments = {
                    "head": data.head(head),
                    "side": side,
                    "sounds": sounds[seed % 2],
                    "seed": seed,
                }
                yield Case("sides", head, side, seed, simulated_bearing, arguments | given)
    for seed in range(first_seed, first_seed + runs):
        for room, name in ROOMS.items():
            arguments = {"data": data, "room": room, "sounds": sounds[seed % 2], "seed": seed}
            yield Case("locate", name, "", seed, measured_path, arguments | given)
    arguments = {"head": data.head("CIPIC KEMAR"), "seed": first_seed}
    yield Case(
        "locate", "Rendered by pyroomacoustics", "", first_seed, reference_path, arguments | given
    )


def measured_responses(data: Data) -> list[tuple[Path, str, float, float]]:
    """The file, room, azimuth and distance of each."""
    index, rooms = Path(data.path("rooms/index.csv")), Path(data.path("rooms"))
    with index.open(encoding="utf-8-sig", newline="") as file:
        return [
            (
                rooms / row["file"],
                row["room"],
                np.radians(float(row["azimuth_deg"])),
                float(row["distance_m"]),
            )
            for row in csv.DictReader(file)
        ]


def measured_bearing(
    file: Path, azimuth: float, sounds: str, seed: int, values: Values = UNCHANGED
) -> Metrics:
    """One measured response."""
    return _bearing(read_audio(file).T, azimuth, sounds, np.random.default_rng(seed), values)


def simulated_bearing(
    head: str, side: str, sounds: str, seed: int, values: Values = UNCHANGED
) -> Metrics:
    """A source 1.5 m away at T60 0.5 s. The measured rooms have none behind the head."""
    rng = np.random.default_rng(seed)
    azimuth = np.radians(rng.uniform(-80, 80) + 180 * (side == "back"))
    source_m, towards = rng.uniform([2.2, 2.2, 1], [5.8, 3.8, 1]), rng.uniform(-np.pi, np.pi)
    renderer = Renderer(Room((8, 6, 3), 0.5), load_head(head), source_m, 1.0, rng)
    pose = np.append((source_m - 1.5 * unit_vectors(towards))[:2], towards - azimuth)
    return _bearing(renderer.response(pose), azimuth, sounds, rng, values)


def measured_path(
    data: Data, room: str, sounds: str, seed: int, values: Values = UNCHANGED
) -> Metrics:
    """Stops on a half circle round the source, each turned to the angle of a measured response."""
    rng = np.random.default_rng(seed)
    index = [entry for entry in measured_responses(data) if entry[1] == room]
    stops = []
    for towards, choice in zip(
        np.linspace(0, np.pi, _STOPS), rng.permutation(len(index)), strict=False
    ):
        file, _, azimuth, distance_m = index[choice]
        pose = np.append(-distance_m * unit_vectors(towards)[:2], towards - azimuth)
        stops.append((pose, read_audio(file).T))
    return _stop_and_listen(stops, np.zeros(2), sounds, rng, values)


def reference_path(
    head: str, seed: int, t60_s: float = 0.3, max_order: int = 24, values: Values = UNCHANGED
) -> Metrics:
    """Stops on an arc in a room that pyroomacoustics renders, head and all."""
    rng = np.random.default_rng(seed)
    room, source_m = Room((7, 5, 3), t60_s), np.array([4.2, 3.1, 1.3])
    stops = []
    for towards in np.linspace(0, 2.2, _STOPS):
        place_m = (source_m - rng.uniform(1, 1.8) * unit_vectors(towards))[:2]
        pose = np.append(place_m, towards + rng.uniform(-1.5, 1.5))
        stops.append((pose, reference_response(room, load_head(head), source_m, pose, max_order)))
    return _stop_and_listen(stops, source_m[:2], "speech", rng, values)


def reference_response(
    room: Room, head: Head, source_m: Array, pose: Array, max_order: int
) -> Array:
    """Pyroomacoustics' response (2, samples) for ears 1 m above the floor."""
    model = pyroomacoustics.ShoeBox(
        room.size_m,
        fs=RATE_HZ,
        materials=pyroomacoustics.Material(room.absorption),
        max_order=max_order,
    )
    model.add_source(source_m)
    for ear in range(2):
        turn = Rotation3D([float(pose[2])], "z", degrees=False)
        grid = GridSphere(cartesian_points=head.directions.T)
        directivity = MeasuredDirectivity(turn, grid, head.responses[:, ear].astype(float), RATE_HZ)
        model.add_microphone(np.append(pose[:2], 1.0), directivity=directivity)
    model.compute_rir()
    length = min(len(ear[0]) for ear in model.rir)
    return np.stack([ear[0][:length] for ear in model.rir])


def _heard(response: Array, playlist: Playlist, rng: np.random.Generator) -> Array:
    """Some seconds of sound through `response` (2, samples), and then a pause, as (samples, 2)."""
    dry = np.pad(playlist.read(_LISTEN_S * RATE_HZ), (0, _MOVE_S * RATE_HZ))
    wet = signal.fftconvolve(dry[None], response / np.sqrt(np.sum(response**2) / 2), axes=1)[
        :, : len(dry)
    ]
    return 0.01 * (wet + _NOISE * rng.standard_normal(wet.shape)).T


def _bearing(
    response: Array, azimuth: float, sounds: str, rng: np.random.Generator, values: Values
) -> Metrics:
    ears = _heard(response, Playlist(load_sounds(sounds), (0.3, 0.6), rng), rng)[
        : _LISTEN_S * RATE_HZ
    ]
    found = (main_bearing([ears], FrontendSettings.pick(values)) or [0.0])[0]
    lateral = lateral_angle(azimuth)
    metrics = {
        "lateral_deg": np.degrees(abs(lateral_angle(found) - lateral)),
        "gcc_phat_deg": np.degrees(abs(gcc_phat_lateral(ears, load_head()) - lateral)),
        "deaf_deg": np.degrees(abs(lateral)),
    }
    if abs(np.cos(azimuth)) > 0.01:  # At the very side there is no front or back.
        metrics["confused"] = bool(np.cos(found) * np.cos(azimuth) < 0)
    return metrics


def _stop_and_listen(
    stops: Sequence[tuple[Array, Array]],
    source_m: Array,
    sounds: str,
    rng: np.random.Generator,
    values: Values,
) -> Metrics:
    """`stops` are poses with their responses. The robot moves in the pauses."""
    playlist = Playlist(load_sounds(sounds), (0.3, 0.6), rng)
    ears = np.vstack([_heard(response, playlist, rng) for _, response in stops])
    times_s = (_LISTEN_S + _MOVE_S) * np.arange(len(stops))[:, None] + np.array(
        [0, _LISTEN_S + 0.5]
    )
    track = PoseTrack.of(times_s.ravel(), np.repeat([pose for pose, _ in stops], 2, axis=0))
    history = list(reports([AudioBlock(0.0, 0, ears)], track, values))
    places_m = [each.belief.position_m if each.belief else stops[0][0][:2] for each in history]
    report = history[-1]
    metrics: Metrics = {"deaf_m": np.linalg.norm(stops[0][0][:2] - source_m)}
    metrics["rmse_m"] = np.sqrt(np.mean(np.sum((np.array(places_m) - source_m) ** 2, axis=1)))
    if not report.belief:
        return metrics | {"error_m": metrics["deaf_m"], "near": False, "covered": False}
    offset_m = report.belief.position_m - source_m
    return metrics | {
        "error_m": np.linalg.norm(offset_m),
        "near": bool(np.linalg.norm(offset_m) <= NEAR_M),
        "covered": report.belief.covers(source_m),
        "semi_major_m": semi_major_m(report.belief.covariance),
    }
