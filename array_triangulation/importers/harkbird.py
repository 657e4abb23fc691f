"""A HARKBird result folder: a table of tracks or a spectrum, and `sep_<id>.wav` if kept."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from array_triangulation.fingerprints import band_powers, paper_spectra, to_bytes
from array_triangulation.importers.harkbird_spectrum import spectrum_peaks
from array_triangulation.importers.tracks import TRACK_ROW, finished
from array_triangulation.stft import BIN_HZ, HOP_S, STEP_S, Analysis
from audition_core.audio.files import AudioFile
from audition_core.errors import InputError, NoAudioError
from audition_core.files.tables import read_table
from audition_core.geometry import unit_vectors
from audition_core.typing import Array

_TABLES = ("separated.csv", "sourcelist.csv", "df_separated.csv")
_PADDING_S = (0.5, 1.0)  # Before and after a track in sourcelist.csv.
_PERIOD_S = 0.2  # HARKBird's default.
_WINDOW_S = 0.5  # Of HARK's MUSIC; also its longest usual period and preroll.
_MAX_TRACKED_S = 10**6
_LARGEST = 10**9
_BINS = 8000 // BIN_HZ + 1
_FINGERPRINT_RANGE = 10**-2.5


@dataclass(frozen=True)
class HarkBirdFolder:
    """`period_s` is the time between HARK's reports, and so the error of a track's start."""

    tracks: Array
    period_s: float
    sounds: dict[int, tuple[Path, float]]
    """Each track's separated sound, and when that begins."""
    duration_s: float
    """Of the recording, if the folder has it as `remixed.wav`, or until the last track ends."""

    @classmethod
    def read(cls, folder: Path) -> "HarkBirdFolder":
        """The names' letter case does not matter."""
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        files = {file.name.lower(): file for file in folder.iterdir()}
        duration_s = 0.0
        if "remixed.wav" in files:
            with suppress(NoAudioError):
                duration_s = AudioFile.of(files["remixed.wav"]).duration_s
        if "separated.csv" in files:
            reports, period_s = _separated(files["separated.csv"])
        elif "sourcelist.csv" in files:
            reports, period_s = _source_list(files["sourcelist.csv"]), STEP_S
        elif "df_separated.csv" in files:
            reports, period_s = _data_frame(files["df_separated.csv"]), _PERIOD_S
            if not len(reports) and "spectrum.txt" in files:
                reports, period_s = _peaks(files["spectrum.txt"], duration_s)
                files = {}  # These tracks are not those of any separated sound.
        else:
            raise InputError(
                f"{folder}: holds none of separated.csv, sourcelist.csv and df_separated.csv"
            )
        reports = reports[np.lexsort((reports[:, 0], reports[:, 1]))]
        owns = np.split(reports, np.flatnonzero(np.diff(reports[:, 1])) + 1) if len(reports) else []
        if np.abs(reports).max(initial=0) > _LARGEST:
            raise InputError(f"{folder}: its table has a time or an id over {_LARGEST}")
        if sum(own[-1, 0] - own[0, 0] for own in owns) > _MAX_TRACKED_S:
            raise InputError(f"{folder}: its tracks add up to over {_MAX_TRACKED_S} s")
        sounds, preroll_s = {}, _preroll_s(files)
        for own in owns:
            if path := files.get(f"sep_{own[0, 1]:.0f}.wav"):
                with suppress(NoAudioError):
                    spare_s = AudioFile.of(path).duration_s - (own[-1, 0] - own[0, 0] + period_s)
                    lead_s = np.clip(spare_s / 2, 0, _WINDOW_S) if preroll_s is None else preroll_s
                    sounds[int(own[0, 1])] = path, own[0, 0] - lead_s
        tracks = np.concatenate([np.zeros(0, TRACK_ROW), *(_steps(own, period_s) for own in owns)])
        duration_s = max(float(tracks["time_s"].max(initial=0)) + STEP_S, duration_s)
        return cls(finished(tracks), period_s, sounds, duration_s)

    def sound(self, track: int, start_s: float, duration_s: float) -> tuple[Array, int]:
        """Samples and their rate, silent where the track's file has none."""
        path, begins_s = self.sounds[track]
        file = AudioFile.of(path)
        first, count = round((start_s - begins_s) * file.rate_hz), round(duration_s * file.rate_hz)
        samples, at = np.zeros(count, np.float32), min(max(-first, 0), count)
        for block in file.unchecked_blocks(max(first, 0), count - at):
            samples[at : at + len(block)] = block[:, 0]
            at += len(block)
        return np.nan_to_num(samples, posinf=0, neginf=0), file.rate_hz

    def describe(self, rows: Array) -> Array:
        """The `rows` with their fingerprints, less those in which a track outlives its sound."""
        heard = np.ones(len(rows), bool)
        for track in self.sounds.keys() & set(rows["id"].tolist()):
            own = np.flatnonzero(rows["id"] == track)
            samples, rate_hz = self.sound(track, rows["time_s"][own[0]], (len(own) + 1) * STEP_S)
            spectra = list(Analysis(rate_hz, 1, _BINS).push(samples[:, None]))[: len(own)]
            fingerprints = band_powers(np.arange(_BINS), np.abs(np.hstack(spectra)) ** 2)
            floor = 10 * np.percentile(fingerprints, 10, axis=(0, 1))
            fingerprints *= fingerprints > np.maximum(
                floor, _FINGERPRINT_RANGE * fingerprints.max()
            )
            steps = samples[: len(samples) // (len(own) + 1) * len(own)].reshape(len(own), -1)
            rows["print"][own], rows["print_db"][own] = to_bytes(fingerprints.reshape(len(own), -1))
            rows["spectrum"][own] = to_bytes(paper_spectra(steps))[0]
            rows["power"][own] = 10 * np.log10(np.mean(steps**2, axis=1) + 1e-20)
            heard[own] = fingerprints.any(axis=(1, 2)) | (rows["steady"][own] == 1)
        return rows[heard]


def is_result_folder(path: Path) -> bool:
    """Whether it holds one of HARKBird's tables."""
    return path.is_dir() and any(file.name.lower() in _TABLES for file in path.iterdir())


def _separated(path: Path) -> tuple[Array, float]:
    """Reports (time, id, elevation, azimuth), and the time between them."""
    reports = read_table(
        path, {"time": "", "sep": "", "theta": "rad", "phi": "rad"}, may_be_empty=True
    )
    if np.abs(reports[:, 2:]).max(initial=0) > 2 * np.pi + 0.01:
        raise InputError(f"{path}: Theta and Phi must be in radians, but look like degrees")
    reports[:, 0] *= HOP_S
    return reports, float(np.diff(np.unique(reports[:, 0])).min(initial=_WINDOW_S))


def _source_list(path: Path) -> Array:
    columns = {"start time": "s", "start azimuth": "", "end time": "s", "end azimuth": ""}
    ids, start_s, start_deg, end_s, end_deg = read_table(
        path, {"sep": "", **columns}, may_be_empty=True
    ).T
    before_s, after_s = np.outer(_PADDING_S, np.clip((end_s - start_s) / sum(_PADDING_S), 0, 1))
    ends = (start_s + before_s, start_deg), (end_s - after_s, end_deg)
    return np.vstack([np.column_stack([t, ids, 0 * t, np.radians(deg)]) for t, deg in ends])


def _data_frame(path: Path) -> Array:
    """HARKBird 4's tracks: each one's ends, and its course if a row is a single report."""
    columns = {"sep": "", "begin": "s", "end": "s", "doa begin": ""}
    ids, begin_s, end_s, begin_deg = read_table(path, columns, may_be_empty=True).T
    times_s, degrees = begin_s, begin_deg
    with suppress(InputError):
        times_s, degrees = read_table(path, {"time": "s", "doa": ""}).T
    during = (begin_s < times_s) & (times_s < end_s)
    reports = []
    for track in np.unique(ids):
        own = np.flatnonzero(ids == track)
        course = [(begin_s[own[0]], begin_deg[own[0]])]
        course += sorted(zip(times_s[own[during[own]]], degrees[own[during[own]]], strict=True))
        course.append((max(end_s[own].max() - _PERIOD_S, course[-1][0]), course[-1][1]))
        reports += [(time_s, track, 0, math.radians(deg)) for time_s, deg in course]
    return np.reshape(reports, (-1, 4))


def _peaks(spectrum: Path, duration_s: float) -> tuple[Array, float]:
    """The period is HARKBird's default, unless the recording's length shows another."""
    reports, rows = spectrum_peaks(spectrum)
    period_s = _PERIOD_S
    covered_s = duration_s - _WINDOW_S
    if duration_s and abs(covered_s - rows * period_s) > 2 * _WINDOW_S:
        period_s = max(round(covered_s / rows / HOP_S), 1) * HOP_S
    return reports * [period_s, 1, 1, 1], period_s


def _preroll_s(files: dict[str, Path]) -> float | None:
    """How long before its track a separated sound begins, if the folder shows it."""
    if "network.n" in files:
        text = files["network.n"].read_bytes()
        if frames := re.search(rb'name="PREROLL_LENGTH"[^>]*? value="(\d{1,4})"', text):
            return int(frames[1]) * HOP_S
    return None


def _steps(reports: Array, period_s: float) -> Array:
    times_s, ids, elevations, azimuths = reports.T
    first = math.floor(times_s[0] / STEP_S + 1e-6)
    steps = np.arange(first, max(round((times_s[-1] + period_s) / STEP_S), first + 1))
    track = np.zeros(len(steps), TRACK_ROW)
    track["time_s"], track["id"], track["activity"] = steps * STEP_S, ids[0], 1
    angles = (np.interp(track["time_s"], times_s, a) for a in (np.unwrap(azimuths), elevations))
    track["direction"] = unit_vectors(*angles)
    return track
