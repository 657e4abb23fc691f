"""A robot's microphones, if they are an open array and not a head, and their channels."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from audition_core.audio.channels import channel_list
from audition_core.audio_table import EARS, in_order
from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.microphones import Microphones
from audition_core.microphones.channel_map import channel_map
from audition_core.microphones.files import read_microphones
from audition_core.settings import Settings, setting

_MOST_MICROPHONES = 16
_FARTHEST_M = 0.5


@dataclass(frozen=True)
class MicrophoneSettings(Settings):
    """What the robot hears with."""

    mics: str = setting(
        "",
        "An open array in place of a head: a table of its microphones in the head's frame, or a "
        "name such as `respeaker_usb`.",
    )

    def microphones(self) -> Microphones | None:
        """The array, or nothing for a head."""
        if not self.mics:
            return None
        path = user_path(self.mics)
        return _on_a_robot(path, path.stat().st_mtime_ns if path.is_file() else 0)

    def columns(self) -> list[str]:
        """Those of `ears/audio`, one for each ear or microphone."""
        microphones = self.microphones()
        return in_order(len(microphones)) if microphones else list(EARS)


@dataclass(frozen=True)
class ChannelSettings(MicrophoneSettings):
    """Which of a device's, a topic's or a file's channels they are on."""

    channels: str = setting(
        "",
        "The channels of the left and the right ear, or of the microphones, from 0; "
        "empty for 0,1, or those of `mics`.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(channel_list(self.channels)) not in (0, 2) and not self.mics:
            raise InputError(
                f"channels must be two different numbers such as 0,1, not {self.channels!r}; "
                "more microphones need --mics"
            )

    def channel_map(self, present: int | None = None) -> list[int]:
        """The ears' or microphones' channels, of the `present` ones if those are known."""
        wanted = channel_list(self.channels)
        if microphones := self.microphones():
            return channel_map(microphones, wanted, present)
        if present == 1:
            raise InputError("is mono; two ears are needed, the left one first")
        if present and present > 2 and not wanted:
            raise InputError(
                f"has {present} channels; two ears are needed, the left one first. "
                "Pick them with --channels, or describe an array with --mics"
            )
        if present and max(wanted, default=1) >= present:
            raise InputError(f"has {present} channels, too few for the ears {self.channels}")
        return list(wanted or (0, 1))


@lru_cache(maxsize=4)
def _on_a_robot(path: Path, _modified_ns: int) -> Microphones:
    microphones = read_microphones(path)
    if len(microphones) > _MOST_MICROPHONES:
        raise InputError(
            f"{path}: a robot has 2 to {_MOST_MICROPHONES} microphones, not {len(microphones)}"
        )
    if max(microphones.radius_m, *abs(microphones.centre_m)) > _FARTHEST_M:
        raise InputError(
            f"{path}: a robot's microphones lie within {_FARTHEST_M} m of their middle, and that "
            "within as much of the head's origin; give the height as ear_height_m"
        )
    return microphones
