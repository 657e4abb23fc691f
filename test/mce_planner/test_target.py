from dataclasses import replace

import numpy as np
import pytest

from localizer.belief import Belief
from localizer.listing.source import Source
from localizer.localizer import Report, State
from localizer.outputs.particle_table import all_particles_table, particle_table
from localizer.outputs.source_table import source_table
from mce_planner.target import Target

PLACES_M = {1: (3.0, 0.0), 2: (0.0, 1.0), 3: (-2.0, 0.0)}


def report(*states):
    sources = []
    for (number, place_m), state in zip(PLACES_M.items(), states, strict=True):
        belief = Belief(np.tile([*place_m, 0], (4, 1)), np.full(4, 0.25), place_m, np.eye(2))
        sources.append(Source(number, state, "", belief, 0, 0, number, True, np.array([0.5, 0])))
    main = Report(0.0, np.zeros(3), states[0], "", sources[0].belief)
    return replace(main, sources=tuple(sources), main_id=1)


def test_the_tables_give_what_the_report_does_and_can_change_frame():
    heard = report(State.FOUND, State.SEARCHING, State.SILENT)
    tables = [table(heard, 0.3) for table in (particle_table, source_table, all_particles_table)]
    for main in Target.of(heard), Target.of_tables(*tables, 0.3):
        assert (main.id, main.state, main.source(4)) == (1, State.FOUND, None)
        third = main.in_frame(np.array([1, 0, np.pi / 2])).source(3)
        assert (third.state, third.last_s) == (State.SILENT, 3)
        assert [*third.mean_m, *third.velocity_m_s] == pytest.approx([1, -2, 0, 0.5])
        assert [each.id for each in third.others] == [1, 2]


def test_only_sources_that_sound_and_are_not_found_are_sought():
    main = Target.of(report(State.FOUND, State.SEARCHING, State.SILENT))
    assert [each.id for each in main.unfound()] == [2]
