"""Where everything in a scene is. It needs no acoustics, so a launch file can use it too."""

import numpy as np

from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.files.maps import read_map
from audition_core.typing import Array
from sim_bridge.settings import SceneSettings
from sim_bridge.world.flats import generate_flat
from sim_bridge.world.home_placement import place_in_home
from sim_bridge.world.placement import Placement, place, scatter
from sim_bridge.world.plan import Plan
from sim_bridge.world.traced import trace_plan

_STREAMS = (
    *("places", "sounds", "tail", "noise", "wheels", "second source", "boxes", "ego-noise"),
    *("flat", "surfaces", "lidar", "talkers", "walker", "microphones"),
)
_MOST_FLATS = 500


def random_stream(settings: SceneSettings, name: str) -> np.random.Generator:
    """Each part of a scene has its own, so that changing one leaves the others as they were."""
    return np.random.default_rng(settings.seed).spawn(len(_STREAMS))[_STREAMS.index(name)]


class Layout:
    """In the plan's frame: a map's own, or else one with the lowest corner at its origin."""

    def __init__(self, settings: SceneSettings, placement: Placement | None = None) -> None:
        self.settings = settings
        if settings.is_home:
            self.plan, drawn = _home(settings)
            self.placement = placement or drawn
        else:
            self.placement = placement or place(settings, random_stream(settings, "places"))
            self.plan = _room(settings, self.placement)
        self.source_m = self.placement.source_m

    @property
    def sources_m(self) -> Array:
        """All sources (n, 3): the first, the second if there is one, and then further talkers."""
        two = self.settings.second_source != "none"
        first_m = [self.source_m, self.placement.second_source_m][: 1 + two]
        return np.vstack([first_m, self.placement.more_talkers[:, :3]])

    @property
    def sought(self) -> Array:
        """Which (n,) of the sources it is right to find: all but a TV or a noise."""
        all_talk = self.settings.second_source in ("none", "talker")
        return (np.arange(len(self.sources_m)) != 1) | all_talk

    @property
    def talkers_m(self) -> Array:
        """Those sources (k, 3)."""
        return self.sources_m[self.sought]


def _room(settings: SceneSettings, at: Placement) -> Plan:
    floor_m = np.array([settings.room_length_m, settings.room_width_m])
    free_m = np.array([at.start[:2], at.goal_m, at.source_m[:2]])
    boxes = scatter(settings.obstacles, floor_m, free_m, random_stream(settings, "boxes"))
    return Plan.room(floor_m, boxes, settings.room_height_m)


def _home(settings: SceneSettings) -> tuple[Plan, Placement]:
    """The map, or the first flat that has room for the scene."""
    places, flats = random_stream(settings, "places"), random_stream(settings, "flat")
    wanted = f"source_place {settings.source_place} and source_faces {settings.source_faces}"
    wanted += f" with loop_radius_m {settings.loop_radius_m}" * bool(settings.loop_radius_m)
    if settings.true_map:
        grid = read_map(path := user_path(settings.true_map))
        try:
            plan = trace_plan(grid, settings.room_height_m)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        if placement := place_in_home(settings, plan, places):
            return plan, placement
        raise InputError(f"{path}: has no room for the robot and a source 2 m away, for {wanted}")
    count = settings.rooms or int(flats.integers(2, 6))
    for _ in range(_MOST_FLATS):
        plan = generate_flat(count, settings.room_height_m, flats)
        if placement := place_in_home(settings, plan, places):
            return plan, placement
    raise InputError(f"no flat of {count} rooms has a place for {wanted}")
