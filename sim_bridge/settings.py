"""What can be chosen about a simulated scene."""

import math
from dataclasses import dataclass

from audition_core.errors import InputError
from audition_core.heads.mount import MountSettings
from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class SceneSettings(MountSettings):
    """The room, the source and the robot's sensors."""

    seed: int = setting(0, "Chooses all that is random.", "", (0, 2**31 - 1))
    room_length_m: float = setting(8.0, "Length of the room.", "m", (2, 50))
    room_width_m: float = setting(6.0, "Width of the room.", "m", (2, 50))
    room_height_m: float = setting(3.0, "Height of the room.", "m", (2, 20))
    t60_s: float = setting(0.5, "Reverberation time; 0 is anechoic.", "s", (0, 1))
    true_head: str = setting(
        "", "The head that the simulator hears with (SOFA, CIPIC .mat); empty for the MIT KEMAR."
    )
    sounds: str = setting(
        "speech", "What the source plays: an audio file, a folder of them, speech, beep or alarm."
    )
    source_place: str = setting(
        "random", "Where the source stands in the room.", choices=("random", "centre")
    )
    source_height_range_m: float = setting(
        0.5, "The source is up to this far above or below the ears.", "m", (0, 5)
    )
    min_pause_s: float = setting(0.5, "Shortest pause between sounds.", "s", (0, 600))
    max_pause_s: float = setting(3.0, "Longest pause between sounds.", "s", (0, 600))
    snr_db: float = setting(
        20.0, "Direct sound at 2 m over the microphones' own noise.", "dB", (-20, 120)
    )
    move_at_s: float = setting(
        0.0, "When the source is moved by 2 m; 0 for never.", "s", (0, 86_400)
    )
    source_on: bool = setting(True, "Without it, there is nothing to find.")
    second_source: str = setting(
        "none",
        "A steady noise, or a talker who plays `sounds` too.",
        choices=("none", "noise", "talker"),
    )
    second_source_db: float = setting(0.0, "Its level over the first source's.", "dB", (-60, 20))
    own_noise: bool = setting(False, "The robot has a fan, and motors that get louder with speed.")
    own_noise_db: float = setting(
        0.0, "Their level at top speed, over the source's at 2 m.", "dB", (-60, 20)
    )
    obstacles: int = setting(0, "Boxes on the floor, which sound passes through.", "", (0, 100))
    distance_drift: float = setting(0.0, "Odometry's error per distance driven.", "", (0, 0.2))
    turn_drift: float = setting(0.0, "Odometry's error per angle turned.", "", (0, 0.2))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_pause_s > self.max_pause_s:
            raise InputError("min_pause_s must not exceed max_pause_s")


@dataclass(frozen=True)
class RunSettings(Settings):
    """What runs a simulation, and for how long."""

    simulator: str = setting(
        "builtin",
        "What moves the robot. Gazebo needs the launch file.",
        choices=("builtin", "gazebo"),
    )
    duration_s: float = setting(60.0, "Simulated time; 0 runs until stopped.", "s", (0, 86_400))
    listeners: int = setting(
        0,
        "In real time, the clock starts once `ears/audio` has this many subscribers.",
        "",
        (0, 10),
    )

    @property
    def ticks(self) -> float:
        """How many ticks of 100 ms the run has."""
        return max(round(self.duration_s * 10), 1) if self.duration_s else math.inf
