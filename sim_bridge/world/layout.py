"""Where everything in a scene is. It needs no acoustics, so a launch file can use it too."""

import numpy as np

from audition_core.typing import Array
from sim_bridge.settings import SceneSettings
from sim_bridge.world.obstacles import scatter
from sim_bridge.world.placement import Placement, place

_STREAMS = ("places", "sounds", "tail", "noise", "wheels", "second source", "boxes", "ego-noise")


def random_stream(settings: SceneSettings, name: str) -> np.random.Generator:
    """Each part of a scene has its own, so that changing one leaves the others as they were."""
    return np.random.default_rng(settings.seed).spawn(len(_STREAMS))[_STREAMS.index(name)]


class Layout:
    """In the room's frame, which has a corner at its origin."""

    def __init__(self, settings: SceneSettings, placement: Placement | None = None) -> None:
        self.settings = settings
        self.floor_m: Array = np.array([settings.room_length_m, settings.room_width_m])
        self.placement = at = placement or place(settings, random_stream(settings, "places"))
        self.source_m = at.source_m
        free_m = np.array([at.start[:2], at.goal_m, at.source_m[:2]])
        self.boxes = scatter(
            settings.obstacles, self.floor_m, free_m, random_stream(settings, "boxes")
        )

    @property
    def talkers_m(self) -> Array:
        """The sources (n, 3) that it is right to find."""
        two = self.settings.second_source == "talker"
        return np.array([self.source_m, self.placement.second_source_m][: 1 + two])

    @property
    def corners_m(self) -> Array:
        """The floor's corners (4, 2)."""
        return self.floor_m * [[0, 0], [1, 0], [1, 1], [0, 1]]

    @property
    def box_corners_m(self) -> Array:
        """The obstacles' corners (n, 4, 2)."""
        return np.stack([self.boxes[:, [0, 1, 1, 0], 0], self.boxes[:, [0, 0, 1, 1], 1]], axis=-1)
