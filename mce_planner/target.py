"""What the controller knows of the sources, and which one it is after."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from audition_core.geometry import to_world
from audition_core.typing import Array
from localizer.localizer import Report, State
from localizer.outputs.particle_table import read_particle_table
from mce_planner.navigation.obstacles import NARROW_M, OVERHEAD_M

_PLACED_M = 0.5
_ACTIVITIES = {
    State.SILENT: "waiting for a sound",
    State.SEARCHING: "listening",
    State.FOUND: "the source is found; listening in case it moves",
}


@dataclass(frozen=True, eq=False)
class Target:
    """The belief in one source: particles (n, 3) in the odometry's frame; n may be 0.

    Its `id` is 0 until it is confirmed. `others` are the other confirmed sources. `faint` says
    that none of them sounds, but that something has just been heard.
    """

    state: State
    particles_m: Array
    weights: Array
    id: int = 0
    last_s: float = -np.inf
    velocity_m_s: Array = field(default_factory=lambda: np.zeros(2))
    others: tuple["Target", ...] = ()
    faint: bool = False

    @classmethod
    def of(cls, report: Report | None) -> "Target":
        """The main source in the localizer's newest report, if there is one."""
        main = cls(State.SILENT, np.empty((0, 3)), np.empty(0))
        if not report:
            return main
        if report.belief:
            main = cls(report.state, report.belief.particles_m, report.belief.weights)
        listed = [
            cls(s.state, s.belief.particles_m, s.belief.weights, s.id, s.last_s, s.velocity_m_s)
            for s in report.sources
        ]
        return replace(main._among(listed, report.main_id), faint=report.faint)

    @classmethod
    def of_tables(cls, main: Array, rows: Array, particles: Array, ear_height_m: float) -> "Target":
        """The same from `source/particles`, `source/list` and `source/all_particles`."""
        listed = [
            cls(
                *read_particle_table(particles[particles["id"] == row["id"]], ear_height_m),
                int(row["id"]),
                float(row["last_s"]),
                np.nan_to_num(row["velocity"].astype(float), posinf=0, neginf=0),
            )
            for row in rows
        ]
        main_id = int(rows["id"][rows["main"] > 0].max(initial=0))
        return cls(*read_particle_table(main, ear_height_m))._among(listed, main_id)

    def _among(self, listed: list["Target"], main_id: int) -> "Target":
        own = next((each for each in listed if each.id == main_id), self)
        others = tuple(each for each in listed if each is not own and len(each.weights))
        return Target(*self.belief, own.id, own.last_s, own.velocity_m_s, others)

    @property
    def belief(self) -> tuple[State, Array, Array]:
        """What the planner takes."""
        return self.state, self.particles_m, self.weights

    @property
    def activity(self) -> str:
        """What a search does with such a belief, in words."""
        exploring = self.state is State.SEARCHING and not len(self.weights)
        return "exploring for a faint sound" if exploring else _ACTIVITIES[self.state]

    @cached_property
    def mean_m(self) -> Array:
        """The particles' mean (2,)."""
        return self.weights @ self.particles_m[:, :2]

    @property
    def is_placed(self) -> bool:
        """Whether most of the belief lies together."""
        return self._is_mostly_within(_PLACED_M)

    @property
    def is_in_the_way(self) -> bool:
        """Whether it sounds, has a narrow belief, and is not overhead."""
        height_m = float(self.weights @ self.particles_m[:, 2])
        narrow = self.state is State.FOUND or self._is_mostly_within(NARROW_M)
        return narrow and self.state is not State.SILENT and height_m < OVERHEAD_M

    def _is_mostly_within(self, radius_m: float) -> bool:
        near = np.linalg.norm(self.particles_m[:, :2] - self.mean_m, axis=1) < radius_m
        return bool(self.weights @ near > 0.5)

    def source(self, source_id: int) -> "Target | None":
        """The same sources, with another one as the target; nothing if that is not listed."""
        everyone = [replace(self, others=())] * bool(len(self.weights)) + list(self.others)
        chosen = next((each for each in everyone if each.id == source_id), None)
        return chosen and replace(chosen, others=tuple(e for e in everyone if e is not chosen))

    def unfound(self) -> list["Target"]:
        """Those of all the sources that sound, and are not found."""
        return [each for each in (self, *self.others) if each.state is State.SEARCHING]

    def in_frame(self, origin: Array) -> "Target":
        """The same in a frame in which its own has the pose `origin`."""
        places_m = to_world(origin, self.particles_m[:, :2])
        return replace(
            self,
            particles_m=np.column_stack([places_m, self.particles_m[:, 2]]),
            velocity_m_s=to_world(origin * [0, 0, 1], self.velocity_m_s),
            others=tuple(each.in_frame(origin) for each in self.others),
        )
