from active_localization.evaluation.case import Data
from active_localization.evaluation.closed_loop import ClosedLoop
from active_localization.evaluation.homes import tasks
from active_localization.evaluation.report.cells import Runs
from sim_bridge.settings import SceneSettings

EASY = {"t60_s": 0, "room_length_m": 4, "room_width_m": 4, "source_legs": True}


def test_the_rows_differ_in_legs_calls_and_walking(data):
    scenes = {
        c.row: SceneSettings.pick(c.arguments["values"]) for c in tasks.cases(Data(data), 2, 1)
    }
    assert [(s.source_legs, s.sound_until_s, s.walk_m_s) for s in scenes.values()] == [
        (True, 0, 0),
        (True, 2.5, 0),
        (False, 0, 0.15),
        (False, 0, 0),
        (False, 2.5, 0),
    ]
    assert [s.source_place for s in scenes.values()].count("other_room") == 2


def test_a_source_falls_silent_when_it_should():
    loop = ClosedLoop(EASY | {"sound_until_s": 2.5, "snr_db": 120, "max_pause_s": 0.5})
    levels = [loop.simulator.step(loop.simulator.base.twist).ears.std() for _ in range(50)]
    assert max(levels[27:]) < 1e-3 * max(levels[15:25])


def test_one_call_in_a_dry_room_brings_the_robot_and_makes_the_tables():
    run = tasks.approached(EASY | {"sound_until_s": 2.5})
    assert run["near"] and not run["wrongly_arrived"] and not run["bumps"]
    assert 0.3 < run["gap_m"] < run["nearest_m"] - 0.22 and abs(run["azimuth_deg"]) < 15
    follow = {"row": tasks.FOLLOWING, "with": 0.9, "with_from_start": 0.8, "bumps": 2}
    follow |= {"nearest_m": 0.6, "gap_m": 0.2}
    text = tasks.tables(Runs([run | {"row": tasks.ONE_CALL, "column": "In sight"}, follow]))
    assert "| One call: in sight | 1 |" in text and "| Following | 1 | 90 | 80 |" in text
    assert "| Following | 1 of 1 | 0.60 | 0.20 | 1 |" in text
