"""What the topics and the tables' columns mean, which the code cannot tell."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from array_triangulation.doa_table import DOA_ROW
from array_triangulation.fingerprints import BANDS
from array_triangulation.listener.stream import separated_table
from audition_core.audio import RATE_HZ
from audition_core.audio_table import EARS, AudioBlock, audio_table, numbered
from audition_core.position_table import LABELS, POSITION_ROW
from binaural_frontend.frontend import CUE_ROW
from localizer.filter.hypotheses import HYPOTHESIS_ROW
from localizer.localizer import State
from localizer.outputs.particle_table import PARTICLE_ROW, SOURCE_PARTICLE_ROW
from localizer.outputs.source_table import SOURCE_ROW
from mce_planner.guard.state import STATE_ROW, Kind
from sim_bridge.site.node import TRUTH_ROW
from sim_bridge.source_table import PLACE_ROW, TRUE_SOURCE_ROW

# By heading.
TOPICS = {
    "Hearing": {
        "ears/audio": "100 ms of both ears, or of all microphones. "
        "A robot publishes it only with `publish_audio`.",
        "ears/heard": "When each usable block of audio began. It holds no sound.",
        "ears/cues": "Cues and bearing evidence",
        "ears/itd": "Time difference in s, for plotting; positive is left",
        "ears/ild": "Level difference in dB, for plotting; positive is left",
        "ears/ic": "Coherence from 0 to 1, for plotting",
    },
    "The source": {
        "source/estimate": "The position; nothing until a sound has been heard. "
        "The orientation means nothing.",
        "source/particles": "The belief, as weighted particles",
        "source/list": "Every confirmed source",
        "source/markers": "Each source with its id and 95% ellipse; a star marks the main one",
        "source/all_particles": "The belief in every confirmed source. The planner subscribes "
        "once there is more than one.",
        "source/faint": "Marks each 100 ms with a sound, unless that is steady or a listed source "
        "sounds. The planner then explores.",
        "source/map": "The walls that the belief has taken into account: the part of `map` within "
        "12 m, or else a grid of the scans. It is in the odometry's frame, and comes each second.",
        "map": "Nav2's or a SLAM system's map, if there is one. TF must place it.",
        "source/hypotheses": "The belief's modes: the separate places that fit",
        "source/status": "`message` is `silent`, `searching` or `found`. "
        "Values: `reason`, `time_s`, `entropy_nats`, and `last_heard_s`, which is when the source "
        "last sounded.",
    },
    "Driving": {
        "odom": "The base's pose",
        "scan": "The lidar",
        "goal_pose": "Where to go. Its orientation is ignored. A goal in another frame is "
        "transformed through TF, or refused. On a real base it is ignored while another node, "
        "such as Nav2, listens to it.",
        "planner/goal_pose": "The same, but always for this planner",
        "planner/cmd_vel": "What the planner wants. The simulation remaps it to `cmd_vel`.",
        "planner/goal": "Each goal that the planner accepts, in the frame in which it was given",
        "cmd_vel": "To the base, in its clock, and as a `Twist` if it takes those. On a real "
        "base only the guard drives; the others send zeros if it falls silent.",
        "guard/status": "`enabled` or `holding`, the `reason`, and `caveats`: what does not stop "
        "the base but leaves it less safe",
        "guard/state": "The newest order, and whether the base may move",
        "task/status": "How the newest order [stands](../robot/tasks.md#status), latched. "
        "Values: `reason`, `task`, `source_id`, and `order`, which counts the orders.",
        "hazard": "True stops the base. It may be latched.",
        "hazard_detection": "A TurtleBot 4's bumps, cliffs and wheel faults",
        "_do_not_use/hazard_detection": "The same, where a TurtleBot 4's base has it on Jazzy",
        "sensor_state": "A TurtleBot 3's bumper",
    },
    "Fixed arrays": {
        "<array>/audio": "An array's channels. Its node subscribes to them if it has no `device`, "
        "and otherwise publishes them only with `publish_audio`.",
        "<array>/doa": "The directions that it hears, every 100 ms, also when there are none",
        "<array>/separated": "The sound from each direction; from a `device`, only with "
        "`publish_audio`",
        "sources/positions": "Where the sounds are, twice a second while two arrays are heard from",
    },
    "For RViz": {
        "trajectory": "The last 50 m",
        "robot/markers": "The base and the head",
        "source/ellipse": "The 95% ellipse",
        "planner/rollouts": "Candidate moves",
        "sources/markers": "The arrays, the sounds by label, and the sources' 95% ellipses",
    },
    "Simulation and health": {
        "truth/source": "The source, placed in the odometry frame so that it is right relative "
        "to the robot. Of several talkers, the one nearest to the robot.",
        "truth/sources": "Every source, likewise",
        "truth/place": "Moves a source or adds a talker. `/diagnostics` says why it did not.",
        "truth/room": "The rectangle that holds the plan, likewise",
        "truth/obstacles": "The outlines of furniture and walls; their pose is the plan's frame",
        "truth/map": "The plan as a grid, likewise, for display. The robot is not given it",
        "truth/odom": "The true pose in the frame `room`, which is not in TF",
        "truth/birds": "The birds that are singing on the simulated site",
        "/clock": "Simulated time",
        "/diagnostics": "Whether audio, poses and directions arrive, and if not, why. The front "
        "end and each array add `level_db` for the last second, `noise_floor_db` (the 5th "
        "percentile of 10 s) and `real_time_factor`: seconds of audio for each second of its "
        "process's CPU time.",
    },
}


@dataclass(frozen=True)
class Table:
    """A key of `columns` may name several, with spaces between."""

    row: np.dtype[Any]
    about: str
    columns: dict[str, str]


def _audio_row(channels: list[str]) -> np.dtype[Any]:
    return audio_table(AudioBlock(0, 0, np.zeros((RATE_HZ // 10, len(channels)))), channels).dtype


def _codes(names: list[str]) -> str:
    return ", ".join(f"{code} `{name}`" for code, name in enumerate(names))


_STREAM = {"first_sample": "Its place in the stream; a jump is a gap", "rate_hz": "The sample rate"}
_COVARIANCE = {"covariance": "xx, xy, yx, yy in m²"}
TABLES = {
    "ears/audio": Table(
        _audio_row(list(EARS)),
        "One row, at 16 kHz, stamped at its first sample. With `mics` the columns of samples are "
        "`mic0`, `mic1` and so on, in the order of its table.",
        {**_STREAM, "left right": "The samples; full scale is 1"},
    ),
    "ears/cues": Table(
        CUE_ROW,
        "A row for each 25 ms.",
        {
            "time_s": "The middle of the frame",
            "itd_s ild_db ic": "The three cues; positive is left",
            "level_db": "Relative to full scale",
            "onset_weight steady_weight": "About the number of bins behind each kind of evidence",
            "onset_evidence steady_evidence": "By azimuth, from 0° in steps of 2°; "
            "higher is likelier",
            "spectrum_db": "The level in bands from 47 Hz to 7.8 kHz, 31 Hz or 7% wide",
            "sound": "0 in silence",
            "elevation": "Of the onsets' likeliest direction, in rad, if `aperture` has 2",
            "aperture": "What the microphones tell, as a sum. 0: the cone round `axis`; "
            "1: the azimuth; 2: the elevation; 4: only its size; 8: another program's bearings",
            "axis": "How far the cone's axis is turned left from the head's y, and raised, in rad",
            "centre_m": "The middle of the working microphones, in the head's frame",
        },
    ),
    "source/particles": Table(
        PARTICLE_ROW,
        "A row for each particle; none until a sound has been heard.",
        {
            "x y z": "In m; z is above the floor",
            "intensity": "The weight",
            "state": _codes([state.name.lower() for state in State]),
        },
    ),
    "source/list": Table(
        SOURCE_ROW,
        "A row for each source.",
        {
            "x y z": "In m; z is above the floor",
            "first_s last_s": "When it was first and last heard",
            "id": "Counts from 1, and is never given to another source",
            "state": _codes([state.name.lower() for state in State]),
            "main": "1 for the source that the other `source/` topics follow",
            "walking": "1 while it moves",
            "level_db": "As it would be heard from 1 m, relative to full scale",
            "velocity": "x and y, in m/s",
            "covariance": "xx, xy, yx, yy, in m²",
        },
    ),
    "source/all_particles": Table(
        SOURCE_PARTICLE_ROW,
        "250 rows for each source.",
        {"x y z intensity": "As in `source/particles`", "state": "Likewise", "id": "The source's"},
    ),
    "guard/state": Table(
        STATE_ROW,
        "One row.",
        {
            "order": "Counts the orders, refused ones too",
            "kind": _codes([kind.name.lower() for kind in Kind]),
            "live": "The order has not ended",
            "stopped": "`stop` was called, and no order has been accepted since",
            "commanding": "The base is moving on the guard's command, or just has been",
            "stamped": "`cmd_vel` is a `TwistStamped`",
            "reason": "Why the base may not move, in UTF-8 padded with zeros; empty if it may",
        },
    ),
    "source/hypotheses": Table(
        HYPOTHESIS_ROW,
        "A row for each mode, the likeliest first.",
        {"x y z": "In m", "id": "The rank", "weight": "Its share of the belief", **_COVARIANCE},
    ),
    "<array>/audio": Table(
        _audio_row(numbered(range(2))),
        "One row, of any length and at any common rate from 8 to 192 kHz, stamped at its first "
        "sample. Shown for 100 ms of two channels at 16 kHz.",
        {**_STREAM, "ch0 ch1": "The samples of each channel, numbered as in the site's `channels`"},
    ),
    "<array>/doa": Table(
        DOA_ROW,
        "A row for each source, in the array's own frame. The first seven columns are HARK's. "
        "Another program need send only `id`, `azimuth` and `elevation`, in at most 16 rows.",
        {
            "id": "The track, counted by each array for itself",
            "power": "In dB",
            "x y z": "The direction as a unit vector",
            "azimuth elevation": "In degrees, counter-clockwise from +x, and upwards",
            "votes": "About the number of frequency bins that agree",
            "time_s": "The beginning of the 100 ms, as in the stamp",
            "print_db": "The level of the fingerprint's peak",
            "print": "The fingerprint, a spectrogram of the separated sound: "
            f"frames of 10 ms with {BANDS} bands each, in half decibels with 255 at the peak",
            "spectrum": "Its mean 128-point spectrum, likewise",
            "steady": "1 for a sound that hardly pauses, such as a river",
            "systematic_deg random_deg": "The azimuth's standard deviations: the systematic part, "
            "and this row's random part. They are large for a low call, and 0 where unknown",
            "envelope_only": "1 from a device without `publish_audio`. All of a frame's power is "
            "then in the fingerprint's first band, and the spectrum is flat",
        },
    ),
    "<array>/separated": Table(
        separated_table({}, 24_000).dtype,
        "A row for each track. Shown at the default rate.",
        {"id": "As on `doa`", "rate_hz": "Twice `array_high_hz`", "samples": "100 ms of its sound"},
    ),
    "sources/positions": Table(
        POSITION_ROW,
        "A row for each sound and `window_s`, in `site_frame`.",
        {
            "x y z": "In m",
            "score": "From 0 to 1; a crossing that scores too little is a ghost",
            "sigma_m": "The horizontal standard deviation along the worst direction",
            **_COVARIANCE,
            "start_s end_s": "When the arrays heard it",
            "label": _codes(list(LABELS)),
            "arrays": "How many heard it",
            "by_sound": "0 if it rests on geometry and timing alone",
        },
    ),
    "truth/sources": Table(
        TRUE_SOURCE_ROW,
        "A row for each source.",
        {
            "x y z": "In m; z is above the floor",
            "id": "Counts from 1",
            "sought": "0 for a TV or a noise beside the source, and otherwise 1",
        },
    ),
    "truth/place": Table(
        PLACE_ROW,
        "One row, in the frame `odom`. The source then faces the robot, and walks no more.",
        {
            "x y": "In m. It must be 0.1 m from walls and furniture, and 0.4 m from the robot.",
            "id": "As on `truth/sources`, or 0 for one more talker, up to 17 sources in all",
        },
    ),
    "truth/birds": Table(TRUTH_ROW, "A row for each bird.", {"x y z": "Its perch, in m"}),
}
