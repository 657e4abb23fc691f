"""Where the head sits on the base."""

from dataclasses import dataclass

from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class MountSettings(Settings):
    """The middle between the ears, in the base's frame."""

    ear_height_m: float = setting(1.0, "Height of the ears above the floor.", "m", (0.1, 1.9))
