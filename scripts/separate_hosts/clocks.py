"""How far the hosts' clocks may disagree: the live classes, with shifted stamps and no network."""

from itertools import islice

import numpy as np
from scoring import accuracy, table, tally

from array_triangulation.fusion.live import LiveFusion
from array_triangulation.listener import Step
from array_triangulation.listener.stream import ArrayStream
from array_triangulation.settings import FusionSettings, ListenerSettings, LiveSiteSettings
from array_triangulation.site_file.poses import Poses
from audition_core.audio_table import AudioBlock
from audition_core.microphones import Microphones
from audition_core.position_table import POSITION_ROW
from audition_core.typing import Array
from sim_bridge.site.layout import ARRAYS_M, MICROPHONES_M, RATE_HZ, YAWS_DEG
from sim_bridge.site.scene import SiteScene
from sim_bridge.site.settings import SiteSceneSettings

SEEDS = range(3)
DURATION_S = 60
SPREADS_MS = (0, 30, 50, 100, 120, 150, 500)
# With the uncertainties of a site file that states none.
POSES = Poses.measured(ARRAYS_M, np.radians(YAWS_DEG), np.array(0.1), np.radians(5.0))


def heard(scene: SiteScene) -> list[tuple[int, Step]]:
    """Each array's steps, in the order in which they are sent."""
    streams = [ArrayStream(Microphones(MICROPHONES_M), ListenerSettings()) for _ in ARRAYS_M]
    return [
        (array, step)
        for tick, block in enumerate(islice(scene.blocks(RATE_HZ // 10), 10 * DURATION_S))
        for array, stream in enumerate(streams)
        for step in stream.push(AudioBlock(tick / 10, tick * len(block), block[:, array], RATE_HZ))
    ]


def positions(steps: list[tuple[int, Step]], offsets_s: Array) -> Array:
    """What multi_array publishes if the arrays' clocks are that far ahead."""
    settings = FusionSettings()
    fusion, fixes = LiveFusion(POSES, settings, LiveSiteSettings().max_lag_s), []
    for array, step in steps:
        fusion.add(array, step.time_s + offsets_s[array], step.rows.copy(), step.time_s)
        fixes += fusion.fixes(step.time_s) or []
    return np.array([fix.row(settings.threshold) for fix in fixes], POSITION_ROW)


def main() -> None:
    """One clock is right, one ahead and one behind; which, changes with the seed."""
    scenes = [
        SiteScene(
            SiteSceneSettings(site_seed=seed, birds=3, trees_ha=0, wind_m_s=0, housing_error_deg=0)
        )
        for seed in SEEDS
    ]
    runs = [(heard(scene), scene.songs_before(DURATION_S)) for scene in scenes]
    lines = []
    for spread_ms in SPREADS_MS:
        offsets_s = np.array([-0.5, 0, 0.5]) * spread_ms / 1000
        tallies = [
            tally(positions(steps, np.roll(offsets_s, turn)), songs, 0, DURATION_S - 2)
            for turn, (steps, songs) in enumerate(runs)
        ]
        found, errors = map(np.concatenate, zip(*tallies, strict=True))
        lines.append({"Clocks apart": f"{spread_ms} ms", **accuracy(found, errors)})
    print(table(lines))


if __name__ == "__main__":
    main()
