"""Channels that would deafen an array or bend its bearings: hissing, clipped or copied ones."""

from dataclasses import replace

import numpy as np
from scipy import fft, ndimage

from array_triangulation.listener.files import ArrayFile
from audition_core.audio.faults import flat
from audition_core.audio.files import AudioFile
from audition_core.errors import InputError
from audition_core.microphones import Microphones
from audition_core.typing import Array

LEFT_OUT = "; that part of the recording was left out"
"""Ends the fault of a chunk in which the recorder did not work."""
_LOOKS, _LOOK_S, _FRAME_S = 20, 0.1, 0.025
_HISS, _OFTEN = 10.0, 0.25  # Times the other channels' power, in that share of the frames.
_LOUD_HISS = 5e-4  # Of full scale's power.
_CELL, _STEADY = (4, 8), 3.0  # Frames and bins, in which noise stays under this times its median.
_RAIL = 0.999  # Of a channel's peak.
# Shares of the samples. A loud song may clip every channel for a moment, and keeps its direction.
_CLIPS, _CLIPS_ALONE, _CLIPS_THROUGHOUT = 2e-3, 10.0, 0.2


def screened(
    file: ArrayFile, start_s: float, duration_s: float
) -> tuple[ArrayFile | None, list[str]]:
    """The file with only its sound channels, if they make an array, and the faults."""
    frames = _frames(file, start_s, duration_s)
    if not frames.size:
        return file, []
    samples = frames.reshape(len(frames), -1)
    live = ~flat(samples.T)
    if not live.any():
        return file, []
    clips = _clipped_shares(samples) * live
    clipped = clips > min(max(_CLIPS, _CLIPS_ALONE * np.median(clips[live])), _CLIPS_THROUGHOUT)
    hissing, copies = _hissing(frames, live & ~clipped), _copies(samples, live)
    names = np.array(file.channels)
    causes = [f"channel {name} clips" for name in names[clipped]]
    causes += [f"channel {name} hisses" for name in names[hissing]]
    causes += [f"channels {names[one]} and {names[other]} are identical" for one, other in copies]
    if not causes:
        return file, [f"{file.path}: it clips; lower the gain"] * bool(clips.max() > _CLIPS)
    good = live & ~clipped & ~hissing & ~np.isin(np.arange(len(names)), copies)
    if microphones := _as_good(file.microphones, good):
        bad = names[live & ~good]
        which = "it was" if len(bad) == 1 else "those were"
        faults = [f"{file.path}: {', '.join(causes)}, so {which} left out"]
        return replace(file, channels=names[good].tolist(), microphones=microphones), faults
    causes = ["every channel clips"] if clipped[live].all() else causes
    return None, [f"{file.path}: {', '.join(causes)}{LEFT_OUT}"]


def deafness(file: AudioFile, start_s: float, duration_s: float) -> list[str]:
    """Why nothing was heard, if the recorder was at fault and the wood not merely quiet."""
    if all(flat(block).all() for block in file.blocks(start_s, duration_s)):
        return [f"{file.path}: holds only digital silence{LEFT_OUT}"]
    if duration_s < _LOOKS * _LOOK_S:  # One song may fill so short a clip.
        return []
    # A few looks may miss the sounds, so a fault that they show is checked throughout.
    fault = _noise(_frames(file, start_s, duration_s))
    fault = fault and _noise(_frames(file, start_s, duration_s, whole=True))
    return [f"{file.path}: {fault}{LEFT_OUT}"] if fault else []


def _noise(frames: Array) -> str:
    if not frames.size:
        return ""
    if _clipped_shares(frames.reshape(len(frames), -1)).min() > _CLIPS_THROUGHOUT:
        return "it clips throughout"
    if _treble(frames).mean() < frames.var() or frames.var() < _LOUD_HISS:
        return ""
    powers = np.mean([np.abs(fft.rfft(own)[:, 1:]) ** 2 for own in frames], axis=0)
    cells = ndimage.uniform_filter(powers, _CELL, mode="wrap")
    return "holds only loud hiss" if (cells < _STEADY * np.median(cells, axis=0)).all() else ""


def _frames(file: AudioFile, start_s: float, duration_s: float, whole: bool = False) -> Array:
    """(channels, n, samples), from short looks at that part of the file unless `whole`."""
    looks, look_s = int(np.clip(duration_s / _LOOK_S, 1, _LOOKS)), _LOOK_S
    if whole or file.path.suffix.lower() == ".mp3":  # After a seek, its first frames are garbled.
        looks, look_s = 1, duration_s if whole else looks * _LOOK_S
    starts_s = start_s + duration_s * np.arange(looks) / looks
    blocks = [block for at_s in starts_s for block in file.blocks(at_s, look_s)]
    samples = np.vstack([np.zeros((0, len(file.channels)), np.float32), *blocks])
    size = round(_FRAME_S * file.rate_hz)
    count = len(samples) // size
    return samples[: count * size].T.copy().reshape(len(file.channels), count, size)


def _treble(frames: Array) -> Array:
    """Each frame's power (n, channels) without the wind's rumble."""
    return np.mean(np.diff(frames) ** 2, axis=2).T + 1e-30


def _clipped_shares(samples: Array) -> Array:
    """Of the samples in a flat top, at whatever level the recorder's range ends."""
    high, low = samples.max(axis=1), samples.min(axis=1)
    tops = (samples >= _RAIL * high[:, None]) | (samples <= _RAIL * low[:, None])
    steps = np.abs(np.diff(samples))
    # Faint noise, with only a few of the converter's steps, also sits at its peak.
    fine = high - low > 100 * steps.min(axis=1, where=steps > 0, initial=np.inf)
    return tops.mean(axis=1) * (fine | (np.maximum(high, -low) > 0.9))


def _hissing(frames: Array, among: Array) -> Array:
    if among.sum() < 2:
        return np.zeros_like(among)
    powers = _treble(frames)
    usual = np.sort(powers[:, among], axis=1)[:, (among.sum() - 1) // 2]
    loud = among & (np.mean(powers > _HISS * usual[:, None], axis=0) > _OFTEN)
    # With as many quiet channels as loud ones, those that rise with a sound are the ones that hear.
    rises = powers.max(axis=0) / np.median(powers, axis=0)
    return loud & ((2 * loud.sum() < among.sum()) | (2 * rises < usual.max() / np.median(usual)))


def _copies(samples: Array, live: Array) -> list[tuple[int, int]]:
    """A copied channel would put every sound on the plane between two microphones."""
    seen: dict[bytes, int] = {}
    pairs = [(seen.setdefault(samples[n].tobytes(), n), n) for n in map(int, np.flatnonzero(live))]
    return [(one, other) for one, other in pairs if one != other]


def _as_good(microphones: Microphones, good: Array) -> Microphones | None:
    """Those that are left, unless they would confuse directions that all of them can tell."""
    try:
        left = microphones.only(good)
    except InputError:
        return None
    return left if microphones.ambiguity or not left.ambiguity else None
