"""What can be chosen about the front end."""

from dataclasses import dataclass

from audition_core.audio.channels import channel_list
from audition_core.errors import InputError
from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class InputSettings(Settings):
    """Where the sound comes from."""

    audio_topic: str = setting("", "Listen to this topic, and capture nothing.")


@dataclass(frozen=True)
class FrontendSettings(InputSettings):
    """The head model and which sound counts as evidence."""

    head: str = setting(
        "", "The robot's head: a file, `sphere:METRES` or `pair:METRES`; empty for the MIT KEMAR."
    )
    swap_ears: bool = setting(False, "The first channel is the right ear.")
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
class CaptureSettings(Settings):
    """The microphones."""

    device: str = setting(
        "", "The input's name, a part of it, or its USB port; empty for the default input."
    )
    channels: str = setting("0,1", "The input's channels for the left and the right ear, from 0.")
    device_rate_hz: int = setting(0, "The rate to open it at; 0 for its own.", "Hz", (0, 384_000))
    wav: str = setting("", "An audio file to play, over and over, in place of the microphones.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.channel_map()
        if 0 < self.device_rate_hz < 16_000:
            raise InputError("device_rate_hz must be 0, or 16000 or more")

    def channel_map(self) -> list[int]:
        """`channels` as numbers."""
        if len(ears := channel_list(self.channels)) != 2:
            raise InputError(
                f"channels must be two different numbers such as 0,1, not {self.channels!r}"
            )
        return list(ears)
