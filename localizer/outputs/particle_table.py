"""The belief as the table on `source/particles`, which is all that the planner needs."""

import numpy as np

from audition_core.codec import MalformedMessageError
from audition_core.typing import Array
from localizer.belief import systematic_draw
from localizer.localizer import Report, State

PARTICLE_ROW = np.dtype(
    [
        ("x", "f4"),
        ("y", "f4"),
        ("z", "f4"),  # Above the floor.
        ("intensity", "f4"),  # The weight, under the name by which RViz colours it.
        ("state", "u4"),  # A `State`, in every row, so that it cannot arrive apart from them.
    ]
)
SOURCE_PARTICLE_ROW = np.dtype([*PARTICLE_ROW.descr, ("id", "u4")])
_FOR_EACH_SOURCE = 250


def particle_table(report: Report, ear_height_m: float) -> Array:
    """`PARTICLE_ROW`s; none while there is no belief."""
    belief = report.belief
    rows = np.zeros(len(belief.weights) if belief else 0, PARTICLE_ROW)
    if belief:
        rows["x"], rows["y"], rows["z"] = (belief.particles_m + np.array([0, 0, ear_height_m])).T
        rows["intensity"], rows["state"] = belief.weights, report.state
    return rows


def all_particles_table(report: Report, ear_height_m: float) -> Array:
    """`SOURCE_PARTICLE_ROW`s: some particles of each source, all of one weight."""
    tables = np.zeros((len(report.sources), _FOR_EACH_SOURCE), SOURCE_PARTICLE_ROW)
    for rows, source in zip(tables, report.sources, strict=True):
        drawn = systematic_draw(source.belief.weights, len(rows), np.random.default_rng(0))
        rows["x"], rows["y"], rows["z"] = (
            source.belief.particles_m[drawn] + [0, 0, ear_height_m]
        ).T
        rows["intensity"], rows["state"], rows["id"] = 1 / len(rows), source.state, source.id
    return tables.ravel()


def read_particle_table(rows: Array, ear_height_m: float) -> tuple[State, Array, Array]:
    """The state, the particles (n, 3) with height over the ears, and their weights."""
    particles_m = np.stack([rows["x"], rows["y"], rows["z"] - ear_height_m], axis=1)
    weights = rows["intensity"].astype(float)
    if not len(rows):
        return State.SILENT, particles_m, weights
    sound = (np.abs(particles_m) < 1e8).all() and weights.min() >= 0 and 0 < weights.sum() < np.inf
    if not sound or rows["state"][0] > max(State):
        raise MalformedMessageError("the particles are not finite, or have no weight")
    return State(rows["state"][0]), particles_m, weights / weights.sum()
