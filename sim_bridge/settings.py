"""What can be chosen about a simulated scene."""

import math
from dataclasses import dataclass

from audition_core.errors import InputError
from audition_core.heads.mount import MountSettings
from audition_core.microphones.settings import MicrophoneSettings
from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class OdometrySettings(Settings):
    """The errors of the simulated wheels and gyro."""

    distance_drift: float = setting(0.0, "Odometry's error per distance driven.", "", (0, 0.2))
    turn_drift: float = setting(0.0, "Odometry's error per angle turned.", "", (0, 0.2))
    wheel_mismatch: float = setting(
        0.0, "The share by which one wheel is larger than the other.", "", (0, 0.05)
    )
    wheel_noise: float = setting(0.0, "Each wheel's random creep on the floor.", "m/√m", (0, 0.05))
    slips_per_m: float = setting(0.0, "How often a wheel loses its grip.", "1/m", (0, 10))
    slip_at_s: float = setting(0.0, "When one slips for certain; 0 for never.", "s", (0, 86_400))
    slip_deg: float = setting(
        3.0, "How far that slip turns the base, and the mean of the others.", "deg", (0, 90)
    )
    heading_from: str = setting(
        "wheels", "A gyro feels a slip's turn, but has a bias.", choices=("wheels", "gyro")
    )
    gyro_bias_deg_s: float = setting(0.0, "The gyro's bias at the start.", "deg/s", (-5, 5))
    gyro_wander_deg_s: float = setting(
        0.0, "How far the bias wanders in a few minutes.", "deg/s", (0, 5)
    )
    gyro_noise_deg: float = setting(0.0, "The gyro's angle random walk.", "deg/√s", (0, 5))

    def __post_init__(self) -> None:
        super().__post_init__()
        errs = self.gyro_bias_deg_s or self.gyro_wander_deg_s or self.gyro_noise_deg
        if errs and self.heading_from != "gyro":
            raise InputError("a gyro's errors need heading_from gyro")


@dataclass(frozen=True)
class SceneSettings(OdometrySettings, MountSettings, MicrophoneSettings):
    """The room or home, the source and the robot's sensors."""

    seed: int = setting(0, "Chooses all that is random.", "", (0, 2**31 - 1))
    floor_plan: str = setting(
        "room", "One empty room, or a generated, furnished flat.", choices=("room", "flat")
    )
    true_map: str = setting(
        "", "A map_server YAML file to take the plan from instead. The robot is not given it."
    )
    rooms: int = setting(0, "Rooms in the flat; 0 for two to five, by the seed.", "", (0, 5))
    room_length_m: float = setting(8.0, "Length of the empty room.", "m", (2, 50))
    room_width_m: float = setting(6.0, "Width of the empty room.", "m", (2, 50))
    room_height_m: float = setting(3.0, "Height of the ceiling.", "m", (2, 20))
    t60_s: float = setting(0.5, "Reverberation time; 0 is anechoic.", "s", (0, 1))
    true_head: str = setting(
        "",
        "The head that the simulator hears with (SOFA, CIPIC .mat), unless it has `mics`; "
        "empty for the MIT KEMAR.",
    )
    mic_gain_sigma_db: float = setting(
        0.0, "How far the gains of the microphones in `mics` differ by chance.", "dB", (0, 6)
    )
    mic_place_sigma_m: float = setting(
        0.0, "How far each is from its place, along each axis.", "m", (0, 0.01)
    )
    sounds: str = setting(
        "speech",
        "What it plays: an audio file, a folder of them, speech, beep, alarm or smoke_alarm.",
    )
    source_place: str = setting(
        "random",
        "Where the source is. `centre` is for the empty room. The rest are for homes, as seen from "
        "the start: `hidden` is by walls or furniture, and `round_corner` by walls, in one room.",
        choices=("random", "centre", "in_sight", "hidden", "round_corner", "other_room"),
    )
    directivity: str = setting(
        "talker",
        "How sources radiate in a home. In the empty room they radiate evenly.",
        choices=("talker", "even"),
    )
    source_faces: str = setting(
        "anywhere",
        "Where a talker in a home faces: also `away` from the start, or a `wall` 0.5 to 0.9 m off.",
        choices=("anywhere", "away", "wall"),
    )
    loop_radius_m: float = setting(
        0.0, "In a home, the start has room for a left-hand circle of this radius.", "m", (0, 2)
    )
    source_height_m: float = setting(
        0.0, "Its height above the floor; 0 for one near the ears'.", "m", (0, 20)
    )
    source_height_range_m: float = setting(
        0.5, "Such a source is up to this far above or below the ears.", "m", (0, 5)
    )
    min_pause_s: float = setting(0.5, "Shortest pause between sounds.", "s", (0, 600))
    max_pause_s: float = setting(3.0, "Longest pause between sounds.", "s", (0, 600))
    snr_db: float = setting(
        20.0, "Direct sound at 2 m over the microphones' own noise.", "dB", (-20, 120)
    )
    move_at_s: float = setting(
        0.0, "When the source is moved by 2 m; 0 for never.", "s", (0, 86_400)
    )
    sound_until_s: float = setting(
        0.0, "When the source falls silent for good; 0 for never.", "s", (0, 86_400)
    )
    source_legs: bool = setting(
        False, "The source is a person who stands on the floor, on legs that the lidar sees."
    )
    source_on: bool = setting(True, "Without it, there is nothing to find.")
    second_source: str = setting(
        "none",
        "A steady noise, a talker who plays `sounds` too, or a TV.",
        choices=("none", "noise", "talker", "tv"),
    )
    second_source_db: float = setting(0.0, "Its level over the first source's.", "dB", (-60, 20))
    tv_sounds: str = setting("speech", "What the TV plays without a break; as for `sounds`.")
    more_talkers: int = setting(
        0, "Further talkers in a home, as loud as the first, with voices of their own.", "", (0, 15)
    )
    walk_m_s: float = setting(0.0, "How fast the first source walks about a home.", "m/s", (0, 1.5))
    walk_until_s: float = setting(0.0, "When it stops; 0 for never.", "s", (0, 86_400))
    own_noise: bool = setting(False, "The robot has a fan, and motors that get louder with speed.")
    own_noise_db: float = setting(
        0.0, "Their level at top speed, over the source's at 2 m.", "dB", (-60, 20)
    )
    obstacles: int = setting(
        0, "Boxes in the empty room, which sound passes through.", "", (0, 100)
    )
    lidar_noise_m: float = setting(0.0, "Standard deviation of each range.", "m", (0, 0.1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_pause_s > self.max_pause_s:
            raise InputError("min_pause_s must not exceed max_pause_s")
        if self.source_height_m >= self.room_height_m:
            raise InputError("source_height_m must be below room_height_m")
        if self.is_home and (self.obstacles or self.source_place == "centre"):
            raise InputError("obstacles and source_place centre are for the empty room, not a home")
        named: tuple[str, ...] = (
            "rooms",
            "loop_radius_m",
            "source_faces",
            "more_talkers",
            "walk_m_s",
        )
        named += ("source_place",) * (self.source_place != "centre")
        for name in named * (not self.is_home):
            if getattr(self, name) != self.declarations()[name].default:
                raise InputError(f"this {name} needs floor_plan flat, or a true_map")
        if self.walk_m_s and self.move_at_s:
            raise InputError("a source either walks or is moved; unset walk_m_s or move_at_s")
        if self.rooms == 1 and self.source_place == "other_room":
            raise InputError("source_place other_room needs two rooms or more")

    @property
    def is_home(self) -> bool:
        """Whether the scene has a plan of its own, and not the empty room."""
        return self.floor_plan == "flat" or bool(self.true_map)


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
