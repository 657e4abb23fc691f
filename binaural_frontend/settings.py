"""What can be chosen about the front end."""

from dataclasses import dataclass

from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class FrontendSettings(Settings):
    """The head model and which sound counts as evidence."""

    head: str = setting("", "The robot's head (SOFA, CIPIC .mat, .npz); empty for the MIT KEMAR.")
    low_hz: float = setting(200.0, "Lowest frequency of the bearing evidence.", "Hz", (100, 2000))
    high_hz: float = setting(
        7000.0, "Highest frequency of the bearing evidence.", "Hz", (3000, 7800)
    )
    over_floor_db: float = setting(7.0, "A sound is this far above the noise floor.", "dB", (3, 40))
    over_recent_db: float = setting(
        4.5, "An onset is this far above the recent level.", "dB", (0, 20)
    )
