"""What can be chosen about the front end."""

from dataclasses import dataclass

from audition_core.errors import InputError
from audition_core.microphones.settings import ChannelSettings
from audition_core.settings import setting


@dataclass(frozen=True)
class InputSettings(ChannelSettings):
    """Where the sound comes from."""

    odas_hop_s: float = setting(
        128 / 16_000, "For ODAS's files: its hopSize over its fS.", "s", (1e-4, 0.1)
    )
    audio_topic: str = setting(
        "",
        "Capture nothing, and listen to this topic: our audio table, audio_common's PCM, "
        "odas_ros's `sst` or `ssl`, or a `doa` table.",
    )


@dataclass(frozen=True)
class FrontendSettings(InputSettings):
    """The head model and which sound counts as evidence."""

    head: str = setting(
        "", "The robot's head: a file, `sphere:METRES` or `pair:METRES`; empty for the MIT KEMAR."
    )
    swap_ears: bool = setting(
        False, "The first channel is the right ear, or the array is mirrored."
    )
    audio_delay_s: float = setting(
        0.0, "How much later than odometry the audio is stamped.", "s", (-1, 1)
    )
    low_hz: float = setting(200.0, "Lowest frequency of the bearing evidence.", "Hz", (100, 2000))
    high_hz: float = setting(
        7000.0, "Highest frequency of the bearing evidence.", "Hz", (3000, 7800)
    )
    over_floor_db: float = setting(7.0, "A sound is this far above the noise floor.", "dB", (3, 40))
    over_recent_db: float = setting(
        4.5, "An onset is this far above the recent level.", "dB", (0, 20)
    )


@dataclass(frozen=True)
class CaptureSettings(ChannelSettings):
    """The microphones."""

    device: str = setting(
        "", "The input's name, a part of it, or its USB port; empty for the default input."
    )
    device_rate_hz: int = setting(0, "The rate to open it at; 0 for its own.", "Hz", (0, 384_000))
    wav: str = setting("", "An audio file to play, over and over, in place of the microphones.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.device_rate_hz < 16_000:
            raise InputError("device_rate_hz must be 0, or 16000 or more")
