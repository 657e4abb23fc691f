"""What a moving head hears of one source in a home."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import fft, signal

from audition_core.audio import RATE_HZ
from audition_core.typing import Array
from sim_bridge.acoustics.home.beams import Scenery
from sim_bridge.acoustics.home.late_field import TAILS, LateField, Patches
from sim_bridge.acoustics.home.microphones import Microphones, channels
from sim_bridge.acoustics.home.paths import EarlyPaths, Edges, Paths
from sim_bridge.acoustics.home.source import Source
from sim_bridge.acoustics.home.surfaces import Surfaces
from sim_bridge.acoustics.home.synthesis import Responses, responses
from sim_bridge.acoustics.late_tail import PartitionedConvolution
from sim_bridge.acoustics.renderer import BLOCK
from sim_bridge.world.plan import Plan

# Filters are faded from pose to pose, which dulls high frequencies if the poses are far apart.
_EARLY_HOPS, _LATE_HOPS = 4, 2
# Paths are kept while the head is this near where they were found. Delays and directions still
# follow it exactly.
_EARLY_VALID_M, _LATE_VALID_M = 0.04, 0.08
_MEMORY = RATE_HZ
_LONGEST_ECHO = 3 * BLOCK  # 100 m, in samples. After that, silence needs no rendering.


class Home:
    """The acoustics of a plan, as far as they are the same for every source."""

    def __init__(
        self, plan: Plan, surfaces: Surfaces, t60_s: float, rng: np.random.Generator
    ) -> None:
        self.edges = Edges(Scenery(plan, surfaces))
        self.patches = Patches(plan, surfaces, rng)
        self.tail_s = t60_s + 0.1


class HomeRenderer:
    """Streams a source's signal to the ears. Straight ahead of it, the gain is 1 at 1 m.

    Everything comes `CENTRE_TAP` + `LEAD` samples (2.25 ms) later than its flight time.
    """

    def __init__(
        self,
        home: Home,
        head: Microphones,
        source: Source,
        ear_height_m: float,
        rng: np.random.Generator,
    ) -> None:
        self._paths = EarlyPaths(home.edges, source)
        self._field = LateField(home.patches, source, home.tail_s, rng)
        self._reverberate = PartitionedConvolution(self._field.tails, BLOCK)
        self._early = _MovingFilter(
            lambda at_m: self._paths.at(np.append(at_m, ear_height_m)), _EARLY_VALID_M, head, 1
        )
        self._late = _MovingFilter(self._field.at, _LATE_VALID_M, head, TAILS)

    def walk(self, source: Source) -> None:
        """The source will have got there, at the same height, by the end of the next block."""
        self._early.expire()
        if self._paths.walk(source):
            self._field.light(source)
            self._late.expire()

    def render(self, dry: Array, poses: Array) -> Array:
        """Ear signals (BLOCK, channels) for the next `dry` (BLOCK,) samples.

        `poses` (POSES_PER_BLOCK, 3) are evenly spaced from the block's start to the next one's.
        """
        steps = len(poses) - 1
        ears = self._early.process(dry[None], poses[:: steps // _EARLY_HOPS])
        ears += self._late.process(self._reverberate.process(dry), poses[:: steps // _LATE_HOPS])
        self._paths.stand()
        return ears.T

    def response(self, pose: Array) -> Array:
        """The response (channels, samples) for a listener who stands at `pose`."""
        tails = self._field.tails
        return self._early.response(pose, np.eye(1, tails.shape[1])) + self._late.response(
            pose, tails
        )


class _MovingFilter:
    """Filters some signals along the paths that reach a moving head."""

    def __init__(
        self, paths_at: Callable[[Array], Paths], valid_m: float, head: Microphones, signals: int
    ) -> None:
        self._paths_at, self._responses = paths_at, partial(responses, microphones=head)
        self._channels, self._valid_m = channels(head), valid_m
        self._found: tuple[Array, Paths] | None = None
        self._past = np.zeros((signals, 2 * _MEMORY), np.float32)
        self._now, self._quiet = _MEMORY, _MEMORY
        self._pose = np.full(3, np.nan)
        self._held: Responses | None = None

    def expire(self) -> None:
        """The paths have changed, even if the head stands still."""
        self._pose, self._found = np.full(3, np.nan), None

    def process(self, block: Array, poses: Array) -> Array:
        """The output (channels, BLOCK), with the head at even `poses` from its start to its end."""
        if self._now + 2 * BLOCK > self._past.shape[1]:
            self._past[:, :_MEMORY] = self._past[:, self._now - _MEMORY : self._now]
            self._now = _MEMORY
        self._past[:, self._now : self._now + BLOCK] = block
        start, self._now = self._now, self._now + BLOCK
        self._quiet = 0 if block.any() else self._quiet + BLOCK
        if self._quiet > _LONGEST_ECHO + BLOCK:
            self._pose, self._held = np.full(3, np.nan), None
            return np.zeros((self._channels, BLOCK), np.float32)
        held = self._held or self._at(poses[:1])
        if (poses == self._pose).all():
            return self._filtered(held, np.array([self._now]), BLOCK)[0]
        # Each pose is heard in the hop before it and in the hop after it.
        hop, new = BLOCK // (len(poses) - 1), self._at(poses[1:])
        heard = self._filtered(new, start + hop * np.arange(2, len(poses) + 1), 2 * hop)
        first = self._filtered(held, np.array([start + hop]), hop)
        leaving, arriving = np.concatenate([first, heard[:-1, :, hop:]]), heard[..., :hop]
        self._pose, self._held = poses[-1], replace(new, taps=new.taps[-1:])
        ramp = np.arange(hop, dtype=np.float32) / hop
        return np.hstack(list(leaving + (arriving - leaving) * ramp))

    def response(self, pose: Array, signals: Array) -> Array:
        """The output (channels, samples) at one pose, for whole `signals` (n, samples)."""
        self._found = None
        at, length = self._at(pose[None]), signals.shape[1]
        delayed = [
            np.pad(signals[which], (delay, 0))[:length]
            for which, delay in zip(at.signals, at.delays, strict=True)
        ]
        heard = signal.fftconvolve(np.array(delayed)[:, None], at.taps[0], axes=-1)
        return heard.sum(axis=0)[:, :length]

    def _at(self, poses: Array) -> Responses:
        here_m = poses[:, :2].mean(axis=0)
        if not self._found or np.linalg.norm(self._found[0] - here_m) > self._valid_m:
            self._found = here_m, self._paths_at(here_m)
        paths = self._found[1]
        if np.any(paths.shortened_m):  # That holds for one block.
            self._found = None
        if not len(paths.gains):  # Rooms away from the source, only the late field arrives.
            paths = Paths(
                np.ones((1, 3)), np.zeros(1), np.zeros((1, paths.gains.shape[1])), np.zeros(1, int)
            )
        return self._responses(paths, poses)

    def _filtered(self, filters: Responses, ends: Array, samples: int) -> Array:
        """For each pose, the `samples` (poses, channels, samples) that come before its end."""
        size = fft.next_fast_len(filters.taps.shape[-1] + samples, real=True)
        # The last pose's later hop is not known yet, and is not used.
        firsts = np.maximum(ends[:, None] - filters.delays - size, 0)
        spectra = fft.rfft(filters.taps, size)
        windows = [
            [
                self._past[row, first : first + size]
                for row, first in zip(filters.signals, each, strict=True)
            ]
            for each in firsts
        ]
        spectra *= fft.rfft(np.array(windows))[:, :, None]
        return fft.irfft(spectra.sum(axis=1), size)[..., -samples:]
