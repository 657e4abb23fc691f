"""A scene's sources: what each plays, and what renders it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from audition_core.typing import Array
from sim_bridge.acoustics.home.microphones import Microphones
from sim_bridge.acoustics.home.renderer import Home, HomeRenderer
from sim_bridge.acoustics.home.source import Source
from sim_bridge.acoustics.home.surfaces import Surfaces
from sim_bridge.acoustics.renderer import BLOCK, Renderer
from sim_bridge.acoustics.room import Room
from sim_bridge.acoustics.sounds import Fan, Playlist, another_voice, load_sounds
from sim_bridge.world.layout import Layout, random_stream

_TV_PAUSE_S = (0.0, 0.2)
_ECHO_BLOCKS = 20  # Twice the longest reverberation time.


@dataclass
class _Playing:
    renderer: Renderer | HomeRenderer
    read: Callable[[int], Array]
    gain: float = 1.0


class Sources:
    """In the order of `Layout.sources_m`. The first is the one to find, and alone can walk."""

    def __init__(self, world: Layout, microphones: Microphones, ears_m: float) -> None:
        settings, at = world.settings, world.placement
        stream = partial(random_stream, settings)
        self._renderer_at, self._talks = (
            _acoustics(world, microphones, ears_m),
            settings.directivity == "talker",
        )
        clips, pause_s = load_sounds(settings.sounds), (settings.min_pause_s, settings.max_pause_s)
        self._clips, self._pause_s, self._voices = clips, pause_s, stream("talkers")
        self._echoes: list[tuple[_Playing, int]] = []  # With the blocks that each has left.
        read = Playlist(clips, pause_s, stream("sounds")).read
        self._all = [_Playing(self._renderer(at.source_m, at.facing), read, settings.source_on)]
        if settings.second_source != "none":
            rng = stream("second source")
            if settings.second_source == "tv":
                read = Playlist(
                    another_voice(load_sounds(settings.tv_sounds), rng), _TV_PAUSE_S, rng
                ).read
            else:
                read = (
                    Fan(rng) if settings.second_source == "noise" else Playlist(clips, pause_s, rng)
                ).read
            renderer = self._renderer(at.second_source_m, at.second_facing)
            self._all.append(_Playing(renderer, read, 10 ** (settings.second_source_db / 20)))
        for talker in at.more_talkers:
            self.add(talker[:3], talker[3])

    def render(self, head_path: Array) -> Array:
        """The next block (BLOCK, channels) of them all."""
        heard = [
            each.renderer.render(np.float32(each.gain) * each.read(BLOCK), head_path)
            for each in [*self._all, *(echo for echo, _ in self._echoes)]
        ]
        self._echoes = [(echo, left - 1) for echo, left in self._echoes if left]
        return np.sum(heard, axis=0)

    def add(self, position_m: Array, facing: float) -> None:
        """One more talker, with a voice of its own."""
        (rng,) = self._voices.spawn(1)
        read = Playlist(another_voice(self._clips, rng), self._pause_s, rng).read
        self._all.append(_Playing(self._renderer(position_m, facing), read))

    def move(self, position_m: Array, facing: float, index: int = 0) -> None:
        """One is suddenly elsewhere, while its echoes die away where it was."""
        moved, silence = self._all[index], partial(np.zeros, dtype=np.float32)
        self._echoes.append((_Playing(moved.renderer, silence), _ECHO_BLOCKS))
        moved.renderer = self._renderer(position_m, facing)

    def silence(self) -> None:
        """The first sounds no more."""
        self._all[0].gain = 0.0

    def walk(self, position_m: Array, facing: float) -> None:
        """The first will get there by the end of the next block."""
        renderer = self._all[0].renderer
        assert isinstance(renderer, HomeRenderer), "the settings let nobody walk in the empty room"
        renderer.walk(Source(position_m, facing if self._talks else None))

    def _renderer(self, position_m: Array, facing: float) -> Renderer | HomeRenderer:
        return self._renderer_at(Source(position_m, facing if self._talks else None))


def _acoustics(
    world: Layout, microphones: Microphones, ears_m: float
) -> Callable[[Source], Renderer | HomeRenderer]:
    """What makes the renderer of a source."""
    settings = world.settings
    rng = random_stream(settings, "tail")
    if settings.is_home:
        surfaces = Surfaces.of(world.plan, settings.t60_s, random_stream(settings, "surfaces"))
        home = Home(world.plan, surfaces, settings.t60_s, rng)
        return lambda source: HomeRenderer(home, microphones, source, ears_m, rng)
    size_m = (settings.room_length_m, settings.room_width_m, settings.room_height_m)
    room = Room(size_m, settings.t60_s)
    return lambda source: Renderer(room, microphones, source.position_m, ears_m, rng)
